//! Whoever carries a task out, and the harness that it is held in while it does.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    Billing, CancellationToken, Effect, EventKind, Message, ModelInfo, Money, Password, Price, Stop, Tool,
    ToolCall, ToolKind, ToolOutput, ToolResult, Usage,
};

#[async_trait]
pub trait Worker: Send {
    fn info(&self) -> WorkerInfo;

    /// Takes up a stored session: its conversation, and what the worker last gave to
    /// [`Control::save_state`], if this same worker did.
    fn restore(&mut self, history: Vec<Message>, state: Option<String>);

    /// Works on `prompt`, which the runtime has already recorded, until there is an answer. Each repair
    /// round is a further call, in the same conversation.
    async fn work(&mut self, prompt: Message, control: &dyn Control) -> Result<Outcome, Halt>;

    /// Replaces the conversation with a summary of it, because the user asked.
    async fn shorten(&mut self, _control: &dyn Control) -> Result<(), Halt> {
        Err(Halt::error("this worker looks after its own context."))
    }

    /// Makes exactly this call through [`Control::call`], with no model, because a person approved it.
    async fn perform(&mut self, _call: &ToolCall, _control: &dyn Control) -> Result<ToolOutput, Halt> {
        Err(Halt::error("this worker makes only the calls that its own model asks for."))
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct WorkerInfo {
    /// Its key in `collie runners`.
    pub runner: String,
    /// It is another program, which starts anew each turn and runs tools of its own.
    pub is_external: bool,
    pub model: String,
    pub billing: Billing,
    pub price: Option<Price>,
    /// Whether what it spends can be counted in money. A cost ceiling needs that.
    pub reports_cost: bool,
    /// An estimate of what every request carries before the conversation.
    pub prefix_tokens: u64,
    /// How much the model can be shown at once, where that is known.
    pub context_tokens: Option<u64>,
}

impl WorkerInfo {
    /// Collie's own loop on `model`, before it has a prompt or tools.
    pub fn own_loop(model: &ModelInfo) -> Self {
        Self {
            runner: "collie".into(),
            is_external: false,
            model: model.label.clone(),
            billing: model.billing,
            price: model.price,
            reports_cost: model.price.is_some(),
            prefix_tokens: 0,
            context_tokens: Some(model.context_tokens),
        }
    }
}

/// What a worker has to say for itself. It cannot claim a verdict: only the gate gives one.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Outcome {
    pub answer: String,
    /// The worker found that the task cannot be done as it stands.
    pub blocked: bool,
}

impl Outcome {
    /// Whether `answer` has a line that starts `BLOCKED:`, which is how every worker is told to give up.
    pub fn says_blocked(answer: &str) -> bool {
        answer.lines().any(|line| line.replace(['*', '#', '`'], "").trim_start().starts_with("BLOCKED:"))
    }
}

/// Work that ended before its answer.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{reason}")]
pub struct Halt {
    pub stop: Stop,
    pub reason: String,
}

impl Halt {
    pub fn new(stop: Stop, reason: impl Into<String>) -> Self {
        Self { stop, reason: reason.into() }
    }

    pub fn error(cause: impl std::fmt::Display) -> Self {
        Self::new(Stop::Error, cause.to_string())
    }

    pub fn cancelled() -> Self {
        Self::new(Stop::Cancelled, "cancelled")
    }
}

/// A worker's only way to the budget, the policy, the journal and the people watching.
#[async_trait]
pub trait Control: Send + Sync {
    fn emit(&self, event: EventKind);

    fn cancel(&self) -> &CancellationToken;

    /// Takes what the user has typed since the last look.
    fn take_steering(&self) -> Vec<String>;

    /// Commits one piece of that, with the user's words as its last block. None if a hook refuses it, and the
    /// model must then not be told.
    async fn record_steering(&self, text: String) -> Result<Option<Message>, Halt> {
        self.record(Message::user(text)).map(Some)
    }

    /// Resolves once there is steering to take.
    async fn steered(&self);

    /// Asks the budget before a request to a model. A `new_turn` counts against the turn limit; a retry
    /// or a summary does not.
    fn admit(&self, new_turn: bool) -> Result<(), Halt>;

    /// Charges the budget. Without a `cost`, it is worked out from the worker's price.
    fn spend(&self, usage: Usage, cost: Option<Money>);

    /// Replaces the cost of the run so far, for a worker that learns it only when its turn ends.
    fn restate_cost(&self, _total: Money) {}

    /// Puts a mask in the place of each password in `args`. [`Self::call`] gives the tool the real text.
    fn mask_passwords(&self, _args: &mut Value, _passwords: &[Password]) {}

    /// Commits a message to the session, and returns it as it was stored: with secrets taken out. This and
    /// the next two store nothing by default, for a conversation that has no session.
    fn record(&self, message: Message) -> Result<Message, Halt> {
        Ok(message)
    }

    /// Commits the history that a resumed session starts from. Earlier messages stay on record.
    fn replace_history(&self, _history: &[Message]) -> Result<(), Halt> {
        Ok(())
    }

    /// Commits whatever the worker needs to resume this session, such as its own thread id.
    fn save_state(&self, _state: &str) -> Result<(), Halt> {
        Ok(())
    }

    /// Resolves once the starting tree is safe, so that files may be changed.
    async fn ready_to_write(&self) -> Result<(), Halt>;

    /// Puts an action that a worker would carry out itself to the policy, and if need be to a person.
    /// The error is the reason for refusing.
    async fn approve(&self, tool: &str, effect: &Effect) -> Result<(), String>;

    /// Commits that the worker is carrying out `call` itself, so that a crash inside it is known of.
    fn begin_own_call(&self, _call: &ToolCall, _kind: ToolKind) -> Result<(), Halt> {
        Ok(())
    }

    /// Commits the result of such a call, and with it the call's end.
    fn finish_own_call(&self, result: ToolResult) -> Result<(), Halt> {
        self.record(Message::result(result)).map(drop)
    }

    /// The one path of every tool call: policy, commit the intent, run, commit the result.
    async fn call(&self, tool: &dyn Tool, call: &ToolCall) -> Result<ToolOutput, Halt>;
}

/// A person who can be asked. No answer is never taken for a yes: this waits as long as it must.
#[async_trait]
pub trait Approver: Send + Sync {
    async fn ask(&self, question: Question<'_>) -> Answer;
}

#[derive(Debug, Clone, Copy)]
pub struct Question<'a> {
    pub tool: &'a str,
    pub effect: &'a Effect,
    /// Why this needs a person.
    pub reason: &'a str,
}

/// "Always" is for the same effect, until the run ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum Answer {
    AllowOnce,
    AllowAlways,
    RejectOnce,
    RejectAlways,
}
