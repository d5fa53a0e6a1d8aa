//! Rulings only: no command here is ever run.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod commands;
mod keys;
mod modes;
mod paths;
mod powershell;
mod rules;
#[cfg(windows)]
mod windows;

use std::fs;
use std::path::PathBuf;

use collie_host::RealPath;
use collie_policy::{Policy, Ruling};
use collie_protocol::{Effect, Mode};
use collie_sandbox::{DenyRules, Hidden, Reach};

#[derive(Debug, Clone, Copy, PartialEq)]
enum Is {
    Allowed,
    Asked,
    Denied,
}

impl From<Ruling> for Is {
    fn from(ruling: Ruling) -> Self {
        match ruling {
            Ruling::Allow => Self::Allowed,
            Ruling::Ask(_) => Self::Asked,
            Ruling::Deny(_) => Self::Denied,
        }
    }
}

struct World {
    _folder: tempfile::TempDir,
    base: PathBuf,
    policy: Policy,
}

impl World {
    /// The default mode, with a sandbox.
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let base = folder.path().real_path().unwrap();
        for name in ["proj/src", "proj/.git/hooks", "proj-2", "home/.ssh", "home/.collie", "tmp"] {
            fs::create_dir_all(base.join(name)).unwrap();
        }
        let policy = Policy {
            mode: Mode::Project,
            root: base.join("proj"),
            cwd: base.join("proj"),
            home: base.join("home"),
            temp: base.join("tmp"),
            hidden: Hidden::default(),
            writable: Vec::new(),
            confined: true,
            sandbox_off: false,
            network: true,
            allow_commands: Vec::new(),
            allow_domains: Vec::new(),
            allow_tools: Vec::new(),
        };
        let mut world = Self { _folder: folder, base, policy };
        world.hide(&[]);
        world
    }

    /// Hides the home's private files as they now are, and what matches `denied`.
    fn hide(&mut self, denied: &[String]) {
        let Policy { root, home, temp, .. } = self.policy.clone();
        let mut reach = Reach::new(root, home.clone(), temp, home.join(".collie"));
        reach.protected.denied = DenyRules::new(denied, &reach.root, &home).unwrap();
        self.policy.hidden = Hidden::of(reach);
    }

    fn judge(&self, effect: &Effect) -> Is {
        self.policy.rule(effect).into()
    }

    fn read(&self, path: &str) -> Is {
        self.judge(&Effect::Read { path: self.base.join(path) })
    }

    fn write(&self, path: &str) -> Is {
        self.judge(&Effect::Write { path: self.base.join(path), preview: String::new() })
    }

    #[cfg(unix)]
    fn link(&self, path: &str, target: &str) {
        std::os::unix::fs::symlink(target, self.base.join(path)).unwrap();
    }

    #[track_caller]
    fn expect(&self, unconfined: bool, expected: Is, commands: &[&str]) {
        let effect = |command: &str| Effect::Command { command: command.into(), unconfined };
        let wrong = commands.iter().filter(|command| self.judge(&effect(command)) != expected);
        let wrong: Vec<_> = wrong.map(|command| (command, self.policy.rule(&effect(command)))).collect();
        assert!(wrong.is_empty(), "in {} mode, not {expected:?}: {wrong:#?}", self.policy.mode);
    }

    #[track_caller]
    fn commands_are(&self, expected: Is, commands: &[&str]) {
        self.expect(false, expected, commands);
    }

    #[track_caller]
    fn unconfined_commands_are(&self, expected: Is, commands: &[&str]) {
        self.expect(true, expected, commands);
    }
}

const MODES: [Mode; 4] = [Mode::Plan, Mode::Project, Mode::Interactive, Mode::Auto];
