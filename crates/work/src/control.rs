//! What a person can do to saved work. Each move is one transaction, from the terminal or the web alike.

use crate::action::NONCE_LIFE;
use crate::clock::DAY;
use crate::error::refuse;
use crate::record::Record;
use crate::state::{Event, verbs};
use crate::store::Db;
use crate::{Action, ActionState, Result, State, Work, WorkError};

/// The verbs that apply to `record` as it stands.
pub(crate) fn controls(record: &Record, has_pending_action: bool) -> Vec<&'static str> {
    match record.state {
        State::NeedsYou if record.spec.is_err() => vec!["cancel"],
        State::NeedsYou if has_pending_action => vec!["confirm", "deny", "cancel"],
        state => verbs(state),
    }
}

impl Work {
    /// A driver stops at its next step, and never inside a call.
    pub fn pause(&self, id: &str) -> Result<()> {
        self.control(id, "pause", |db, record| db.apply(record, Event::Pause, &record.reason))
    }

    pub fn resume(&self, id: &str) -> Result<()> {
        self.control(id, "resume", |db, record| db.go_on(&record.id, Event::Resume))
    }

    /// Ends the work for good, with its specialists. An action that has not started is never run.
    pub fn cancel(&self, id: &str) -> Result<()> {
        self.control(id, "cancel", |db, record| db.apply(record, Event::Cancel, "You cancelled it."))?;
        self.tidy(id)
    }

    pub fn accept(&self, id: &str) -> Result<()> {
        self.control(id, "accept", |db, record| {
            db.apply(record, Event::Accept, "You accepted it, unverified.")
        })?;
        self.tidy(id)
    }

    /// Ends a wait now. A limit on pace still holds.
    pub fn check(&self, id: &str) -> Result<()> {
        self.control(id, "check", |db, record| db.apply(record, Event::Wake, "You woke it."))
    }

    /// Hands the work back with `note` as the answer to its question, and with any limits raised.
    pub fn answer(
        &self,
        id: &str,
        note: &str,
        max_steps: Option<u32>,
        max_actions: Option<u32>,
    ) -> Result<()> {
        let workspace = self.read(|db| db.record(id))?.workspace;
        let note = self.host.secrets_in(workspace.as_ref()).redacted(note.trim()).into_owned();
        self.control(id, "continue", |db, record| {
            let mut spec = record.spec()?.clone();
            spec.limits.max_steps = max_steps.map_or(spec.limits.max_steps, i64::from);
            spec.limits.max_actions = max_actions.map_or(spec.limits.max_actions, i64::from);
            db.set_spec(&record.id, &spec)?;
            db.update(&record.id, |record| (record.question, record.strikes) = (None, 0))?;
            let said = if note.is_empty() {
                "The user has seen to it, and says to go on.".into()
            } else {
                format!("The user says: {note}")
            };
            db.tell(&record.id, &said)?;
            db.go_on(&record.id, Event::Answer)
        })
    }

    /// The action with this nonce, or the newest that is waiting in this work or its specialists.
    pub fn pending_action(&self, id: Option<&str>, nonce: Option<&str>) -> Result<Action> {
        self.sweep()?;
        self.read(|db| {
            let id = id.map(|id| db.record(id)).transpose()?.map(|record| record.id);
            db.pending_action(id.as_deref(), nonce)?.ok_or_else(not_waiting)
        })
    }

    /// Approves or refuses exactly the payload that `nonce` was made for, once.
    pub fn decide(&self, nonce: &str, approve: bool, note: &str) -> Result<()> {
        self.sweep()?;
        self.write_durably(|db| {
            let action = db.pending_action(None, Some(nonce))?.ok_or_else(not_waiting)?;
            if approve && action.created_ms <= db.now - NONCE_LIFE {
                return refuse("that action is over 24 hours old. Deny it, and the work can ask again.");
            }
            if approve {
                db.mark_action(&action, ActionState::Approved, "you confirmed it")?;
            } else {
                db.mark_action(&action, ActionState::Refused, "you denied it")?;
                let news =
                    format!("The user denied {}. Do not try it another way. {note}", action.describe());
                db.tell(&action.item, &news)?;
            }
            db.log(&action.item, if approve { "confirmed" } else { "denied" }, &action.describe())?;
            let is_held_up = db.record(&action.item)?.state == State::NeedsYou;
            if is_held_up { db.go_on(&action.item, Event::Answer) } else { Ok(()) }
        })
    }

    /// Asks again about questions that have gone unanswered, and after a day pauses their work.
    pub(crate) fn remind(&self) -> Result<()> {
        if self.read(|db| db.due_a_reminder())?.is_empty() {
            return Ok(());
        }
        self.write(|db| {
            for record in db.due_a_reminder()? {
                let deadline = record.updated_ms.saturating_add(DAY);
                if db.now < deadline {
                    db.announce(&record, "needs_you", "is still waiting for you", &record.reason)?;
                    db.wait(&record.id, deadline, &record.reason)?;
                } else {
                    db.expire_actions(&record.id)?;
                    db.apply(
                        &record,
                        Event::TimeOut,
                        &format!("Nobody answered for a day: {}", record.reason),
                    )?;
                }
            }
            Ok(())
        })
    }

    fn control(
        &self,
        id: &str,
        verb: &str,
        change: impl FnOnce(&Db<'_>, &Record) -> Result<()>,
    ) -> Result<()> {
        self.sweep()?;
        self.write_durably(|db| {
            let record = db.record(id)?;
            let allowed = controls(&record, !db.actions_of(&record.id, ActionState::Pending)?.is_empty());
            if allowed.contains(&verb) {
                return change(db, &record);
            }
            let Record { id, state, .. } = record;
            refuse(if allowed.is_empty() {
                format!("{id} has ended as {state}. Start new work to go further.")
            } else {
                format!("{id} is {state}, so `{verb}` does not apply. These do: {}.", allowed.join(", "))
            })
        })
    }
}

fn not_waiting() -> WorkError {
    WorkError::Unknown(
        "no such action is waiting. It may have been answered already; see `collie jobs inbox`.".into(),
    )
}
