//! A throw-away project and home.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use collie_gate::{Conditions, Setup};
use collie_host::Environment;
use collie_sandbox::Reach;
use collie_workspace::{Tree, Workspace};

/// Scripts have `put PATH [TEXT]`, which also makes the folders.
pub const PUT: &str = r#"set -e; put() { mkdir -p "$(dirname "$1")"; printf "${2-$1}" > "$1"; }"#;
pub const COMMIT: &str = "git init -qb main; git add -A; git commit -qm start";

pub struct World {
    pub _folder: tempfile::TempDir,
    pub home: PathBuf,
    pub root: PathBuf,
    pub state: PathBuf,
    pub environment: Environment,
    pub may_overlay: bool,
    pub is_sandboxed: bool,
    pub is_planning: bool,
}

impl World {
    /// The project is `home/work/project`, which `script` fills.
    pub fn new(script: &str, may_overlay: bool) -> Self {
        let folder = tempfile::Builder::new().prefix("collie-test-").tempdir().unwrap();
        let base = folder.path().canonicalize().unwrap();
        let (home, root, temp) = (base.join("home"), base.join("home/work/project"), base.join("tmp"));
        [&root, &temp].iter().for_each(|folder| fs::create_dir_all(folder).unwrap());
        let mut environment = Environment::from_iter([
            ("GIT_CONFIG_NOSYSTEM", "1"),
            ("GIT_AUTHOR_NAME", "t"),
            ("GIT_COMMITTER_NAME", "t"),
            ("EMAIL", "t@example.test"),
        ]);
        environment.set("PATH", std::env::var_os("PATH").unwrap());
        environment.set_home(&home);
        environment.set_temp(&temp);
        let state = home.join(".collie");
        let (is_sandboxed, is_planning) = (true, false);
        let world =
            Self { _folder: folder, home, root, state, environment, may_overlay, is_sandboxed, is_planning };
        world.sh(script);
        world
    }

    pub fn both_ways(script: &str) -> impl Iterator<Item = Self> {
        [true, false].into_iter().map(move |may_overlay| Self::new(script, may_overlay))
    }

    /// Runs `script` as the user would, on the real files.
    pub fn sh(&self, script: &str) -> String {
        let mut command = self.environment.command("bash");
        let output =
            command.args(["-c", &format!("{PUT}; {script}")]).current_dir(&self.root).output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim().into()
    }

    pub fn workspace(&self) -> Arc<Workspace> {
        Arc::new(Workspace::open(&self.root, &self.state).unwrap())
    }

    pub fn tree(&self) -> Tree {
        self.workspace().snapshot().unwrap()
    }

    pub fn setup(&self) -> Setup {
        let reach = Reach {
            root: self.root.clone(),
            read_only: self.is_planning,
            home: self.home.clone(),
            temp: self.environment.temp(),
            state_dir: self.state.clone(),
            writable: Vec::new(),
            readable: Vec::new(),
            network: true,
            variables: Vec::new(),
            watcher: None,
            protected: Default::default(),
        };
        Setup {
            workspace: self.workspace(),
            conditions: Conditions {
                environment: self.environment.clone(),
                reach: self.is_sandboxed.then_some(reach),
            },
            support_dir: self.state.join("checks"),
            timeout: Duration::from_secs(300),
            cancel: Default::default(),
            emit: Arc::new(|_| ()),
        }
    }
}
