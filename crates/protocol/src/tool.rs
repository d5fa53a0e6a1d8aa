//! What a model can do, and what each call would touch.

use std::path::PathBuf;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::arguments::{self, Arguments};
use crate::{CallSummary, CancellationToken, Image, ToolKind, schema};

#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    /// A JSON Schema for an object.
    pub parameters: Value,
}

impl ToolSpec {
    pub fn of<Args: JsonSchema>(name: &str, description: &str) -> Self {
        Self { name: name.into(), description: description.into(), parameters: schema::compact::<Args>() }
    }
}

/// What a tool lets a model do. It decides who is offered the tool, where an [`Effect`] decides about one call.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Capability {
    /// Drives the run itself, as loading tools or asking the user does.
    RunControl,
    /// Works on files, or on what Collie knows of the project.
    Project,
    /// Runs commands.
    Shell,
    /// Reads the web.
    Web,
    /// Keeps something that later sessions are given.
    LastingNotes,
    /// Acts in another program, where nothing can be undone.
    Outside,
}

/// The reach of one call, which is all that policy sees of it. Paths are absolute.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Effect {
    /// Touches only the run's own state.
    Internal,
    Read {
        path: PathBuf,
    },
    /// `preview` is the change as a unified diff, for whoever approves it.
    Write {
        path: PathBuf,
        preview: String,
    },
    Command {
        command: String,
        unconfined: bool,
    },
    /// Reads a page on the web.
    Fetch {
        url: String,
    },
    /// Acts on something outside the project. `target` is what a standing approval would name.
    External {
        target: String,
        action: String,
    },
}

impl Effect {
    /// Whether the call can run beside others and be repeated after a crash.
    pub fn is_read_only(&self) -> bool {
        matches!(self, Self::Read { .. } | Self::Fetch { .. })
    }

    /// The class of risk, as `gate` events name it.
    pub fn risk(&self) -> &'static str {
        match self {
            Self::Internal | Self::Read { .. } | Self::Fetch { .. } => "read",
            Self::Write { .. } => "write_local",
            Self::Command { unconfined: false, .. } => "exec",
            Self::Command { unconfined: true, .. } | Self::External { .. } => "external",
        }
    }

    /// The path, command or address that is acted on.
    pub fn target(&self) -> Option<String> {
        match self {
            Self::Internal => None,
            Self::Read { path } | Self::Write { path, .. } => Some(path.display().to_string()),
            Self::Command { command: target, .. }
            | Self::Fetch { url: target }
            | Self::External { target, .. } => Some(target.clone()),
        }
    }
}

#[derive(Clone, Copy)]
pub struct ToolContext<'a> {
    /// A tool that can take long watches this, ends whatever it started, and returns.
    pub cancel: &'a CancellationToken,
    /// Shows output to people while the tool is still running.
    pub progress: &'a (dyn Fn(&str) + Send + Sync),
}

/// `text` and `images` are for the model; `edit` is for people.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ToolOutput {
    pub text: String,
    pub images: Vec<Image>,
    pub is_error: bool,
    pub edit: Option<FileEdit>,
    /// The call waited on something that is still going on, so repeating it is not a loop.
    pub polling: bool,
    /// The call was sent and never answered, so it may or may not have taken effect.
    pub is_unanswered: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileEdit {
    /// Relative to the workspace, where it is inside it.
    pub path: String,
    pub old: String,
    pub new: String,
    /// Unified hunks with the file's true line numbers, without the two header lines.
    pub diff: String,
    /// What is wrong with the result, such as broken syntax.
    pub warning: Option<String>,
}

impl ToolOutput {
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn error(cause: impl std::fmt::Display) -> Self {
        Self { text: format!("ERROR: {cause}"), is_error: true, ..Self::default() }
    }

    /// For a call that was sent and never answered. Unattended work stops until a person has looked into it.
    pub fn unanswered(cause: impl std::fmt::Display) -> Self {
        let error = Self::error(format!("{cause}\nThe call may or may not have taken effect."));
        Self { is_unanswered: true, ..error }
    }

