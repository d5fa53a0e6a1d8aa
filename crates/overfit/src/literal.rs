//! Reads the text of a literal.

use crate::value::Value;

/// The value of a syntax node of this kind, if it is a literal.
pub(crate) fn read(kind: &str, text: &str) -> Option<Value> {
    match kind {
        "true" | "false" | "boolean_literal" => Some(Value::Bool(text.eq_ignore_ascii_case("true"))),
        "none" | "null" | "nil" | "undefined" | "null_literal" => Some(Value::Nothing),
        "identifier" if text == "None" => Some(Value::Nothing),
        "string" | "template_string" | "char_literal" | "rune_literal" | "character_literal" => {
            Some(string(text))
        }
        "regex" => Some(Value::Text(text.get(1..text.rfind('/')?)?.into())),
        "raw_string_literal" if text.starts_with('`') => Some(Value::Text(text.trim_matches('`').into())),
        _ if kind.ends_with("string_literal") => Some(string(text)),
        "integer" | "float" | "number" | "case_pattern" => number(text),
        _ if kind.ends_with("_literal") => number(text),
        _ => None,
    }
}

pub(crate) fn number(text: &str) -> Option<Value> {
    let (sign, digits) = text.strip_prefix('-').map_or((1.0, text), |digits| (-1.0, digits));
    if !digits.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
        return None;
    }
    let digits = digits.replace('_', "").to_lowercase();
    let radix = [("0x", 16), ("0o", 8), ("0b", 2)].into_iter().find(|(mark, _)| digits.starts_with(mark));
    // A suffix gives the type, as in `5u8`, `5L` and `5n`.
    let size = match radix {
        Some((_, radix)) => {
            u128::from_str_radix(digits[2..].split(['u', 'i', 'l', 'n']).next()?, radix).ok()? as f64
        }
        None => digits.split(['u', 'i', 'l', 'n', 'f', 'd']).next()?.parse().ok()?,
    };
    Some(Value::Number(sign * size + 0.0))
}

fn string(text: &str) -> Value {
    let (prefix, quoted) = text.split_at(text.find(['"', '\'', '`']).unwrap_or(0));
    let quoted = quoted.trim_end_matches('#');
    let is_triple = quoted.len() >= 6 && (quoted.starts_with("\"\"\"") || quoted.starts_with("'''"));
    let quotes = if is_triple { 3 } else { 1 };
    let inside = quoted.get(quotes..quoted.len().saturating_sub(quotes)).unwrap_or_default();
    Value::Text(if prefix.contains(['r', 'R']) { inside.into() } else { unescaped(inside) })
}

fn unescaped(text: &str) -> String {
    let (mut plain, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once('\\') {
        plain.push_str(before);
        let mut characters = after.chars();
        let (mark, tail) = (characters.next(), characters.as_str());
        let code = match mark {
            Some('u') if tail.starts_with('{') => tail[1..].split_once('}'),
            Some('u') => tail.split_at_checked(4),
            Some('x') => tail.split_at_checked(2),
            _ => None,
        };
        let coded =
            code.and_then(|(code, tail)| Some((char::from_u32(u32::from_str_radix(code, 16).ok()?)?, tail)));
        let (character, tail) = coded.unwrap_or(match mark {
            Some('n') => ('\n', tail),
            Some('r') => ('\r', tail),
            Some('t') => ('\t', tail),
            other => (other.unwrap_or('\\'), tail),
        });
        plain.push(character);
        rest = tail;
    }
    plain + rest
}
