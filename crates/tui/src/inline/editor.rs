//! The draft and its caret, with the keys that shells have taught.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use super::keys::Key;
use collie_words::cells::{cells, width};

const UNDO_STEPS: usize = 100;

#[derive(Default)]
pub(super) struct Editor {
    text: String,
    caret: usize,
    killed: String,
    undo: Vec<(String, usize)>,
}

impl Editor {
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn before_caret(&self) -> &str {
        &self.text[..self.caret]
    }

    pub fn set(&mut self, text: &str) {
        self.replace(0..self.text.len(), text);
    }

    pub fn take(&mut self) -> String {
        self.undo.clear();
        self.caret = 0;
        std::mem::take(&mut self.text)
    }

    /// Leaves the caret after `text`.
    pub fn replace(&mut self, range: Range<usize>, text: &str) {
        // A word that is being typed is undone as one.
        let is_mid_word =
            range.is_empty() && text.chars().count() == 1 && text != " " && !self.undo.is_empty();
        if !is_mid_word {
            self.undo.drain(..self.undo.len().saturating_sub(UNDO_STEPS));
            self.undo.push((self.text.clone(), self.caret));
        }
        self.caret = range.start + text.len();
        self.text.replace_range(range, text);
    }

    pub fn press(&mut self, key: &Key) {
        let (caret, (before, after)) = (self.caret, self.text.split_at(self.caret));
        let left = caret - before.graphemes(true).next_back().map_or(0, str::len);
        let right = caret + after.graphemes(true).next().map_or(0, str::len);
        let start = before.rfind('\n').map_or(0, |at| at + 1);
        let end = caret + after.find('\n').unwrap_or(after.len());
        let (is_word, is_gap) =
            (|c: char| c.is_alphanumeric() || c == '_', |c: char| !c.is_alphanumeric() && c != '_');
        let word_left = before.trim_end_matches(is_gap).trim_end_matches(is_word).len();
        let word_right = self.text.len() - after.trim_start_matches(is_gap).trim_start_matches(is_word).len();
        match key {
            Key::Char(c) => self.replace(caret..caret, c.encode_utf8(&mut [0; 4])),
            Key::Paste(text) => self.replace(caret..caret, text),
            Key::NewLine => self.replace(caret..caret, "\n"),
            Key::Backspace => self.replace(left..caret, ""),
            Key::Delete | Key::Ctrl('d') => self.replace(caret..right, ""),
            Key::Left | Key::Ctrl('b') => self.caret = left,
            Key::Right | Key::Ctrl('f') => self.caret = right,
            Key::WordLeft | Key::Alt('b') => self.caret = word_left,
            Key::WordRight | Key::Alt('f') => self.caret = word_right,
            Key::Home | Key::Ctrl('a') => self.caret = start,
            Key::End | Key::Ctrl('e') => self.caret = end,
            Key::Ctrl('u') => self.kill(start.min(left)..caret),
            Key::Ctrl('k') => self.kill(caret..end.max(right)),
            Key::Ctrl('w') => {
                self.kill(before.trim_end().trim_end_matches(|c: char| !c.is_whitespace()).len()..caret)
            }
            Key::DeleteWord => self.kill(word_left..caret),
            Key::Alt('d') => self.kill(caret..word_right),
            Key::Ctrl('y') => self.replace(caret..caret, &self.killed.clone()),
            Key::Ctrl('_' | '-' | '/') => {
                self.undo.pop().into_iter().for_each(|step| (self.text, self.caret) = step)
            }
            _ => {}
        }
    }

    /// Moves by rows as they are shown. False if there is no such row.
    pub fn move_by(&mut self, step: isize, max: usize) -> bool {
        let rows = self.rows(max);
        let (row, column) = self.caret_in(&rows);
        let Some(target) = row.checked_add_signed(step).and_then(|row| rows.get(row)) else { return false };
        let mut used = 0;
        let passed = self.text[target.clone()].graphemes(true).take_while(|grapheme| {
            used += cells(grapheme);
            used <= column
        });
        self.caret = target.start + passed.map(str::len).sum::<usize>();
        // The end of a folded row is the start of the next.
        if rows.iter().any(|next| next.start == self.caret && next.start > target.start) {
            self.press(&Key::Left);
        }
        true
    }

    /// The text of each row of at most `max` cells, folded after a space where there is one.
    pub fn rows(&self, max: usize) -> Vec<Range<usize>> {
        let (mut rows, mut start, mut used, mut word) = (Vec::new(), 0, 0, 0);
        for (at, grapheme) in self.text.grapheme_indices(true) {
            if grapheme == "\n" {
                rows.push(start..at);
                (start, used) = (at + 1, 0);
                continue;
            }
            if used + cells(grapheme) > max && at > start {
                let fold = if word > start { word } else { at };
                rows.push(start..fold);
                (start, used) = (fold, width(&self.text[fold..at]));
            }
            used += cells(grapheme);
            if grapheme == " " {
                word = at + 1;
            }
        }
        rows.push(start..self.text.len());
        rows
    }

    pub fn caret_in(&self, rows: &[Range<usize>]) -> (usize, usize) {
        let row = rows.iter().rposition(|row| row.start <= self.caret).unwrap_or(0);
        (row, rows.get(row).map_or(0, |row| width(&self.text[row.start..self.caret])))
    }

    fn kill(&mut self, range: Range<usize>) {
        if !range.is_empty() {
            self.killed = self.text[range.clone()].into();
            self.replace(range, "");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(text: &str, keys: &[Key]) -> Editor {
        let mut editor = Editor::default();
        editor.set(text);
        keys.iter().for_each(|key| editor.press(key));
        editor
    }

    #[test]
    fn keys_act_on_whole_graphemes_words_and_lines() {
        assert_eq!(after("a👩‍👩‍👧e\u{301}", &[Key::Left, Key::Backspace]).text(), "ae\u{301}");
        assert_eq!(after("one src/two", &[Key::Ctrl('w'), Key::Home, Key::Ctrl('y')]).text(), "src/twoone ");
        assert_eq!(after("one\ntwo", &[Key::Ctrl('u')]).text(), "one\n");
        assert_eq!(after("one two", &[Key::DeleteWord, Key::Ctrl('_')]).text(), "one two");
    }

    #[test]
    fn the_caret_is_placed_by_cells_in_a_folded_draft() {
        let mut editor = after("ab 日本語", &[]);
        assert_eq!(editor.caret_in(&editor.rows(5)), (2, 2));
        assert!(editor.move_by(-1, 5));
        assert_eq!(editor.before_caret(), "ab 日");
        assert!(editor.move_by(-1, 5) && !editor.move_by(-1, 5));
    }
}
