//! Acting on a control through AT-SPI.

use atspi::{Role, State};

use super::bus::{Bus, Node};
use crate::backend::{Action, TEXT_CHARS};
use crate::fault::{Fault, Result, optional};
use crate::model::{Done, Layer};
use crate::operations::{Pattern, PatternOp, words};

/// What toolkits call the action that a click has. In a field or a row, `activate` is Enter instead.
pub(super) const CLICKS: &[&str] =
    &["click", "press", "toggle", "jump", "check", "uncheck", "dodefault", "showmenu"];
const ANYWHERE: u32 = 6;

fn done_if(has_worked: bool, method: &'static str) -> Result<Done> {
    if has_worked { Ok(Layer::Atspi.by(method)) } else { Err(Fault::failed("the app declined to do that.")) }
}

impl Bus {
    pub fn act(&self, node: &Node, action: Action<'_>) -> Result<Done> {
        match action {
            Action::Click => self.click(node),
            Action::Focus => self.focus(node),
            Action::Read if self.interfaces(node)?.contains("Text") => {
                Ok(Layer::Atspi.by("Text.GetText").giving(self.text(node, TEXT_CHARS)?))
            }
            Action::Read => {
                self.require(node, "Value")?;
                let number: f64 = self.get(node, "Value.CurrentValue")?;
                Ok(Layer::Atspi.by("Value.CurrentValue").giving(number.to_string()))
            }
            Action::SetText(text) => {
                self.require(node, "EditableText")?;
                if !self.states(node)?.contains(State::Editable) {
                    return Err(Fault::failed("that text is read-only."));
                }
                let method = "EditableText.SetTextContents";
                let done = done_if(self.order(node, method, &text)?, method)?;
                // As after typing. The app may have closed the field by now.
                let _ = self.order(node, "Text.SetCaretOffset", &(text.chars().count() as i32));
                Ok(done)
            }
            Action::SetNumber(number) => {
                let (least, most) = self.range(node)?;
                if !(least..=most).contains(&number) {
                    return Err(Fault::Failed(format!("{number} is outside its range, {least} to {most}.")));
                }
                self.set(node, "Value.CurrentValue", number).map(|()| Layer::Atspi.by("Value.CurrentValue"))
            }
        }
    }

    pub fn pattern(&self, node: &Node, call: &Pattern) -> Result<Done> {
        match call.op {
            PatternOp::Invoke => self.do_action(node, &[CLICKS, &["activate"]].concat()),
            PatternOp::Toggle => self.do_action(node, &["toggle", "check", "uncheck", "click"]),
            PatternOp::GetValue | PatternOp::GetText => self.act(node, Action::Read),
            PatternOp::SetValue => self.act(node, Action::SetText(call.text()?)),
            PatternOp::SetRange => self.act(node, Action::SetNumber(call.number()?)),
            PatternOp::GetRange => {
                let ((least, most), now) = (self.range(node)?, self.get::<f64>(node, "Value.CurrentValue")?);
                Ok(Layer::Atspi.by("Value.CurrentValue").giving(format!("{now}, from {least} to {most}")))
            }
            PatternOp::Select => self.select(node),
            PatternOp::Expand | PatternOp::Collapse => {
                if !self.states(node)?.contains(State::Expandable) {
                    return Err(Fault::failed("that control does not expand."));
                }
                if self.states(node)?.contains(State::Expanded) == (call.op == PatternOp::Expand) {
                    return Ok(Layer::Atspi.by("Accessible.GetState"));
                }
                self.do_action(node, &["expand or contract", "expand", "collapse", "showmenu", "toggle"])
            }
            PatternOp::ScrollIntoView => {
                done_if(self.order(node, "Component.ScrollTo", &ANYWHERE)?, "Component.ScrollTo")
            }
            PatternOp::GetGrid => {
                self.require(node, "Table")?;
                let (rows, columns): (i32, i32) =
                    (self.get(node, "Table.NRows")?, self.get(node, "Table.NColumns")?);
                Ok(Layer::Atspi.by("Table.NRows").giving(format!("{rows} rows, {columns} columns")))
            }
            PatternOp::GetCell => {
                self.require(node, "Table")?;
                let (column, row) = call.pair()?;
                let cell = self.describe(&self.cell_at(node, (row as i32, column as i32))?)?;
                Ok(Layer::Atspi
                    .by("Table.GetAccessibleAt")
                    .giving(if cell.value.is_empty() && !cell.is_grid() { cell.name } else { cell.value }))
            }
            other => Err(Fault::Unsupported(format!("\"{}\" works only on Windows.", words(other)))),
        }
    }

