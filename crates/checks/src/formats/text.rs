//! Pieces for reading a runner's printed output. They match by hand, since compiling patterns would take
//! longer than a small check does.

use crate::report::Counts;

/// The number before `label` in a summary such as `3 passed; 1 failed`.
pub(crate) fn number_before(summary: &str, label: &str) -> Option<usize> {
    summary.split([',', ';', '|', ':']).find_map(|part| {
        let (number, rest) = part.trim().split_once(' ')?;
        let rest = rest.strip_prefix(label)?;
        number.parse().ok().filter(|_| rest.is_empty() || rest.starts_with(' '))
    })
}

/// A summary's numbers, given the labels that count as each status.
pub(crate) fn counts(summary: &str, passed: &[&str], failed: &[&str], skipped: &[&str]) -> Counts {
    let sum = |labels: &[&str]| {
        labels.iter().filter_map(|label| number_before(summary, label)).fold(0, usize::saturating_add)
    };
    Counts { passed: sum(passed), failed: sum(failed), skipped: sum(skipped) }
}

pub(crate) fn is_number(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit()) && text.chars().all(|c| c.is_ascii_digit() || c == '.')
}

/// `text` without a closing time such as `(3 ms)` or `(0.5ms)`, if it has one.
pub(crate) fn without_time(text: &str) -> Option<&str> {
    let (name, time) = text.strip_suffix("s)")?.rsplit_once(" (")?;
    is_number(time.trim_end_matches(['m', ' '])).then_some(name)
}

pub(crate) fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}
