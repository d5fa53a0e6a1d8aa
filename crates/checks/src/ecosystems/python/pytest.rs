//! pytest's own output, for when the hook did not load. A test is named by its node id.

use super::PYTEST;
use crate::formats::text::{counts, is_number, number_before};
use crate::report::{Counts, Status, Suite};

#[derive(Default, PartialEq)]
enum Part {
    #[default]
    Progress,
    /// Tracebacks, and what tests printed.
    Details,
    ShortSummary,
}

pub(super) fn read(lines: &[&str]) -> Vec<Suite> {
    let mut suites = Vec::new();
    let (mut suite, mut part, mut started) = (Suite::new(PYTEST), Part::Progress, false);
    let mut passed_parents = 0;
    for &line in lines {
        let title = line.trim_matches(['=', ' ']);
        let is_banner = line.starts_with("= ") || line.starts_with("==");
        if let Some((mut totals, errors)) = summary(title) {
            // The real summary follows the details, and admits to the failures there.
            if part == Part::Details && totals.failed == 0 && errors == 0 {
                continue;
            }
            suite.keep_worst();
            totals.failed = totals.failed.saturating_add(errors.saturating_sub(suite.broken.len()));
            totals.failed = totals.failed.saturating_sub(passed_parents);
            totals.passed = totals.passed.saturating_add(std::mem::take(&mut passed_parents));
            suite.end(totals);
            suites.push(std::mem::replace(&mut suite, Suite::new(PYTEST)));
            (part, started) = (Part::Progress, false);
        } else if is_banner && title == "short test summary info" {
            part = Part::ShortSummary;
        } else if is_banner && ["FAILURES", "ERRORS"].contains(&title) {
            part = Part::Details;
        } else if is_banner && title == "test session starts" {
            started = true;
        } else if part != Part::Details
            && let Some((name, status)) = result(line, &part)
        {
            if line.split(' ').any(|word| word.starts_with("SUBFAIL")) {
                // The short summary names each subtest once.
                if let Some(rest) = line.strip_prefix("SUBFAIL").filter(|_| part == Part::ShortSummary) {
                    let description = rest.split(name).next().unwrap_or_default();
                    suite.add_failed_subtest(name, description.trim_start_matches("ED").trim());
                }
                continue;
            }
            if line.strip_prefix("FAILED ").and_then(|rest| rest.strip_prefix(name)).is_some_and(blames_subtests) {
                suite.tests.retain(|test| test.0 != name);
                suite.add(name, Status::Passed);
                passed_parents += 1;
                continue;
            }
            match name.contains("::") {
                true => suite.add(name, status),
                false if status == Status::Failed => suite.broken.push(name.into()),
                false => {}
            }
        }
    }
    if started || part != Part::Progress {
        suite.keep_worst();
        suites.push(suite);
    }
    suites
}

/// The totals and the number of errors in a line such as `1 failed, 2 passed in 0.02s`.
fn summary(title: &str) -> Option<(Counts, usize)> {
    let (numbers, time) = title.rsplit_once(" in ")?;
    time.split(' ').next()?.strip_suffix('s').filter(|time| is_number(time) && time.contains('.'))?;
    let totals = counts(numbers, &["passed", "xpassed"], &["failed"], &["skipped", "xfailed"]);
    let errors = number_before(numbers, "error").or(number_before(numbers, "errors")).unwrap_or(0);
    let is_empty_run = numbers == "no tests ran" || number_before(numbers, "deselected").is_some();
    let is_all_numbers = numbers.split(", ").all(|part| part.split(' ').next().is_some_and(is_number))
        && !numbers.contains(';');
    (is_empty_run || (is_all_numbers && (totals.total() > 0 || errors > 0))).then_some((totals, errors))
}

/// What follows the name of a test whose own code passed, though pytest counts it as failed.
fn blames_subtests(message: &str) -> bool {
    message.starts_with(" - contains ") && message.trim_end_matches('s').ends_with(" failed subtest")
}

fn status(word: &str) -> Option<Status> {
    match word {
        "PASSED" | "XPASS" => Some(Status::Passed),
        "SKIPPED" | "XFAIL" => Some(Status::Skipped),
        "FAILED" | "ERROR" => Some(Status::Failed),
        _ => word.starts_with("SUBFAIL").then_some(Status::Failed),
    }
}

fn result<'a>(line: &'a str, part: &Part) -> Option<(&'a str, Status)> {
    let from_worker = line.strip_prefix("[gw").and_then(|line| line.rsplit_once("%] ")).map(|(_, rest)| rest);
    if let Some(line) = from_worker.or((*part == Part::ShortSummary).then_some(line)) {
        let (word, mut rest) = line.split_once(' ')?;
        if word.starts_with("SUBFAIL") {
            // The subtest's own description comes first, and may hold spaces.
            rest = &rest[rest[..rest.find("::")?].rfind(' ').map_or(0, |space| space + 1)..];
        }
        return Some((without_message(rest), status(word)?));
    }
    let after_path = line.find("::")?;
    line.match_indices(' ').filter(|(at, _)| *at > after_path).find_map(|(at, _)| {
        let name = &line[..at];
        let status = status(line[at + 1..].split(' ').next()?)?;
        (!name.contains('[') || name.ends_with(']'))
            .then(|| (name.split(" <- ").next().unwrap_or(name), status))
    })
}

/// A parameter may itself hold ` - `.
fn without_message(text: &str) -> &str {
    let mut names = text.match_indices(" - ").map(|(at, _)| &text[..at]);
    names.find(|name| !name.contains('[') || name.ends_with(']')).unwrap_or(text)
}
