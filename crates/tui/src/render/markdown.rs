//! Markdown as it streams in. A line is final once it has ended, so it can go to the scrollback at once;
//! only a table waits for its last row. Code is printed bare and unbroken, to be copied as it is.

use anstyle::Style;
use collie_protocol::text::{plain, tail};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::highlight::Highlighter;
use super::table::table;
use collie_words::cells::{GLUE, width, wrap};
use collie_words::{BOLD, CYAN, DIM, paint};

/// More than a screen shows of a line that has not ended.
const MAX_PREVIEW: usize = 4000;

#[derive(Default)]
pub(super) struct Markdown {
    unfinished: String,
    fence: Option<Fence>,
    table: Vec<String>,
    /// In a list, an indented line goes on with an item. Anywhere else it is code.
    is_in_list: bool,
}

struct Fence {
    marker: String,
    indent: usize,
    highlighter: Highlighter,
}

impl Markdown {
    /// Returns the rows that `text` completes.
    pub fn push(&mut self, text: &str, max: usize) -> Vec<String> {
        let mut rows = Vec::new();
        for piece in text.split_inclusive('\n') {
            self.unfinished.push_str(piece);
            if piece.ends_with('\n') {
                let line = std::mem::take(&mut self.unfinished);
                plain(&line).lines().for_each(|line| self.line(line, max, &mut rows));
            }
        }
        rows
    }

    pub fn finish(&mut self, max: usize) -> Vec<String> {
        let mut rows = if self.unfinished.is_empty() { Vec::new() } else { self.push("\n", max) };
        rows.extend(table(&std::mem::take(self).table, max));
        rows
    }

    /// What has arrived and is not final yet.
    pub fn preview(&self, max: usize) -> Vec<String> {
        let line = plain(tail(&self.unfinished, MAX_PREVIEW));
        let mut rows = table(&self.table, max);
        match &self.fence {
            _ if line.is_empty() || !self.table.is_empty() => {}
            Some(_) => rows.push(line.into()),
            None => rows.extend(prose(&line, max)),
        }
        rows
    }

    fn line(&mut self, line: &str, max: usize, rows: &mut Vec<String>) {
        let text = line.trim_start_matches(' ');
        let indent = line.len() - text.len();
        if let Some(fence) = &mut self.fence {
            if text.starts_with(&fence.marker) && text.trim_end().chars().all(|c| fence.marker.starts_with(c))
            {
                self.fence = None;
            } else {
                rows.push(fence.highlighter.line(&line[indent.min(fence.indent)..]));
            }
            return;
        }
        let is_indented = indent >= 4 || text.starts_with('\t');
        let is_code = is_indented && !self.is_in_list && !text.trim().is_empty();
        if !is_code && !text.trim().is_empty() {
            let first = text.split(' ').next().unwrap_or_default();
            self.is_in_list = is_item_mark(first) || (self.is_in_list && (indent > 0 || is_indented));
        }
        if text.starts_with('|') && !is_code {
            return self.table.push(text.into());
        }
        rows.extend(table(&std::mem::take(&mut self.table), max));
        let language = text.trim_start_matches(if text.starts_with('~') { '~' } else { '`' });
        let marker = &text[..text.len() - language.len()];
        if marker.len() >= 3 && !language.contains('`') {
            self.fence =
                Some(Fence { marker: marker.into(), indent, highlighter: Highlighter::new(language.trim()) });
        } else if is_code {
            rows.push(line.into());
        } else {
            rows.extend(prose(line, max));
        }
    }
}

fn is_item_mark(word: &str) -> bool {
    matches!(word, "-" | "*" | "+")
        || word.strip_suffix(['.', ')']).is_some_and(|number| number.parse::<u16>().is_ok())
}

