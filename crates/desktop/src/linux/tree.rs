//! Reading an app's accessibility tree.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use atspi::{Role, State, StateSet};

use super::bus::{Bus, Node, Reference, Toolkit};
use super::labels;
use crate::backend::{MAX_CONTROLS, MAX_DEPTH, TEXT_CHARS, VALUE_CHARS};
use crate::fault::{Fault, Result, optional};
use crate::model::{Control, Point, Rect};

const LABELLED_BY: u32 = 2;
pub(super) const SCREEN_COORDINATES: u32 = 0;
const WINDOW_COORDINATES: u32 = 1;
/// Of a longer list, only a part is walked.
pub(super) const MAX_CHILDREN: i32 = 300;
/// LibreOffice gives these a number that means nothing.
const NUMBERLESS: [Role; 7] = [
    Role::Button,
    Role::ToggleButton,
    Role::Panel,
    Role::SplitPane,
    Role::TableCell,
    Role::MenuItem,
    Role::Menu,
];

/// A node that is still to be walked.
struct Waiting {
    node: Node,
    depth: usize,
    is_in_menu: bool,
    parent: Parent,
}

#[derive(Clone, Copy, Default)]
struct Parent {
    /// Where it truly is, and how far that is from where it says.
    rect: Rect,
    shift: Point,
    is_closed_drop_down: bool,
    is_menu_bar: bool,
}

impl Bus {
    pub fn name(&self, node: &Node) -> Result<String> {
        Ok(self.get::<String>(node, "Accessible.Name")?.trim().into())
    }

    pub fn states(&self, node: &Node) -> Result<StateSet> {
        let halves: Vec<u32> = self.ask(node, "Accessible.GetState", &())?;
        let bits = halves.iter().take(2).rev().fold(0, |bits, half| bits << 32 | u64::from(*half));
        // A toolkit may know states that the library does not.
        let known = (0..64).map(|bit| bits & 1 << bit).filter(|bit| StateSet::from_bits(*bit).is_ok()).sum();
        Ok(StateSet::from_bits(known).unwrap_or_default())
    }

    pub fn role(&self, node: &Node) -> Result<Role> {
        Ok(Role::try_from(self.ask::<u32>(node, "Accessible.GetRole", &())?).unwrap_or(Role::Unknown))
    }

    /// Such as `Text` and `Action`.
    pub fn interfaces(&self, node: &Node) -> Result<HashSet<String>> {
        let names: Vec<String> = self.ask(node, "Accessible.GetInterfaces", &())?;
        Ok(names.iter().map(|name| name.trim_start_matches("org.a11y.atspi.").into()).collect())
    }

    pub fn text(&self, node: &Node, max_chars: usize) -> Result<String> {
        let length: i32 = self.get(node, "Text.CharacterCount")?;
        self.ask(node, "Text.GetText", &(0, length.min(max_chars as i32)))
    }

    pub fn describe(&self, node: &Node) -> Result<Control> {
        self.describe_in(node, self.states(node)?)
    }

    /// GTK 4 measures from its window's corner, and all others from the screen's.
    pub fn extents(&self, node: &Node) -> Result<Rect> {
        let from = if self.toolkit(node)? == Toolkit::Gtk4 { WINDOW_COORDINATES } else { SCREEN_COORDINATES };
        let (x, y, width, height) =
            optional(self.ask(node, "Component.GetExtents", &from))?.unwrap_or_default();
        Ok(if x == i32::MIN { Rect::default() } else { Rect { x, y, width, height } })
    }

