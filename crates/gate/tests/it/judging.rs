//! Puts a change to a real project through the gate.

use std::fs;
use std::sync::Arc;
use std::time::Duration;

use collie_gate::{Check, Checks, Gate, HunkPolicy, Judgement};
use collie_protocol::CheckSource;
use collie_workspace::Tree;

use crate::world::{COMMIT, World};

pub struct Change {
    pub world: World,
    pub checks: Checks,
    start: Tree,
}

impl Change {
    /// `command` is the project's check. With `COLLIE_E2E_PATH` set, the real runners are at hand.
    pub fn to(files: &[(&str, &str)], command: &str) -> Self {
        let mut world =
            World::new("put .gitignore 'node_modules\ntarget\nbuild\n__pycache__\nCargo.lock\n'", true);
        if let (Ok(path), Ok(tools)) = (std::env::var("COLLIE_E2E_PATH"), std::env::var("COLLIE_DEV_TOOLS")) {
            world.environment.set("PATH", format!("{path}:{tools}/jvm/bin"));
            for name in ["GOCACHE", "XDG_DATA_HOME"] {
                world.environment.set(name, world.environment.temp().join(name));
            }
            world.sh(&format!("ln -s '{tools}/js-runners/node_modules' node_modules"));
        }
        for (path, text) in files {
            let path = world.root.join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        world.sh(COMMIT);
        let check = Check { command: command.into(), dir: String::new(), source: CheckSource::Project };
        let hunks = HunkPolicy { extra_time: Duration::from_secs(600), is_strict: false };
        Self {
            start: world.tree(),
            world,
            checks: Checks { project: vec![check], hunks, ..Checks::default() },
        }
    }

    pub fn edit(&self, path: &str, old: &str, new: &str) -> &Self {
        let text = fs::read_to_string(self.world.root.join(path)).unwrap();
        assert!(text.contains(old), "{old} is not in {path}");
        fs::write(self.world.root.join(path), text.replacen(old, new, 1)).unwrap();
        self
    }

    pub fn gate(&self) -> Gate {
        let setup = self.world.setup();
        let recording =
            Arc::clone(&setup.workspace).record("test", "test", setup.workspace.snapshot().unwrap());
        Gate::new(setup, recording).measuring_from(self.start.clone())
    }

    pub fn judge(&self) -> Judgement {
        let _ = fs::remove_file(self.world.environment.temp().join("count"));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        runtime.block_on(self.gate().judge(&self.checks)).unwrap()
    }

    /// How often the test that has nothing to do with the change ran for the last verdict.
    pub fn unrelated_runs(&self) -> usize {
        fs::read(self.world.environment.temp().join("count")).map_or(0, |marks| marks.len())
    }
}

/// Each run, with a star if it was partial.
pub fn runs(judgement: &Judgement) -> String {
    let runs = judgement.explanation().runs.iter();
    runs.map(|run| format!("{}{}", run.on, if run.result.partial { "*" } else { "" }))
        .collect::<Vec<_>>()
        .join(" ")
}

pub fn statuses(judgement: &Judgement) -> Vec<&'static str> {
    judgement.hunks().iter().map(|hunk| hunk.status.into_str()).collect()
}
