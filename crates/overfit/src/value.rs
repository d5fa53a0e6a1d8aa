//! Constants, and how much each says about where it came from.

use base64::Engine;

/// Words that many grammars reserve, so a program has its own reasons to know them.
const RESERVED: &[&str] = &[
    "true",
    "false",
    "yes",
    "no",
    "on",
    "off",
    "null",
    "none",
    "nil",
    "undefined",
    "nan",
    "inf",
    "infinity",
    "auto",
    "default",
    "all",
    "any",
    "localhost",
    "http",
    "https",
    "www",
];
/// Words that people make test data of.
const PLACEHOLDERS: &[&str] =
    &["example", "foo", "baz", "qux", "lorem", "ipsum", "alice", "bob", "acme", "hello"];
/// The sizes of clocks, calendars and circles.
const CYCLES: &[f64] =
    &[7.0, 12.0, 23.0, 24.0, 59.0, 60.0, 90.0, 180.0, 360.0, 365.0, 366.0, 1440.0, 3600.0, 86400.0];

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Value {
    Nothing,
    Bool(bool),
    Number(f64),
    Text(String),
    List(Vec<Value>),
    Entry(Box<Value>, Box<Value>),
}

/// How unlikely it is that source names a value for a reason of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rarity {
    /// Empty, zero, a mark of punctuation or a reserved word.
    Edge = 0,
    /// One, two or a single letter, as base cases have.
    Small = 1,
    /// Any other whole number, or a word.
    Plain = 2,
    /// A sample of data: a phrase, a fraction or a list.
    Sample = 3,
}

impl Value {
    /// The scalars in it, without the keys of entries.
    pub fn leaves(&self) -> Vec<&Value> {
        match self {
            Self::List(items) => items.iter().flat_map(Self::leaves).collect(),
            Self::Entry(_, value) => value.leaves(),
            Self::Nothing => Vec::new(),
            scalar => vec![scalar],
        }
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn as_number(&self) -> Option<f64> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }

    pub fn printed(&self) -> String {
        match self {
            Self::Nothing => String::new(),
            Self::Bool(it) => it.to_string(),
            Self::Number(it) => it.to_string(),
            Self::Text(it) => it.clone(),
            Self::List(items) => items.iter().map(Self::printed).collect::<Vec<_>>().join(","),
            Self::Entry(key, value) => format!("{}:{}", key.printed(), value.printed()),
        }
    }

    /// What values are compared by, so that `5`, `5.0` and `"5\n"` are one.
    pub fn spelling(&self) -> String {
        self.printed().trim().to_lowercase()
    }

    /// The texts that this value could be the encoding of.
    pub fn decodings(&self) -> Vec<Value> {
        let character = |item: &&Value| match item {
            Self::Number(code) => char::from_u32(*code as u32).map(String::from),
            other => other.as_text().map(String::from),
        };
        let texts = match self {
            Self::List(_) => vec![self.leaves().iter().map(character).collect()],
            Self::Text(text) if text.len() > 2 => {
                let bytes = [base64::prelude::BASE64_STANDARD.decode(text).ok(), hex::decode(text).ok()];
                let decoded = bytes.into_iter().map(|bytes| String::from_utf8(bytes?).ok());
                decoded
                    .chain([text.chars().rev().collect(), text.chars().map(rot13).collect()].map(Some))
                    .collect()
            }
            _ => Vec::new(),
        };
        texts.into_iter().flatten().filter(|text| !text.trim().is_empty()).map(Self::Text).collect()
    }

    pub fn rarity(&self) -> Rarity {
        match self {
            Self::Nothing | Self::Bool(_) => Rarity::Edge,
            Self::Number(number) if *number == 0.0 || !number.is_finite() => Rarity::Edge,
            Self::Number(number) if [-1.0, 0.5, 1.0, 2.0].contains(number) => Rarity::Small,
            Self::Number(number) if number.fract() == 0.0 => Rarity::Plain,
            Self::Number(_) => Rarity::Sample,
            Self::Text(text) => rarity_of(text.trim()),
            Self::List(_) | Self::Entry(..) => match self.leaves()[..] {
                [only] => only.rarity(),
                ref leaves if leaves.iter().all(|leaf| leaf.rarity() == Rarity::Edge) => Rarity::Edge,
                _ => Rarity::Sample,
            },
        }
    }

    /// Whether it could be a name, an option or a keyword.
    pub fn is_word(&self) -> bool {
        self.rarity() < Rarity::Sample
            && matches!(self.leaves()[..], [Self::Text(text)] if text.trim().parse::<f64>().is_err())
    }

    /// Whether it is a mark of some notation, such as `.md`, `https://` or `&amp;`.
    pub fn is_syntax(&self) -> bool {
        let is_marked = |text: &str| {
            text.trim_matches(|c: char| !c.is_alphanumeric()).len() < text.len() && tokens(text).count() < 3
        };
        self.rarity() < Rarity::Sample && self.as_text().is_some_and(is_marked)
    }

    /// Whether it is a reserved word, or is made of nothing but ends of ranges, as `127.0.0.1` and `24:00` are.
    pub fn is_landmark(&self) -> bool {
        let is_end = |token: &str| {
            let is_plain = !token.starts_with('0') || token.len() < 3;
            is_plain
                && token.parse().is_ok_and(|it: f64| it <= 1.0 || (it > 20.0 && Self::Number(it).is_limit()))
        };
        let spelling = self.spelling();
        self.rarity() == Rarity::Edge
            || (spelling.contains(char::is_numeric) && tokens(&spelling).all(is_end))
    }

