//! The closed lists of operations. A model picks from these, and can name no message or method of its own.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::fault::{Fault, Result};

macro_rules! choices {
    ($($name:ident { $($variant:ident),+ $(,)? })+) => {$(
        #[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
        #[serde(rename_all = "snake_case")]
        pub(crate) enum $name { $($variant),+ }
    )+};
}

choices! {
    Button { Left, Right, Middle }
    MouseOp { Click, DoubleClick, Move, Scroll }
    WindowOp { Focus, Minimize, Maximize, Restore, Move, Resize, Close }
    ClipboardOp { Get, Set }
    PatternOp {
        Invoke, GetValue, SetValue, GetText, Toggle,
        Select, AddToSelection, RemoveFromSelection, GetSelection,
        Expand, Collapse, Scroll, ScrollIntoView, GetRange, SetRange,
        GetGrid, GetCell, GetHeaders,
        Minimize, Maximize, Restore, Close, Move, Resize, Rotate, Dock,
        GetViews, SetView, Realize,
    }
    Win32Op {
        GetState, DefaultAction, SetValue,
        Click, GetText, SetText, GetCheck, Check, Uncheck, GetItems, GetSelection, Select,
    }
}

/// An operation's name as words: `AddToSelection` is "add to selection".
pub(crate) fn words(op: impl std::fmt::Debug) -> String {
    let spaced = |c: char| c.is_uppercase().then_some(' ').into_iter().chain(c.to_lowercase());
    format!("{op:?}").chars().flat_map(spaced).skip(1).collect()
}

#[cfg_attr(target_os = "macos", allow(dead_code))]
pub(crate) fn needed<T>(given: Option<T>, what: &str) -> Result<T> {
    given.ok_or_else(|| Fault::Failed(format!("this op needs {what}.")))
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub(crate) struct Pattern {
    pub op: PatternOp,
    /// Text, number, degrees, dock side, view, or item to realize
    pub value: Option<String>,
    /// x, y: scroll percent, column and row, place, or size
    pub x: Option<f64>,
    pub y: Option<f64>,
}

#[cfg_attr(target_os = "macos", allow(dead_code))]
impl Pattern {
    pub fn only_reads(&self) -> bool {
        use PatternOp::*;
        matches!(
            self.op,
            GetValue | GetText | GetSelection | GetRange | GetGrid | GetCell | GetHeaders | GetViews
        )
    }

    pub fn text(&self) -> Result<&str> {
        needed(self.value.as_deref(), "`value`")
    }

    pub fn number(&self) -> Result<f64> {
        let number = self.text()?.trim().parse().ok();
        needed(number.filter(|number: &f64| number.is_finite()), "a number as `value`")
    }

    pub fn pair(&self) -> Result<(f64, f64)> {
        needed(self.x.zip(self.y), "`x` and `y`")
    }
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub(crate) struct Win32 {
    pub op: Win32Op,
    /// The text, or the item to select
    pub value: Option<String>,
}

impl Win32 {
    pub fn only_reads(&self) -> bool {
        use Win32Op::*;
        matches!(self.op, GetState | GetText | GetCheck | GetItems | GetSelection)
    }
}
