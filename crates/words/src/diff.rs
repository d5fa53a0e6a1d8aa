//! Unified hunks, with each line's number in its file.

use crate::{DIM, GREEN, RED, paint, phrase};

/// The changed lines alone, up to `max_lines` of them.
pub fn changed_lines(hunks: &str, max_lines: usize) -> Vec<String> {
    let changed = numbered(hunks).filter(|(_, line)| line.starts_with(['-', '+']));
    at_most(changed.map(painted).collect(), max_lines, "diff-more-changed")
}

/// The changed lines among their neighbours, up to `max_lines` in all.
pub fn in_context(hunks: &str, max_lines: usize) -> Vec<String> {
    at_most(numbered(hunks).skip(1).map(painted).collect(), max_lines, "diff-more")
}

fn at_most(mut lines: Vec<String>, max_lines: usize, message: &str) -> Vec<String> {
    if let Some(more @ 1..) = lines.len().checked_sub(max_lines) {
        lines.truncate(max_lines);
        lines.push(paint(DIM, format!("        … {}", phrase!(message, count = more))));
    }
    lines
}

fn painted((number, line): (usize, &str)) -> String {
    let style = match line.as_bytes().first() {
        Some(b'@') => return paint(DIM, "      ⋮"),
        Some(b'-') => RED,
        Some(b'+') => GREEN,
        _ => DIM,
    };
    format!("{} {}", paint(DIM, format!("{number:>7}")), paint(style, line))
}

/// A removed line has its number in the old file, and any other its number in the new.
fn numbered(hunks: &str) -> impl Iterator<Item = (usize, &str)> {
    let (mut old, mut new) = (0, 0);
    let lines = hunks.lines().skip_while(|line| !line.starts_with("@@"));
    lines.filter(|line| !line.starts_with('\\')).map(move |line| {
        let number = if line.starts_with('-') { old } else { new };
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
        (number, line)
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_changed_line_has_its_true_number() {
        let lines = super::changed_lines("@@ -9,3 +9,4 @@\n a\n-b\n+c\n+d\n e\n@@ -30 +31 @@\n-f\n+g\n", 9);
        let lines: Vec<String> =
            lines.iter().map(|line| collie_protocol::text::plain(line).trim().into()).collect();
        assert_eq!(lines, ["10 -b", "10 +c", "11 +d", "30 -f", "31 +g"]);
    }
}
