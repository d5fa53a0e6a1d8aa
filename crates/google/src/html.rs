//! The words of a mail that has only HTML.

use std::sync::LazyLock;

use regex::{Captures, Regex};

const WIDTH: usize = 10_000;
const BLOCKS: [&str; 12] =
    ["blockquote", "br", "div", "h1", "h2", "h3", "h4", "hr", "li", "p", "table", "tr"];

/// What is never shown, a tag with its name, or a `<` that starts nothing.
static MARKUP: LazyLock<Result<Regex, regex::Error>> = LazyLock::new(|| {
    let unseen =
        ["script", "style", "title"].map(|name| format!(r"<{name}\b.*?(?:</{name}\s*>|$)")).join("|");
    Regex::new(&format!(r"(?is)<!--.*?(?:-->|$)|{unseen}|<[/!?]?([a-z][a-z0-9]*)[^>]*>?|<"))
});

/// The tags go before a parser sees it. Anyone can send a mail, and one that is nested thousands deep would keep
/// a parser busy for minutes.
pub(crate) fn words(html: &str) -> Option<String> {
    let flat = MARKUP.as_ref().ok()?.replace_all(html, |found: &Captures<'_>| {
        match found.get(1).map(|name| name.as_str().to_ascii_lowercase()).as_deref() {
            Some(name) if BLOCKS.contains(&name) => "<br>",
            Some("td" | "th") => " ",
            None if &found[0] == "<" => "&lt;",
            _ => "",
        }
    });
    let text = html2text::config::plain_no_decorate().string_from_read(flat.as_bytes(), WIDTH).ok()?;
    Some(text.lines().map(str::trim).filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_what_a_reader_would_see_is_kept() {
        let html = "<!DOCTYPE html><title>T</title><STYLE>p > b {}</STYLE><!-- <p>no --><p>Caf&eacute; <b>at</b>\n\
                    1 < 2?</p><table><tr><td>a<td>b</table><<i>div>";
        assert_eq!(super::words(html).unwrap(), "Café at 1 < 2?\na b\n<div>");
    }
}
