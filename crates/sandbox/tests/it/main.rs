//! Real commands under the real sandbox, in throw-away folders.
#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod daily_work;
mod files;
mod home;
mod outside;
mod repositories;
mod scripts;
mod tools;
mod watching;

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use collie_protocol::Confinement;
use collie_sandbox::{Reach, Sandbox};

/// `home` with a key and Collie's state, `project`, `tmp` and `other`, side by side.
struct World {
    _folder: tempfile::TempDir,
    base: PathBuf,
    reach: Reach,
}

impl World {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let base = folder.path().canonicalize().unwrap();
        let variable = |name: &str, value: &OsStr| (OsString::from(name), value.to_owned());
        let reach = Reach {
            network: true,
            variables: vec![
                variable("PATH", "/usr/local/bin:/usr/bin:/bin".as_ref()),
                variable("HOME", base.join("home").as_os_str()),
                variable("TMPDIR", base.join("tmp").as_os_str()),
            ],
            ..Reach::new(base.join("project"), base.join("home"), base.join("tmp"), base.join("home/.collie"))
        };
        let world = Self { _folder: folder, base, reach };
        for file in ["home/.ssh/id", "home/.netrc", "home/.collie/settings.json"] {
            world.write(file, "secret");
        }
        for file in ["home/notes", "project/file", "other/file", "tmp/file"] {
            world.write(file, "plain");
        }
        world.write("home/.gitconfig", "[user]\nname = Test\nemail = test@example.test\n");
        world
    }

    fn write(&self, path: &str, content: &str) {
        let path = self.base.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.reach.variables.push((name.into(), value.into()));
    }

    fn command(&self, folder: &Path, script: &str) -> Command {
        let mut command = Command::new("/bin/bash");
        command.args(["-ec", script]).current_dir(folder).stdin(Stdio::null());
        command.env_clear().envs(self.reach.variables.clone()).env("BASE", &self.base);
        command
    }

    fn set_up(&self, script: &str) {
        let output = self.command(&self.base, script).output().unwrap();
        assert!(output.status.success(), "{script}: {output:?}");
    }

    fn confine(&self) -> Confined<'_> {
        let sandbox =
            Sandbox::prepare(&self.reach).unwrap().expect("these tests need a kernel with Landlock");
        Confined { world: self, sandbox }
    }
}

struct Confined<'a> {
    world: &'a World,
    sandbox: Sandbox,
}

impl Confined<'_> {
    fn run(&self, script: &str) -> Output {
        let mut command = self.world.command(&self.world.reach.root, script);
        self.sandbox.apply(command.envs(self.sandbox.env())).unwrap();
        command.output().unwrap()
    }

    #[track_caller]
    fn allows(&self, script: &str) -> &Self {
        let output = self.run(script);
        assert!(output.status.success(), "{script}: {output:?}");
        self
    }

    #[track_caller]
    fn refuses(&self, script: &str) -> &Self {
        let output = self.run(script);
        let said = String::from_utf8_lossy(&output.stderr);
        let is_refusal =
            ["Permission denied", "not permitted", "cross-device"].iter().any(|text| said.contains(text));
        assert!(!output.status.success() && is_refusal, "{script}: {output:?}");
        self
    }
}
