//! What Collie needs to know of a language and its tools.

use std::io;

pub(crate) use crate::folder::Folder;
pub(crate) use crate::invocation::{Call, Invocation};
pub(crate) use crate::names::Names;
pub(crate) use crate::probe::{Outcome, Preparation};
pub(crate) use crate::relocate::Move;
pub(crate) use crate::report::{Counts, Status, Suite, TestRunner};

pub(crate) trait Ecosystem: Sync {
    fn names(&self) -> Names;

    /// The check of the project that a manifest in `folder` declares. It keeps going after a failure.
    fn detect(&self, _folder: &Folder) -> Option<String> {
        None
    }

    /// The check for test files that no manifest declares. Asked only if nothing else is detected.
    fn detect_undeclared(&self, _folder: &Folder) -> Option<String> {
        None
    }

    /// Whether the check detected in `root` also runs the tests of the project at `member`, a path from `root`.
    fn covers(&self, _root: &Folder, _member: &str) -> bool {
        false
    }

    /// Whether the check in `folder` also tests code in another language, and so runs whatever changed.
    fn tests_other_languages(&self, _folder: &Folder) -> bool {
        false
    }

    /// The test runner that `call` starts directly.
    fn test_runner_of(&self, _call: &Call) -> Option<TestRunner> {
        None
    }

    /// Makes the runners name every test, run it afresh and then exit. It is called for every check, since
    /// a script can start any runner.
    fn prepare(&self, _run: &mut Preparation) -> io::Result<()> {
        Ok(())
    }

    /// The runners that [`Self::prepare`] can keep to a selection of tests.
    fn selectable(&self, _invocation: &Invocation) -> &[TestRunner] {
        &[]
    }

    /// One suite for each start of a runner, and none for output that is another program's.
    fn read(&self, _run: &Outcome) -> Vec<Suite> {
        Vec::new()
    }

    /// Whether a runner, or a tool that starts runners, says that it gave up at a failure.
    fn stopped_early(&self, _run: &Outcome) -> bool {
        false
    }

    /// `source` with the test set-up of `tests`, for a file that [`Names::manifests`] lists.
    fn graft(&self, _file_name: &str, _source: &str, _tests: &str) -> Option<String> {
        None
    }

    /// Makes the tools use the code in a copy of the project, with the dependencies of the original.
    fn relocate(&self, _moved: &mut Move) -> io::Result<()> {
        Ok(())
    }
}
