//! The `browser_*` tools as the model sees them. The words are few, since they are sent with every request.

use collie_protocol::{ToolSpec, parse_arguments};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub(super) struct Verb {
    pub tool: &'static str,
    pub spec: fn() -> ToolSpec,
    /// The arguments as the extension takes them. Nothing that the type does not name gets through.
    pub read: fn(&Value) -> Result<Value, String>,
}

impl Verb {
    pub fn action(&self) -> &'static str {
        self.tool.trim_start_matches("browser_")
    }
}

fn read<Args: DeserializeOwned + Serialize + JsonSchema>(tool: &str, given: &Value) -> Result<Value, String> {
    let args =
        serde_json::to_value(parse_arguments::<Args>(tool, given)?).map_err(|cause| cause.to_string())?;
    let fields = args.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    Ok(fields.map(|(name, value)| (name.clone(), value.clone())).collect())
}

macro_rules! verbs {
    ($($tool:literal $help:literal $args:ident { $($(#[$meta:meta])* $field:ident: $kind:ty,)* })+) => {
        $(
            #[derive(Deserialize, Serialize, JsonSchema)]
            struct $args { $($(#[$meta])* $field: $kind,)* }
        )+

        pub(super) const VERBS: &[Verb] = &[$(Verb {
            tool: $tool,
            spec: || ToolSpec::of::<$args>($tool, $help),
            read: |given| read::<$args>($tool, given),
        },)+];
    };
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Dialog {
    Accept,
    #[serde(alias = "cancel")]
    Dismiss,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum TabAction {
    List,
    Attach,
    Release,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Button {
    Left,
    Right,
    Middle,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Direction {
    Down,
    Up,
    Left,
    Right,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Way {
    Back,
    Forward,
}

verbs! {
    "browser_open" "Open an address, or a file of the workspace, and give its snapshot." Open {
        url: String,
        /// Use a tab that the user has open on this site
        adopt: Option<bool>,
        /// In a new window
        window: Option<bool>,
        dialog: Option<Dialog>,
    }
    "browser_snapshot" "The page's text and controls, each control with its ref, such as e4." Snapshot {
        /// Only the lines that have this
        find: Option<String>,
        /// Lines to skip
        offset: Option<u32>,
        /// Characters; default 12000
        max: Option<u32>,
        /// false: controls only
        text: Option<bool>,
        frames: Option<bool>,
    }
    "browser_read" "The page's text alone, or the exact text of one field." Read {
        r#ref: Option<String>,
        find: Option<String>,
        offset: Option<u32>,
        max_chars: Option<u32>,
    }
    "browser_click" "Click an element, named by one of ref, text, selector, or x and y." Click {
        r#ref: Option<String>,
        text: Option<String>,
        selector: Option<String>,
        x: Option<f64>,
        y: Option<f64>,
        double: Option<bool>,
        button: Option<Button>,
        modifiers: Option<Vec<String>>,
        /// A confirm, prompt or leave-page box is cancelled unless this is accept
        dialog: Option<Dialog>,
        /// The answer to a prompt
        dialog_text: Option<String>,
    }
    "browser_type" "Replace the text in a field." Type {
        text: String,
        r#ref: Option<String>,
        label: Option<String>,
        selector: Option<String>,
        /// Keep the text, and add to its end
        append: Option<bool>,
        /// Keep the text, and type where the caret is
        at_caret: Option<bool>,
        /// Then press Enter
        submit: Option<bool>,
        dialog: Option<Dialog>,
    }
    "browser_pick" "Choose an option in a list." Pick {
        option: String,
        r#ref: Option<String>,
        label: Option<String>,
        dialog: Option<Dialog>,
    }
    "browser_press" "Press a key, such as Enter, PageDown or Control+a." Press {
        key: String,
        modifiers: Option<Vec<String>>,
        repeat: Option<u32>,
        dialog: Option<Dialog>,
    }
    "browser_hover" "Move the pointer onto an element." Hover {
        r#ref: Option<String>,
        text: Option<String>,
        selector: Option<String>,
    }
    "browser_drag" "Drag one element onto another, each by its ref or its text." Drag {
        from: String,
        to: String,
        steps: Option<u32>,
        dialog: Option<Dialog>,
    }
    "browser_upload" "Give a file to an upload field, or to a button that opens a file chooser." Upload {
        path: String,
        r#ref: Option<String>,
        selector: Option<String>,
    }
    "browser_scroll" "Scroll the page, or the list around an element, by one screen." Scroll {
        r#ref: Option<String>,
        direction: Option<Direction>,
        /// Go on until this text shows
        until: Option<String>,
        /// Jump there instead: 0 is the top
        percent: Option<f64>,
    }
    "browser_wait" "Wait until a text shows, or is gone." Wait {
        text: Option<String>,
        gone: Option<bool>,
        /// Default 10, at most 60
        seconds: Option<f64>,
    }
    "browser_history" "Go back or forward." History {
        go: Way,
        dialog: Option<Dialog>,
    }
    "browser_resize" "Set the viewport's size." Resize {
        width: u32,
        height: u32,
    }
    "browser_fields" "The form fields and their values." Fields {
        offset: Option<u32>,
    }
    "browser_links" "The links and their addresses." Links {
        filter: Option<String>,
        offset: Option<u32>,
    }
    "browser_console" "The page's console and errors." Console {
        clear: Option<bool>,
    }
    "browser_network" "The page's latest requests, and their answers." Network {
        filter: Option<String>,
    }
    "browser_eval" "Run JavaScript in the page, and give its value." Eval {
        expr: String,
        dialog: Option<Dialog>,
    }
    "browser_screenshot" "A picture of the page." Screenshot {
        full_page: Option<bool>,
        max_dim: Option<u32>,
    }
    "browser_tabs" "List tabs, switch to one (attach), or let one go." Tabs {
        action: Option<TabAction>,
        tab_id: Option<i64>,
        /// With release
        close: Option<bool>,
    }
    "browser_script" "Several steps on one site, such as {\"action\":\"type\",\"ref\":\"e2\",\"text\":\"hi\"}." Script {
        steps: Vec<Map<String, Value>>,
    }
}
