//! The ledger of irreversible actions.

use collie_protocol::text::{abridge, one_line};
use collie_protocol::{Effect, ToolCall};
use rusqlite::{Params, Row, params};
use serde::Serialize;
use serde_json::{Value, json};

use crate::Result;
use crate::clock::DAY;
use crate::item::Item;
use crate::names::{named, random_hex};
use crate::store::{Db, maybe_text, text};

/// How long a nonce can be confirmed, and how long an approval stands.
pub(crate) const NONCE_LIFE: i64 = DAY;

named! {
    ActionState {
        Pending = "pending",
        Approved = "approved",
        /// It has been started, and no result is on record.
        Executing = "executing",
        Executed = "executed",
        Refused = "refused",
        Expired = "expired",
    }
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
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
}

impl Action {
    pub fn describe(&self) -> String {
        let on = if self.target.contains("://") { format!(" on {}", self.target) } else { String::new() };
        one_line(&format!("{}{on} {}", self.tool, self.args), 200)
    }

    /// The call that carries it out with no model.
    pub(crate) fn as_call(&self) -> ToolCall {
        ToolCall::new(format!("approved/{}", self.nonce), &self.tool, self.args.clone())
    }

    pub(crate) fn nonce_in(call: &ToolCall) -> Option<&str> {
        call.id.strip_prefix("approved/")
    }

    fn of(row: &Row<'_>) -> rusqlite::Result<Self> {
        Ok(Self {
            nonce: text(row, "nonce")?,
            item: text(row, "item")?,
            tool: text(row, "tool")?,
            // Damaged arguments no longer match the digest, so they are never run.
            args: serde_json::from_str(&text(row, "args")?).unwrap_or_default(),
            target: text(row, "target")?,
            state: ActionState::named(&text(row, "state")?).unwrap_or(ActionState::Executing),
            reason: text(row, "reason")?,
            output: maybe_text(row, "output")?,
            ok: row.get("ok")?,
            created_ms: row.get("created_ms")?,
            fired_ms: row.get("fired_ms")?,
            digest: text(row, "digest")?,
            call_id: text(row, "call_id")?,
        })
    }
}

/// What a call acts on. The same arguments can mean another deed, as when a page has put a new button in an old
/// one's place, so a deed that the tool puts in words is part of it.
fn target(effect: &Effect) -> String {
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
    pub fn actions(&self, clauses: &str, params: impl Params) -> Result<Vec<Action>> {
        self.rows(&format!("SELECT * FROM actions WHERE {clauses}"), params, Action::of)
    }

    /// Oldest first.
    pub fn actions_of(&self, item: &str, state: ActionState) -> Result<Vec<Action>> {
        self.actions("item = ?1 AND state = ?2 ORDER BY rowid", params![item, state])
    }

    /// With a reason to ask, it waits for a person.
    pub fn add_action(&self, item: &Item, call: &ToolCall, effect: &Effect, ask: Option<&str>) -> Result<()> {
        let state = if ask.is_some() { ActionState::Pending } else { ActionState::Approved };
        let sql = "INSERT INTO actions (nonce, item, root, call_id, tool, args, target, digest, state, reason, created_ms)
                   VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)";
        let (nonce, args, target) = (random_hex(8)?, call.args.to_string(), target(effect));
        let (digest, reason) = (digest(call, effect), ask.unwrap_or_default());
        let values = params![
            nonce, item.id, item.root, call.id, call.name, args, target, digest, state, reason, self.now
        ];
        self.run(sql, values).map(drop)
    }

    pub fn mark_action(&self, nonce: &str, state: ActionState, reason: &str) -> Result<()> {
        self.run("UPDATE actions SET state = ?2, reason = ?3 WHERE nonce = ?1", params![nonce, state, reason])
            .map(drop)
    }

    pub fn finish_action(&self, action: &Action, ok: bool, output: &str) -> Result<()> {
        let sql = "UPDATE actions SET state = 'executed', ok = ?2, output = ?3 WHERE nonce = ?1";
        self.run(sql, params![action.nonce, ok, abridge(output, 8000)])?;
        self.log(&action.item, "action", &action.describe())
    }

    /// Whatever has not been started never will be.
    pub fn revoke_actions(&self, item: &str, why: &str) -> Result<()> {
        let sql = "UPDATE actions SET state = 'refused', reason = ?2 WHERE item = ?1 AND state IN ('pending', 'approved')";
        self.run(sql, [item, why]).map(drop)
    }

    pub fn expire_actions(&self, item: &str) -> Result<()> {
        let stale = "item = ?1 AND state IN ('pending', 'approved') AND created_ms <= ?2";
        for action in self.actions(stale, params![item, self.now - NONCE_LIFE])? {
            self.mark_action(&action.nonce, ActionState::Expired, "it was not run within 24 hours")?;
            self.tell(
                item,
                &format!("{} expired and was not run. Ask again if it is still needed.", action.describe()),
            )?;
        }
        Ok(())
    }
}
