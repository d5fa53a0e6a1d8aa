//! Deno's test runner, read from its output, since no variable asks it for a report. A test is named
//! `file > title > step`.

use std::io;

use crate::ecosystem::{Call, Ecosystem, Folder, Names, Outcome, Preparation, TestRunner, Status, Suite};
use crate::formats::text::{indent, number_before};
use crate::manifests::{graft_json, graft_lines};

const DENO: TestRunner = TestRunner("deno");
const MANIFESTS: &[&str] = &["deno.json", "deno.jsonc"];

pub(super) struct Deno;

impl Ecosystem for Deno {
    fn names(&self) -> Names {
        Names { manifests: MANIFESTS, signs_of_test_runner: &["Deno.test"], ..Names::default() }
    }

    fn detect(&self, folder: &Folder) -> Option<String> {
        let manifest = MANIFESTS.iter().find_map(|name| folder.text(name))?;
        if has_test_task(&manifest) {
            return Some("deno task test".into());
        }
        let is_test = |path: &String| {
            ["_test.", ".test.", "/test."].iter().any(|mark| format!("/{path}").contains(mark))
        };
        // Collie's sandbox confines the tests, which fail on any permission that they are not given.
        folder.files_below("", 3).iter().any(is_test).then(|| "deno test --allow-all".into())
    }

    /// `deno test` goes into every folder below.
    fn covers(&self, root: &Folder, _member: &str) -> bool {
        MANIFESTS.iter().any(|name| root.mentions(name, "\"workspace\""))
    }

    fn test_runner_of(&self, call: &Call) -> Option<TestRunner> {
        (call.start() == ("deno", "test") && !call.has(&["--no-run"])).then_some(DENO)
    }

    fn prepare(&self, run: &mut Preparation) -> io::Result<()> {
        run.remove_options(DENO, &["--watch", "--watch=*"]);
        Ok(())
    }

    fn read(&self, run: &Outcome) -> Vec<Suite> {
        let (mut suites, mut suite) = (Vec::new(), run.suite_at_start(DENO));
        let (mut file, mut open, mut is_printed) = ("", Vec::new(), false);
        for &line in run.lines {
            if line.starts_with("------- ") || line.ends_with("output end -----") {
                is_printed = !line.ends_with("output end -----");
            } else if let Some((path, _)) =
                line.strip_prefix("Uncaught error from ").and_then(|rest| rest.rsplit_once(' '))
            {
                suite.broken.push(path.trim_start_matches("./").into());
            } else if let Some((_, path)) =
                line.strip_prefix("running ").and_then(|rest| rest.split_once(" from ./"))
            {
                (file, is_printed) = (path, false);
            } else if let Some(failures) = summary(line) {
                let named = suite.named().failed + suite.broken.len();
                suite.ended = (failures > 0) == (named > 0);
                suite.stopped_early =
                    failures > 0 && (run.mentions("--fail-fast") || run.command.contains("--fail-fast"));
                suites.push(std::mem::replace(&mut suite, run.suite_at_start(DENO)));
                (file, is_printed) = ("", false);
            } else if let Some((path, text)) =
                line.strip_prefix("./").and_then(|rest| rest.split_once(" => "))
            {
                // In parallel, each line has the file and all the steps above.
                if let Some((title, Some(status))) = progress(text) {
                    add(&mut suite, run, path, &title.replace(" ... ", " > "), status);
                }
            } else if let Some((title, status)) = progress(line).filter(|_| !is_printed && !file.is_empty()) {
                open.truncate(indent(line) / 2);
                open.push(title.trim_start());
                if let Some(status) = status {
                    add(&mut suite, run, file, &open.join(" > "), status);
                }
            }
        }
        suites.extend((!suite.tests.is_empty()).then_some(suite));
        suites
    }

    fn graft(&self, _file_name: &str, source: &str, tests: &str) -> Option<String> {
        // Either file may have comments.
        let keys = ["tasks", "test", "exclude", "lint", "workspace"];
        graft_json(source, tests, &keys).or_else(|| Some(graft_lines(source, tests, &keys)))
    }
}

fn has_test_task(manifest: &str) -> bool {
    let tasks = manifest.split_once("\"tasks\"").map_or("", |(_, rest)| rest);
    let mut depth = 0;
    let end = tasks.find(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == '}' && depth == 0
    });
    tasks[..end.unwrap_or(0)].contains("\"test\":")
}

fn add(suite: &mut Suite, run: &Outcome, file: &str, title: &str, status: Status) {
    // A doc test's file ends in its lines, as in `mod.ts$3-6.ts`.
    let (source, is_doc_test) =
        file.split_once(['$', '#']).map_or((file, false), |(source, _)| (source, true));
    if is_doc_test {
        return suite.add(format!("{source} > doc test"), status);
    }
    suite.add(format!("{file} > {title}"), status);
    suite.files.push(run.start.join(file).to_string_lossy().into());
}

/// From `title ... ok (1ms)`, or from `title ...` while its steps run. A test that fails only through its
/// steps has itself passed.
fn progress(line: &str) -> Option<(&str, Option<Status>)> {
    let (title, result) = line.rsplit_once(" ...")?;
    let status = match result.trim_start().split(' ').next()? {
        "" => None,
        "ok" => Some(Status::Passed),
        "ignored" => Some(Status::Skipped),
        "FAILED" if result.starts_with(" FAILED (due to ") && result.contains(" failed step") => Some(Status::Passed),
        "FAILED" | "cancelled" | "INCOMPLETE" => Some(Status::Failed),
        _ => return None,
    };
    Some((title, status))
}

/// The number of failures in `ok | 3 passed | 0 failed (5ms)`.
fn summary(line: &str) -> Option<usize> {
    let numbers = line.strip_prefix("ok | ").or_else(|| line.strip_prefix("FAILED | "))?;
    number_before(numbers, "failed")
}