    fn describe_in(&self, node: &Node, states: StateSet) -> Result<Control> {
        if states.contains(State::Defunct) {
            return Err(Fault::gone());
        }
        let (role, toolkit) = (self.role(node)?, self.toolkit(node)?);
        // These are many, and have nothing to tell.
        if role == Role::Separator || role == Role::Filler && toolkit == Toolkit::Gtk3 {
            return Ok(Control { key: node.key(), role: role.name().into(), ..Control::default() });
        }
        let interfaces = self.interfaces(node)?;
        let (is_password, is_editable) = (role == Role::PasswordText, states.contains(State::Editable));
        let mut name = self.name(node)?;
        if toolkit == Toolkit::Gtk4 && (role != Role::Label || name == "GtkLabel") {
            name = labels::from_gtk4(&name);
        }
        let has_text =
            interfaces.contains("Text") && !is_password && (role != Role::Label || name.is_empty());
        let most = if is_editable { TEXT_CHARS } else { VALUE_CHARS };
        let text =
            if has_text { optional(self.text(node, most))?.unwrap_or_default() } else { String::new() };
        let mut hasher = DefaultHasher::new();
        text.hash(&mut hasher);
        let mut value: String = text.chars().take(VALUE_CHARS).collect();
        if value.is_empty() && interfaces.contains("Value") && !is_password && !NUMBERLESS.contains(&role) {
            value = optional(self.get::<f64>(node, "Value.CurrentValue"))?.map_or(value, |it| it.to_string());
        }
        // A drop-down gives its choice as its name.
        if role == Role::ComboBox && value.is_empty() && toolkit != Toolkit::Gtk4 {
            value = self.choice(node)?.unwrap_or(name.clone());
            if value == name {
                name.clear();
            }
        }
        if name.is_empty() && (states.contains(State::Focusable) || role == Role::ComboBox) {
            name = optional(self.label_of(node))?.unwrap_or_default();
        }
        if name.is_empty() && ![Role::Filler, Role::Label, Role::ListItem].contains(&role) {
            let description = optional(self.get::<String>(node, "Accessible.Description"))?;
            name = labels::from_tooltip(&description.unwrap_or_default());
            if toolkit == Toolkit::Gtk4 {
                name = labels::from_gtk4(&name);
            }
        }
        if name.is_empty() && interfaces.contains("Image") {
            name = optional(self.get(node, "Image.ImageDescription"))?.unwrap_or_default();
        }
        let is_drawn =
            interfaces.contains("Component") && (states.contains(State::Showing) || toolkit == Toolkit::Gtk4);
        let has_caret = has_text && is_editable && role != Role::TableCell;
        let opens_menu = match (role, toolkit) {
            (Role::Menu, _) => true,
            (Role::MenuItem, Toolkit::Qt) => self.get::<i32>(node, "Accessible.ChildCount")? > 0,
            (Role::MenuItem, _) => states.contains(State::HasPopup),
            _ => false,
        };
        Ok(Control {
            key: node.key(),
            role: role.name().into(),
            name,
            value,
            rect: if is_drawn { self.extents(node)? } else { Rect::default() },
            depth: 0,
            is_password,
            is_editable,
            is_disabled: !states.contains(State::Sensitive) && !states.contains(State::Enabled),
            is_focused: states.contains(State::Focused),
            is_checked: states.contains(State::Checked) || states.contains(State::Pressed),
            is_selected: states.contains(State::Selected),
            is_default: states.contains(State::IsDefault),
            is_multiline: states.contains(State::MultiLine) && role != Role::Label,
            opens_menu,
            is_cut: false,
            text_hash: hasher.finish(),
            caret: if has_caret { optional(self.caret(node))? } else { None },
        })
    }

    fn caret(&self, node: &Node) -> Result<(i32, i32)> {
        match optional(self.ask::<(i32, i32)>(node, "Text.GetSelection", &0))? {
            Some((start, end)) if start != end => Ok((start, end)),
            _ => self.get(node, "Text.CaretOffset").map(|at: i32| (at, at)),
        }
    }

    fn choice(&self, drop_down: &Node) -> Result<Option<String>> {
        let chosen = optional(self.ask::<(Reference,)>(drop_down, "Selection.GetSelectedChild", &0))?;
        Ok(chosen.map(|(item,)| optional(self.name(&item.into()))).transpose()?.flatten())
    }

    fn label_of(&self, node: &Node) -> Result<String> {
        let relations: Vec<(u32, Vec<Reference>)> = self.ask(node, "Accessible.GetRelationSet", &())?;
        let mut labels =
            relations.into_iter().filter(|(kind, _)| *kind == LABELLED_BY).flat_map(|(_, to)| to);
        labels.next().map_or(Ok(String::new()), |label| self.name(&label.into()))
    }

    /// Before 4.10, GTK 4 calls nothing showing, and everything on its hidden pages visible. Only a widget that is
    /// on the screen says that it contains a point.
    fn is_shown(&self, node: &Node, states: StateSet) -> Result<bool> {
        if states.contains(State::Showing) || self.toolkit(node)? != Toolkit::Gtk4 {
            return Ok(states.contains(State::Showing));
        }
        if !states.contains(State::Visible) || !self.interfaces(node)?.contains("Component") {
            return Ok(states.contains(State::Visible));
        }
        let rect = self.extents(node)?;
        let Point { x, y } = rect.centre();
        let contains = || optional(self.ask(node, "Component.Contains", &(x, y, WINDOW_COORDINATES)));
        Ok(!rect.is_empty() && contains()?.unwrap_or(true))
    }

