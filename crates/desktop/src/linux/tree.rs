//! Reading an app's accessibility tree.

use std::collections::HashSet;

use atspi::{Role, State, StateSet};

use super::bus::{Bus, Node, Reference};
use crate::backend::{MAX_CONTROLS, MAX_DEPTH, VALUE_CHARS};
use crate::fault::{Fault, Result, optional};
use crate::model::{Control, Rect};

const LABELLED_BY: u32 = 2;
const SCREEN_COORDINATES: u32 = 0;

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

    fn describe_in(&self, node: &Node, states: StateSet) -> Result<Control> {
        if states.contains(State::Defunct) {
            return Err(Fault::gone());
        }
        let (role, interfaces) = (self.role(node)?, self.interfaces(node)?);
        let is_password = role == Role::PasswordText;
        let mut name = self.name(node)?;
        if name.is_empty() && states.contains(State::Focusable) {
            name = optional(self.label_of(node))?.unwrap_or_default();
        }
        let value = if interfaces.contains("Value") && !is_password {
            optional(self.get::<f64>(node, "Value.CurrentValue"))?.map(|number| number.to_string())
        } else if interfaces.contains("Text") && !is_password && role != Role::Label {
            optional(self.text(node, VALUE_CHARS))?
        } else {
            None
        };
        let is_drawn = interfaces.contains("Component") && states.contains(State::Showing);
        let extents = is_drawn.then(|| optional(self.ask(node, "Component.GetExtents", &SCREEN_COORDINATES)));
        let (x, y, width, height) = extents.transpose()?.flatten().unwrap_or_default();
        Ok(Control {
            key: node.key(),
            role: role.name().into(),
            name,
            value: value.unwrap_or_default(),
            rect: Rect { x, y, width, height },
            depth: 0,
            is_password,
            is_editable: states.contains(State::Editable),
            is_disabled: !states.contains(State::Sensitive) && !states.contains(State::Enabled),
            is_focused: states.contains(State::Focused),
            is_checked: states.contains(State::Checked) || states.contains(State::Pressed),
            is_selected: states.contains(State::Selected),
        })
    }

    fn label_of(&self, node: &Node) -> Result<String> {
        let relations: Vec<(u32, Vec<Reference>)> = self.ask(node, "Accessible.GetRelationSet", &())?;
        let mut labels =
            relations.into_iter().filter(|(kind, _)| *kind == LABELLED_BY).flat_map(|(_, to)| to);
        labels.next().map_or(Ok(String::new()), |label| self.name(&label.into()))
    }

    /// A spreadsheet has a child for every cell, and would take hours to list them.
    pub fn some_children(&self, node: &Node) -> Result<Vec<Node>> {
        match self.get::<i32>(node, "Accessible.ChildCount")? {
            ..=0 => Ok(Vec::new()),
            count if count as usize <= MAX_CONTROLS => self.children(node),
            _ => (0..300)
                .map(|at| {
                    self.ask::<(Reference,)>(node, "Accessible.GetChildAtIndex", &at).map(|it| it.0.into())
                })
                .collect(),
        }
    }

    pub fn walk(&self, frame: &Node, with_menus: bool) -> Result<Vec<Control>> {
        let below = |node: &Node, depth: usize, is_in_menu: bool| -> Result<Vec<(Node, usize, bool)>> {
            let children = optional(self.some_children(node))?.unwrap_or_default();
            Ok(children.into_iter().rev().map(|child| (child, depth, is_in_menu)).collect())
        };
        let (mut controls, mut waiting, mut seen) = (Vec::new(), below(frame, 0, false)?, HashSet::new());
        while let Some((node, depth, is_in_menu)) = waiting.pop().filter(|_| controls.len() < MAX_CONTROLS) {
            let Some(states) = optional(self.states(&node))? else { continue };
            let is_wanted = states.contains(State::Showing) || (with_menus && is_in_menu);
            if !is_wanted || !seen.insert(node.key()) {
                continue;
            }
            let Some(control) = optional(self.describe_in(&node, states))? else { continue };
            let has_menu = control.is_a("menu") || control.is_a("combobox");
            let is_closed = control.is_a("menu") && !control.is_selected && !with_menus && !is_in_menu;
            if depth < MAX_DEPTH && !control.is_password && !is_closed {
                waiting.extend(below(&node, depth + 1, is_in_menu || has_menu)?);
            }
            controls.push(Control { depth, ..control });
        }
        Ok(controls)
    }
}
