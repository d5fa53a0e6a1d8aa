//! Tells the steps that move about or fill something in from those that may not be undone.
//!
//! No system says what a button does, and its name may be in any language. So a step passes only if the kind of
//! control or key shows that it is harmless. Any other has a *stake*: words that name the one thing it would use.

use collie_protocol::text::one_line;

use super::Driver;
use super::input::on_screen;
use crate::fault::{Fault, Result};
use crate::keys::Chord;
use crate::model::{Control, Window};
use crate::operations::{Button, MouseOp, PatternOp, Win32Op, WindowOp};
use crate::steps::{ImageSize, Verb};
use crate::view::{View, contents};

/// With any modifiers, these only move the focus, the caret or the selection.
const MOVES: [&str; 10] = ["left", "right", "up", "down", "home", "end", "pageup", "pagedown", "tab", "menu"];
/// By the conventions of every desktop, these select, copy or open something.
const OPENERS: &str = "escape ctrl shift alt shift+f10 ctrl+a ctrl+c ctrl+f ctrl+n ctrl+o ctrl+shift+s";
/// These edit the text in a field, and elsewhere may remove whatever is selected.
const EDITS: &str = "backspace delete ctrl+backspace ctrl+delete ctrl+v ctrl+x ctrl+z ctrl+y ctrl+shift+z";
/// A click selects these, shows what they hold or sets a value.
const PLACES: &[&str] = &[
    "tab",
    "pagetablist",
    "combobox",
    "slider",
    "scrollbar",
    "splitpane",
    "menu",
    "paragraph",
    "table",
    "list",
];
const ROWS: &[&str] = &["listitem", "cell", "treeitem"];

pub(super) fn uses_focus(verb: &Verb, control: Option<&Control>) -> bool {
    matches!((verb, control), (Verb::Press(_), _) | (Verb::Type(_), None))
}

impl Driver {
    /// The stake as far as it can be told without touching the window. It is judged again when the step is taken.
    pub fn foresee(
        &mut self,
        verb: &Verb,
        window: &Window,
        control: Option<&Control>,
    ) -> Result<Option<String>> {
        if matches!((verb, control), (Verb::Type(_), Some(_)) | (Verb::Range(_) | Verb::Focus(_), _)) {
            return Ok(None);
        }
        let mut view = self.before(verb, window, control)?.view;
        let is_focus_hidden = self.is_focus_hidden(window) && !view.controls.is_empty();
        // A window behind another shows no focus, or a stale one.
        if !window.is_active && !view.controls.is_empty() {
            // An editor starts with the caret in its document.
            let document = || view.controls.iter().find(|it| view.is_document(it)).map(|it| it.key.clone());
            let key = self.last_focus.get(&window.id).cloned().unwrap_or_else(document);
            let key = key.as_ref();
            view.controls.iter_mut().for_each(|it| it.is_focused = Some(&it.key) == key);
        }
        let control = control.map(|it| view.own(it).unwrap_or(it));
        Judge { driver: self, view: &view, is_focus_hidden }.stake(verb, control)
    }

    pub(super) fn is_focus_hidden(&self, window: &Window) -> bool {
        !window.is_active && !self.last_focus.contains_key(&window.id)
    }

    pub(super) fn stake(
        &self,
        verb: &Verb,
        view: &View,
        control: Option<&Control>,
    ) -> Result<Option<String>> {
        Judge { driver: self, view, is_focus_hidden: false }.stake(verb, control)
    }

    pub(super) fn remember_focus(&mut self, view: &View) {
        self.last_focus.insert(view.window.id, view.focus().map(|it| it.key.clone()));
    }
}

struct Judge<'a> {
    driver: &'a Driver,
    view: &'a View,
    is_focus_hidden: bool,
}

