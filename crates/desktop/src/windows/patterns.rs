//! UI Automation's control patterns. Nothing here simulates input.

use windows::Win32::System::Variant::VARIANT;
use windows::Win32::UI::Accessibility::*;
use windows::core::BSTR;

use super::boundary::sent;
use super::uia::{Element, com, take_numbers};
use crate::backend::{Action, MAX_CONTROLS, TEXT_CHARS};
use crate::fault::{Fault, Result, optional};
use crate::model::{Done, Layer};
use crate::operations::{Pattern, PatternOp};
use crate::select;

/// `UIA_ScrollPatternNoScroll`.
const STAY: f64 = -1.0;

macro_rules! patterns {
    ($($name:ident: $interface:ident, $id:ident;)+) => {
        impl Element {$(
            fn $name(&self) -> Result<$interface> {
                self.pattern($id)
            }
        )+}
    };
}

patterns! {
    invoke: IUIAutomationInvokePattern, UIA_InvokePatternId;
    value: IUIAutomationValuePattern, UIA_ValuePatternId;
    text: IUIAutomationTextPattern, UIA_TextPatternId;
    toggle: IUIAutomationTogglePattern, UIA_TogglePatternId;
    selection: IUIAutomationSelectionPattern, UIA_SelectionPatternId;
    item: IUIAutomationSelectionItemPattern, UIA_SelectionItemPatternId;
    folding: IUIAutomationExpandCollapsePattern, UIA_ExpandCollapsePatternId;
    scroll: IUIAutomationScrollPattern, UIA_ScrollPatternId;
    scroll_item: IUIAutomationScrollItemPattern, UIA_ScrollItemPatternId;
    range: IUIAutomationRangeValuePattern, UIA_RangeValuePatternId;
    grid: IUIAutomationGridPattern, UIA_GridPatternId;
    table: IUIAutomationTablePattern, UIA_TablePatternId;
    window: IUIAutomationWindowPattern, UIA_WindowPatternId;
    transform: IUIAutomationTransformPattern, UIA_TransformPatternId;
    dock: IUIAutomationDockPattern, UIA_DockPatternId;
    views: IUIAutomationMultipleViewPattern, UIA_MultipleViewPatternId;
    container: IUIAutomationItemContainerPattern, UIA_ItemContainerPatternId;
    virtualized: IUIAutomationVirtualizedItemPattern, UIA_VirtualizedItemPatternId;
}

fn did(method: &'static str, outcome: windows::core::Result<()>) -> Result<Done> {
    sent(outcome).map(|()| Layer::Uia.by(method))
}

fn told(method: &'static str, text: String) -> Result<Done> {
    Ok(Layer::Uia.by(method).giving(text))
}

impl Element {
    pub fn act(&self, action: Action<'_>) -> Result<Done> {
        match action {
            Action::Click => self.click(),
            Action::Focus if com!(self.inner, CurrentIsKeyboardFocusable())?.as_bool() => {
                did("SetFocus", com!(self.inner, SetFocus()))
            }
            Action::Focus => Err(Fault::unsupported("the control does not take the focus.")),
            Action::Read => self.read(TEXT_CHARS),
            Action::SetText(text) => {
                let value = self.value()?;
                if com!(value, CurrentIsReadOnly())?.as_bool() {
                    return Err(Fault::failed("that text is read-only."));
                }
                did("Value.SetValue", com!(value, SetValue(&BSTR::from(text))))
            }
            Action::SetNumber(number) => {
                let range = self.range()?;
                let (least, most) = (com!(range, CurrentMinimum())?, com!(range, CurrentMaximum())?);
                if !(least..=most).contains(&number) {
                    return Err(Fault::Failed(format!("{number} is outside its range, {least} to {most}.")));
                }
                did("RangeValue.SetValue", com!(range, SetValue(number)))
            }
        }
    }

