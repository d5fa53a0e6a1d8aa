//! Unified hunks, with each line's number in its file.

use collie_protocol::HunkRecord;

use crate::hunks::{standing, style};
use crate::{DIM, GREEN, RED, paint, phrase};

/// The changed lines alone, up to `max_lines` of them.
pub fn changed_lines(hunks: &str, max_lines: usize) -> Vec<String> {
    let changed = numbered(hunks).filter(Line::is_changed);
    at_most(changed.map(painted).collect(), max_lines, "diff-more-changed")
}

/// The changed lines among their neighbours, up to `max_lines` in all.
pub fn in_context(hunks: &str, max_lines: usize) -> Vec<String> {
    at_most(numbered(hunks).skip(1).map(painted).collect(), max_lines, "diff-more")
}

/// All of one file's diff, with the status of each of `tried` under its last changed line.
pub fn with_statuses(hunks: &str, tried: &[HunkRecord]) -> Vec<String> {
    let lines: Vec<Line<'_>> = numbered(hunks).skip(1).collect();
    let mut rows: Vec<Vec<String>> = lines.iter().map(|line| vec![painted(*line)]).collect();
    for hunk in tried {
        let last_up_to = |end| {
            lines.iter().rposition(|line| line.is_changed() && (hunk.start..=end).contains(&line.place))
        };
        // Lines that were deleted from the end of a file have no next line.
        if let Some(at) = last_up_to(hunk.end).or_else(|| last_up_to(hunk.end.saturating_add(1))) {
            rows[at].push(paint(style(hunk.status), format!("        ↳ {}", standing(hunk))));
        }
    }
    rows.concat()
}

#[derive(Clone, Copy)]
struct Line<'a> {
    /// In the old file for a removed line, and in the new for any other.
    number: usize,
    /// Where it is, or would be, in the new file.
    place: usize,
    text: &'a str,
}

impl Line<'_> {
    fn is_changed(&self) -> bool {
        self.text.starts_with(['-', '+'])
    }
}

fn at_most(mut lines: Vec<String>, max_lines: usize, message: &str) -> Vec<String> {
    if let Some(more @ 1..) = lines.len().checked_sub(max_lines) {
        lines.truncate(max_lines);
        lines.push(paint(DIM, format!("        … {}", phrase!(message, count = more))));
    }
    lines
}

fn painted(Line { number, text: line, .. }: Line<'_>) -> String {
    let style = match line.as_bytes().first() {
        Some(b'@') => return paint(DIM, "      ⋮"),
        Some(b'-') => RED,
        Some(b'+') => GREEN,
        _ => DIM,
    };
    format!("{} {}", paint(DIM, format!("{number:>7}")), paint(style, line))
}

fn numbered(hunks: &str) -> impl Iterator<Item = Line<'_>> {
    let (mut old, mut new) = (0, 0);
    let lines = hunks.lines().skip_while(|line| !line.starts_with("@@"));
    lines.filter(|line| !line.starts_with('\\')).map(move |line| {
        let numbered = Line { number: if line.starts_with('-') { old } else { new }, place: new, text: line };
        match line.as_bytes().first() {
            Some(b'@') => {
                let mut starts = line
                    .split(' ')
                    .skip(1)
                    .map(|range| range.trim_start_matches(['-', '+']).split(',').next()?.parse().ok());
                (old, new) = (starts.next().flatten().unwrap_or(0), starts.next().flatten().unwrap_or(0));
            }
            Some(b'-') => old += 1,
            Some(b'+') => new += 1,
            _ => (old, new) = (old + 1, new + 1),
        }
        numbered
    })
}

#[cfg(test)]
mod tests {
    use collie_protocol::HunkStatus::{NotRun, Proven};

    use crate::hunks::tests::hunk;

    #[test]
    fn a_status_stands_under_its_hunk_even_if_that_only_deletes() {
        let diff = "@@ -9,5 +9,5 @@\n a\n-b\n+c\n+d\n e\n-f\n g\n";
        let lines = super::with_statuses(diff, &[hunk(10, 11, Proven), hunk(13, 13, NotRun)]);
        let lines: Vec<String> =
            lines.iter().map(|line| collie_protocol::text::plain(line).trim().into()).collect();
        assert_eq!(lines[3..], ["11 +d", "↳ proven", "12  e", "12 -f", "↳ no test runs it", "13  g"]);
    }

    #[test]
    fn each_changed_line_has_its_true_number() {
        let lines = super::changed_lines("@@ -9,3 +9,4 @@\n a\n-b\n+c\n+d\n e\n@@ -30 +31 @@\n-f\n+g\n", 9);
        let lines: Vec<String> =
            lines.iter().map(|line| collie_protocol::text::plain(line).trim().into()).collect();
        assert_eq!(lines, ["10 -b", "10 +c", "11 +d", "30 -f", "31 +g"]);
    }
}