fn prose(line: &str, max: usize) -> Vec<String> {
    let text = line.trim();
    let indent = " ".repeat((line.len() - line.trim_start().len()).min(max / 2));
    let (first, rest) = text.split_once(' ').unwrap_or((text, ""));
    let is_rule = |mark| text.matches(mark).count() >= 3 && text.chars().all(|c| c == mark || c == ' ');
    let (lead, text, style) = match first {
        "" => return vec![String::new()],
        _ if ['-', '*', '_'].into_iter().any(is_rule) => return vec![paint(DIM, "─".repeat(max.min(40)))],
        _ if first.len() <= 6 && first.chars().all(|c| c == '#') => (String::new(), rest, BOLD),
        "-" | "*" | "+" => (format!("{} ", paint(DIM, "•")), rest, Style::new()),
        ">" => (format!("{} ", paint(DIM, "│")), rest, Style::new().italic()),
        _ if is_item_mark(first) => (format!("{} ", paint(DIM, first)), rest, Style::new()),
        _ => (String::new(), text, Style::new()),
    };
    let hanging = if first == ">" { lead.clone() } else { " ".repeat(width(&lead)) };
    wrap(&format!("{indent}{lead}{}", inline(text, style)), max, &format!("{indent}{hanging}"))
}

/// Emphasis, code and links. A link's address is shown, since its words may say anything.
pub(super) fn inline(text: &str, base: Style) -> String {
    // After a word, nothing can be taken for the start of a block.
    const LEAD: &str = "a ";
    let source = format!("{LEAD}{text}");
    let (mut painted, mut styles, mut links) = (String::new(), vec![base], Vec::new());
    let mut lead = LEAD.len();
    for event in Parser::new_ext(&source, Options::ENABLE_STRIKETHROUGH) {
        let style = styles.last().copied().unwrap_or(base);
        match event {
            Event::Text(text) | Event::InlineHtml(text) => {
                let text = text.get(std::mem::take(&mut lead)..).unwrap_or_default();
                painted.push_str(&if text.is_empty() { String::new() } else { paint(style, text) });
            }
            Event::Code(code) => painted.push_str(&paint(CYAN, &*code).replace(' ', GLUE)),
            Event::Start(Tag::Strong) => styles.push(style.bold()),
            Event::Start(Tag::Emphasis) => styles.push(style.italic()),
            Event::Start(Tag::Strikethrough) => styles.push(style.strikethrough()),
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                styles.push(style.underline());
                links.push((dest_url, painted.len()));
            }
            Event::End(TagEnd::Link | TagEnd::Image) => {
                styles.pop();
                if let Some((address, _)) =
                    links.pop().filter(|(address, at)| plain(&painted[*at..]) != **address)
                {
                    painted.push_str(&format!(" {}", paint(DIM, format!("({address})"))));
                }
            }
            Event::End(_) => drop(styles.pop()),
            _ => {}
        }
    }
    painted
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "## Plan\n- one **two** three four five six\n\n1. see [it](http://a.test)\n\
                        ```sh\necho a very long command that is never broken\n```\n|a|b|\n|-|-|\n|日本|`x`|\nVec<T> \x1b[2Jend";

    fn streamed(piece: usize) -> Vec<String> {
        let (mut markdown, chars) = (Markdown::default(), TEXT.chars().collect::<Vec<_>>());
        let mut rows: Vec<String> =
            chars.chunks(piece).flat_map(|piece| markdown.push(&String::from_iter(piece), 26)).collect();
        rows.extend(markdown.finish(26));
        rows
    }

    #[test]
    fn a_reply_reads_the_same_however_it_is_cut_up() {
        let whole = streamed(1000);
        assert_eq!(
            plain(&whole.join("\n")),
            "Plan\n• one two three four five\n  six\n\n1. see it (http://a.test)\n\
             echo a very long command that is never broken\na     b\n────  ─\n日本  x\nVec<T> end"
        );
        (1..9).for_each(|piece| assert_eq!(streamed(piece), whole));
    }

    #[test]
    fn indented_code_and_a_row_of_dashes_lose_nothing() {
        let text = "Run:\n\n    # rm *a* __b__\n- item\n\n    *more*\n\n|a|b|\n|-|-|\n|-|-|\nend\n";
        assert_eq!(
            plain(&Markdown::default().push(text, 40).join("\n")),
            "Run:\n\n    # rm *a* __b__\n• item\n\n    more\n\na  b\n─  ─\n-  -\nend"
        );
    }
}
