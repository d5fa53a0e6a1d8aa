//! `cargo nextest run`. A test is named by its binary's id, a space and its path.

use super::NEXTEST;
use crate::formats::text::{counts, number_before};
use crate::report::{Status, Suite};

/// Nextest right-aligns its first word to this column, and indents what tests print by less.
const STATUS_WIDTH: usize = 12;

/// Also gives the lines outside nextest's runs, since inside them it replays `cargo test`'s format.
pub(super) fn read<'a>(lines: &[&'a str]) -> (Vec<Suite>, Vec<&'a str>) {
    let (mut suites, mut outside) = (Vec::<Suite>::new(), Vec::new());
    for &line in lines {
        let (word, rest) = line.split_at_checked(STATUS_WIDTH).unwrap_or_default();
        let (word, rest) = (word.trim_start(), rest.strip_prefix(' ').unwrap_or_default());
        if word == "Starting" && rest.contains(" across ") && rest.contains(" binar") {
            suites.push(Suite::new(NEXTEST));
        }
        let Some(suite) = suites.last_mut() else {
            outside.push(line);
            continue;
        };
        if suite.ended {
            outside.push(line);
        }
        let Some((_, rest)) = rest.strip_prefix('[').and_then(|rest| rest.split_once("] ")) else { continue };
        if word == "Summary" {
            let mut totals = counts(rest, &["passed"], &["failed", "timed out", "exec failed"], &["skipped"]);
            totals.failed = totals
                .failed
                .max(number_before(rest, "tests run").unwrap_or(0).saturating_sub(totals.passed));
            suite.end(totals);
        } else if let Some(status) = status(word, suite.ended) {
            let name =
                rest.strip_prefix('(').and_then(|rest| rest.split_once(") ")).map_or(rest, |(_, name)| name);
            suite.add(name.split_whitespace().collect::<Vec<_>>().join(" "), status);
        }
    }
    suites.iter_mut().for_each(Suite::keep_worst);
    (suites, outside)
}

/// A failed try counts only when it is repeated after the summary, as the last one is.
fn status(word: &str, after_summary: bool) -> Option<Status> {
    let result = word.rsplit(' ').next()?;
    match result {
        "PASS" | "LEAK" => Some(Status::Passed),
        "SKIP" => Some(Status::Skipped),
        _ if word.starts_with("TRY") && !after_summary => None,
        "TIMEOUT" | "TMT" | "ABORT" | "ABRT" | "SEGV" => Some(Status::Failed),
        _ => (result.contains("FAIL") || result.starts_with("SIG")).then_some(Status::Failed),
    }
}