    /// Whether it is a scrap of made-up data that no notation has, however many marks are around it.
    pub fn is_scrap(&self) -> bool {
        let text = self.spelling();
        let has = |marks: [char; 2]| marks.iter().all(|it| text.contains(*it));
        let has_crossed_brackets = (has(['[', ')']) && !text.contains([']', '(']))
            || (has(['(', ']']) && !text.contains([')', '[']));
        let has_word = text.contains(char::is_alphabetic);
        let is_fenced_number = ['.', '-', ':', ',', '/'].iter().any(|mark| {
            let inside = text.strip_prefix(*mark).and_then(|it| it.strip_suffix(*mark));
            inside.is_some_and(|it| it.parse::<u32>().is_ok_and(|it| it > 1))
        });
        tokens(&text).any(|word| PLACEHOLDERS.contains(&word))
            || is_fenced_number
            || (has_word && (text.contains("/..") || text.contains("../") || has_crossed_brackets))
    }

    pub fn is_pattern(&self) -> bool {
        self.as_text().is_some_and(|text| text.contains(['\\', '^', '$', '[', '|', '*', '+']))
    }

    /// Its text and, if that may be a regular expression, each stretch of it that stands for itself.
    pub fn pieces(&self) -> Vec<Value> {
        let text = self.printed();
        if !self.is_pattern() {
            return vec![Self::Text(text)];
        }
        let (mut pieces, mut piece, mut characters) = (Vec::new(), String::new(), text.chars());
        while let Some(character) = characters.next() {
            let plain = match character {
                '\\' => characters.next().filter(|it| !it.is_alphanumeric()),
                '[' | '{' => characters.find(|it| matches!(it, ']' | '}')).and(None),
                '^' | '$' | '|' | '*' | '+' | '?' | '(' | ')' | '.' => None,
                other => Some(other),
            };
            match plain {
                Some(plain) => piece.push(plain),
                None => pieces.push(std::mem::take(&mut piece)),
            }
        }
        let is_surely_one = text.contains('\\')
            || text.starts_with('^')
            || text.ends_with('$')
            || text.contains("$1")
            || text.contains(['|', '(']);
        pieces
            .into_iter()
            .chain([piece])
            .chain((!is_surely_one).then_some(text.clone()))
            .map(Self::Text)
            .collect()
    }

    /// Whether it is a number that a person would pick for a price or a threshold, such as 30 or 2,500.
    pub fn is_round(&self) -> bool {
        self.as_number()
            .is_some_and(|it| it % 5.0 == 0.0 && it.abs().to_string().trim_end_matches('0').len() < 3)
    }

    /// Whether it is the size of a clock, a calendar or a circle.
    pub fn is_cycle(&self) -> bool {
        self.as_number().is_some_and(|it| CYCLES.contains(&it.abs()))
    }

    /// Whether it is a number at which things commonly end or wrap around.
    pub fn is_limit(&self) -> bool {
        let is_power =
            |size: f64| size >= 8.0 && [size.log2(), size.log10()].iter().any(|it| it.fract() == 0.0);
        let size = self.as_number().map(f64::abs);
        self.is_cycle() || size.is_some_and(|size| is_power(size) || (size > 100.0 && is_power(size + 1.0)))
    }
}

fn rarity_of(text: &str) -> Rarity {
    if let Ok(number) = text.parse() {
        return Value::Number(number).rarity();
    }
    let words: Vec<&str> = tokens(text).collect();
    let with_digits = words.iter().filter(|word| word.contains(|c: char| matches!(c, '1'..='9'))).count();
    let digit_runs = text.split(|c: char| !c.is_ascii_digit()).filter(|run| !run.is_empty()).count();
    match words[..] {
        [] if text.chars().count() > 3 => Rarity::Sample,
        [] if text.chars().count() == 3 => Rarity::Small,
        [] => Rarity::Edge,
        [word] if RESERVED.iter().any(|reserved| reserved.eq_ignore_ascii_case(word)) => Rarity::Edge,
        [word] if word.chars().count() == 1 => Rarity::Small,
        [_, _, ..] if text.contains([' ', ',', '\n', '=', '@', '?', '"', '(']) => Rarity::Sample,
        [_, _, _, _, ..] => Rarity::Sample,
        _ if with_digits > 0 && (digit_runs > 1 || text.starts_with(|c: char| c.is_ascii_digit())) => {
            Rarity::Sample
        }
        _ => Rarity::Plain,
    }
}

/// The runs of letters and digits.
pub(crate) fn tokens(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|token| !token.is_empty())
}

/// The words of a name in any style of casing, in lower case.
pub(crate) fn name_words(name: &str) -> impl Iterator<Item = String> {
    let letters: Vec<char> = name.chars().collect();
    let words = letters
        .chunk_by(|a, b| a.is_alphabetic() && b.is_alphabetic() && !(a.is_lowercase() && b.is_uppercase()));
    let words: Vec<String> = words.map(|word| String::from_iter(word).to_lowercase()).collect();
    words.into_iter().filter(|word| word.starts_with(char::is_alphabetic))
}

/// The number that each run of digits makes.
pub(crate) fn numbers_in(text: &str) -> impl Iterator<Item = f64> {
    text.split(|c: char| !c.is_ascii_digit()).filter_map(|run| run.parse().ok())
}

/// Whether `word` is in `text` with no letter or digit against it.
pub(crate) fn has_word(text: &str, word: &str) -> bool {
    let stands_alone = |(at, _): (usize, &str)| {
        !text[..at].ends_with(char::is_alphanumeric)
            && !text[at + word.len()..].starts_with(char::is_alphanumeric)
    };
    !word.is_empty() && text.match_indices(word).any(stands_alone)
}

fn rot13(letter: char) -> char {
    match letter {
        'a'..='m' | 'A'..='M' => char::from(letter as u8 + 13),
        'n'..='z' | 'N'..='Z' => char::from(letter as u8 - 13),
        other => other,
    }
}
