//! Work as people and scripts see it.

use collie_protocol::text::one_line;
use collie_protocol::{Billing, Money, Receipt};
use rusqlite::params;
use serde::Serialize;
use serde_json::{Value, json};

use crate::control::controls;
use crate::item::{Item, NEVER, OPEN};
use crate::store::{Db, text};
use crate::{Action, ActionState, Kind, Result, State, Work};

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Summary {
    pub id: String,
    pub kind: Kind,
    /// The mission of a specialist, or the automation of a run.
    pub parent: Option<String>,
    pub goal: String,
    pub state: State,
    /// The state, in the words that automations use for their runs.
    pub status: &'static str,
    /// Why it is in that state; for `needs_you`, the question.
    pub reason: String,
    pub session: Option<String>,
    pub workspace: String,
    pub created_ms: i64,
    pub updated_ms: i64,
    pub wake_ms: Option<i64>,
    /// The verbs that apply to it now.
    pub controls: Vec<&'static str>,
    /// The action that is waiting for approval.
    pub pending: Option<Action>,
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Happening {
    pub at_ms: i64,
    pub kind: String,
    pub text: String,
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Status {
    #[serde(flatten)]
    pub summary: Summary,
    /// The model's last word, or a job's output.
    pub result: String,
    pub steps: i64,
    pub total_tokens: i64,
    /// None if any of it is unknown.
    pub cost_usd: Option<Money>,
    pub active_ms: i64,
    pub provider: Option<String>,
    pub model: Option<String>,
    pub billing: Option<Billing>,
    pub check: Option<String>,
    pub authority: Value,
    pub limits: Value,
    /// Of its latest run.
    pub receipt: Option<Receipt>,
    pub actions: Vec<Action>,
    pub specialists: Vec<Summary>,
    pub recent_events: Vec<Happening>,
}

impl Summary {
    /// The command that moves it on, if it needs one.
    pub fn next_action(&self) -> Option<String> {
        let id = &self.id;
        Some(match (self.state, &self.pending) {
            (State::NeedsYou, Some(action)) => format!("collie mission confirm {id} {}", action.nonce),
            (State::NeedsYou, None) if self.controls.contains(&"continue") => {
                format!("collie mission continue {id} --note \"ANSWER\"")
            }
            (State::RecoveryRequired, _) => {
                format!("collie mission reconcile {id} --resolution completed|not_fired|cancel --yes")
            }
            (State::NeedsYou | State::Queued | State::Paused, _) => {
                format!("collie mission {} {id}", self.controls.first()?)
            }
            _ => return None,
        })
    }
}

impl Status {
    /// The specialist that it cannot go on without, if that one is waiting for a person.
    pub fn held_up_by(&self) -> Option<&Summary> {
        let is_held =
            |it: &&Summary| matches!(it.state, State::NeedsYou | State::RecoveryRequired | State::Paused);
        self.specialists.iter().find(is_held).filter(|_| self.summary.state == State::Waiting)
    }
}

impl Db<'_> {
    pub fn summary(&self, item: &Item) -> Result<Summary> {
        let pending =
            if item.state.is_final() { None } else { self.actions_of(&item.id, ActionState::Pending)?.pop() };
        let is_dead = item.spec.as_ref().is_ok_and(|spec| item.strikes > spec.limits.max_retries);
        let status = match item.state {
            state if item.kind != Kind::Automation => state.name(),
            State::Queued | State::Waiting => "pending",
            State::DoneVerified | State::DoneAccepted => "succeeded",
            State::Failed if is_dead => "dead",
            State::RecoveryRequired => "needs_you",
            state => state.name(),
        };
        Ok(Summary {
            id: item.id.clone(),
            kind: item.kind,
            parent: item.automation.clone().or_else(|| (item.root != item.id).then(|| item.root.clone())),
            goal: one_line(&item.goal, 300),
            state: item.state,
            status,
            reason: item.reason.clone(),
            session: item.session.clone(),
            workspace: item.workspace.clone(),
            created_ms: item.created_ms,
            updated_ms: item.updated_ms,
            wake_ms: Some(item.wake_ms).filter(|wake| item.state == State::Waiting && *wake != NEVER),
            controls: controls(item, pending.is_some()),
            pending,
        })
    }

    fn summaries(&self, items: &[Item]) -> Result<Vec<Summary>> {
        items.iter().map(|item| self.summary(item)).collect()
    }
}

impl Work {
    pub fn status(&self, id: &str) -> Result<Status> {
        self.read(|db| {
            let item = db.item(id)?;
            let spec = item.spec.as_ref().ok();
            let frozen = spec.and_then(|spec| spec.model.as_ref());
            let happening = |row: &rusqlite::Row<'_>| {
                Ok(Happening { at_ms: row.get("at_ms")?, kind: text(row, "kind")?, text: text(row, "text")? })
            };
            let mut recent_events = db.rows(
                "SELECT * FROM events WHERE item = ?1 ORDER BY id DESC LIMIT 20",
                [&item.id],
                happening,
            )?;
            recent_events.reverse();
            Ok(Status {
                summary: Summary { goal: item.goal.clone(), ..db.summary(&item)? },
                result: item.answer.clone(),
                steps: item.steps,
                total_tokens: item.tokens,
                cost_usd: (!item.unpriced).then_some(item.cost),
                active_ms: item.active_ms,
                provider: frozen.map(|frozen| frozen.provider.clone()),
                model: frozen.map(|frozen| frozen.model.clone()),
                billing: frozen.map(|frozen| frozen.billing),
                check: spec.and_then(|spec| spec.check.clone()),
                authority: json!(spec.map(|spec| &spec.authority)),
                limits: json!(spec.map(|spec| &spec.limits)),
                receipt: item.receipt.clone(),
                actions: db
                    .actions("root = ?1 AND ?2 IN (item, root) ORDER BY rowid", [&item.root, &item.id])?,
                specialists: db.summaries(&db.specialists(&item.id)?)?,
                recent_events,
            })
        })
    }

    /// Whatever of this kind has not ended, and the latest that have, up to `limit` of each. The latest first.
    pub fn list(&self, kind: Kind, limit: u32) -> Result<Vec<Summary>> {
        self.read(|db| {
            let open = format!("SELECT rowid FROM items WHERE {OPEN} AND +kind = ?1 LIMIT ?2");
            let latest = "SELECT rowid FROM items WHERE kind = ?1 ORDER BY rowid DESC LIMIT ?2";
            let either = format!("rowid IN ({open}) OR rowid IN ({latest}) ORDER BY rowid DESC");
            let items = db.items(&either, params![kind, limit])?;
            db.summaries(&items)
        })
    }

    /// Everything that is waiting for a person, the oldest first.
    pub fn inbox(&self) -> Result<Vec<Summary>> {
        self.read(|db| {
            db.summaries(
                &db.items("state IN ('needs_you', 'recovery_required') ORDER BY updated_ms LIMIT 200", [])?,
            )
        })
    }

    /// The irreversible actions that have been taken, the latest first.
    pub fn receipts(&self, limit: u32) -> Result<Vec<Action>> {
        self.read(|db| db.actions("state = 'executed' ORDER BY fired_ms DESC LIMIT ?1", [limit]))
    }
}
