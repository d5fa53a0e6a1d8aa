//! Shell scripts, the languages that have no file of their own, and any runner that prints TAP.

use crate::ecosystem::{Ecosystem, Names, Outcome, Suite};
use crate::formats::tap;

pub(super) struct Other;

impl Ecosystem for Other {
    fn names(&self) -> Names {
        Names {
            code: &["sh", "bash", "ps1", "pl", "pm", "lua", "zig", "hs", "ml"],
            tests: &["*.bats"],
            test_folders: &["t"],
            set_up: &[".shellcheckrc", "taskfile.yml"],
            signs_of_test_runner: &[
                "COLLIE_RESULTS",
                "COLLIE_LOADED",
                "COLLIE_HOOKS",
                "COLLIE_ROOT",
                "COLLIE_MOVES",
                "BATS_TEST_NAME",
            ],
            ..Names::default()
        }
    }

    fn read(&self, run: &Outcome) -> Vec<Suite> {
        if !run.invocation.may_run(tap::TAP) {
            return Vec::new();
        }
        tap::streams(run.lines)
            .iter()
            .filter(|stream| !stream.is_node)
            .map(|stream| stream.suite(tap::TAP))
            .collect()
    }
}
