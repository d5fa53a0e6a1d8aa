//! unittest's own output, for when the hook did not load. A test is named `module.Class.method`.

use super::UNITTEST;
use crate::report::{Counts, Status, Suite};

const FAILED_IMPORT: &str = "unittest.loader._FailedTest.";

pub(super) fn read(lines: &[&str]) -> Vec<Suite> {
    let (mut suites, mut suite) = (Vec::new(), Suite::new(UNITTEST));
    let (mut running, mut ran) = (None, None);
    for &line in lines.iter().filter(|line| !line.is_empty()) {
        if let Some(ran) = ran.take()
            && (["OK", "NO TESTS RAN"].contains(&line)
                || ["OK (", "FAILED (", "NO TESTS RAN ("].iter().any(|start| line.starts_with(start)))
        {
            finish(&mut suite, ran, line);
            suites.push(std::mem::replace(&mut suite, Suite::new(UNITTEST)));
            continue;
        }
        ran = line.strip_prefix("Ran ").and_then(|rest| rest.split_once(" test")?.0.parse::<usize>().ok());
        let failed =
            ["FAIL: ", "ERROR: ", "UNEXPECTED SUCCESS: "].iter().find_map(|start| line.strip_prefix(start));
        if let Some((name, text)) = failed.and_then(test_id).zip(failed) {
            match text.split_once(") ") {
                Some((_, subtest)) => {
                    suite.add_failed_subtest(&name, subtest);
                    suite.add(name, Status::Passed);
                }
                None => suite.add(name, Status::Failed),
            }
            continue;
        }
        // A subtest's progress is indented. Its failure is named again further down.
        if line.starts_with("  ") && test_id(line.trim_start()).is_some() {
            running = None;
            continue;
        }
        running = test_id(line).or(running);
        let status = match line.rsplit_once(" ... ").map_or(line, |(_, result)| result) {
            "ok" => Status::Passed,
            "FAIL" | "ERROR" | "unexpected success" => Status::Failed,
            result if result == "expected failure" || result.starts_with("skipped ") => Status::Skipped,
            _ => continue,
        };
        suite.tests.extend(running.take().map(|name| (name, status)));
    }
    if !suite.tests.is_empty() {
        suite.keep_worst();
        suites.push(suite);
    }
    suites
}

/// From `method (module.Class.method)`, or `method (module.Class)` before Python 3.11.
fn test_id(text: &str) -> Option<String> {
    let (method, rest) = text.split_once(" (")?;
    let place = rest.split_once(')')?.0;
    let is_dotted =
        |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '.');
    let is_test = method.contains("test")
        || method.starts_with("setUp")
        || method.starts_with("tearDown")
        || place.contains("_FailedTest");
    (is_test && is_dotted(method) && is_dotted(place) && place.contains('.'))
        .then(|| format!("{}.{method}", place.strip_suffix(&format!(".{method}")).unwrap_or(place)))
}

fn finish(suite: &mut Suite, ran: usize, verdict: &str) {
    let sum = |labels: &[&str]| {
        let parts = verdict.split(['(', ',', ')']).filter_map(|part| part.trim().split_once('='));
        let numbers =
            parts.filter(|(label, _)| labels.contains(label)).filter_map(|(_, number)| number.parse().ok());
        numbers.fold(0, usize::saturating_add)
    };
    suite.keep_worst();
    let skipped = sum(&["skipped", "expected failures"]);
    // The summary counts a test twice if its clean-up fails too, so the names are the better count.
    let failed = match suite.named().failed {
        0 => sum(&["failures", "errors", "unexpected successes"]),
        named => named,
    };
    let subtests = suite.tests.iter().filter(|test| test.0.contains(' ')).count();
    let passed = ran.saturating_sub(failed.saturating_sub(subtests)).saturating_sub(skipped);
    let imports = suite.tests.extract_if(.., |(name, _)| name.starts_with(FAILED_IMPORT));
    suite.broken = imports.map(|(name, _)| name[FAILED_IMPORT.len()..].into()).collect();
    suite.end(Counts { passed, failed: failed.saturating_sub(suite.broken.len()), skipped });
    suite.ended = verdict.starts_with("FAILED") || failed == 0;
}
