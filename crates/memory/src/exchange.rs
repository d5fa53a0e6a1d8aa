//! Notes as a file: one JSON object a line, or a list that someone typed.

use collie_protocol::text::plain;
use serde::Serialize;
use serde_json::Value;

use crate::{Draft, Error, Memory};

const VERSION: u64 = 1;

#[derive(Serialize)]
struct Line<'a> {
    version: u64,
    #[serde(flatten)]
    note: &'a Draft,
}

impl Memory {
    /// The oldest first, so that importing keeps their order.
    pub fn export(&self) -> Result<String, Error> {
        let notes = self.list(None)?;
        let lines = notes.iter().rev().map(|note| Line { version: VERSION, note: &note.content });
        Ok(lines.flat_map(|line| serde_json::to_string(&line)).map(|line| line + "\n").collect())
    }

    /// Stores every note in `bytes` or none. Gives how many were new, and how many were known.
    pub fn import(&mut self, bytes: &[u8]) -> Result<(usize, usize), Error> {
        let refused = |fault: String| Error::Refused(format!("nothing was imported: {fault}"));
        let text = collie_host::decode_text(bytes).filter(|text| !text.contains('\0'));
        let text = text.ok_or_else(|| refused("the file is not UTF-8 text. Save it as that.".into()))?;
        let text = plain(&text);
        let is_json = text.lines().any(|line| line.trim_start_matches(['[', ' ', '\t']).starts_with('{'))
            && text.contains("\"text\"");
        let drafts = if is_json { exported(&text) } else { typed(&text) }.into_iter().map(|(line, draft)| {
            draft
                .and_then(|draft| self.vet(&draft))
                .map_err(|fault| refused(format!("on line {line}, {fault}")))
        });
        let stored = self.insert(&drafts.collect::<Result<Vec<Draft>, Error>>()?)?;
        let new = stored.iter().filter(|(_, is_new)| *is_new).count();
        Ok((new, stored.len() - new))
    }
}

/// Each note with the number of its line.
type Found = Vec<(usize, Result<Draft, String>)>;

fn exported(text: &str) -> Found {
    let read = |line: &str| {
        let note = serde_json::from_str(line).ok().filter(Value::is_object);
        let note = note.ok_or("expected one whole JSON object, as `collie mem export` writes.")?;
        match note.get("version").map(Value::as_u64) {
            None | Some(Some(..=VERSION)) => {}
            Some(Some(_)) => return Err("the note is from a newer Collie. Update Collie.".into()),
            Some(None) => return Err("`version` is not a whole number.".into()),
        }
        serde_json::from_value(note).map_err(|cause| format!("{cause}."))
    };
    let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    lines.map(|(number, line)| (number, read(line))).collect()
}

/// A note to a line. Headings, rules, fences and bullets are dropped, and an indented line goes on with the one above.
fn typed(text: &str) -> Found {
    let (mut notes, mut is_in_item) = (Found::new(), false);
    for (number, line) in (1..).zip(text.lines()) {
        let (mark, rest) = line.trim().split_once(char::is_whitespace).unwrap_or_default();
        let is_numbered = mark.strip_suffix(['.', ')']).is_some_and(|digits| digits.parse::<u32>().is_ok());
        let is_item = is_numbered || matches!(mark, "-" | "*" | "+" | "•");
        let is_heading = !mark.is_empty() && mark.chars().all(|c| c == '#');
        match notes.last_mut() {
            _ if is_heading || line.trim().starts_with("```") || !line.contains(char::is_alphanumeric) => {
                is_in_item = false
            }
            Some((_, Ok(above))) if is_in_item && !is_item && line.starts_with([' ', '\t']) => {
                above.text.extend([" ", line.trim()]);
            }
            _ => {
                is_in_item = is_item;
                notes.push((
                    number,
                    Ok(Draft { text: if is_item { rest } else { line }.into(), ..Draft::default() }),
                ));
            }
        }
    }
    notes
}
