//! The tools' arguments, and the steps that they are read into. The words are few, since the model is sent
//! them with every request.

use std::time::Duration;

use collie_protocol::{ToolSpec, parse_arguments};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::keys::Chord;
use crate::operations::{Button, ClipboardOp, MouseOp, Pattern, PatternOp, Win32, Win32Op, WindowOp};
use crate::select::Selector;

pub(crate) const MAX_STEPS: usize = 100;
const MAX_WAIT_S: f64 = 120.0;

/// Other words that models use for an argument, read only where the tool has none of that name.
const ALIASES: [(&str, &str); 7] = [
    ("title", "window"),
    ("window", "title"),
    ("label", "name"),
    ("action", "op"),
    ("keys", "key"),
    ("timeout", "timeout_s"),
    ("name", "app"),
];

#[derive(Debug, Clone)]
pub(crate) struct Step {
    pub window: Option<String>,
    pub selector: Selector,
    pub verb: Verb,
}

pub(crate) struct Kind {
    pub tool: &'static str,
    pub spec: fn() -> ToolSpec,
    parse: fn(&Value) -> Result<Step, String>,
}

#[derive(Deserialize, JsonSchema)]
struct OnControl<Rest> {
    window: String,
    #[serde(flatten)]
    selector: Selector,
    #[serde(flatten)]
    rest: Rest,
}

#[derive(Deserialize, JsonSchema)]
struct OnWindow<Rest> {
    window: String,
    #[serde(flatten)]
    rest: Rest,
}

#[derive(Deserialize, JsonSchema)]
struct Anywhere<Rest> {
    #[serde(flatten)]
    rest: Rest,
}

impl<Rest> OnControl<Rest> {
    fn parts(self) -> (Option<String>, Selector, Rest) {
        (Some(self.window), self.selector, self.rest)
    }
}

impl<Rest> OnWindow<Rest> {
    fn parts(self) -> (Option<String>, Selector, Rest) {
        (Some(self.window), Selector::default(), self.rest)
    }
}

impl<Rest> Anywhere<Rest> {
    fn parts(self) -> (Option<String>, Selector, Rest) {
        (None, Selector::default(), self.rest)
    }
}

