//! One piece of work as it is stored, and the moves between its states.

use collie_protocol::text::{abridge, one_line};
use collie_protocol::{Money, Receipt};
use rusqlite::{Params, Row, params};

use crate::clock::HOUR;
use crate::names::{named, random_hex};
use crate::spec::Spec;
use crate::store::{Db, maybe_text, text};
use crate::{ActionState, Result, WorkError};

/// The time to wake at, for work that something other than the clock will wake.
pub(crate) const NEVER: i64 = i64::MAX;
const REMIND_AFTER: i64 = 4 * HOUR;
/// Every state but the final ones. Naming them lets the index skip all finished work.
pub(crate) const OPEN: &str =
    "state IN ('queued', 'running', 'waiting', 'needs_you', 'pausing', 'paused', 'recovery_required')";

named! {
    Kind {
        Mission = "mission",
        Specialist = "specialist",
        Job = "job",
        Automation = "automation",
    }
}

named! {
    State {
        Queued = "queued",
        Running = "running",
        Waiting = "waiting",
        NeedsYou = "needs_you",
        Pausing = "pausing",
        Paused = "paused",
        RecoveryRequired = "recovery_required",
        DoneVerified = "done_verified",
        DoneAccepted = "done_accepted",
        Failed = "failed",
        Cancelled = "cancelled",
    }
}

impl State {
    pub fn is_final(self) -> bool {
        matches!(self, Self::DoneVerified | Self::DoneAccepted | Self::Failed | Self::Cancelled)
    }

    pub(crate) fn is_driven(self) -> bool {
        matches!(self, Self::Running | Self::Pausing)
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Item {
    pub id: String,
    pub kind: Kind,
    pub root: String,
    pub automation: Option<String>,
    pub goal: String,
    /// Or why it cannot be read.
    pub spec: std::result::Result<Spec, String>,
    pub workspace: String,
    pub state: State,
    pub reason: String,
    pub question: Option<String>,
    pub answer: String,
    pub receipt: Option<Receipt>,
    pub session: Option<String>,
    pub token: i64,
    pub lease_ms: i64,
    pub wake_ms: i64,
    pub strikes: i64,
    pub steps: i64,
    pub calls: i64,
    pub tokens: i64,
    pub cost: Money,
    pub unpriced: bool,
    pub active_ms: i64,
    pub created_ms: i64,
    pub updated_ms: i64,
}

pub(crate) struct Draft<'a> {
    pub id: &'a str,
    pub kind: Kind,
    pub root: &'a str,
    pub goal: &'a str,
    pub spec: &'a Spec,
    pub workspace: &'a std::path::Path,
}

pub(crate) fn new_id(kind: Kind) -> Result<String> {
    Ok(format!("{}-{}", &kind.name()[..1], random_hex(6)?))
}

impl Item {
    pub fn spec(&self) -> Result<&Spec> {
        self.spec.as_ref().map_err(|fault| WorkError::Refused(fault.clone()))
    }

    fn of(row: &Row<'_>) -> rusqlite::Result<Self> {
        let (kind, state) = (Kind::named(&text(row, "kind")?), State::named(&text(row, "state")?));
        let damaged = |cause: String| {
            format!("Its stored form cannot be read ({cause}). Cancel it and start it again.")
        };
        let spec = match kind.zip(state) {
            Some(_) => serde_json::from_str(&text(row, "spec")?).map_err(|error| damaged(error.to_string())),
            None => Err(damaged("its kind or state is unknown".into())),
        };
        Ok(Self {
            id: text(row, "id")?,
            kind: kind.unwrap_or(Kind::Job),
            root: text(row, "root")?,
            automation: maybe_text(row, "automation")?,
            goal: text(row, "goal")?,
            workspace: text(row, "workspace")?,
            state: state.unwrap_or(State::NeedsYou),
            reason: if state.is_some() {
                text(row, "reason")?
            } else {
                spec.clone().err().unwrap_or_default()
            },
            spec,
            question: maybe_text(row, "question")?,
            answer: text(row, "answer")?,
            receipt: serde_json::from_str(&text(row, "receipt")?).ok(),
            session: maybe_text(row, "session")?,
            token: row.get("token")?,
            lease_ms: row.get("lease_ms")?,
            wake_ms: row.get("wake_ms")?,
            strikes: row.get("strikes")?,
            steps: row.get("steps")?,
            calls: row.get("calls")?,
            tokens: row.get("tokens")?,
            cost: Money { micros: row.get::<_, i64>("cost_micros")?.unsigned_abs() },
            unpriced: row.get("unpriced")?,
            active_ms: row.get("active_ms")?,
            created_ms: row.get("created_ms")?,
            updated_ms: row.get("updated_ms")?,
        })
    }
}

impl Db<'_> {
    pub fn items(&self, clauses: &str, params: impl Params) -> Result<Vec<Item>> {
        self.rows(&format!("SELECT * FROM items WHERE {clauses}"), params, Item::of)
    }