    fn focus(&self, node: &Node) -> Result<Done> {
        // A sheet adds the cell to whatever is selected.
        if self.describe(node)?.is_grid() && self.role(node)? == Role::TableCell {
            optional(self.order(&self.parent(node)?, "Selection.ClearSelection", &()))?;
        }
        match self.order(node, "Component.GrabFocus", &())? {
            true => Ok(Layer::Atspi.by("Component.GrabFocus")),
            false => Err(Fault::unsupported("the control does not take the focus.")),
        }
    }

    fn click(&self, node: &Node) -> Result<Done> {
        let states = self.states(node)?;
        match self.do_action(node, CLICKS) {
            Err(Fault::Unsupported(_)) if states.contains(State::Editable) => self.act(node, Action::Focus),
            Err(Fault::Unsupported(_)) if states.contains(State::Selectable) => self.select(node),
            // On a field or a row, that would be Enter.
            Err(Fault::Unsupported(_)) if matches!(self.role(node)?, Role::ToggleButton | Role::Link) => {
                self.do_action(node, &["activate"])
            }
            settled => settled,
        }
    }

    pub fn actions(&self, node: &Node) -> Result<Vec<String>> {
        let count: i32 = optional(self.get(node, "Action.NActions"))?.unwrap_or(0);
        (0..count.min(32)).map(|at| self.ask(node, "Action.GetName", &at)).collect()
    }

    pub fn do_action(&self, node: &Node, wanted: &[&str]) -> Result<Done> {
        self.require(node, "Action")?;
        let names = self.actions(node)?;
        let index =
            wanted.iter().find_map(|wanted| names.iter().position(|name| name.eq_ignore_ascii_case(wanted)));
        let index = index.ok_or_else(|| Fault::unsupported("the control has no such action."))?;
        self.start(node, "Action.DoAction", &(index as i32)).map(|()| Layer::Atspi.by("Action.DoAction"))
    }

    /// Selects it alone, or the next command would act on more than was named.
    fn select(&self, node: &Node) -> Result<Done> {
        if self.describe(node)?.is_grid() {
            return self.act(node, Action::Focus);
        }
        let parent = self.parent(node)?;
        let index: i32 = self.ask(node, "Accessible.GetIndexInParent", &())?;
        if self.interfaces(&parent)?.contains("Selection") && self.role(&parent)? != Role::PageTabList {
            optional(self.order(&parent, "Selection.ClearSelection", &()))?;
        }
        // So that a key which follows goes to this row.
        if self.role(node)? == Role::TableCell {
            optional(self.act(node, Action::Focus))?;
        }
        // A table selects rows, and counts its children by the cell.
        if self.interfaces(&parent)?.contains("Table")
            && let Some(row) = optional(self.ask::<i32>(&parent, "Table.GetRowAtIndex", &index))?
            && (self.states(node)?.contains(State::Selected)
                || self.order(&parent, "Table.AddRowSelection", &row)?)
        {
            return Ok(Layer::Atspi.by("Table.AddRowSelection"));
        }
        self.require(&parent, "Selection")?;
        match self.order(&parent, "Selection.SelectChild", &index)? {
            true => Ok(Layer::Atspi.by("Selection.SelectChild")),
            false => Err(Fault::unsupported("the app does not let that be selected.")),
        }
    }

    fn range(&self, node: &Node) -> Result<(f64, f64)> {
        self.require(node, "Value")?;
        Ok((self.get(node, "Value.MinimumValue")?, self.get(node, "Value.MaximumValue")?))
    }

    fn require(&self, node: &Node, interface: &str) -> Result<()> {
        let lacks = || Fault::Unsupported(format!("the control has no {interface} interface."));
        self.interfaces(node)?.contains(interface).then_some(()).ok_or_else(lacks)
    }
}