macro_rules! tools {
    ($($tool:literal $help:literal $aim:ident $verb:ident $({ $($(#[$meta:meta])* $field:ident: $kind:ty,)* })?)+) => {
        $($(
            #[derive(Debug, Clone, Deserialize, JsonSchema)]
            pub(crate) struct $verb { $($(#[$meta])* pub $field: $kind,)* }
        )?)+

        #[derive(Debug, Clone)]
        pub(crate) enum Verb { $($verb($verb),)+ }

        pub(crate) const KINDS: &[Kind] = &[$(Kind {
            tool: $tool,
            spec: || ToolSpec::of::<$aim<$verb>>($tool, $help),
            parse: |args| {
                let (window, selector, rest) = parse_arguments::<$aim<$verb>>($tool, args)?.parts();
                Ok(Step { window, selector, verb: Verb::$verb(rest) })
            },
        },)+];
    };
}

/// The size of the screenshot that a point was read from.
#[derive(Debug, Clone, Copy, Default, Deserialize, JsonSchema)]
pub(crate) struct ImageSize {
    pub image_width: Option<f64>,
    pub image_height: Option<f64>,
}

tools! {
    "desktop_apps" "List the open windows." Anywhere Apps {}
    "desktop_inspect" "A window's controls, each with its ref." OnWindow Inspect {
        /// Only the lines that have this
        find: Option<String>,
        offset: Option<usize>,
    }
    "desktop_read" "A control's text, or all of a window's." OnControl Read {
        /// Characters to skip
        offset: Option<usize>,
    }
    "desktop_wait" "Wait for a window, a control or text to appear, or be gone." OnControl Wait {
        text: Option<String>,
        gone: Option<bool>,
        timeout_s: Option<f64>,
    }
    "desktop_click" "Click a control, or the point x, y." OnControl Click {
        x: Option<f64>,
        y: Option<f64>,
        #[serde(flatten)]
        image: ImageSize,
    }
    "desktop_type" "Replace the text of a field, cell or drop-down. With no control, type at the caret." OnControl Type {
        text: String,
    }
    "desktop_range" "Set a slider or spin box." OnControl Range {
        value: f64,
    }
    "desktop_menu" "Choose a menu item." OnWindow Menu {
        /// Such as File > Save
        path: String,
    }
    "desktop_uia" "Use an accessibility pattern. Never simulates input." OnControl Pattern
    "desktop_win32" "Windows: MSAA and messages for classic controls." OnControl Win32
    "desktop_mouse" "The real mouse, at a point in the window." OnWindow Mouse {
        op: Option<MouseOp>,
        x: f64,
        y: f64,
        button: Option<Button>,
        /// Notches to scroll down
        dy: Option<i8>,
        dx: Option<i8>,
        #[serde(flatten)]
        image: ImageSize,
    }
    "desktop_drag" "Drag with the real mouse." OnWindow Drag {
        x: f64,
        y: f64,
        to_x: f64,
        to_y: f64,
        button: Option<Button>,
        #[serde(flatten)]
        image: ImageSize,
    }
    "desktop_key" "Press a key, such as Enter or ctrl+s." OnWindow Press {
        key: String,
        repeat: Option<u8>,
    }
    "desktop_window" "Change a window." OnWindow Manage {
        op: WindowOp,
        x: Option<i16>,
        y: Option<i16>,
        width: Option<u16>,
        height: Option<u16>,
    }
    "desktop_focus" "Bring a window to the front, and focus a control if named." OnControl Focus {}
    "desktop_launch" "Start an app, which stays open." Anywhere Launch {
        app: String,
        args: Option<Vec<String>>,
    }
    "desktop_clipboard" "Get or set the clipboard's text." Anywhere Clipboard {
        op: ClipboardOp,
        text: Option<String>,
    }
    "desktop_script" "Up to 100 steps, such as {\"action\":\"click\",\"name\":\"OK\"}. Stops at a failure." Anywhere Script {
        /// For steps that name none
        window: Option<String>,
        steps: Vec<Map<String, Value>>,
    }
    "screenshot" "A picture of one window, or of the whole screen." Anywhere Screenshot {
        /// The window's title or id
        title: Option<String>,
        /// The longest side; default 1568
        max_dim: Option<u32>,
    }
}

impl Kind {
    /// An unknown argument is refused: a misspelt `name` would otherwise send text to wherever the caret is.
    pub fn read(&self, given: &Value) -> Result<Step, String> {
        let schema = (self.spec)().parameters;
        let known = &schema["properties"];
        let mut args = Map::new();
        for (name, value) in given.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
            let aliases = ALIASES.iter().filter(|(alias, _)| alias == name).map(|(_, meant)| *meant);
            let Some(name) =
                [name.as_str()].into_iter().chain(aliases).find(|name| known.get(name).is_some())
            else {
                let names = known.as_object().into_iter().flat_map(Map::keys).map(String::as_str);
                let names = names.collect::<Vec<_>>().join(", ");
                return Err(format!("{} has no argument `{name}`. It takes: {names}.", self.tool));
            };
            let is_unquoted = value.is_number() && known[name]["type"] == "string";
            args.insert(name.into(), if is_unquoted { value.to_string().into() } else { value.clone() });
        }
        let mut step = (self.parse)(&args.into())?;
        if let Verb::Screenshot(shot) = &step.verb {
            step.window = shot.title.clone().filter(|title| !title.trim().is_empty());
        }
        step.selector.drop_blanks();
        step.validate().map(|()| step)
    }

    fn takes_window(&self) -> bool {
        (self.spec)().parameters["properties"].get("window").is_some()
    }
}

impl Step {
    fn validate(&self) -> Result<(), String> {
        let has_control = !self.selector.is_empty();
        let complaint = match &self.verb {
            _ if self.window.as_ref().is_some_and(|window| window.trim().is_empty()) => {
                "`window` is blank. Give a title or an id from desktop_apps."
            }
            Verb::Press(press) => return press.key.parse::<Chord>().map(drop),
            Verb::Click(click) if [click.x, click.y].iter().any(|at| at.is_some() == has_control) => {
                "name a control (`ref`, or `name` and `role`), or else give `x` and `y`."
            }
            Verb::Range(_) | Verb::Win32(_) if !has_control => "name a control: `ref`, or `name` and `role`.",
            Verb::Type(Type { text }) if text.contains(|c: char| c.is_control() && !"\n\r\t".contains(c)) => {
                "`text` has a control character in it. Use desktop_key for keys."
            }
            Verb::Menu(menu) if menu.items().is_empty() => "`path` is blank. Give one such as File > Save.",
            Verb::Wait(wait) if wait.timeout_s.is_some_and(|time| !(0.0..=MAX_WAIT_S).contains(&time)) => {
                "`timeout_s` must be from 0 to 120."
            }
            Verb::Clipboard(Clipboard { op: ClipboardOp::Set, text: None }) => "set needs `text`.",
            Verb::Mouse(Mouse { op: Some(MouseOp::Scroll), dx: None, dy: None, .. }) => {
                "scroll needs `dy` or `dx`."
            }
            Verb::Mouse(mouse) if mouse.op() != MouseOp::Scroll && mouse.dx.or(mouse.dy).is_some() => {
                "only scroll takes `dy` or `dx`."
            }
            Verb::Clipboard(Clipboard { op: ClipboardOp::Get, text: Some(text) }) if !text.is_empty() => {
                "only set takes `text`."
            }
            Verb::Manage(Manage { op, x, y, width, height })
                if !matches!(op, WindowOp::Move | WindowOp::Resize)
                    && (x.or(*y).is_some() || width.or(*height).is_some()) =>
            {
                "only move and resize take a place or a size."
            }
            Verb::Manage(Manage { op: WindowOp::Move, x, y, .. }) if x.and(*y).is_none() => {
                "move needs `x` and `y`."
            }
            Verb::Manage(Manage { op: WindowOp::Resize, width, height, .. })
                if *width.min(height) < Some(1) =>
            {
                "resize needs a `width` and a `height` above 0."
            }
            _ => return Ok(()),
        };
        Err(complaint.into())
    }

    pub fn only_reads(&self) -> bool {
        match &self.verb {
            Verb::Apps(_) | Verb::Inspect(_) | Verb::Read(_) | Verb::Wait(_) | Verb::Screenshot(_) => true,
            Verb::Pattern(call) => call.only_reads(),
            Verb::Win32(call) => call.only_reads(),
            Verb::Clipboard(clipboard) => clipboard.op == ClipboardOp::Get,
            _ => false,
        }
    }

    /// The text that it would put into a control.
    pub fn typed(&self) -> Option<&str> {
        match &self.verb {
            Verb::Type(typed) => Some(&typed.text),
            Verb::Press(press) if press.key.chars().count() == 1 => Some(&press.key),
            Verb::Pattern(call) if call.op == PatternOp::SetValue => call.value.as_deref(),
            Verb::Win32(call) if matches!(call.op, Win32Op::SetText | Win32Op::SetValue) => {
                call.value.as_deref()
            }
            _ => None,
        }
    }

    /// A script's steps, or else this one.
    pub fn parts(&self) -> Result<Vec<Self>, String> {
        if let Verb::Script(script) = &self.verb { script.read_steps() } else { Ok(vec![self.clone()]) }
    }

    /// What the step is expected to spend, apart from waiting for an app to answer.
    pub fn own_time(&self) -> Duration {
        match &self.verb {
            Verb::Wait(wait) => wait.timeout(),
            Verb::Type(Type { text }) => Duration::from_millis(20 * text.len().min(3000) as u64),
            _ => Duration::ZERO,
        }
    }
}

impl Wait {
    pub fn timeout(&self) -> Duration {
        Duration::try_from_secs_f64(self.timeout_s.unwrap_or(10.0)).unwrap_or_default()
    }
}

impl Menu {
    pub fn items(&self) -> Vec<String> {
        let items = self.path.split('>').map(|item| item.trim_end_matches('-').trim());
        items.filter(|item| !item.is_empty()).map(str::to_owned).collect()
    }
}

impl Script {
    /// All are read before any runs, so that a slip in a late step does not leave the job half done.
    pub fn read_steps(&self) -> Result<Vec<Step>, String> {
        if !(1..=MAX_STEPS).contains(&self.steps.len()) {
            return Err(format!("a script has 1 to {MAX_STEPS} steps, and this has {}.", self.steps.len()));
        }
        let numbered = self.steps.iter().zip(1..);
        numbered
            .map(|(step, n)| self.read_step(step.clone()).map_err(|why| format!("step {n}: {why}")))
            .collect()
    }

    fn read_step(&self, mut args: Map<String, Value>) -> Result<Step, String> {
        let action = args.remove("tool").or_else(|| args.remove("action")).unwrap_or_default();
        let tool = format!("desktop_{}", action.as_str().unwrap_or_default().trim_start_matches("desktop_"));
        let kind = KINDS.iter().find(|kind| kind.tool == tool && tool != "desktop_script");
        let kind = kind.ok_or("`action` must name another desktop tool, such as click, type or wait.")?;
        let names_one =
            ["window", "title"].iter().any(|name| args.get(*name).is_some_and(|it| !it.is_null()));
        if let Some(window) = self.window.as_deref().filter(|_| kind.takes_window() && !names_one) {
            args.insert("window".into(), window.into());
        }
        kind.read(&args.into())
    }
}