    fn click(&self) -> Result<Done> {
        // In a list, Invoke is the double click.
        let is_item = [UIA_ListItemControlTypeId, UIA_TreeItemControlTypeId]
            .contains(&com!(self.inner, CurrentControlType())?);
        let state =
            optional(self.folding())?.and_then(|folding| com!(folding, CurrentExpandCollapseState()).ok());
        let fold =
            if state == Some(ExpandCollapseState_Expanded) { PatternOp::Collapse } else { PatternOp::Expand };
        let first = is_item.then_some(PatternOp::Select);
        let mut outcomes = first
            .into_iter()
            .chain([PatternOp::Invoke, PatternOp::Toggle, PatternOp::Select, fold])
            .map(|op| self.operate(&Pattern { op, value: None, x: None, y: None }));
        let settled = outcomes.find(|outcome| !matches!(outcome, Err(Fault::Unsupported(_))));
        settled.unwrap_or_else(|| Err(Fault::unsupported("the control has no pattern for a click.")))
    }

    pub fn read(&self, max_chars: usize) -> Result<Done> {
        if let Some(value) = optional(self.value())? {
            let text = String::from_utf16_lossy(&com!(value, CurrentValue())?);
            return told("Value.Value", text.chars().take(max_chars).collect());
        }
        match optional(self.range())? {
            Some(range) => told("RangeValue.Value", com!(range, CurrentValue())?.to_string()),
            None => self.document(max_chars),
        }
    }

    fn document(&self, max_chars: usize) -> Result<Done> {
        let whole = com!(self.text()?, DocumentRange())?;
        told("Text.DocumentRange", String::from_utf16_lossy(&com!(whole, GetText(max_chars as i32))?))
    }