    /// The context menus that are open. They belong to the app, and to no frame.
    fn open_menus(&self, frame: &Node) -> Result<Vec<Node>> {
        let mut menus = Vec::new();
        for node in self.children(&frame.app())?.into_iter().filter(|node| node != frame) {
            if matches!(optional(self.role(&node))?, Some(Role::Window | Role::PopupMenu | Role::Menu)) {
                menus.push(node);
            }
        }
        Ok(menus)
    }

    pub fn walk(&self, frame: &Node, with_menus: bool) -> Result<Vec<Control>> {
        let top = |node| Waiting { node, depth: 0, is_in_menu: false, parent: Parent::default() };
        let mut waiting: Vec<Waiting> = self.open_menus(frame)?.into_iter().map(top).collect();
        waiting.extend(self.children(frame)?.into_iter().rev().map(top));
        let (mut controls, mut seen) = (Vec::new(), HashSet::new());
        while let Some(next) = waiting.pop().filter(|_| controls.len() < MAX_CONTROLS) {
            let Waiting { node, depth, is_in_menu, parent } = next;
            let Some(states) = optional(self.states(&node))? else { continue };
            let is_shown = optional(self.is_shown(&node, states))? == Some(true);
            if !(is_shown || with_menus && is_in_menu) || !seen.insert(node.key()) {
                continue;
            }
            let Some(mut control) = optional(self.describe_in(&node, states))? else { continue };
            // Qt says that the list of a closed drop-down is showing, and LibreOffice that a second menu bar is.
            let is_menu_bar = control.is_a("menubar");
            if parent.is_closed_drop_down && control.is_a("list") && !with_menus
                || is_menu_bar
                    && control.rect.height <= 0
                    && controls.iter().any(|it: &Control| it.is_a("menubar"))
            {
                continue;
            }
            let shift = parent.shift_of(&control);
            let outer = if control.rect.is_empty() { parent.rect } else { control.rect.shifted(shift) };
            (control.depth, control.rect) = (depth, control.rect.shifted(shift));
            let count = optional(self.get::<i32>(&node, "Accessible.ChildCount"))?.unwrap_or(0);
            let is_closed = parent.is_menu_bar && control.is_a("menu") && !control.is_selected && !with_menus;
            if count <= 0 || control.is_password || is_closed {
                controls.push(control);
                continue;
            }
            control.is_cut = count > MAX_CHILDREN || depth >= MAX_DEPTH;
            if count > MAX_CHILDREN
                && !is_in_menu
                && let Some(cells) = optional(self.cells_in_view(&node, &mut control))?
            {
                controls.push(control);
                let placed = |it: Control| Control { depth: depth + 1, rect: it.rect.shifted(shift), ..it };
                controls.extend(cells.into_iter().map(placed));
                continue;
            }
            let is_drop_down = control.is_a("combobox");
            let is_closed_drop_down = is_drop_down && !states.contains(State::Expanded);
            let parent = Parent { rect: outer, shift, is_closed_drop_down, is_menu_bar };
            let is_in_menu = is_in_menu || is_drop_down || control.opens_menu;
            let children =
                if depth < MAX_DEPTH { optional(self.first_children(&node, count))? } else { None };
            let below = |node| Waiting { node, depth: depth + 1, is_in_menu, parent };
            waiting.extend(children.into_iter().flatten().rev().map(below));
            controls.push(control);
        }
        if self.toolkit(frame)? == Toolkit::Gtk4 {
            labels::merge_menu_buttons(&mut controls);
        }
        Ok(controls)
    }

    fn first_children(&self, node: &Node, count: i32) -> Result<Vec<Node>> {
        let child =
            |at| self.ask::<(Reference,)>(node, "Accessible.GetChildAtIndex", &at).map(|it| it.0.into());
        if count <= MAX_CHILDREN { self.children(node) } else { (0..MAX_CHILDREN).map(child).collect() }
    }
}

impl Parent {
    /// LibreOffice's own controls leave the menu bar out of their places, and the GTK ones among them do not. At
    /// each border between the two, a child fills its parent.
    fn shift_of(self, child: &Control) -> Point {
        let (ours, its) = (self.rect, child.rect);
        let fills = !its.is_empty() && (ours.width, ours.height) == (its.width, its.height);
        match fills && (child.is_a("rootpane") || self.shift != Point::default()) {
            true => Point { x: ours.x.saturating_sub(its.x), y: ours.y.saturating_sub(its.y) },
            false => self.shift,
        }
    }
}
