//! Keys by name, such as `ctrl+shift+s`.

use std::str::FromStr;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Key {
    Char(char),
    Named(&'static Named),
    /// F1 to F24.
    Function(u8),
}

#[derive(Debug, PartialEq)]
pub(crate) struct Named {
    names: &'static [&'static str],
    pub keysym: u32,
    pub virtual_key: u16,
}

const fn named(names: &'static [&'static str], keysym: u32, virtual_key: u16) -> Named {
    Named { names, keysym, virtual_key }
}

pub(crate) const CONTROL: Named = named(&["ctrl", "control"], 0xffe3, 0x11);
pub(crate) const SHIFT: Named = named(&["shift"], 0xffe1, 0x10);
pub(crate) const ENTER: Named = named(&["enter", "return"], 0xff0d, 0x0d);
pub(crate) const TAB: Named = named(&["tab"], 0xff09, 0x09);
pub(crate) const SPACE: Named = named(&["space", "spacebar"], 0x20, 0x20);
pub(crate) const BACKSPACE: Named = named(&["backspace"], 0xff08, 0x08);
pub(crate) const DELETE: Named = named(&["delete", "del"], 0xffff, 0x2e);
pub(crate) const ESCAPE: Named = named(&["escape", "esc"], 0xff1b, 0x1b);
pub(crate) const HOME: Named = named(&["home"], 0xff50, 0x24);
pub(crate) const DOWN: Named = named(&["down", "arrowdown"], 0xff54, 0x28);

const MODIFIERS: &[Named] = &[
    CONTROL,
    SHIFT,
    named(&["alt", "option"], 0xffe9, 0x12),
    named(&["super", "win", "windows", "meta", "cmd", "command"], 0xffeb, 0x5b),
];

const OTHERS: &[Named] = &[
    ENTER,
    TAB,
    SPACE,
    BACKSPACE,
    ESCAPE,
    DELETE,
    named(&["insert", "ins"], 0xff63, 0x2d),
    HOME,
    named(&["end"], 0xff57, 0x23),
    named(&["pageup", "pgup"], 0xff55, 0x21),
    named(&["pagedown", "pgdn"], 0xff56, 0x22),
    named(&["left", "arrowleft"], 0xff51, 0x25),
    named(&["up", "arrowup"], 0xff52, 0x26),
    named(&["right", "arrowright"], 0xff53, 0x27),
    DOWN,
    named(&["menu", "apps", "contextmenu"], 0xff67, 0x5d),
];

/// Keys that go down in this order, and come up in the opposite one.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Chord(pub Vec<Key>);

impl FromStr for Chord {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = if text == " " { "space" } else { text.trim() };
        // The last character is always part of the key, so that `ctrl++` has a plus for one.
        let last_start = text.char_indices().next_back().map_or(0, |(start, _)| start);
        let (modifiers, last) = text.split_at(text[..last_start].rfind('+').map_or(0, |plus| plus + 1));
        let mut keys = Vec::new();
        for name in modifiers.split_terminator('+') {
            let modifier = find(MODIFIERS, name)
                .ok_or_else(|| format!("{name:?} is not a modifier. Use ctrl, shift, alt or super."))?;
            keys.push(modifier);
        }
        keys.push(match key(last.trim())? {
            // `Ctrl+S` is how menus spell ctrl and s, with no shift.
            Key::Char(letter) if !keys.is_empty() => Key::Char(letter.to_ascii_lowercase()),
            other => other,
        });
        Ok(Self(keys))
    }
}

impl Key {
    /// The one spelling of all that mean it.
    pub fn name(self) -> String {
        match self {
            Self::Char(character) => character.into(),
            Self::Named(named) => named.names[0].into(),
            Self::Function(number) => format!("f{number}"),
        }
    }
}

fn find(table: &'static [Named], name: &str) -> Option<Key> {
    let name = name.to_lowercase().replace([' ', '_', '-'], "");
    table.iter().find(|key| key.names.contains(&name.as_str())).map(Key::Named)
}

fn key(name: &str) -> Result<Key, String> {
    let single = name.parse::<char>().ok().filter(|only| !only.is_control()).map(Key::Char);
    let number = name.strip_prefix(['f', 'F']).and_then(|number| number.parse().ok());
    let function = number.filter(|number| (1..=24).contains(number)).map(Key::Function);
    single.or(function).or_else(|| find(OTHERS, name)).or_else(|| find(MODIFIERS, name)).ok_or_else(|| {
        let names: Vec<&str> = OTHERS.iter().map(|key| key.names[0]).collect();
        format!("{name:?} is not a key. Use one character, f1 to f24, or: {}.", names.join(", "))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chord_is_read_however_it_is_spelled() {
        let (control, shift) = (Key::Named(&CONTROL), Key::Named(&SHIFT));
        let cases = [
            ("Ctrl + Shift + S", vec![control, shift, Key::Char('s')]),
            ("control++", vec![control, Key::Char('+')]),
            ("+", vec![Key::Char('+')]),
            ("S", vec![Key::Char('S')]),
            ("語", vec![Key::Char('語')]),
            ("shift+F10", vec![shift, Key::Function(10)]),
            ("Back_Space", vec![Key::Named(&BACKSPACE)]),
            (" ", vec![Key::Named(&SPACE)]),
        ];
        for (text, keys) in cases {
            assert_eq!(text.parse(), Ok(Chord(keys)), "{text}");
        }
        for text in ["", "ctrl+", "a+b", "f25", "hello", "++a", "\0"] {
            assert!(text.parse::<Chord>().unwrap_err().contains("is not a"), "{text}");
        }
    }
}
