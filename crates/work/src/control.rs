//! What a person can do to saved work. Each move is one transaction, from the terminal or the web alike.

use rusqlite::params;

use crate::action::NONCE_LIFE;
use crate::clock::DAY;
use crate::error::refuse;
use crate::item::Item;
use crate::store::Db;
use crate::{Action, ActionState, Result, State, Work, WorkError};

/// The verbs that apply to `item` as it stands.
pub(crate) fn controls(item: &Item, has_pending_action: bool) -> Vec<&'static str> {
    match item.state {
        State::NeedsYou if item.spec.is_err() => vec!["cancel"],
        State::NeedsYou if has_pending_action => vec!["confirm", "deny", "cancel"],
        State::NeedsYou => vec!["continue", "accept", "cancel"],
        State::Queued => vec!["run", "pause", "cancel"],
        State::Running => vec!["pause", "cancel"],
        State::Waiting => vec!["check", "pause", "cancel"],
        State::Pausing => vec!["cancel"],
        State::Paused => vec!["resume", "accept", "cancel"],
        State::RecoveryRequired => vec!["reconcile", "cancel"],
        State::DoneVerified | State::DoneAccepted | State::Failed | State::Cancelled => Vec::new(),
    }
}

impl Work {
    /// A driver stops at its next step, and never inside a call.
    pub fn pause(&self, id: &str) -> Result<()> {
        self.control(id, "pause", |db, item| {
            db.enter(
                item,
                if item.state == State::Running { State::Pausing } else { State::Paused },
                &item.reason,
            )
        })
    }

    pub fn resume(&self, id: &str) -> Result<()> {
        self.control(id, "resume", |db, item| db.settle(&item.id))
    }

    /// Final. Its specialists go with it, and no action that has not started will.
    pub fn cancel(&self, id: &str) -> Result<()> {
        self.control(id, "cancel", |db, item| db.enter(item, State::Cancelled, "You cancelled it."))?;
        self.tidy(id)
    }

    pub fn accept(&self, id: &str) -> Result<()> {
        self.control(id, "accept", |db, item| {
            db.enter(item, State::DoneAccepted, "You accepted it, unverified.")
        })?;
        self.tidy(id)
    }

    /// Ends a wait now. A limit on pace still holds.
    pub fn check(&self, id: &str) -> Result<()> {
        self.control(id, "check", |db, item| db.enter(item, State::Queued, "You woke it."))
    }

    /// Hands the work back with `note` as the answer to its question, and with any limits raised.
    pub fn answer(
        &self,
        id: &str,
        note: &str,
        max_steps: Option<u32>,
        max_actions: Option<u32>,
    ) -> Result<()> {
        let note = self
            .host
            .secrets_in(self.read(|db| db.item(id))?.workspace.as_ref())
            .redacted(note.trim())
            .into_owned();
        self.control(id, "continue", |db, item| {
            let mut spec = item.spec()?.clone();
            spec.limits.max_steps = max_steps.map_or(spec.limits.max_steps, i64::from);
            spec.limits.max_actions = max_actions.map_or(spec.limits.max_actions, i64::from);
            let sql = "UPDATE items SET question = NULL, strikes = 0, spec = ?2 WHERE id = ?1";
            db.run(sql, [&item.id, &serde_json::to_string(&spec)?])?;
            let said = if note.is_empty() {
                "The user has seen to it, and says to go on.".into()
            } else {
                format!("The user says: {note}")
            };
            db.tell(&item.id, &said)?;
            db.settle(&item.id)
        })
    }

    /// The action with this nonce, or the newest that is waiting in this work or its specialists.
    pub fn pending_action(&self, id: Option<&str>, nonce: Option<&str>) -> Result<Action> {
        self.sweep()?;
        self.read(|db| {
            let id = id.map(|id| db.item(id)).transpose()?.map(|item| item.id);
            let wanted =
                "state = 'pending' AND (?1 IS NULL OR ?1 IN (item, root)) AND (?2 IS NULL OR nonce = ?2)
                          ORDER BY rowid DESC LIMIT 1";
            db.actions(wanted, params![id, nonce])?.pop().ok_or_else(not_waiting)
        })
    }

    /// Approves or refuses exactly the payload that `nonce` was made for, once.
    pub fn decide(&self, nonce: &str, approve: bool, note: &str) -> Result<()> {
        self.sweep()?;
        self.write_durably(|db| {
            let action =
                db.actions("nonce = ?1 AND state = 'pending'", [nonce])?.pop().ok_or_else(not_waiting)?;
            if approve && action.created_ms <= db.now - NONCE_LIFE {
                return refuse("that action is over 24 hours old. Deny it, and the work can ask again.");
            }
            if approve {
                db.mark_action(nonce, ActionState::Approved, "you confirmed it")?;
            } else {
                db.mark_action(nonce, ActionState::Refused, "you denied it")?;
                db.tell(
                    &action.item,
                    &format!("The user denied {}. Do not try it another way. {note}", action.describe()),
                )?;
            }
            db.log(&action.item, if approve { "confirmed" } else { "denied" }, &action.describe())?;
            if db.item(&action.item)?.state == State::NeedsYou { db.settle(&action.item) } else { Ok(()) }
        })
    }

    /// Asks again about questions that have gone unanswered, and after a day pauses their work.
    pub(crate) fn escalate(&self) -> Result<()> {
        let overdue = |db: &Db<'_>| db.items("state = 'needs_you' AND wake_ms <= ?1", [db.now]);
        if self.read(overdue)?.is_empty() {
            return Ok(());
        }
        self.write(|db| {
            for item in overdue(db)? {
                let deadline = item.updated_ms.saturating_add(DAY);
                if db.now < deadline {
                    db.announce(&item, "needs_you", "is still waiting for you", &item.reason)?;
                    db.wait(&item.id, deadline, &item.reason)?;
                } else {
                    db.expire_actions(&item.id)?;
                    db.enter(&item, State::Paused, &format!("Nobody answered for a day: {}", item.reason))?;
                }
            }
            Ok(())
        })
    }

    fn control(&self, id: &str, verb: &str, change: impl FnOnce(&Db<'_>, &Item) -> Result<()>) -> Result<()> {
        self.sweep()?;
        self.write_durably(|db| {
            let item = db.item(id)?;
            let allowed = controls(&item, !db.actions_of(&item.id, ActionState::Pending)?.is_empty());
            match allowed.as_slice() {
                allowed if allowed.contains(&verb) => change(db, &item),
                [] => {
                    refuse(format!("{} has ended as {}. Start new work to go further.", item.id, item.state))
                }
                _ => refuse(format!(
                    "{} is {}, so `{verb}` does not apply. These do: {}.",
                    item.id,
                    item.state,
                    allowed.join(", ")
                )),
            }
        })
    }
}

fn not_waiting() -> WorkError {
    WorkError::Unknown(
        "no such action is waiting. It may have been answered already; see `collie jobs inbox`.".into(),
    )
}