    /// By its id, or by a start of it that no other shares.
    pub fn item(&self, id: &str) -> Result<Item> {
        let mut found = self.items("length(?1) > 2 AND id >= ?1 AND id < ?1 || '~' LIMIT 2", [id])?;
        match (found.pop(), found.pop()) {
            (Some(only), None) => Ok(only),
            (None, _) => {
                Err(WorkError::Unknown(format!("there is no mission or job `{id}`. See `collie activity`.")))
            }
            _ => Err(WorkError::Unknown(format!("more than one id starts with `{id}`. Give more of it."))),
        }
    }

    pub fn specialists(&self, mission: &str) -> Result<Vec<Item>> {
        self.items("root = ?1 AND id != ?1 ORDER BY rowid", [mission])
    }

    pub fn insert(&self, draft: Draft<'_>) -> Result<()> {
        let Draft { id, kind, root, goal, spec, workspace } = draft;
        let sql = "INSERT INTO items (id, kind, root, goal, spec, workspace, state, created_ms, updated_ms)
                   VALUES (?1, ?2, ?3, ?4, ?5, ?6, 'queued', ?7, ?7)";
        self.run(
            sql,
            params![
                id,
                kind,
                root,
                goal,
                serde_json::to_string(spec)?,
                workspace.to_string_lossy(),
                self.now
            ],
        )?;
        self.log(id, "queued", "")
    }

    pub fn log(&self, id: &str, kind: &str, text: &str) -> Result<()> {
        let sql = "INSERT INTO events (item, at_ms, kind, text) VALUES (?1, ?2, ?3, ?4)";
        self.run(sql, params![id, self.now, kind, abridge(text, 1000)]).map(drop)
    }

    /// Leaves `text` for the model's next run.
    pub fn tell(&self, id: &str, text: &str) -> Result<()> {
        self.run("INSERT INTO messages (item, text) VALUES (?1, ?2)", [id, text]).map(drop)
    }

    /// The work stops at its next step, until someone answers.
    pub fn ask(&self, id: &str, question: &str) -> Result<()> {
        self.run("UPDATE items SET question = ?2 WHERE id = ?1", [id, question]).map(drop)
    }

    /// The work stops at its next step, until `wake_ms`.
    pub fn wait(&self, id: &str, wake_ms: i64, why: &str) -> Result<()> {
        self.run("UPDATE items SET wake_ms = ?2, reason = ?3 WHERE id = ?1", params![id, wake_ms, why])
            .map(drop)
    }

    /// Counts a failure, and says how many there have been since the last progress.
    pub fn strike(&self, id: &str) -> Result<i64> {
        self.number("UPDATE items SET strikes = strikes + 1 WHERE id = ?1 RETURNING strikes", [id])
    }

    /// What stands between the work and its next step: the state that it calls for, and why.
    pub fn obstacle(&self, item: &Item) -> Result<Option<(State, String)>> {
        Ok(if let Some(action) = self.actions_of(&item.id, ActionState::Pending)?.pop() {
            Some((State::NeedsYou, format!("It wants to run {}.", action.describe())))
        } else if let Some(question) = &item.question {
            Some((State::NeedsYou, question.clone()))
        } else {
            (item.wake_ms > self.now && item.state != State::NeedsYou)
                .then(|| (State::Waiting, item.reason.clone()))
        })
    }

