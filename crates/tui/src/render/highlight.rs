//! Colours comments, strings, numbers and keywords, a line at a time. It knows no grammar.

use anstyle::{AnsiColor, Style};

use collie_words::{CYAN, DIM, GREEN, RED, paint};

const KEYWORD: Style = AnsiColor::Magenta.on_default();

struct Language {
    names: &'static str,
    comment: &'static str,
    /// Each opener with its closer, the longest first.
    spans: &'static [(&'static str, &'static str)],
    keywords: &'static str,
}

const QUOTES: &[(&str, &str)] = &[("\"", "\""), ("'", "'")];
const LIKE_C: &[(&str, &str)] = &[("/*", "*/"), ("\"", "\""), ("'", "'"), ("`", "`")];

const LANGUAGES: &[Language] = &[
    Language {
        names: "rust rs",
        comment: "//",
        spans: &[("/*", "*/"), ("'\"", "'"), ("\"", "\"")],
        keywords: "as async await break const continue crate dyn else enum false fn for if impl in let loop \
                   match mod move mut pub ref return self Self static struct super trait true type unsafe use \
                   where while",
    },
    Language {
        names: "python py",
        comment: "#",
        spans: &[("\"\"\"", "\"\"\""), ("'''", "'''"), ("\"", "\""), ("'", "'")],
        keywords: "and as assert async await break class continue def del elif else except False finally for \
                   from global if import in is lambda None not or pass raise return True try while with yield",
    },
    Language {
        names: "javascript js jsx mjs typescript ts tsx json jsonc",
        comment: "//",
        spans: LIKE_C,
        keywords: "as async await break case catch class const continue default else enum export extends false \
                   finally for from function if implements import in instanceof interface let new null of \
                   return static switch this throw true try type typeof undefined var while yield",
    },
    Language {
        names: "go golang",
        comment: "//",
        spans: LIKE_C,
        keywords: "break case chan const continue default defer else false for func go if import interface map \
                   nil package range return select struct switch true type var",
    },
    Language {
        names: "c h cpp c++ cs csharp java kotlin kt swift scala php",
        comment: "//",
        spans: LIKE_C,
        keywords: "bool break case catch char class const continue default do double else enum extends false \
                   final float for fun func function if import int interface let long namespace new null \
                   package private protected public return static struct switch this throw true try typedef \
                   using val var void while",
    },
    Language {
        names: "sh bash zsh shell console",
        comment: "#",
        spans: QUOTES,
        keywords: "case do done elif else esac export fi for function if in local return then until while",
    },
    Language {
        names: "ruby rb",
        comment: "#",
        spans: QUOTES,
        keywords: "begin class def do else elsif end false if module nil require rescue return self true unless",
    },
    Language { names: "toml yaml yml ini", comment: "#", spans: QUOTES, keywords: "true false null" },
    Language {
        names: "sql",
        comment: "--",
        spans: QUOTES,
        keywords: "AND AS BY CREATE DELETE FROM GROUP INSERT INTO JOIN LIMIT NOT NULL ON OR ORDER SELECT SET \
                   TABLE UPDATE VALUES WHERE",
    },
];

pub(super) struct Highlighter {
    language: Option<&'static Language>,
    is_diff: bool,
    /// What closes the comment or string that the last line left open.
    open: Option<&'static str>,
}

impl Highlighter {
    pub fn new(name: &str) -> Self {
        let name = name.split([' ', ',', ':']).next().unwrap_or_default().to_lowercase();
        let language = LANGUAGES.iter().find(|language| language.names.split(' ').any(|known| known == name));
        Self { language, is_diff: matches!(name.as_str(), "diff" | "patch"), open: None }
    }

    pub fn line(&mut self, line: &str) -> String {
        let Some(language) = self.language else {
            return match line.chars().next().filter(|_| self.is_diff) {
                Some('+') => paint(GREEN, line),
                Some('-') => paint(RED, line),
                Some('@') => paint(DIM, line),
                _ => line.into(),
            };
        };
        let (mut painted, mut rest) = (String::new(), line);
        while !rest.is_empty() {
            let follows_space =
                line[..line.len() - rest.len()].chars().next_back().is_none_or(char::is_whitespace);
            let (style, length) = self.token(language, rest, follows_space);
            painted.push_str(&paint(style, &rest[..length]));
            rest = &rest[length..];
        }
        // A lone quote is more often an apostrophe than the start of a long string.
        self.open = self.open.filter(|closer| !matches!(*closer, "'" | "\""));
        painted
    }

    fn token(&mut self, language: &Language, rest: &str, follows_space: bool) -> (Style, usize) {
        let opening = || language.spans.iter().copied().find(|(opener, _)| rest.starts_with(opener));
        if let Some((opener, closer)) = self.open.take().map(|closer| ("", closer)).or_else(opening) {
            let body = &rest[opener.len()..];
            let is_escaped =
                |at: usize| body[..at].bytes().rev().take_while(|byte| *byte == b'\\').count() % 2 == 1;
            let end = body.match_indices(closer).map(|(at, _)| at).find(|at| !is_escaped(*at));
            self.open = end.is_none().then_some(closer);
            let length = end.map_or(rest.len(), |end| opener.len() + end + closer.len());
            return (if closer == "*/" { DIM } else { GREEN }, length);
        }
        if follows_space && rest.starts_with(language.comment) {
            return (DIM, rest.len());
        }
        let word = rest.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default();
        match word {
            "" => (Style::new(), rest.ceil_char_boundary(1)),
            _ if word.starts_with(|c: char| c.is_ascii_digit()) => (CYAN, word.len()),
            _ if language.keywords.split(' ').any(|keyword| keyword == word) => (KEYWORD, word.len()),
            _ => (Style::new(), word.len()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_keyword_in_a_string_or_a_comment_is_not_one() {
        let mut python = Highlighter::new("Python");
        let expected = [paint(KEYWORD, "return"), paint(GREEN, r#""if \" #""#), paint(DIM, "# for")];
        assert_eq!(python.line(r#"return "if \" #" # for"#), expected.join(" "));
        python.line("x = '''one");
        assert_eq!(python.line("for'''"), paint(GREEN, "for'''"));
    }
}
