//! A file's bytes beside their meaning as text.
//!
//! A change is spliced into the original bytes and the rest is never encoded again, so it survives a
//! wrong guess at the encoding, and bytes that are not valid in any.

use std::ops::Range;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use similar::DiffTag;

use super::{line_ops, shared_ends};

/// How far to look for the NUL that marks a binary file, as git does.
const SNIFFED_BYTES: usize = 8000;
const REPLACEMENT: char = char::REPLACEMENT_CHARACTER;

pub(crate) struct Document {
    pub bytes: Vec<u8>,
    bom_length: usize,
    encoding: &'static Encoding,
    pub text: String,
    /// Some bytes are not valid, and stand in `text` as U+FFFD.
    is_lossy: bool,
}

impl Document {
    /// `None` for a binary file.
    pub fn decode(bytes: Vec<u8>) -> Option<Self> {
        let (encoding, bom_length) = match Encoding::for_bom(&bytes) {
            Some(marked) => marked,
            None if bytes.iter().take(SNIFFED_BYTES).any(|byte| *byte == 0) => return None,
            None => (detect_encoding(&bytes, true), 0),
        };
        let (text, is_lossy) = encoding.decode_without_bom_handling(&bytes[bom_length..]);
        let is_binary = text.bytes().take(SNIFFED_BYTES).any(|byte| byte == 0);
        let text = (!is_binary).then(|| text.into_owned())?;
        Some(Self { bytes, bom_length, encoding, text, is_lossy })
    }

    /// The bytes and the text after each span, in rising order, takes its replacement.
    pub fn with(&self, replacements: &[(Range<usize>, String)]) -> Result<(Vec<u8>, String), String> {
        let splices: Vec<(Range<usize>, &str)> =
            replacements.iter().flat_map(|(span, new)| self.differences(span, new)).collect();
        let mut edges = self.edges();
        let mut byte_at = |offset: usize| {
            while edges.next_if(|(text, _)| *text < offset).is_some() {}
            let edge = edges.peek().filter(|(text, _)| *text == offset).map(|(_, byte)| *byte);
            edge.ok_or("the change would split one of the file's characters. Include the whole word.")
        };
        let (mut bytes, mut text) =
            (Vec::with_capacity(self.bytes.len()), String::with_capacity(self.text.len()));
        let (mut bytes_done, mut text_done) = (0, 0);
        for (span, new) in splices {
            bytes.extend(&self.bytes[bytes_done..byte_at(span.start)?]);
            bytes.extend(self.encode(new)?);
            text.extend([&self.text[text_done..span.start], new]);
            (bytes_done, text_done) = (byte_at(span.end)?, span.end);
        }
        bytes.extend(&self.bytes[bytes_done..]);
        text.push_str(&self.text[text_done..]);
        Ok((bytes, text))
    }

    /// The parts of `span` that `new` really changes, so that context inside it keeps its bytes too.
    fn differences<'a>(&self, span: &Range<usize>, new: &'a str) -> Vec<(Range<usize>, &'a str)> {
        let old = &self.text[span.clone()];
        let (old_lines, new_lines): (Vec<&str>, Vec<&str>) =
            (old.split_inclusive('\n').collect(), new.split_inclusive('\n').collect());
        let starts = |lines: &[&str]| -> Vec<usize> {
            let ends = lines.iter().scan(0, |end, line| {
                *end += line.len();
                Some(*end)
            });
            std::iter::once(0).chain(ends).collect()
        };
        let (old_starts, new_starts) = (starts(&old_lines), starts(&new_lines));
        let mut found = Vec::new();
        for op in line_ops(&old_lines, &new_lines).iter().filter(|op| op.tag() != DiffTag::Equal) {
            let (from, to) = (op.old_range(), op.new_range());
            // Lines are paired off from the top, and the last pair takes whatever is left.
            let pairs = from.len().min(to.len()).max(1);
            for pair in 0..pairs {
                let (first_old, first_new) = (from.start + pair, to.start + pair);
                let (old_end, new_end) =
                    if pair + 1 < pairs { (first_old + 1, first_new + 1) } else { (from.end, to.end) };
                let gone = old_starts[first_old]..old_starts[old_end];
                let added = &new[new_starts[first_new]..new_starts[new_end]];
                let (head, tail) = shared_ends(&old[gone.clone()], added);
                found.push((
                    span.start + gone.start + head..span.start + gone.end - tail,
                    &added[head..added.len() - tail],
                ));
            }
        }
        found
    }

    /// Each place between two characters, as an offset into the text and one into the bytes.
    fn edges(&self) -> std::iter::Peekable<impl Iterator<Item = (usize, usize)>> {
        let body = &self.bytes[self.bom_length..];
        let steps: Box<dyn Iterator<Item = (usize, usize)>> = if self.encoding == UTF_8 {
            Box::new(body.utf8_chunks().flat_map(|chunk| {
                let invalid =
                    Some((REPLACEMENT.len_utf8(), chunk.invalid().len())).filter(|(_, bytes)| *bytes > 0);
                std::iter::repeat_n((1, 1), chunk.valid().len()).chain(invalid)
            }))
        } else if self.is_utf16() {
            Box::new(self.text.chars().map(|c| (c.len_utf8(), 2 * c.len_utf16())))
        } else {
            let mut decoder = self.encoding.new_decoder_without_bom_handling();
            Box::new(
                body.iter().map(move |byte| (decoder.decode_to_utf8(&[*byte], &mut [0; 16], false).2, 1)),
            )
        };
        let edges = steps.scan((0, self.bom_length), |edge, (text, bytes)| {
            *edge = (edge.0 + text, (edge.1 + bytes).min(self.bytes.len()));
            Some(*edge)
        });
        std::iter::once((0, self.bom_length)).chain(edges).peekable()
    }

    fn is_utf16(&self) -> bool {
        self.encoding == UTF_16LE || self.encoding == UTF_16BE
    }

    fn encode(&self, text: &str) -> Result<Vec<u8>, String> {
        if self.is_lossy && text.contains(REPLACEMENT) {
            return Err(format!(
                "{REPLACEMENT} stands for bytes in the file that are not valid text, and writing it would lose \
                 them. Edit around it."
            ));
        }
        if self.is_utf16() {
            let order = if self.encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
            return Ok(text.encode_utf16().flat_map(order).collect());
        }
        let (bytes, _, is_unmappable) = self.encoding.encode(text);
        let misfit = is_unmappable.then(|| text.chars().find(|c| self.encoding.encode(&c.to_string()).2));
        match misfit.flatten() {
            None => Ok(bytes.into_owned()),
            Some(c) => Err(format!(
                "the file is in {}, which has no `{c}`. Write it as an escape, or convert the file with iconv first.",
                self.encoding.name()
            )),
        }
    }
}

/// Unless `is_whole`, the bytes may end in the middle of a character.
pub(crate) fn detect_encoding(bytes: &[u8], is_whole: bool) -> &'static Encoding {
    // The detector would say the same, after seconds on a large file.
    if str::from_utf8(bytes).is_ok() {
        return UTF_8;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, is_whole);
    detector.guess(None, Utf8Detection::Allow)
}
