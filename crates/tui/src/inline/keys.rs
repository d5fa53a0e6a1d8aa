//! The keys that the chat knows, from crossterm's events.

use collie_protocol::text::plain;
use crossterm::event::{Event, KeyCode, KeyModifiers};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Key {
    Char(char),
    Ctrl(char),
    Alt(char),
    Paste(String),
    Enter,
    NewLine,
    Tab,
    BackTab,
    Esc,
    Backspace,
    DeleteWord,
    Delete,
    Left,
    Right,
    WordLeft,
    WordRight,
    Up,
    Down,
    Home,
    End,
}

impl Key {
    pub(super) fn of(event: Event) -> Option<Self> {
        let key = match event {
            Event::Paste(text) => return Some(Self::Paste(plain(&text).into())),
            Event::Key(key) if !key.is_release() => key,
            _ => return None,
        };
        let has_ctrl = key.modifiers.contains(KeyModifiers::CONTROL);
        let has_alt = key.modifiers.contains(KeyModifiers::ALT);
        let by_word = has_ctrl || has_alt;
        Some(match key.code {
            KeyCode::Enter if key.modifiers.is_empty() => Self::Enter,
            KeyCode::Enter => Self::NewLine,
            KeyCode::Tab => Self::Tab,
            KeyCode::BackTab => Self::BackTab,
            KeyCode::Esc => Self::Esc,
            KeyCode::Backspace if by_word => Self::DeleteWord,
            KeyCode::Backspace => Self::Backspace,
            KeyCode::Delete => Self::Delete,
            KeyCode::Left if by_word => Self::WordLeft,
            KeyCode::Right if by_word => Self::WordRight,
            KeyCode::Left => Self::Left,
            KeyCode::Right => Self::Right,
            KeyCode::Up => Self::Up,
            KeyCode::Down => Self::Down,
            KeyCode::Home => Self::Home,
            KeyCode::End => Self::End,
            KeyCode::Char(c) if c.is_control() => return None,
            // Windows reports AltGr, with which many layouts type `@` or `{`, as Ctrl and Alt.
            KeyCode::Char(c) if cfg!(windows) && has_ctrl && has_alt => Self::Char(c),
            KeyCode::Char('j') if has_ctrl => Self::NewLine,
            KeyCode::Char('h') if has_ctrl && has_alt => Self::DeleteWord,
            KeyCode::Char('h') if has_ctrl => Self::Backspace,
            KeyCode::Char(c) if has_ctrl => Self::Ctrl(c),
            KeyCode::Char(c) if has_alt => Self::Alt(c),
            KeyCode::Char(c) => Self::Char(c),
            _ => return None,
        })
    }

    fn as_text(&self) -> Option<char> {
        match self {
            Self::Char(c) => Some(*c),
            Self::Enter => Some('\r'),
            Self::NewLine => Some('\n'),
            Self::Tab => Some('\t'),
            _ => None,
        }
    }
}

/// `keys` arrived together. Nobody types past a line end that fast, so such text is a paste from a terminal that
/// does not mark them.
pub(super) fn join_unmarked_paste(mut keys: Vec<Key>) -> Vec<Key> {
    let text = keys.iter().map(Key::as_text).collect::<Option<String>>().unwrap_or_default();
    if text.trim_matches(['\r', '\n']).contains(['\r', '\n']) {
        return vec![Key::Paste(plain(&text).into())];
    }
    // Some terminals send Enter as CR and LF.
    keys.dedup_by(|next, previous| *previous == Key::Enter && *next == Key::NewLine);
    keys
}

#[cfg(test)]
mod tests {
    use crossterm::event::{KeyEvent, KeyEventKind};

    use super::Key::*;
    use super::*;

    #[test]
    fn modifiers_choose_the_key_and_a_release_is_no_key() {
        for (code, modifiers, key) in [
            (KeyCode::Char('c'), KeyModifiers::CONTROL, Ctrl('c')),
            (KeyCode::Char('A'), KeyModifiers::SHIFT, Char('A')),
            (KeyCode::Char('j'), KeyModifiers::CONTROL, NewLine),
            (KeyCode::Char('h'), KeyModifiers::CONTROL, Backspace),
            (KeyCode::Enter, KeyModifiers::SHIFT, NewLine),
            (KeyCode::Enter, KeyModifiers::ALT, NewLine),
            (KeyCode::Left, KeyModifiers::CONTROL, WordLeft),
            (KeyCode::Left, KeyModifiers::ALT, WordLeft),
        ] {
            assert_eq!(Key::of(Event::Key(KeyEvent::new(code, modifiers))), Some(key));
            let release = KeyEvent::new_with_kind(code, modifiers, KeyEventKind::Release);
            assert_eq!(Key::of(Event::Key(release)), None);
        }
    }

    #[test]
    fn a_paste_is_text_whether_or_not_it_is_marked() {
        let unmarked = vec![Char('a'), Enter, Tab, Char('b'), Enter];
        assert_eq!(join_unmarked_paste(unmarked), [Paste("a\n\tb\n".into())]);
        assert_eq!(join_unmarked_paste(vec![Char('語'), Enter, NewLine]), [Char('語'), Enter]);
        assert_eq!(Key::of(Event::Paste("a\r\n\x1b[2J\x03b".into())), Some(Paste("a\nb".into())));
    }
}
