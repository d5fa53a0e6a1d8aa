//! How far the tests reach into a change.

use anstyle::Style;
use collie_protocol::text::{label, some_of};
use collie_protocol::{HunkRecord, HunkStatus};

use crate::cells::{pad, width};
use crate::{DIM, GREEN, YELLOW, named, paint, phrase};

/// From the worst to the best.
const STATUSES: [HunkStatus; 4] =
    [HunkStatus::NotRun, HunkStatus::Run, HunkStatus::NotChecked, HunkStatus::Proven];
const MAX_LINES: usize = 8;

pub fn trying(done: usize, total: usize) -> String {
    phrase!("hunks-trying", at = total.min(done.saturating_add(1)), total = total)
}

pub fn were_tried(hunks: &[HunkRecord]) -> bool {
    hunks.iter().any(|hunk| hunk.status != HunkStatus::NotChecked)
}

/// As "3 hunks: 2 proven, 1 not run". None if no hunk was tried.
pub fn summary(hunks: &[HunkRecord]) -> Option<String> {
    let part = |status: &HunkStatus| {
        let count = hunks.iter().filter(|hunk| hunk.status == *status).count();
        (count > 0).then(|| phrase!(&format!("hunks-{status}"), count = count))
    };
    let parts: Vec<String> = STATUSES.iter().rev().filter_map(part).collect();
    were_tried(hunks).then(|| phrase!("hunks-summary", count = hunks.len(), parts = parts.join(", ")))
}

/// The worst come first, so that they are not the ones that a limit cuts off.
pub fn not_proven(hunks: &[HunkRecord]) -> Vec<&HunkRecord> {
    let mut left: Vec<&HunkRecord> = hunks.iter().filter(|hunk| hunk.status != HunkStatus::Proven).collect();
    left.sort_by_key(|hunk| STATUSES.iter().position(|status| *status == hunk.status));
    left
}

/// The summary, and a line for each hunk that is not proven.
pub fn briefly(hunks: &[HunkRecord]) -> Vec<String> {
    let Some(summary) = summary(hunks) else { return Vec::new() };
    let mut left = not_proven(hunks);
    let more = left.split_off(left.len().min(MAX_LINES)).len();
    let mut lines = table(&left, |hunk| paint(style(hunk.status), named("hunk", hunk.status)));
    lines.extend((more > 0).then(|| paint(DIM, phrase!("hunks-more", count = more))));
    std::iter::once(format!("  {summary}")).chain(lines.iter().map(|line| format!("    {line}"))).collect()
}

/// A line for each hunk: its place, and then what `describe` says of it.
pub fn table(hunks: &[&HunkRecord], describe: impl Fn(&HunkRecord) -> String) -> Vec<String> {
    let places: Vec<String> = hunks.iter().map(|hunk| label(&hunk.place()).into_owned()).collect();
    let cells = places.iter().map(|place| width(place)).max().unwrap_or(0).min(60);
    places
        .iter()
        .zip(hunks)
        .map(|(place, hunk)| format!("{}  {}", pad(place, cells), describe(hunk)))
        .collect()
}

/// A hunk's status, with the tests that it rests on.
pub fn standing(hunk: &HunkRecord) -> String {
    let status = named("hunk", hunk.status);
    if hunk.tests.is_empty() {
        return status;
    }
    phrase!("hunk-with-tests", status = status, tests = some_of(&hunk.tests))
}

pub fn style(status: HunkStatus) -> Style {
    match status {
        HunkStatus::Proven => GREEN,
        HunkStatus::Run | HunkStatus::NotRun => YELLOW,
        HunkStatus::NotChecked => DIM,
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use collie_protocol::HunkStatus::{NotChecked, NotRun, Proven, Run};
    use collie_protocol::text::plain;

    use super::*;

    pub fn hunk(start: usize, end: usize, status: HunkStatus) -> HunkRecord {
        HunkRecord { path: "a.py".into(), start, end, tests: Vec::new(), status }
    }

    fn shown(statuses: &[HunkStatus]) -> Vec<String> {
        let hunks: Vec<_> = statuses.iter().zip(1..).map(|(status, at)| hunk(at, at, *status)).collect();
        briefly(&hunks).iter().map(|line| plain(line).trim().into()).collect()
    }

    #[test]
    fn only_hunks_that_are_not_proven_get_a_line_and_untried_ones_alone_get_nothing() {
        assert_eq!(
            shown(&[Proven, NotRun, Proven]),
            ["3 hunks: 2 proven, 1 not run", "a.py:2  no test runs it"]
        );
        assert!(shown(&[]).is_empty() && shown(&[NotChecked, NotChecked]).is_empty());
    }

    #[test]
    fn a_long_list_keeps_its_worst_hunks() {
        let lines = shown(&[[Run; 10].as_slice(), &[NotRun]].concat());
        assert_eq!([&lines[1], &lines[lines.len() - 1]], ["a.py:11  no test runs it", "and 3 more"]);
    }
}
