//! Finding the one window or control that a call means. Of several, none is guessed at.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::fault::{Fault, Result};
use crate::model::{Control, Window};

/// Names for one kind of control on the three systems, with no spaces and no `AX`. The first is ours.
const ROLES: &[&[&str]] = &[
    &["button", "pushbutton", "togglebutton", "splitbutton"],
    &[
        "textbox",
        "text",
        "edit",
        "entry",
        "textfield",
        "textarea",
        "editabletext",
        "passwordtext",
        "document",
    ],
    &["label", "static", "statictext"],
    &["checkbox"],
    &["radio", "radiobutton"],
    &["combobox", "popupbutton", "dropdown"],
    &["list", "listbox"],
    &["listitem", "option", "row"],
    &["cell", "tablecell", "dataitem"],
    &["menuitem", "checkmenuitem", "radiomenuitem", "menubaritem"],
    &["tab", "pagetab", "tabitem"],
    &["spinbutton", "spinner", "incrementor"],
    &["link", "hyperlink"],
    &["canvas", "drawingarea"],
    &["container", "filler", "panel", "pane", "group", "scrollpane", "viewport", "layeredpane", "separator"],
];

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
pub(crate) struct Selector {
    pub r#ref: Option<String>,
    pub name: Option<String>,
    pub role: Option<String>,
}

/// A label without what menus and forms add to it: the mnemonic's mark, a shortcut, a closing colon or dots.
pub(crate) fn bare(label: &str) -> String {
    let label = label.trim().split('\t').next().unwrap_or_default().replace('&', "").to_lowercase();
    match label.trim_end_matches(|c: char| c.is_whitespace() || ['.', '…', ':', '：'].contains(&c)) {
        "" => label,
        trimmed => trimmed.into(),
    }
}

fn squeezed(role: &str) -> String {
    role.trim().trim_start_matches("AX").to_lowercase().replace([' ', '_', '-'], "")
}

fn family(role: &str) -> String {
    let role = squeezed(role);
    ROLES.iter().find(|names| names.contains(&role.as_str())).map_or(role, |names| names[0].into())
}

impl Control {
    pub fn is_a(&self, kind: &str) -> bool {
        // UI Automation calls a label `text`, and AT-SPI calls a field that.
        let is_caption = self.role == "Text";
        if is_caption { kind == "label" } else { family(&self.role) == kind }
    }

    pub fn is_one_of(&self, kinds: &[&str]) -> bool {
        kinds.iter().any(|kind| self.is_a(kind))
    }

    /// It only arranges other controls.
    pub fn is_container(&self) -> bool {
        self.is_a("container")
    }

    /// A second click undoes the first.
    pub fn is_switch(&self) -> bool {
        self.is_one_of(&["checkbox", "radio", "switch"])
            || ["togglebutton", "checkmenuitem", "radiomenuitem"].contains(&squeezed(&self.role).as_str())
    }

    pub fn is_field(&self) -> bool {
        self.is_password
            || self.is_one_of(&["textbox", "spinbutton"])
            || self.is_a("combobox") && self.is_editable
    }

    /// A spreadsheet, or a cell of one.
    pub fn is_grid(&self) -> bool {
        self.is_editable && self.is_one_of(&["table", "cell"])
    }
}

/// Keeps those that pass, if any do.
fn prefer<T>(found: &mut Vec<&T>, passes: impl Fn(&T) -> bool) {
    if found.iter().any(|it| passes(it)) {
        found.retain(|it| passes(it));
    }
}

impl Selector {
    pub fn is_empty(&self) -> bool {
        self.r#ref.is_none() && self.name.is_none() && self.role.is_none()
    }

    pub fn drop_blanks(&mut self) {
        for part in [&mut self.r#ref, &mut self.name, &mut self.role] {
            part.take_if(|text| text.trim().is_empty());
        }
    }