    pub fn denied(reason: impl std::fmt::Display) -> Self {
        Self { text: format!("DENIED: {reason}"), is_error: true, ..Self::default() }
    }
}

/// An argument that would be typed into a password field.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Password {
    pub text: String,
    /// False if the field cannot be seen yet, so that this may be any text.
    pub is_certain: bool,
}

/// A tool whose arguments are only known at run time. Built-in tools implement [`TypedTool`] instead.
#[async_trait]
pub trait Tool: Send + Sync {
    fn name(&self) -> &str;

    fn spec(&self) -> ToolSpec;

    fn capability(&self) -> Capability {
        Capability::Outside
    }

    fn summary(&self, args: &Value) -> CallSummary {
        CallSummary::guess(ToolKind::Other, args)
    }

    /// Asked before the call is stored or shown, so that these arguments are masked there. It changes nothing.
    async fn passwords(&self, _args: &Value) -> Vec<Password> {
        Vec::new()
    }

    /// Says what the call would touch, and changes nothing. An error is worded for the model.
    fn effect(&self, args: &Value) -> Result<Effect, String>;

    /// The effect that policy rules on. A tool that has to look at something first, such as a live page,
    /// does so here, and gives its widest effect from [`Self::effect`].
    async fn live_effect(&self, args: &Value) -> Result<Effect, String> {
        self.effect(args)
    }

    /// Called only once policy has allowed the effect.
    async fn run(&self, args: &Value, context: ToolContext<'_>) -> ToolOutput;
}

/// A [`Tool`] whose schema and argument checks come from one type.
#[async_trait]
pub trait TypedTool: Send + Sync {
    type Args: DeserializeOwned + JsonSchema + Send;
    const NAME: &'static str;
    const DESCRIPTION: &'static str;
    const CAPABILITY: Capability = Capability::Project;

    /// For a tool whose description depends on the computer.
    fn description(&self) -> &'static str {
        Self::DESCRIPTION
    }

    /// None leaves the subject to be guessed from the arguments.
    fn summary_of(&self, _args: &Self::Args) -> Option<CallSummary> {
        None
    }

    fn effect_of(&self, args: &Self::Args) -> Result<Effect, String>;

    async fn call(&self, args: Self::Args, context: ToolContext<'_>) -> ToolOutput;
}

#[async_trait]
impl<T: TypedTool> Tool for T {
    fn name(&self) -> &str {
        T::NAME
    }

    fn spec(&self) -> ToolSpec {
        ToolSpec::of::<T::Args>(T::NAME, self.description())
    }

    fn capability(&self) -> Capability {
        T::CAPABILITY
    }

    fn summary(&self, args: &Value) -> CallSummary {
        let declared = arguments::read(T::NAME, args).ok().and_then(|read| self.summary_of(&read.args));
        declared.unwrap_or_else(|| CallSummary::guess(ToolKind::Other, args))
    }

    fn effect(&self, args: &Value) -> Result<Effect, String> {
        let Arguments { args, unknown } = arguments::read(T::NAME, args)?;
        let effect = self.effect_of(&args)?;
        // Without an argument such as `append`, a call that changes something could do harm.
        match unknown.filter(|_| !effect.is_read_only() && effect != Effect::Internal) {
            Some(unknown) => Err(format!("{unknown} Nothing was done.")),
            None => Ok(effect),
        }
    }

    async fn run(&self, args: &Value, context: ToolContext<'_>) -> ToolOutput {
        match arguments::read(T::NAME, args) {
            Ok(Arguments { args, unknown }) => {
                let mut output = self.call(args, context).await;
                output
                    .text
                    .extend(unknown.map(|unknown| format!("\n[{unknown} The call was made without that.]")));
                output
            }
            Err(cause) => ToolOutput::error(cause),
        }
    }
}
