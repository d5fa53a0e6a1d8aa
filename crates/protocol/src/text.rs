//! Cutting and cleaning text that came from somewhere else.

use std::borrow::Cow;

/// At most the first `max_bytes` of `text`, ending on a whole character.
pub fn head(text: &str, max_bytes: usize) -> &str {
    &text[..text.floor_char_boundary(max_bytes)]
}

/// At most the last `max_bytes` of `text`, starting on a whole character.
pub fn tail(text: &str, max_bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(max_bytes))..]
}

/// About `max_bytes` of `text`: its start and its end, with a line between that says how much is gone.
pub fn abridge(text: &str, max_bytes: usize) -> Cow<'_, str> {
    if text.len() <= max_bytes {
        return text.into();
    }
    let (start, end) = (head(text, max_bytes / 3), tail(text, max_bytes - max_bytes / 3));
    format!("{start}\n[… {} bytes left out …]\n{end}", text.len() - start.len() - end.len()).into()
}

/// The first line that is not blank, cut to `max_chars`.
pub fn one_line(text: &str, max_chars: usize) -> String {
    let line = text.lines().map(str::trim).find(|line| !line.is_empty()).unwrap_or_default();
    if line.chars().count() <= max_chars {
        return line.into();
    }
    line.chars().take(max_chars.saturating_sub(1)).chain(['…']).collect()
}

/// A path, a title or any other name, as it may be shown inside a line. Characters that would end the line, drive
/// the terminal or reorder the text around them are spelled out, as in `\n` and `\u{202e}`.
pub fn label(name: &str) -> Cow<'_, str> {
    spell_out(name, |c| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}') || reorders_text(c))
}

/// Unicode's embeddings, overrides and isolates, which change the order in which later characters are drawn.
fn reorders_text(c: char) -> bool {
    matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn spell_out(text: &str, is_unsafe: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&is_unsafe) {
        return text.into();
    }
    let mut spelled = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unsafe(c) { spelled.extend(c.escape_default()) } else { spelled.push(c) }
    }
    spelled.into()
}

/// `text` without escape sequences or control characters, bar line feeds and tabs, so that it is safe
/// to store and to print on a terminal. Characters that reorder text are spelled out.
pub fn plain(text: &str) -> Cow<'_, str> {
    let unwanted = |c: char| c.is_control() && c != '\n' && c != '\t';
    if !text.contains(unwanted) {
        return spell_out(text, reorders_text);
    }
    let mut clean = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\x1b' if chars.next_if_eq(&'[').is_some() => {
                while chars.next_if(|c| (' '..='?').contains(c)).is_some() {}
                chars.next_if(|c| ('@'..='~').contains(c));
            }
            '\x1b' if chars.next_if_eq(&']').is_some() => {
                while chars.next_if(|c| !c.is_control()).is_some() {}
            }
            '\x1b' => {
                while chars.next_if(|c| (' '..='/').contains(c)).is_some() {}
                chars.next_if(|c| ('0'..='~').contains(c));
            }
            '\r' if chars.peek() != Some(&'\n') => clean.push('\n'),
            c if unwanted(c) => {}
            c if reorders_text(c) => clean.extend(c.escape_default()),
            c => clean.push(c),
        }
    }
    clean.into()
}

/// `count` with `noun`, which takes an `s` unless there is exactly one.
pub fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first three of `names`, and how many more there are.
pub fn some_of<S: AsRef<str>>(names: &[S]) -> String {
    let shown: Vec<Cow<str>> = names.iter().take(3).map(|name| label(name.as_ref())).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// A rough number of tokens for `bytes` of code or prose.
pub fn estimate_tokens(bytes: usize) -> u64 {
    (bytes as u64).div_ceil(4)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_inside_a_character_cuts_beside_it() {
        for limit in 0..12 {
            assert_eq!(head("日本語", limit), &"日本語"[..(limit / 3 * 3).min(9)]);
            assert_eq!(tail("日本語", limit).len(), (limit / 3 * 3).min(9));
        }
        assert_eq!(abridge("語語語語語語", 10), "語\n[… 9 bytes left out …]\n語語");
    }

    #[test]
    fn a_name_cannot_end_its_line_or_reorder_it() {
        assert_eq!(label("a\nrestored b\x1b[2K\u{202e}txt.exe"), r"a\nrestored b\u{1b}[2K\u{202e}txt.exe");
        assert_eq!(label("src\\日本語 'שלום'.rs"), "src\\日本語 'שלום'.rs");
        assert_eq!(some_of(&["a\rb"]), r"a\rb");
        assert_eq!([plain("a\u{202e}b"), plain("\0a\u{202e}b")], [r"a\u{202e}b"; 2]);
    }

    #[test]
    fn escape_sequences_and_control_characters_are_removed() {
        assert_eq!(plain("\x1b[1;31mred\x1b(B\x1b[m\0 \x1b]0;title\x07ok\r\n1%\r2%\u{9b}"), "red ok\n1%\n2%");
    }
}