    /// The best matches by name and role. A whole name beats a part of one, and a control beats its label.
    pub fn matches<'a>(&self, controls: &'a [Control], wants_text: bool) -> Vec<&'a Control> {
        let mut found: Vec<&Control> = controls.iter().collect();
        if let Some(role) = &self.role {
            found.retain(|control| control.is_a(&family(role)) || squeezed(&control.role) == squeezed(role));
        }
        if let Some(name) = self.name.as_deref().map(bare) {
            found.retain(|control| has_words(&bare(&control.name), &name));
            prefer(&mut found, |control| bare(&control.name) == name);
        }
        prefer(&mut found, |control| !control.is_a("label"));
        prefer(&mut found, |control| !control.is_container());
        prefer(&mut found, |control| wants_text && control.is_editable);
        prefer(&mut found, |control| self.role.as_deref().map(squeezed) == Some(squeezed(&control.role)));
        found
    }

    pub fn is_whole_name_of(&self, control: &Control) -> bool {
        self.name.as_deref().is_none_or(|name| bare(name) == bare(&control.name))
    }
}

/// Whether `name` starts with the whole of `words`. So "OK" is not "Book", nor "Save" "Don't save".
fn has_words(name: &str, words: &str) -> bool {
    name.strip_prefix(words).is_some_and(|rest| !rest.starts_with(|c: char| c.is_ascii_alphanumeric()))
}

pub(crate) fn windows<'a>(all: &'a [Window], wanted: &str) -> Vec<&'a Window> {
    let wanted = wanted.trim().to_lowercase();
    let id =
        wanted.strip_prefix("0x").map_or_else(|| wanted.parse(), |hex| u64::from_str_radix(hex, 16)).ok();
    let tests: [&dyn Fn(&Window) -> bool; 4] = [
        &|window| Some(window.id) == id,
        &|window| window.title.trim().to_lowercase() == wanted,
        &|window| window.app.to_lowercase() == wanted,
        &|window| window.title.to_lowercase().contains(&wanted),
    ];
    let passing = tests.iter().map(|test| all.iter().filter(|window| test(window)).collect::<Vec<_>>());
    passing.into_iter().find(|found| !found.is_empty()).unwrap_or_default()
}

pub(crate) fn window(all: &[Window], wanted: &str) -> Result<Window> {
    match windows(all, wanted)[..] {
        [only] => Ok(only.clone()),
        [] => Err(Fault::Failed(format!("no window matches {wanted:?}. desktop_apps lists them."))),
        ref several => Err(Fault::Ambiguous {
            words: format!("several windows match {wanted:?}, so nothing was done. Give the id of one."),
            choices: several.iter().map(|window| window.line() + "\n").collect(),
            app: None,
        }),
    }
}

/// The one of `items` whose label is `wanted`, in a menu or a list.
#[cfg_attr(target_os = "macos", allow(dead_code))]
pub(crate) fn item<T>(items: impl IntoIterator<Item = (String, T)>, wanted: &str) -> Result<T> {
    let mut found: Vec<(String, T)> =
        items.into_iter().filter(|(label, _)| bare(label) == bare(wanted)).collect();
    if found.len() > 1 {
        found.retain(|(label, _)| label.trim() == wanted);
    }
    let only = found.pop().filter(|_| found.is_empty());
    only.map(|(_, item)| item)
        .ok_or_else(|| Fault::Failed(format!("there is no single item named {wanted:?} there.")))
}

/// The refs that have been given out. A control keeps its ref, and no ref is ever given to another.
#[derive(Default)]
pub(crate) struct Refs {
    seen: Vec<(u64, Control)>,
    places: HashMap<(u64, String), usize>,
}

impl Refs {
    pub fn name(&mut self, window: &Window, control: &Control) -> String {
        let place = *self.places.entry((window.id, control.key.clone())).or_insert(self.seen.len());
        match self.seen.get_mut(place) {
            Some((_, seen)) => seen.clone_from(control),
            None => self.seen.push((window.id, control.clone())),
        }
        format!("e{}", place + 1)
    }

    /// The control as it was last seen, with its window's id.
    pub fn get(&self, name: &str) -> Option<(u64, Control)> {
        let number: usize = name.trim().trim_start_matches('e').parse().ok()?;
        self.seen.get(number.checked_sub(1)?).cloned()
    }
}