    /// Moves work that nobody is driving any more to the state that its rows call for.
    pub fn settle(&self, id: &str) -> Result<()> {
        let item = self.item(id)?;
        match self.obstacle(&item)? {
            _ if item.state == State::Pausing => self.enter(&item, State::Paused, &item.reason),
            _ if self.died_while_pausing(&item)? => self.enter(&item, State::Paused, ""),
            Some((state, reason)) => self.enter(&item, state, &reason),
            None => self.enter(&item, State::Queued, ""),
        }
    }

    /// Whether its user has paused it, which holds its specialists too.
    pub fn is_paused(&self, id: &str) -> Result<bool> {
        let item = self.item(id)?;
        Ok(item.state == State::Paused || self.died_while_pausing(&item)?)
    }

    /// Recovery takes the place of `pausing`, so only the events still know that a pause was asked for.
    fn died_while_pausing(&self, item: &Item) -> Result<bool> {
        let sql = "SELECT count(*) FROM events WHERE kind = 'pausing'
                   AND id = (SELECT max(id) FROM events WHERE item = ?1 AND kind IN ('running', 'pausing'))";
        Ok(item.state == State::RecoveryRequired && self.number(sql, [&item.id])? > 0)
    }

    /// Every change of state but a claim goes through here, with all that follows from it.
    pub fn enter(&self, item: &Item, state: State, reason: &str) -> Result<()> {
        let wake_ms = match state {
            State::NeedsYou if item.kind != Kind::Automation => self.now + REMIND_AFTER,
            State::NeedsYou => NEVER,
            State::Waiting | State::Paused | State::Pausing if item.state != State::NeedsYou => item.wake_ms,
            _ => 0,
        };
        let sql = "UPDATE items SET state = ?2, reason = ?3, wake_ms = ?4, updated_ms = ?5 WHERE id = ?1";
        self.run(sql, params![item.id, state, reason, wake_ms, self.now])?;
        self.log(&item.id, state.name(), reason)?;
        match state {
            State::NeedsYou | State::RecoveryRequired => {
                self.announce(item, "needs_you", "needs you", reason)?
            }
            State::DoneVerified => self.announce(item, "success", "is verified", reason)?,
            State::DoneAccepted if item.state.is_driven() => {
                self.announce(item, "success", "is done", reason)?
            }
            State::Failed => self.announce(item, "failure", "failed", reason)?,
            _ => {}
        }
        if state.is_final() { self.close(&self.item(&item.id)?) } else { Ok(()) }
    }

    pub fn announce(&self, item: &Item, occasion: &str, verb: &str, reason: &str) -> Result<()> {
        if item.spec.as_ref().is_ok_and(|spec| !spec.notify.iter().any(|wanted| wanted == occasion)) {
            return Ok(());
        }
        let name = item.automation.as_ref().unwrap_or(&item.id);
        self.post(&item.id, &format!("Collie: {} {name} {verb}", item.kind), &one_line(reason, 300))
    }

    fn close(&self, item: &Item) -> Result<()> {
        self.revoke_actions(&item.id, "the work has ended")?;
        self.run("UPDATE items SET question = NULL WHERE id = ?1", [&item.id])?;
        self.run("DELETE FROM messages WHERE item = ?1", [&item.id])?;
        for specialist in self.specialists(&item.id)?.iter().filter(|it| !it.state.is_final()) {
            self.enter(specialist, State::Cancelled, "Its mission has ended.")?;
        }
        if item.kind == Kind::Specialist && !self.item(&item.root)?.state.is_final() {
            let Item { id, state, reason, answer, .. } = item;
            self.tell(
                &item.root,
                &format!("Specialist {id} ended as {state}. {reason}\nIts report, as data:\n{answer}"),
            )?;
            let sql = "UPDATE items SET wake_ms = 0, state = iif(state = 'waiting', 'queued', state)
                       WHERE id = ?1 AND wake_ms = ?2 AND state != 'needs_you'";
            self.run(sql, params![item.root, NEVER])?;
        }
        Ok(())
    }
}
