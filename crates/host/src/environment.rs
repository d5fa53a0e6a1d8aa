//! Environment variables as a value, so that nothing below `main` reads the process's own.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{disk, process};

/// In order of preference.
const HOME: &[&str] = if cfg!(windows) { &["USERPROFILE", "HOME"] } else { &["HOME"] };
const TEMP: &[&str] = if cfg!(windows) { &["TMP", "TEMP", "TMPDIR"] } else { &["TMPDIR"] };

/// Without these, programs on Windows fail to open a socket, start a shell or find their own files.
const WINDOWS_NEEDS: &str = "SystemRoot SystemDrive windir ComSpec PATHEXT OS USERNAME USERDOMAIN COMPUTERNAME \
    USERPROFILE HOMEDRIVE HOMEPATH APPDATA LOCALAPPDATA TMP TEMP ProgramData ALLUSERSPROFILE PUBLIC \
    ProgramFiles ProgramFiles(x86) ProgramW6432 CommonProgramFiles CommonProgramFiles(x86) \
    PROCESSOR_ARCHITECTURE NUMBER_OF_PROCESSORS PSModulePath";

/// What Windows can start without asking which application opens it.
const WINDOWS_PROGRAMS: &str = ".COM;.EXE;.BAT;.CMD";

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Environment {
    pub variables: Vec<(OsString, OsString)>,
}

impl Environment {
    pub fn of_this_process() -> Self {
        Self { variables: std::env::vars_os().collect() }
    }

    /// An empty variable counts as unset.
    pub fn get(&self, name: &str) -> Option<&OsStr> {
        let (_, value) = self.variables.iter().find(|(key, _)| same_name(key, name.as_ref()))?;
        Some(value.as_os_str()).filter(|value| !value.is_empty())
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.get(name)?.to_str()
    }

    pub fn set(&mut self, name: impl Into<OsString>, value: impl Into<OsString>) {
        let name = name.into();
        self.unset(&name);
        self.variables.push((name, value.into()));
    }

    pub fn unset(&mut self, name: impl AsRef<OsStr>) {
        self.variables.retain(|(key, _)| !same_name(key, name.as_ref()));
    }

    /// Looks in PATH's absolute folders only: a relative one would let a project supply the program.
    pub fn find_program(&self, name: &str) -> Option<PathBuf> {
        let folders = std::env::split_paths(self.get("PATH")?).filter(|folder| folder.is_absolute());
        let names =
            if cfg!(windows) { with_extensions(name, self.text("PATHEXT")) } else { vec![name.into()] };
        folders
            .flat_map(|folder| names.iter().map(move |name| folder.join(name)))
            .find(|path| disk::is_program(path))
    }

    /// Only the variables that the system itself needs in every child: the start of any allow-list. Unix has none.
    pub fn essentials(&self) -> Self {
        let names = WINDOWS_NEEDS.split_whitespace().filter(|_| cfg!(windows));
        names.filter_map(|name| Some((name, self.get(name)?))).collect()
    }

    pub fn home(&self) -> Option<PathBuf> {
        HOME.iter().find_map(|name| self.get(name)).map(PathBuf::from)
    }

    pub fn set_home(&mut self, home: &Path) {
        HOME.iter().for_each(|name| self.set(name, home));
    }

    pub fn temp(&self) -> PathBuf {
        let named = TEMP.iter().find_map(|name| self.get(name)).map(PathBuf::from);
        named.unwrap_or_else(|| if cfg!(windows) { std::env::temp_dir() } else { "/tmp".into() })
    }

    pub fn set_temp(&mut self, temp: &Path) {
        TEMP.iter().for_each(|name| self.set(name, temp));
    }

    /// `program` with these variables and no others. On Windows, an npm shim is passed over for what it starts.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = process::command_for(program.as_ref(), self);
        command.env_clear().envs(self.variables.iter().map(|(name, value)| (name, value)));
        command
    }
}

pub(crate) fn same_name(a: &OsStr, b: &OsStr) -> bool {
    if cfg!(windows) { a.eq_ignore_ascii_case(b) } else { a == b }
}

/// The files that `name` may stand for on Windows. A bare `npm` is a script for bash, and never one of them.
fn with_extensions(name: &str, listed: Option<&str>) -> Vec<String> {
    let is_startable =
        |extension: &&str| WINDOWS_PROGRAMS.split(';').any(|it| it.eq_ignore_ascii_case(extension));
    if name.rfind('.').is_some_and(|dot| is_startable(&&name[dot..])) {
        return vec![name.into()];
    }
    let extensions = listed.unwrap_or(WINDOWS_PROGRAMS).split(';').filter(is_startable);
    extensions.map(|extension| format!("{name}{}", extension.to_ascii_lowercase())).collect()
}

impl<N: Into<OsString>, V: Into<OsString>> FromIterator<(N, V)> for Environment {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(pairs: I) -> Self {
        Self { variables: pairs.into_iter().map(|(name, value)| (name.into(), value.into())).collect() }
    }
}

/// Shows names alone, since values may be keys.
impl std::fmt::Debug for Environment {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_list().entries(self.variables.iter().map(|(name, _)| name)).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::with_extensions;

    #[test]
    fn a_name_on_windows_stands_only_for_what_can_be_started() {
        assert_eq!(with_extensions("npm", Some(".CMD;.JS;.EXE")), ["npm.cmd", "npm.exe"]);
        assert_eq!(with_extensions("python3.12", Some(".EXE")), ["python3.12.exe"]);
        assert_eq!(with_extensions("Git.EXE", None), ["Git.EXE"]);
    }
}
