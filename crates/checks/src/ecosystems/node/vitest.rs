//! Vitest's own output, for when the hook did not load. A test is named `file > group > title`.

use super::VITEST;
use crate::formats::text::{counts, is_number};
use crate::report::{Counts, Status, Suite};

pub(super) fn read(lines: &[&str]) -> Vec<Suite> {
    let mut suites: Vec<Suite> = Vec::new();
    for &line in lines {
        if line.starts_with(" RUN  v") {
            suites.push(Suite::new(VITEST));
        }
        let Some(suite) = suites.last_mut() else { continue };
        if let Some(totals) = line.strip_prefix("      Tests  ") {
            suite.end(counts(totals, &["passed"], &["failed"], &["skipped", "todo", "expected fail"]));
        } else if line.starts_with("No test files found") {
            suite.end(Counts::default());
        } else if let Some(name) = line.strip_prefix(" FAIL  ") {
            let test = (name.to_string(), Status::Failed);
            match name.split_once(" [ ") {
                Some((file, _)) if !file.contains(" > ") => suite.broken.push(file.into()),
                _ if suite.tests.contains(&test) => {}
                _ => suite.tests.push(test),
            }
        } else if let Some((name, status)) = verbose_result(line) {
            suite.add(name, status);
        }
    }
    suites
}

fn verbose_result(line: &str) -> Option<(&str, Status)> {
    let marks = [
        (" ✓ ", Status::Passed),
        (" × ", Status::Failed),
        (" ↓ ", Status::Skipped),
        (" □ ", Status::Skipped),
    ];
    let (text, status) =
        marks.into_iter().find_map(|(mark, status)| Some((line.strip_prefix(mark)?, status)))?;
    let timed =
        text.strip_suffix("ms").and_then(|text| text.rsplit_once(' ')).filter(|(_, time)| is_number(time));
    text.contains(" > ").then_some((timed.map_or(text, |(name, _)| name), status))
}
