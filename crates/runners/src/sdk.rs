//! The vendors' Python SDKs: finding one, and installing it in an environment of its own.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use collie_host::disk::paths_in;
use collie_protocol::text::{plain, tail};

use crate::probe::program::Program;
use crate::{AGENT_SDK, Machine, Unavailable};

pub(crate) struct Package {
    pub key: &'static str,
    name: &'static str,
    /// The version that is installed, and that Collie is tested with.
    version: &'static str,
    /// The vendor's own command, from `site-packages`.
    bundled: &'static str,
}

const PYTHON: &str = if cfg!(windows) { "python.exe" } else { "python3" };
/// Where a virtual environment keeps its programs.
const SCRIPTS: &str = if cfg!(windows) { "Scripts" } else { "bin" };

pub(crate) const CODEX: Package = Package {
    key: "codex-sdk",
    name: "openai-codex",
    version: "0.167.0",
    bundled: "codex_cli_bin/bin/codex",
};

pub(crate) const CLAUDE: Package = Package {
    key: AGENT_SDK,
    name: "claude-agent-sdk",
    version: "0.2.205",
    bundled: "claude_agent_sdk/_bundled/claude",
};

impl Package {
    /// In Collie's own environment for it, or else in any Python on the PATH. Starts no program.
    pub fn find(&self, machine: &Machine) -> Option<(Program, String)> {
        let search_path = machine.environment.get("PATH").unwrap_or_default();
        let on_path = std::env::split_paths(search_path).filter(|folder| folder.is_absolute());
        let mut folders = [machine.folder().join(self.key).join(SCRIPTS)].into_iter().chain(on_path);
        folders.find_map(|folder| self.beside(&folder.join(PYTHON)))
    }

    fn beside(&self, python: &Path) -> Option<(Program, String)> {
        let prefix = python.ancestors().nth(2).filter(|_| python.is_file())?;
        let is_python = |folder: &PathBuf| name_of(folder).starts_with("python");
        let record = format!("{}-", self.name.replace('-', "_"));
        // On Windows there is no folder for each version, and only a virtual environment has one for programs.
        let on_windows =
            [prefix.join("Lib"), python.with_file_name("Lib")].into_iter().filter(|_| cfg!(windows));
        paths_in(&prefix.join("lib")).filter(is_python).chain(on_windows).find_map(|library| {
            let packages = library.join("site-packages");
            let version = paths_in(&packages).find_map(|entry| {
                Some(name_of(&entry).strip_prefix(&record)?.strip_suffix(".dist-info")?.to_owned())
            })?;
            Some((
                Program {
                    path: python.into(),
                    cli: packages.join(self.bundled).with_extension(std::env::consts::EXE_EXTENSION),
                },
                version,
            ))
        })
    }

    pub fn how_to_install(&self) -> String {
        format!("Run `collie runners install {}`", self.key)
    }
}

/// Installs the SDK that `key` needs (`codex-sdk` or `claude-agent-sdk`) with pip, and returns its folder.
pub fn install(machine: &Machine, key: &str) -> Result<PathBuf, Unavailable> {
    let package = [&CODEX, &CLAUDE].into_iter().find(|package| package.key == key).ok_or_else(|| {
        Unavailable(format!("Collie installs {} and {}, not `{key}`.", CODEX.key, CLAUDE.key))
    })?;
    let python = machine.environment.find_program(PYTHON).ok_or_else(|| {
        Unavailable(format!("{key} needs Python 3.10 or later. Install it, and put `{PYTHON}` on the PATH."))
    })?;
    let folder = machine.folder().join(key);
    let failed = |cause: String| Unavailable(format!("cannot install {}: {cause}", package.name));
    let run = |command: &mut Command| {
        let output = command.current_dir(machine.folder()).stdin(Stdio::null()).output();
        match output.map_err(|cause| failed(cause.to_string()))? {
            output if output.status.success() => Ok(()),
            output => {
                let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
                Err(failed(tail(plain(&said).trim(), 800).into()))
            }
        }
    };
    collie_host::create_private_dir(&machine.folder()).map_err(|cause| failed(cause.to_string()))?;
    run(machine.environment.command(python).args(["-I", "-m", "venv"]).arg(&folder))?;
    let pip = ["-I", "-m", "pip", "install", "--quiet", "--disable-pip-version-check"];
    run(machine
        .environment
        .command(folder.join(SCRIPTS).join(PYTHON))
        .args(pip)
        .arg(format!("{}=={}", package.name, package.version)))?;
    Ok(folder)
}

fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}