impl Judge<'_> {
    fn stake(&self, verb: &Verb, control: Option<&Control>) -> Result<Option<String>> {
        let close = || (!self.view.is_dialog).then(|| "closing the window".to_owned());
        let stake = match (verb, control) {
            (Verb::Menu(menu), item) => (!item.is_some_and(|item| self.is_harmless(item)))
                .then(|| format!("the menu item {:?}", menu.items().join(" > "))),
            (Verb::Click(_), Some(control)) => self.click(control),
            (Verb::Click(click), None) => {
                self.point(click.x.zip(click.y).unwrap_or_default(), click.image, false)?
            }
            (Verb::Mouse(mouse), _) => match (mouse.op(), mouse.button) {
                (MouseOp::Move | MouseOp::Scroll, _) => None,
                // In an open menu, any button chooses.
                (MouseOp::Click, Some(Button::Right)) if self.view.popups.is_empty() => None,
                (op, button) => {
                    let activates = op == MouseOp::DoubleClick || button == Some(Button::Middle);
                    self.point((mouse.x, mouse.y), mouse.image, activates)?
                }
            },
            (Verb::Drag(drag), _) => {
                let at =
                    |point| on_screen(self.view.window.rect, point, drag.image).map(|it| self.view.at(it));
                let (from, to) = (at((drag.x, drag.y))?, at((drag.to_x, drag.to_y))?);
                let name = |it: Option<&Control>, x, y| it.map_or(format!("{x}, {y}"), |it| self.name(it));
                let adjusts = from.is_some_and(|it| it.is_one_of(&["slider", "scrollbar"]));
                let selects = from == to && from.is_some_and(Control::is_field);
                (!adjusts && !selects).then(|| {
                    format!(
                        "a drag from {} to {}",
                        name(from, drag.x, drag.y),
                        name(to, drag.to_x, drag.to_y)
                    )
                })
            }
            (Verb::Press(press), _) => {
                let Chord(keys) = press.key.parse().map_err(Fault::Failed)?;
                let keys: Vec<_> = keys.into_iter().map(|key| key.name()).collect();
                match press.repeat {
                    Some(times @ 2..) => self.repeated(&keys).map(|stake| format!("{stake}, {times} times")),
                    _ => self.key(&keys),
                }
            }
            (Verb::Type(typed), None) => self.typing(&typed.text),
            (Verb::Manage(manage), _) if manage.op == WindowOp::Close => close(),
            (Verb::Pattern(call), _) if call.op == PatternOp::Close => close(),
            (Verb::Pattern(call), Some(control)) if call.op == PatternOp::Toggle => self.click(control),
            (Verb::Pattern(call), Some(control)) if call.op == PatternOp::Invoke => self.activate(control),
            (Verb::Win32(call), Some(control))
                if matches!(call.op, Win32Op::Click | Win32Op::DefaultAction) =>
            {
                self.activate(control)
            }
            _ => None,
        };
        let at = |point, image| self.view.at(on_screen(self.view.window.rect, point, image).ok()?);
        let used = control.or_else(|| match verb {
            Verb::Click(click) => at(click.x.zip(click.y)?, click.image),
            Verb::Mouse(mouse) => at((mouse.x, mouse.y), mouse.image),
            Verb::Drag(drag) => at((drag.x, drag.y), drag.image),
            _ => self.view.focus(),
        });
        Ok(stake.map(|stake| stake + &self.dialog(used)))
    }

    fn is_harmless(&self, control: &Control) -> bool {
        let is_named = !control.name.is_empty();
        control.is_field()
            || control.is_grid()
            || control.opens_menu
            || control.is_one_of(PLACES)
            || self.view.around(control).any(|it| it.is_a("combobox"))
            || is_named && (control.is_switch() || control.is_one_of(ROWS))
            || self.is_on_keypad(control)
    }

    fn is_on_keypad(&self, control: &Control) -> bool {
        let is_key = |it: &Control| it.is_a("button") && it.name.chars().count() == 1;
        let has = |digit| self.view.controls.iter().any(|it| it.name.starts_with(digit) && is_key(it));
        is_key(control) && ('0'..='9').all(has)
    }

    fn click(&self, control: &Control) -> Option<String> {
        let control = self.view.receiver(control);
        (!self.is_harmless(control)).then(|| self.name(control))
    }

    /// Enter or a double click, which submits a field and runs whatever a row stands for.
    fn activate(&self, control: &Control) -> Option<String> {
        let runs = control.is_field() || control.is_one_of(ROWS) || control.is_one_of(&["table", "list"]);
        match runs && !control.is_grid() && !self.view.is_choice(control) {
            true => Some(format!("activating {}", self.name(control))),
            false => self.click(control),
        }
    }

    fn point(&self, (x, y): (f64, f64), image: ImageSize, activates: bool) -> Result<Option<String>> {
        Ok(match self.view.at(on_screen(self.view.window.rect, (x, y), image)?) {
            Some(control) if activates && !control.is_field() => self.activate(control),
            // A frame or a tool bar has parts that it does not list.
            Some(control)
                if self.is_harmless(control) || control.is_one_of(&["button", "menuitem", "canvas"]) =>
            {
                self.click(control)
            }
            Some(control) if control.is_one_of(ROWS) || control.is_switch() => self.click(control),
            _ => Some(format!("whatever is at {x}, {y}")),
        })
    }

    fn key(&self, keys: &[String]) -> Option<String> {
        let (chord, (last, modifiers)) = (keys.join("+"), keys.split_last()?);
        let is_in = |list: &str| list.split(' ').any(|it| it == chord);
        if MOVES.contains(&last.as_str()) || is_in(OPENERS) {
            return None;
        }
        let is_plain = modifiers.iter().all(|it| it == "shift");
        match last.as_str() {
            "enter" if is_plain => self.enter(),
            "space" if is_plain => self.typing(" "),
            character if is_plain && character.chars().count() == 1 => self.typing(character),
            _ if is_in(EDITS) && self.view.focus().is_some_and(|it| self.takes_text(it) && !it.is_grid()) => {
                None
            }
            "delete" | "backspace" => Some(format!("the key {chord} on {}", self.focus())),
            _ => Some(format!("the key {chord}")),
        }
    }

    /// The first Enter or space may close a list, and the next then goes to what lies behind it.
    fn repeated(&self, keys: &[String]) -> Option<String> {
        let focus = self.view.focus();
        let stays = match keys.last()?.as_str() {
            "enter" => focus.is_some_and(|it| it.is_grid() || self.view.is_document(it)),
            "space" => focus.is_some_and(|it| self.takes_text(it)),
            _ => true,
        };
        self.key(keys).or_else(|| (!stays).then(|| format!("the key {} on {}", keys.join("+"), self.focus())))
    }

    fn takes_text(&self, control: &Control) -> bool {
        control.is_password || control.is_grid() || control.is_editable && !control.is_a("terminal")
    }

    fn enter(&self) -> Option<String> {
        let default = self.view.controls.iter().find(|it| it.is_default && self.view.popups.is_empty());
        match (self.view.focus(), default) {
            (Some(it), _) if it.is_grid() || self.view.is_document(it) || self.view.is_choice(it) => None,
            (Some(it), _) if it.is_one_of(&["button", "menuitem"]) && !it.is_switch() => self.click(it),
            (_, Some(default)) if !self.is_focus_hidden => Some(self.name(default)),
            _ => Some(format!("the key enter on {}", self.focus())),
        }
    }

    fn typing(&self, text: &str) -> Option<String> {
        let focus = self.view.focus();
        let (line, rest) = text.split_at(text.find(['\n', '\r', '\t']).unwrap_or(text.len()));
        let is_keypad_key =
            |key| self.view.controls.iter().any(|it| it.name.starts_with(key) && self.is_on_keypad(it));
        match focus {
            _ if !text.is_empty() && text.chars().all(is_keypad_key) => None,
            Some(it) if it.is_grid() || self.view.is_document(it) => None,
            Some(it) if text == " " && !self.takes_text(it) => self.click(it),
            _ if line.is_empty() || focus.is_some_and(|it| self.takes_text(it)) => match rest {
                "" | "\t" => None,
                "\n" | "\r" | "\r\n" => self.enter(),
                _ => Some(format!("typing that goes on past {}", self.focus())),
            },
            // Outside a field, a letter may be a command.
            _ => Some(format!("typing on {}", self.focus())),
        }
    }

    fn focus(&self) -> String {
        let Some(focus) = self.view.focus() else { return "whatever has the focus".into() };
        let list = self.view.around(focus).next().filter(|_| focus.is_one_of(ROWS)).unwrap_or(focus);
        let selected = contents(&self.view.controls, list).iter().filter(|it| it.is_selected);
        match joined(selected) {
            names if names.is_empty() => self.name(focus),
            names => format!("{}, with {names:?} selected", list.title()),
        }
    }

    /// Enough to tell it from every other control.
    fn name(&self, control: &Control) -> String {
        let is_twin =
            |it: &Control| it.key != control.key && (&it.role, &it.name) == (&control.role, &control.name);
        let is_unclear = control.name.is_empty() || self.view.controls.iter().any(is_twin);
        let mut name = control.title();
        if is_unclear {
            name += &format!(" ({})", self.driver.refs.lock().name(&self.view.window, control));
        }
        let middle = control.rect.centre().y;
        let is_beside = |it: &&Control| {
            (it.rect.y..it.rect.bottom()).contains(&middle)
                && it.name != control.name
                && it.key != control.key
        };
        let row = match self.view.around(control).find(|it| it.is_one_of(ROWS)) {
            Some(row) => one_line(&row.name, 120),
            None if is_unclear && !control.is_multiline && !control.is_a("canvas") => joined(
                self.view.controls.iter().filter(is_beside).filter(|it| it.is_one_of(&["label", "cell"])),
            ),
            None => String::new(),
        };
        if row.is_empty() { name } else { format!("{name} in the row {row:?}") }
    }

    /// Many alerts share a title and an OK, so one with nothing to fill in is known by what it says.
    fn dialog(&self, used: Option<&Control>) -> String {
        let View { window, controls, is_dialog, .. } = self.view;
        // Qt calls some side panels dialogs, and the rest of the window is not in those.
        let within = used.and_then(|it| self.view.around(it).find(|it| it.is_one_of(&["dialog", "alert"])));
        let (title, parts) = match within {
            _ if *is_dialog => (&window.title, &controls[..]),
            Some(dialog) => (&dialog.name, contents(controls, dialog)),
            None => return String::new(),
        };
        let is_form = parts.iter().any(|it| it.is_editable);
        let is_message = |it: &&Control| it.is_a("label") && self.view.receiver(it).key == it.key;
        let says = if is_form { String::new() } else { joined(parts.iter().filter(is_message)) };
        let says = if says.is_empty() { says } else { format!(", which says {says:?}") };
        format!(" in the dialog {:?}{says}", one_line(title, 120))
    }
}

fn joined<'a>(controls: impl Iterator<Item = &'a Control>) -> String {
    let words: Vec<&str> = controls.flat_map(|it| it.name.split_whitespace()).collect();
    one_line(&words.join(" "), 200)
}
