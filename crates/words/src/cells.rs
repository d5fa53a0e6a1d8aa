//! Measures, clips and wraps painted lines by the cells that their graphemes take.

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

const RESET: &str = "\x1b[0m";
const TAB: &str = "    ";
/// Marks that never begin a row of Chinese or Japanese.
const CLOSING: &str = "，。、；：？！）」』";
/// A space that [`wrap`] does not break at. Control characters are gone from any text by then.
pub const GLUE: &str = "\x01";

/// Runs of text, each with the style sequence before it, if any.
fn runs(line: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut rest = line;
    std::iter::from_fn(move || {
        let style_end =
            if rest.starts_with('\x1b') { rest.find('m').map_or(rest.len(), |at| at + 1) } else { 0 };
        let (style, after) = rest.split_at(style_end);
        let (text, after) = after.split_at(after.find('\x1b').unwrap_or(after.len()));
        rest = after;
        (!style.is_empty() || !text.is_empty()).then_some((style, text))
    })
}

pub fn cells(grapheme: &str) -> usize {
    if grapheme == "\t" { TAB.len() } else { grapheme.width() }
}

pub fn width(line: &str) -> usize {
    runs(line).flat_map(|(_, text)| text.graphemes(true)).map(cells).sum()
}

/// `text`, with spaces after it up to `cells`.
pub fn pad(text: &str, cells: usize) -> String {
    format!("{text}{}", " ".repeat(cells.saturating_sub(width(text))))
}

/// `line` as one row of at most `max` cells.
pub fn clip(line: &str, max: usize) -> String {
    let line =
        collie_protocol::text::head(line, max.saturating_mul(64)).replace('\t', TAB).replace('\n', " ");
    if width(&line) <= max {
        return line;
    }
    let (mut clipped, mut used) = (String::new(), 1);
    for (style, text) in runs(&line) {
        clipped.push_str(style);
        for grapheme in text.graphemes(true) {
            used += cells(grapheme);
            if used > max {
                return format!("{clipped}…{RESET}");
            }
            clipped.push_str(grapheme);
        }
    }
    clipped
}

/// Breaks at spaces, and beside wide characters. A word that is too long is left for the terminal to fold,
/// so that it is copied whole. Each row stands alone: it opens and closes its own styles.
pub fn wrap(line: &str, max: usize, indent: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    for (style, text) in runs(line) {
        words.last_mut().into_iter().for_each(|word| word.push_str(style));
        for grapheme in text.graphemes(true) {
            if CLOSING.contains(grapheme) && words.len() > 1 {
                words.pop_if(|word| word.is_empty());
            }
            words.last_mut().into_iter().for_each(|word| word.push_str(grapheme));
            if grapheme == " " || cells(grapheme) == 2 {
                words.push(String::new());
            }
        }
    }
    let (mut rows, mut row, mut used, mut open) = (Vec::new(), String::new(), 0, String::new());
    for word in words.iter().map(|word| word.replace(GLUE, " ")) {
        let needed = width(word.trim_end());
        if needed > 0 && used + needed > max && used > width(indent) {
            rows.push(format!("{}{}", row.trim_end(), if open.is_empty() { "" } else { RESET }));
            (row, used) = (format!("{indent}{open}"), width(indent));
        }
        for (style, _) in runs(&word) {
            if style == RESET { open.clear() } else { open.push_str(style) }
        }
        row.push_str(&word);
        used += width(&word);
    }
    rows.push(row);
    rows
}

/// Keeps bold, dim, italic and underline, which `NO_COLOR` allows.
pub fn without_colour(line: &str) -> String {
    let is_colour = |style: &str| style.len() > RESET.len();
    runs(line).flat_map(|(style, text)| [if is_colour(style) { "" } else { style }, text]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{RED, paint};

    #[test]
    fn a_clipped_line_never_overruns_or_splits_a_grapheme() {
        let line = paint(RED, "a日本👩‍👩‍👧e\u{301}語");
        assert_eq!(width(&line), 10);
        for max in 1..12 {
            let clipped = clip(&line, max);
            assert!(width(&clipped) <= max, "{clipped}");
            assert_eq!(clipped.contains('👩'), clipped.contains("👩‍👩‍👧"));
        }
    }

    #[test]
    fn wrapping_keeps_styles_glued_words_and_wide_text_whole() {
        assert_eq!(wrap(&paint(RED, "one two"), 5, " "), ["\x1b[31mone\x1b[0m", " \x1b[31mtwo\x1b[0m"]);
        assert_eq!(wrap("run git\x01status\x01-s now", 8, ""), ["run", "git status -s", "now"]);
        assert_eq!(wrap("日本語の文", 5, ""), ["日本", "語の", "文"]);
    }
}
