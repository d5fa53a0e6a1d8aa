//! Applies an event to stored work: asks [`next`] for the new state, saves it, and does what follows from it.

use collie_protocol::text::one_line;

use crate::clock::HOUR;
use crate::error::refuse;
use crate::record::{NEVER, Record};
use crate::state::{Event, Obstacle, next};
use crate::store::Db;
use crate::{ActionState, Kind, Result, State};

const REMIND_AFTER: i64 = 4 * HOUR;

impl Db<'_> {
    /// Every change of state goes through here. `reason` says why to the user.
    pub fn apply(&self, record: &Record, event: Event, reason: &str) -> Result<()> {
        let Some(state) = next(record.state, event) else {
            return refuse(format!("{0} is {1}. See `collie mission status {0}`.", record.id, record.state));
        };
        let wake_ms = match state {
            State::NeedsYou if record.kind == Kind::Automation => NEVER,
            State::NeedsYou => self.now + REMIND_AFTER,
            State::Waiting | State::Paused | State::Pausing if record.state != State::NeedsYou => {
                record.wake_ms
            }
            _ => 0,
        };
        self.set_state(&record.id, state, reason, wake_ms)?;
        self.log(&record.id, state.into(), reason)?;
        match state {
            State::NeedsYou | State::RecoveryRequired => {
                self.announce(record, "needs_you", "needs you", reason)?
            }
            State::DoneVerified => self.announce(record, "success", "is verified", reason)?,
            State::DoneAccepted if event == Event::Finish => {
                self.announce(record, "success", "is done", reason)?
            }
            State::Failed => self.announce(record, "failure", "failed", reason)?,
            _ => {}
        }
        if state.is_final() { self.close(&record.id) } else { Ok(()) }
    }

    /// Applies an event whose outcome depends on what is still in the work's way.
    pub fn go_on(&self, id: &str, event: fn(Option<Obstacle>) -> Event) -> Result<()> {
        let record = self.record(id)?;
        let (obstacle, reason) = self.obstacle(&record)?.unzip();
        self.apply(&record, event(obstacle), &reason.unwrap_or_default())
    }

    /// What keeps the work from its next step, with the reason to show for it.
    pub fn obstacle(&self, record: &Record) -> Result<Option<(Obstacle, String)>> {
        // Recovery takes the place of `pausing`, so only the log still knows that a pause was asked for.
        let died_pausing = record.state == State::RecoveryRequired && self.was_pausing(&record.id)?;
        // While work needs its user, `wake_ms` is the time of the next reminder.
        let is_waiting = record.wake_ms > self.now && record.state != State::NeedsYou;
        Ok(if record.state == State::Pausing || died_pausing {
            Some((Obstacle::Pause, if died_pausing { String::new() } else { record.reason.clone() }))
        } else if let Some(action) = self.actions_of(&record.id, ActionState::Pending)?.pop() {
            Some((Obstacle::Person, format!("It wants to run {}.", action.describe())))
        } else if let Some(question) = &record.question {
            Some((Obstacle::Person, question.clone()))
        } else {
            is_waiting.then(|| (Obstacle::Wait, record.reason.clone()))
        })
    }

    /// Whether the user has paused this work, which holds its specialists too.
    pub fn is_paused(&self, id: &str) -> Result<bool> {
        let record = self.record(id)?;
        Ok(record.state == State::Paused || matches!(self.obstacle(&record)?, Some((Obstacle::Pause, _))))
    }

    /// The work stops at its next step, until someone answers.
    pub fn ask(&self, id: &str, question: &str) -> Result<()> {
        self.update(id, |record| record.question = Some(question.into())).map(drop)
    }

    /// The work stops at its next step, until `wake_ms`.
    pub fn wait(&self, id: &str, wake_ms: i64, why: &str) -> Result<()> {
        self.update(id, |record| (record.wake_ms, record.reason) = (wake_ms, why.into())).map(drop)
    }

    /// Posts a notification, if the work asks for one on this `occasion`.
    pub fn announce(&self, record: &Record, occasion: &str, verb: &str, reason: &str) -> Result<()> {
        if record.spec.as_ref().is_ok_and(|spec| !spec.notify.iter().any(|wanted| wanted == occasion)) {
            return Ok(());
        }
        let name = record.automation.as_ref().unwrap_or(&record.id);
        self.post(&record.id, &format!("Collie: {} {name} {verb}", record.kind), &one_line(reason, 300))
    }

    fn close(&self, id: &str) -> Result<()> {
        let Record { kind, root, state, reason, answer, .. } =
            self.update(id, |record| record.question = None)?;
        self.revoke_actions(id, "the work has ended")?;
        self.forget_messages(id, i64::MAX)?;
        for specialist in self.specialists(id)?.iter().filter(|specialist| !specialist.state.is_final()) {
            self.apply(specialist, Event::Cancel, "Its mission has ended.")?;
        }
        let mission = self.record(&root)?;
        if kind != Kind::Specialist || mission.state.is_final() {
            return Ok(());
        }
        self.tell(
            &root,
            &format!("Specialist {id} ended as {state}. {reason}\nIts report, as data:\n{answer}"),
        )?;
        match mission.state {
            _ if mission.wake_ms != NEVER => Ok(()),
            State::Waiting => self.apply(&mission, Event::Wake, "A specialist has ended."),
            _ => self.wait(&root, 0, &mission.reason),
        }
    }
}
