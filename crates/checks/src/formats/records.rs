//! The files that hooks leave, one for each start of a runner and named `<order>.<runner>`.
//!
//! A line is a word, a tab and a text:
//!
//! | Word | Text |
//! |---|---|
//! | `passed`, `failed`, `skipped` | A test's name |
//! | `broken` | A file that did not load, or a group whose set-up failed |
//! | `folder` | The absolute folder that the names are relative to |
//! | `file` | The absolute path of a file that holds tests |
//! | `loaded` | The absolute path of code that was loaded |
//! | `sign` | A module or variable that is there only because of the runner |
//! | `tap` | None. The runner also prints its results as TAP |
//! | `stopped`, `finished` | None. The runner gave up at a failure; it came to its end |

use std::fs;
use std::path::Path;

use crate::report::{Status, Suite, TestRunner};

pub(crate) fn files(dir: &Path, test_runner: TestRunner) -> Vec<String> {
    let mut paths: Vec<_> = collie_host::disk::paths_in(dir).collect();
    paths.retain(|path| path.extension().is_some_and(|name| name == test_runner.0) && path.is_file());
    paths.sort();
    paths.iter().filter_map(|path| Some(String::from_utf8_lossy(&fs::read(path).ok()?).into())).collect()
}

pub(crate) fn read(test_runner: TestRunner, text: &str) -> Suite {
    let mut suite = Suite { is_private: true, ..Suite::new(test_runner) };
    for (word, text) in text.lines().filter_map(|line| line.split_once('\t')) {
        match word {
            "passed" => suite.add(text, Status::Passed),
            "failed" => suite.add(text, Status::Failed),
            "skipped" => suite.add(text, Status::Skipped),
            "broken" => suite.broken.push(text.into()),
            "folder" => suite.folder = Some(text.into()),
            "file" => suite.files.push(text.into()),
            "loaded" => suite.loaded.push(text.into()),
            "sign" => suite.signs_of_test_runner.push(text.into()),
            "stopped" => suite.stopped_early = true,
            "tap" => suite.prints_tap = true,
            "finished" => suite.ended = true,
            _ => {}
        }
    }
    suite
}
