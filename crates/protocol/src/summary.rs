//! What a call is about, in a form that any surface can show without knowing the tool.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CallSummary {
    pub kind: ToolKind,
    /// The command, path, pattern or address that the call is about, in full.
    pub subject: String,
    /// The file that it reads or changes, as the call names it.
    pub path: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum ToolKind {
    Read,
    /// Changes a file. An `edit` event follows with the change.
    Edit,
    Search,
    Execute,
    Fetch,
    /// Sets the model's plan, whose steps are the `todos` among the arguments.
    Plan,
    /// Brings in tools or instructions, so its output is for the model alone.
    Load,
    Other,
}

impl CallSummary {
    pub fn new(kind: ToolKind, subject: impl Into<String>) -> Self {
        let subject = subject.into();
        let path = matches!(kind, ToolKind::Read | ToolKind::Edit).then(|| subject.clone());
        Self { kind, subject, path }
    }

    /// For a call whose arguments Collie did not define, such as an MCP server's or another agent's.
    pub fn guess(kind: ToolKind, args: &Value) -> Self {
        let telling = ["command", "pattern", "path", "file_path", "url", "query", "task", "text", "name"];
        Self::first_of(kind, &telling, args)
    }

    /// For one of a family of tools, whose subject is the first of the arguments `names` that the call has.
    pub fn first_of(kind: ToolKind, names: &[&str], args: &Value) -> Self {
        match names.iter().find_map(|name| args[name].as_str()) {
            Some(subject) => Self::new(kind, subject),
            None => Self { kind, subject: args.to_string(), path: None },
        }
    }
}
