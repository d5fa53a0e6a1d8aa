//! The ledger of irreversible actions.

use collie_protocol::text::one_line;
use collie_protocol::{Effect, ToolCall};
use serde::Serialize;
use serde_json::{Value, json};
use strum::{Display, EnumString};

use crate::Result;
use crate::clock::DAY;
use crate::store::Db;

/// How long a nonce can be confirmed, and how long an approval stands.
pub(crate) const NONCE_LIFE: i64 = DAY;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Display, EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ActionState {
    Pending,
    Approved,
    /// It has been started, and no result is on record.
    Executing,
    Executed,
    Refused,
    Expired,
}

#[derive(Debug, Clone, Serialize)]
pub struct Action {
    pub nonce: String,
    pub item: String,
    pub tool: String,
    pub args: Value,
    pub target: String,
    pub state: ActionState,
    /// Why it needs a person, or why it was not run.
    pub reason: String,
    pub output: Option<String>,
    pub ok: Option<bool>,
    pub created_ms: i64,
    pub fired_ms: Option<i64>,
    pub digest: String,
    #[serde(skip)]
    pub(crate) call_id: String,
    #[serde(skip)]
    pub(crate) starts_a_server: bool,
}

impl Action {
    pub fn describe(&self) -> String {
        let given = self.args.as_object().into_iter().flatten();
        if !self.target.is_empty() && given.clone().any(|(_, value)| *value == self.target) {
            return format!("{} `{}`", self.tool, one_line(&self.target.replace('\n', "; "), 200));
        }
        let on = if self.target.contains("://") { format!(" on {}", self.target) } else { String::new() };
        let given: Vec<String> = given.map(|(name, value)| format!("{name}: {value}")).collect();
        one_line(&format!("{}{on} ({})", self.tool, given.join(", ")), 200)
    }

    /// The call that carries it out with no model.
    pub(crate) fn as_call(&self) -> ToolCall {
        ToolCall::new(format!("approved/{}", self.nonce), &self.tool, self.args.clone())
    }

    pub(crate) fn nonce_in(call: &ToolCall) -> Option<&str> {
        call.id.strip_prefix("approved/")
    }
}

/// What a call acts on. The same arguments can do something else later, as when a page puts a new button where an
/// old one was. So when a tool describes its action in words, those words are part of the target.
pub(crate) fn target(effect: &Effect) -> String {
    match effect {
        Effect::External { target, action } if serde_json::from_str::<Value>(action).is_err() => {
            format!("{target}: {action}")
        }
        effect => effect.target().unwrap_or_default(),
    }
}

/// Two calls have one digest if they would do the same thing, however their arguments are laid out.
pub(crate) fn digest(call: &ToolCall, effect: &Effect) -> String {
    let mut bound = match effect {
        Effect::Command { command, unconfined } => json!(["command", command.trim(), unconfined]),
        Effect::Write { preview, .. } => json!([call.name, call.args, effect.target(), preview]),
        _ => json!([call.name, call.args, target(effect)]),
    };
    bound.sort_all_objects();
    blake3::hash(bound.to_string().as_bytes()).to_hex().to_string()
}

impl Db<'_> {
    pub fn expire_actions(&self, id: &str) -> Result<()> {
        let unstarted =
            [self.actions_of(id, ActionState::Pending)?, self.actions_of(id, ActionState::Approved)?];
        for action in unstarted.iter().flatten().filter(|action| action.created_ms <= self.now - NONCE_LIFE) {
            self.mark_action(action, ActionState::Expired, "it was not run within 24 hours")?;
            let news =
                format!("{} expired and was not run. Ask again if it is still needed.", action.describe());
            self.tell(id, &news)?;
        }
        Ok(())
    }
}
