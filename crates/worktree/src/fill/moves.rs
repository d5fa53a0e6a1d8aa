//! Makes copied dependencies lead to the worktree. Installers write the project's whole path into links, scripts
//! and editable installs, which would otherwise go on loading the checkout's code.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use collie_checks::Env;
use collie_host::disk;
use collie_host::disk::normalize;
use collie_workspace::Purpose;

/// Anything larger is a program, and no script.
const MAX_REWRITTEN: u64 = 4 << 20;
/// Older kernels cut a script's first line here.
const MAX_SHEBANG: usize = 127;

/// Folders, each with its copy. The innermost come first.
pub(super) struct Moves(Vec<(PathBuf, PathBuf)>);

impl Moves {
    pub fn new(from: &Path, to: &Path, environments: &[(PathBuf, PathBuf)], variables: &Env) -> Self {
        let pairs = environments.iter().map(|(from, to)| (from.as_path(), to.as_path())).chain([(from, to)]);
        let spelt = |(from, to): (&Path, &Path)| -> Vec<_> {
            collie_checks::spellings(from, variables).into_iter().map(|from| (from, to.to_owned())).collect()
        };
        let mut moves: Vec<_> = pairs.flat_map(spelt).collect();
        moves.sort_by_key(|(from, _)| Reverse(from.as_os_str().len()));
        Self(moves)
    }

    /// What `copy` should point at, given that `link` points at `target`. A relative link stays so if it can.
    pub fn link_target(&self, link: &Path, target: &Path, copy: &Path) -> PathBuf {
        let from_folder_of = |link: &Path| normalize(&link.with_file_name("").join(target));
        let place = from_folder_of(link);
        let moved =
            self.0.iter().find_map(|(from, to)| Some(normalize(&to.join(place.strip_prefix(from).ok()?))));
        let wanted = moved.unwrap_or(place);
        if from_folder_of(copy) == wanted { target.into() } else { wanted }
    }

    /// Rewrites the paths in a file, and keeps its mode and time.
    pub fn rewrite(&self, file: &Path) -> io::Result<()> {
        let Some(metadata) = file.metadata().ok().filter(|found| found.len() <= MAX_REWRITTEN) else {
            return Ok(());
        };
        let old = fs::read(file)?;
        let new = match str::from_utf8(&old) {
            Ok(text) => self.in_text(text).into_bytes(),
            Err(_) if file.extension().is_some_and(|extension| extension == "exe") => self.in_launcher(&old),
            Err(_) => return Ok(()),
        };
        if new != old {
            disk::make_writable(file)?;
            let mut target = File::create(file)?;
            target.write_all(&new)?;
            target.set_permissions(metadata.permissions())?;
            target.set_modified(metadata.modified()?)?;
        }
        Ok(())
    }

    fn moved(&self, text: &str) -> String {
        self.0.iter().fold(text.into(), |text, (from, to)| {
            let [from, to] = [from, to].map(|path| path.to_string_lossy());
            // Source code and JSON double the backslashes of a Windows path.
            let [from_escaped, to_escaped] = [&from, &to].map(|path| path.replace('\\', "\\\\"));
            let text = collie_checks::replace_path(&text, &from, &to, |_| to.to_string());
            collie_checks::replace_path(&text, &from_escaped, &to_escaped, |_| to_escaped.clone())
        })
    }

    /// A first line cannot hold a space or be long, so such a Python is started through the shell.
    fn in_text(&self, text: &str) -> String {
        let script = text.strip_prefix("#!").and_then(|script| script.split_once('\n'));
        let Some((line, body)) = script.filter(|(line, _)| line.contains("python")) else {
            return self.moved(text);
        };
        let (program, options) = line.split_once(' ').unwrap_or((line, ""));
        let moved = self.moved(program);
        if moved == program || (!moved.contains(' ') && moved.len() + options.len() + 3 <= MAX_SHEBANG) {
            return self.moved(text);
        }
        format!("#!/bin/sh\n'''exec' \"{moved}\" {options} \"$0\" \"$@\"\n' '''\n{}", self.moved(body))
    }

    /// Pip's launchers on Windows are a program, a line that names Python, and an archive.
    fn in_launcher(&self, bytes: &[u8]) -> Vec<u8> {
        let rewritten = || {
            let archive = bytes.windows(4).rposition(|part| part == b"PK\x03\x04")?;
            let start = bytes[..archive].windows(2).rposition(|part| part == b"#!")?;
            let line = self.moved(str::from_utf8(&bytes[start..archive]).ok()?);
            Some([&bytes[..start], line.as_bytes(), &bytes[archive..]].concat())
        };
        rewritten().unwrap_or_else(|| bytes.into())
    }
}

/// Whether an installer wrote this file for this one project. A package's own files are never rewritten, since
/// in a project at `/app` they may well hold that text for other reasons.
pub(super) fn is_written_by_an_installer(file: &Path, within: Purpose) -> bool {
    let name_of = |path: Option<&Path>| {
        path.and_then(Path::file_name).unwrap_or_default().to_string_lossy().into_owned()
    };
    let (name, folder) = (name_of(Some(file)), name_of(file.parent()));
    match within {
        Purpose::NodeModules => folder == ".bin" || folder == "node_modules",
        Purpose::Environment => match folder.as_str() {
            "bin" | "Scripts" => file.ancestors().nth(2).is_some_and(|top| Purpose::of(top) == within),
            "site-packages" => {
                name.ends_with(".pth") || name.ends_with(".egg-link") || name.contains("editable")
            }
            _ if folder.ends_with(".dist-info") => name == "direct_url.json" || name == "RECORD",
            _ => name == "pyvenv.cfg" || name == ".project",
        },
        _ => false,
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn moves(to: &str) -> Moves {
        Moves(vec![("/app".into(), to.into())])
    }

    #[test]
    fn a_script_whose_python_has_a_space_in_its_path_starts_through_the_shell() {
        let script = "#!/app/.venv/bin/python\nimport x\n";
        assert_eq!(moves("/w").in_text(script), "#!/w/.venv/bin/python\nimport x\n");
        assert_eq!(
            moves("/my w").in_text(script),
            "#!/bin/sh\n'''exec' \"/my w/.venv/bin/python\"  \"$0\" \"$@\"\n' '''\nimport x\n"
        );
    }

    #[test]
    fn only_the_line_that_names_python_changes_in_a_launcher() {
        let launcher = b"MZ\xff/app#!/app/python.exe\nPK\x03\x04/app";
        assert_eq!(moves("/w").in_launcher(launcher), b"MZ\xff/app#!/w/python.exe\nPK\x03\x04/app");
    }
}
