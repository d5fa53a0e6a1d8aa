//! A throw-away home, with a project beside it.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

const SYSTEM_FOLDERS: [&str; 5] = ["/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin"];
const WINDOWS_NEEDS: [&str; 5] = ["SystemRoot", "windir", "ComSpec", "PATHEXT", "USERNAME"];
const GIT_CONFIG: &str = "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n";

/// Three sibling folders, `home`, `project` and `tmp`, which are deleted when this is dropped.
pub struct Home {
    root: PathBuf,
    _folder: TempDir,
}

impl Default for Home {
    fn default() -> Self {
        Self::new()
    }
}

impl Home {
    pub fn new() -> Self {
        let folder = TempDir::with_prefix("collie-test-").expect("a temporary folder");
        let root = folder.path().canonicalize().expect("the temporary folder's real path");
        // Collie's paths never have the prefix that Windows gives this.
        let root =
            root.to_str().and_then(|root| root.strip_prefix(r"\\?\")).map_or(root.clone(), PathBuf::from);
        let home = Self { root, _folder: folder };
        for path in [home.home(), home.project(), home.tmp()] {
            fs::create_dir(path).expect("a folder inside the temporary one");
        }
        home.write(home.home().join(".gitconfig"), GIT_CONFIG);
        home
    }

    /// The parent of the three folders.
    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn home(&self) -> PathBuf {
        self.root.join("home")
    }

    pub fn project(&self) -> PathBuf {
        self.root.join("project")
    }

    pub fn tmp(&self) -> PathBuf {
        self.root.join("tmp")
    }

    /// Writes a file, making its folders. A relative path starts in the project.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> &Self {
        let path = self.project().join(path);
        let written =
            path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, content));
        written.unwrap_or_else(|cause| panic!("cannot write {}: {cause}", path.display()));
        self
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        let path = self.project().join(path);
        fs::read_to_string(&path).unwrap_or_else(|cause| panic!("cannot read {}: {cause}", path.display()))
    }

    /// Runs git in the project and returns what it printed.
    pub fn git(&self, args: &[&str]) -> String {
        let output = self.command("git").args(args).output().expect("git is installed");
        assert!(output.status.success(), "git {args:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into()
    }

    /// Commits everything in the project, making it a repository first if need be.
    pub fn commit(&self) -> &Self {
        self.git(&["init", "--quiet"]);
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message", "Start"]);
        self
    }

    /// A command in the project, with no input, that inherits nothing from this process's environment.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .env("HOME", self.home())
            .env("TMPDIR", self.tmp())
            .env("PATH", Self::search_path());
        if cfg!(windows) {
            command.envs(WINDOWS_NEEDS.iter().filter_map(|name| Some((name, env::var_os(name)?))));
            command.envs([("USERPROFILE", self.home()), ("TMP", self.tmp()), ("TEMP", self.tmp())]);
        }
        command.env("GIT_CONFIG_NOSYSTEM", "1").current_dir(self.project()).stdin(Stdio::null());
        command
    }

    /// `COLLIE_E2E_PATH` if it is set, else the system's folders and the one that holds git.
    pub fn search_path() -> OsString {
        env::var_os("COLLIE_E2E_PATH").unwrap_or_else(|| {
            let own_path = env::var_os("PATH").unwrap_or_default();
            let with_git = env::split_paths(&own_path)
                .find(|folder| folder.join("git").with_extension(env::consts::EXE_EXTENSION).is_file());
            let system = SYSTEM_FOLDERS.map(PathBuf::from);
            let extra = with_git.filter(|folder| !system.contains(folder));
            env::join_paths(system.into_iter().chain(extra)).expect("folders that were on a PATH")
        })
    }
}