    pub fn operate(&self, call: &Pattern) -> Result<Done> {
        use PatternOp::*;
        let show =
            |state| did("Window.SetWindowVisualState", com!(self.window()?, SetWindowVisualState(state)));
        match call.op {
            Invoke => did("Invoke.Invoke", com!(self.invoke()?, Invoke())),
            GetValue => self.read(TEXT_CHARS),
            SetValue => self.act(Action::SetText(call.text()?)),
            GetText => self.document(TEXT_CHARS),
            Toggle => did("Toggle.Toggle", com!(self.toggle()?, Toggle())),
            Select => did("SelectionItem.Select", com!(self.item()?, Select())),
            AddToSelection => did("SelectionItem.AddToSelection", com!(self.item()?, AddToSelection())),
            RemoveFromSelection => {
                did("SelectionItem.RemoveFromSelection", com!(self.item()?, RemoveFromSelection()))
            }
            GetSelection => {
                told("Selection.GetSelection", self.names(com!(self.selection()?, GetCurrentSelection()))?)
            }
            Expand => did("ExpandCollapse.Expand", com!(self.folding()?, Expand())),
            Collapse => did("ExpandCollapse.Collapse", com!(self.folding()?, Collapse())),
            Scroll if call.x.or(call.y).is_none() => {
                Err(Fault::failed("scroll needs a percentage as `x` or `y`."))
            }
            Scroll => {
                let (across, down) = (call.x.unwrap_or(STAY), call.y.unwrap_or(STAY));
                did("Scroll.SetScrollPercent", com!(self.scroll()?, SetScrollPercent(across, down)))
            }
            ScrollIntoView => did("ScrollItem.ScrollIntoView", com!(self.scroll_item()?, ScrollIntoView())),
            GetRange => {
                let range = self.range()?;
                let (least, most) = (com!(range, CurrentMinimum())?, com!(range, CurrentMaximum())?);
                told("RangeValue.Value", format!("{}, from {least} to {most}", com!(range, CurrentValue())?))
            }
            SetRange => self.act(Action::SetNumber(call.number()?)),
            GetGrid => {
                let grid = self.grid()?;
                let (rows, columns) = (com!(grid, CurrentRowCount())?, com!(grid, CurrentColumnCount())?);
                told("Grid.RowCount", format!("{rows} rows, {columns} columns"))
            }
            GetCell => {
                let (column, row) = call.pair()?;
                let cell = self.other(com!(self.grid()?, GetItem(row as i32, column as i32))?).describe()?;
                told("Grid.GetItem", if cell.value.is_empty() { cell.name } else { cell.value })
            }
            GetHeaders => {
                let table = self.table()?;
                let columns = self.names(com!(table, GetCurrentColumnHeaders()))?;
                let rows = self.names(com!(table, GetCurrentRowHeaders()))?;
                told("Table.GetColumnHeaders", format!("Columns:\n{columns}Rows:\n{rows}"))
            }
            Minimize => show(WindowVisualState_Minimized),
            Maximize => show(WindowVisualState_Maximized),
            Restore => show(WindowVisualState_Normal),
            Close => did("Window.Close", com!(self.window()?, Close())),
            Move => call.pair().and_then(|(x, y)| did("Transform.Move", com!(self.transform()?, Move(x, y)))),
            Resize => {
                call.pair().and_then(|(x, y)| did("Transform.Resize", com!(self.transform()?, Resize(x, y))))
            }
            Rotate => did("Transform.Rotate", com!(self.transform()?, Rotate(call.number()?))),
            Dock => {
                let sides = ["top", "left", "bottom", "right", "fill", "none"];
                let side = select::item(sides.map(str::to_owned).into_iter().zip(0..), call.text()?)
                    .map_err(|_| Fault::Failed(format!("`value` must be one of {}.", sides.join(", "))))?;
                did("Dock.SetDockPosition", com!(self.dock()?, SetDockPosition(DockPosition(side))))
            }
            GetViews => {
                let now = com!(self.views()?, CurrentCurrentView())?;
                let line = |(name, view): (String, i32)| {
                    format!("{name}{}\n", if view == now { " (current)" } else { "" })
                };
                told("MultipleView.GetSupportedViews", self.named_views()?.into_iter().map(line).collect())
            }
            SetView => {
                let view = select::item(self.named_views()?, call.text()?)?;
                did("MultipleView.SetCurrentView", com!(self.views()?, SetCurrentView(view)))
            }
            Realize => {
                // An item that is not realized is not in the tree, so it is asked for by name from its container.
                let item = call.value.as_deref().map_or(Ok(self.clone()), |name| self.contained(name))?;
                did("VirtualizedItem.Realize", com!(item.virtualized()?, Realize()))
            }
        }
    }

    fn other(&self, inner: IUIAutomationElement) -> Self {
        Self { inner, limit: self.limit.clone() }
    }

    fn contained(&self, name: &str) -> Result<Self> {
        let (container, wanted) = (self.container()?, VARIANT::from(name));
        // SAFETY: the container and the name are live.
        let found = unsafe { container.FindItemByProperty(None, UIA_NamePropertyId, &wanted) };
        let found = optional(found.map_err(Fault::from))?;
        Ok(self.other(found.ok_or_else(|| Fault::Failed(format!("it holds no item named {name:?}.")))?))
    }

    fn names(&self, elements: windows::core::Result<IUIAutomationElementArray>) -> Result<String> {
        let Some(elements) = optional(elements.map_err(Fault::from))? else { return Ok(String::new()) };
        let line = |at: i32| Ok(self.other(com!(elements, GetElement(at))?).name()? + "\n");
        (0..com!(elements, Length())?).take(MAX_CONTROLS).map(line).collect()
    }

    fn named_views(&self) -> Result<Vec<(String, i32)>> {
        let views = self.views()?;
        let ids = com!(views, GetCurrentSupportedViews())?;
        // SAFETY: the views come as a new array of 32-bit numbers.
        let ids = unsafe { take_numbers(ids) };
        ids.into_iter().map(|id| Ok((String::from_utf16_lossy(&com!(views, GetViewName(id))?), id))).collect()
    }
}
