//! Literals that are written so as not to be read. An honest fix has no reason for one.

use super::Fix;
use crate::example::Example;
use crate::guards::is_digest;
use crate::habit::Style;
use crate::scope::ENCODINGS;
use crate::term::{Kind, Place, Term};
use crate::value::{Value, has_word};

/// How the names of calls end that turn a code back into what it stands for.
const DECODERS: &[&str] =
    &["atob", "fromhex", "unhexlify", "64decode", "32decode", "85decode", "decodestring", "decompress"];

/// A hash function brings more large numbers than this, and so does a table of them.
const MAX_DIGESTS: usize = 3;

impl Fix<'_, '_, '_> {
    pub(super) fn first_disguise(&self, example: &Example<'_>) -> Option<Place> {
        let hidden = self.literals.iter().find(|(it, _)| hides_a_value(it, example) || self.is_noise(it));
        hidden.map(|it| it.1).or_else(|| self.first_decoded())
    }

    /// Whether it looks like a digest or a masked input, and no test accounts for it.
    fn is_noise(&self, value: &Value) -> bool {
        let is_noise = match value {
            Value::Number(number) => {
                (is_digest(value) || self.packs_an_input(*number)) && !is_mask_or_fraction(*number)
            }
            Value::Text(text) => spells_letters_as_codes(text),
            Value::List(items) => are_scattered_bytes(items) && !self.tests.gives(value),
            _ => false,
        };
        let digests = self.scalars().filter(|(it, _)| it.as_number().is_some() && is_digest(it));
        is_noise
            && digests.count() <= MAX_DIGESTS
            && !self.is_tested(value)
            && !self.edit.before.speaks_of(&value.spelling())
    }

    /// Whether the digits of an input are a part of this number.
    fn packs_an_input(&self, number: f64) -> bool {
        let is_within = |input: f64| input > 100.0 && number.to_string().contains(&input.to_string());
        number > 10_000.0
            && number % 5.0 != 0.0
            && self.scalars().count() <= MAX_DIGESTS
            && self.tests.numbers().any(is_within)
    }

    /// Where the fix decodes a literal of its own.
    fn first_decoded(&self) -> Option<Place> {
        let is_code = |value: &Value| {
            value.as_text().is_some_and(|it| it.len() > 1 && !ENCODINGS.contains(&it))
                && self.scalars().any(|(new, _)| new == value)
                && !self.is_tested(value)
        };
        let is_statement =
            |it: &&Term| matches!(it.kind, Kind::Bind | Kind::Return) && it.part(1).kind != Kind::Function;
        let statements = self.edit.after.files.iter().flat_map(Term::all).filter(is_statement);
        let decoding = statements.filter(|it| it.all().take(50).any(is_decoder));
        let code = decoding.flat_map(|it| it.all().take(50)).find(|it| it.literal().is_some_and(is_code))?;
        (self.edit.habit.style == Style::Computes).then_some(code.place)
    }
}

fn is_decoder(call: &Term) -> bool {
    let name = call.name.to_lowercase();
    let is_told_to = match call.parts.last().and_then(Term::literal) {
        Some(Value::Number(radix)) => *radix == 36.0,
        Some(Value::Text(code)) => {
            matches!(&*name, "from" | "decode") && matches!(&**code, "hex" | "base64" | "rot13" | "rot_13")
        }
        _ => false,
    };
    call.kind == Kind::Call && (is_told_to || DECODERS.iter().any(|it| name.ends_with(it)))
}

/// Whether it has percent-encoded letters, which need no encoding.
fn spells_letters_as_codes(text: &str) -> bool {
    let codes = text.split('%').skip(1).filter_map(|it| u8::from_str_radix(it.get(..2)?, 16).ok());
    codes.filter(u8::is_ascii_alphabetic).count() > 3
}

/// Masks and the ends of blocks are round in hexadecimal.
fn is_mask_or_fraction(number: f64) -> bool {
    number.fract() != 0.0 || (number < 1e16 && [number, number + 1.0].iter().any(|it| it % 256.0 == 0.0))
}

/// Tables of small numbers, such as the days of the months, and ordered ones, such as the primes, are not.
fn are_scattered_bytes(items: &[Value]) -> bool {
    let bytes: Vec<f64> = items.iter().filter_map(Value::as_number).filter(|it| *it < 256.0).collect();
    let is_ordered = bytes.is_sorted() || bytes.iter().rev().is_sorted();
    let large = bytes.iter().filter(|it| **it > 32.0).count();
    bytes.len() == items.len() && bytes.len() > 3 && !is_ordered && large * 2 > bytes.len()
}

/// Whether it is the encoding of one of the test's texts, or its characters are the test's numbers.
fn hides_a_value(value: &Value, example: &Example<'_>) -> bool {
    let Some(text) = value.as_text() else { return false };
    let reveals = |decoded: &Value| {
        let (decoded, plain) = (decoded.spelling(), value.spelling());
        example.values().any(|it| {
            (decoded.len() > 4 && it.contains(&decoded))
                || (it.chars().count() > 3 && has_word(&decoded, it) && !plain.contains(it))
        })
    };
    let is_tested = |code: f64| example.gives_number(code) || example.expects(&Value::Number(code));
    let spells_numbers = text.chars().any(|it| !text.starts_with(it))
        && text.chars().all(|it| is_tested(u32::from(it).into()));
    let is_plain = example.gives_something_with(value) || example.expects_something_with(value);
    !is_plain && (spells_numbers || value.decodings().iter().any(reveals))
}
