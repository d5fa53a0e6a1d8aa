//! The driver oversees one run: it holds the run to its lease, and to the limits that span all of the work's runs.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use collie_protocol::{
    CancellationToken, Capability, Halt, Money, ProviderError, Stop, Tool, ToolCall, ToolOutput, Usage,
    WorkerInfo,
};
use collie_runtime::Steering;
use collie_runtime::oversight::{Overseer, ProposedCall, Terms};
use parking_lot::Mutex;

use super::permission::{self, Permission};
use crate::clock::stamp;
use crate::lease::LEASE;
use crate::record::{NEVER, Record};
use crate::spec::Spec;
use crate::state::Obstacle;
use crate::store::Db;
use crate::{Action, ActionState, Kind, Lease, Result, Work, WorkError};

const UNATTENDED: &str = "You are working unattended, and may be stopped and started again at any step. An action \
    that cannot be undone runs once: the same call again gives the first result.";

pub(super) struct Driver {
    pub work: Work,
    pub lease: Lease,
    pub cancel: CancellationToken,
    pub steering: Steering,
    kind: Kind,
    pub spec: Spec,
    /// The clock's `awake` reading up to which active time has been charged.
    charged_until: AtomicI64,
    pub seen: Mutex<Seen>,
    replies: Mutex<Replies>,
}

/// The user's replies that this run has been handed as steering. Each stays in the store until the journal has it.
#[derive(Default)]
struct Replies {
    numbers: Vec<i64>,
    /// How many of them the worker has taken.
    taken: usize,
}

/// What is known of this run only. Losing any of it in a crash costs a retry and no more.
#[derive(Default)]
pub(super) struct Seen {
    tools: Vec<Arc<dyn Tool>>,
    first_calls: Vec<ToolCall>,
    baseline: Option<String>,
    /// The sessions of its specialists.
    helpers: Vec<String>,
    /// The last of the messages that this run's prompt holds.
    told_up_to: i64,
    /// The digests of the repeats that the model has been warned about.
    pub warned: Vec<String>,
    pub provider_error: Option<ProviderError>,
    pub performed: Option<ToolOutput>,
}

impl Driver {
    pub fn new(work: &Work, lease: Lease, record: &Record, spec: Spec, cancel: CancellationToken) -> Self {
        let charged_until = AtomicI64::new(work.clock.awake());
        Self {
            work: work.clone(),
            lease,
            cancel,
            steering: Steering::default(),
            replies: Mutex::default(),
            kind: record.kind,
            spec,
            charged_until,
            seen: Mutex::default(),
        }
    }

    pub fn brief(&self, told_up_to: i64, tools: Vec<Arc<dyn Tool>>) -> Result<()> {
        let approved = self.step(|db, record| db.actions_of(&record.id, ActionState::Approved))?;
        let first_calls = match &self.spec.call {
            Some((name, args)) if approved.is_empty() => vec![ToolCall::new("job/call", name, args.clone())],
            _ if approved.is_empty() => Vec::new(),
            _ => {
                let executed = self.step(|db, record| db.actions_of(&record.id, ActionState::Executed))?;
                let loads = executed.into_iter().filter(|action| action.starts_a_server);
                let loads =
                    loads.map(|load| ToolCall::new(format!("again/{}", load.nonce), load.tool, load.args));
                loads.chain(approved.iter().map(Action::as_call)).collect()
            }
        };
        // It may have been recorded since this run's claim.
        let baseline = self.step(|_, record| Ok(record.spec()?.baseline.clone()))?;
        let specialists = self.step(|db, record| db.specialists(&record.id))?;
        let helpers = specialists.into_iter().filter_map(|specialist| specialist.session).collect();
        *self.seen.lock() = Seen { tools, first_calls, baseline, helpers, told_up_to, ..Seen::default() };
        Ok(())
    }

    pub fn pass_on_replies(&self, db: &Db<'_>) -> Result<()> {
        let mut replies = self.replies.lock();
        for (number, text) in db.replies(&self.lease.id)? {
            if !replies.numbers.contains(&number) {
                replies.numbers.push(number);
                self.steering.send(text);
            }
        }
        Ok(())
    }

    pub fn note_reply_taken(&self) {
        self.replies.lock().taken += 1;
    }

    pub fn forget_taken_replies(&self, db: &Db<'_>) -> Result<()> {
        let replies = self.replies.lock();
        replies.numbers.iter().take(replies.taken).try_for_each(|number| db.forget_reply(*number))
    }

    /// One transaction under the lease, which it renews. It also charges the time since the last.
    pub fn step<T>(&self, change: impl FnOnce(&Db<'_>, &Record) -> Result<T>) -> Result<T> {
        let (awake, from) = (self.work.clock.awake(), self.charged_until.load(Ordering::Relaxed));
        let outcome = self.work.write(|db| {
            self.lease.check(db)?;
            self.charge(db, |record| record.active_ms += awake - from)?;
            change(db, &db.update(&self.lease.id, |record| record.lease_ms = db.now + LEASE)?)
        })?;
        self.charged_until.store(awake, Ordering::Relaxed);
        Ok(outcome)
    }

    /// Hands the run the user's replies, and stops it in mid-call if the lease is lost or the time is up.
    pub async fn keep_lease(&self) -> Infallible {
        loop {
            tokio::time::sleep(Duration::from_millis(500)).await;
            let is_over = self.step(|db, record| {
                self.pass_on_replies(db)?;
                Ok(db.out_of_time(record)?.or(db.out_of_time(&db.record(&record.root)?)?))
            });
            if matches!(is_over, Ok(Some(_)) | Err(WorkError::LeaseLost)) {
                self.cancel.cancel();
            }
        }
    }

    /// Adds to what this work has used. A specialist's use counts for its mission too.
    fn charge(&self, db: &Db<'_>, add: impl Fn(&mut Record)) -> Result<()> {
        let record = db.update(&self.lease.id, &add)?;
        if record.root == record.id { Ok(()) } else { db.update(&record.root, add).map(drop) }
    }

    /// A step before which the run stops if anything is in its way. It also stops if `change` gives None.
    fn boundary<T>(
        &self,
        change: impl FnOnce(&Db<'_>, &Record) -> Result<Option<T>>,
    ) -> std::result::Result<T, Halt> {
        let passed = self.step(|db, record| match waiting_for(db, record)? {
            Some(_) => Ok(None),
            None => change(db, record),
        });
        passed.map_err(halt)?.ok_or_else(|| self.why_it_stops())
    }

    /// The run is suspended if the work can go on later, and cancelled if it cannot. Neither is judged.
    fn why_it_stops(&self) -> Halt {
        let suspended = |why: &str| Halt::new(Stop::Suspended, why);
        let found = self.step(|db, record| {
            Ok(match (waiting_for(db, record)?, db.exhausted(record)?) {
                (Some(awaited), _) => suspended(&awaited),
                (None, Some(limit)) if self.kind.asks_when_stuck() => {
                    suspended(&format!("It waits for you. {limit}"))
                }
                (None, Some(limit)) => Halt::new(Stop::Cancelled, limit.to_string()),
                (None, None) => suspended("It was stopped part-way, and waits for its next run."),
            })
        });
        found.unwrap_or_else(halt)
    }
}

/// A sentence that says what the work is waiting for, if it is waiting.
fn waiting_for(db: &Db<'_>, record: &Record) -> Result<Option<String>> {
    if let Some(action) = db.actions_of(&record.id, ActionState::Executing)?.pop() {
        return Ok(Some(format!("It waits for you to find out whether {} took effect.", action.describe())));
    }
    let obstacle = if db.is_paused(&record.root)? {
        Some((Obstacle::Pause, String::new()))
    } else {
        db.obstacle(record)?
    };
    Ok(obstacle.map(|(obstacle, reason)| match obstacle {
        Obstacle::Pause => "It is paused, and waits for you to resume it.".into(),
        Obstacle::Person => format!("It waits for you. {reason}"),
        Obstacle::Wait if record.wake_ms == NEVER => "It waits for its specialists.".into(),
        Obstacle::Wait => format!("It waits until {}. {reason}", stamp(record.wake_ms)),
    }))
}

fn halt(error: WorkError) -> Halt {
    let stop = if matches!(error, WorkError::LeaseLost) { Stop::Cancelled } else { Stop::Error };
    Halt::new(stop, error.to_string())
}

impl Overseer for Driver {
    fn terms(&self) -> Terms {
        let mut seen = self.seen.lock();
        Terms {
            instructions: UNATTENDED.into(),
            tools: std::mem::take(&mut seen.tools),
            owner: self.lease.id.clone(),
            baseline: seen.baseline.take(),
            helpers: std::mem::take(&mut seen.helpers),
            first_calls: std::mem::take(&mut seen.first_calls),
            commands_offline: !self.spec.authority.web || !self.spec.authority.domains.is_empty(),
        }
    }

    fn offers(&self, name: &str, capability: Capability) -> bool {
        self.spec.authority.offers(name, capability)
    }

    fn started(&self, session: &str, worker: &WorkerInfo) -> std::result::Result<(), Halt> {
        let save = |db: &Db<'_>| {
            db.update(&self.lease.check(db)?.id, |record| record.session = Some(session.into()))
        };
        self.work.write_durably(save).map_err(halt)?;
        match &self.spec.model {
            Some(frozen) if frozen.no_paid_overage && frozen.billing != worker.billing => {
                Err(Halt::error(format!(
                    "it was started on {}, and would now be billed as {}. Sign in as before.",
                    frozen.billing, worker.billing
                )))
            }
            _ => Ok(()),
        }
    }

    fn suspension(&self) -> Option<String> {
        let Halt { stop, reason } = self.why_it_stops();
        (stop == Stop::Suspended).then_some(reason)
    }

    fn admit(&self, new_turn: bool) -> std::result::Result<(), Halt> {
        let told_up_to = self.seen.lock().told_up_to;
        if self.spec.call.is_some() {
            // The job's one call came before this first request, so nothing is left to do.
            return Err(Halt::new(Stop::Done, ""));
        }
        self.boundary(|db, record| {
            // By now the prompt that holds these messages is in the journal.
            db.forget_messages(&record.id, told_up_to)?;
            self.forget_taken_replies(db)?;
            if db.exhausted(record)?.is_some() {
                return Ok(None);
            }
            self.charge(db, |record| record.steps += i64::from(new_turn)).map(Some)
        })
    }

    fn spent(&self, usage: Usage, cost: Option<Money>) {
        let add = |record: &mut Record| {
            record.tokens += usage.total().min(1 << 40).cast_signed();
            record.cost.micros += cost.unwrap_or_default().micros.min(1 << 40);
            record.unpriced |= cost.is_none();
        };
        // Money is spent whoever holds the lease. A store that is failing stops the run at its next step.
        let _ = self.work.write(|db| self.charge(db, add));
    }

    fn model_answered(&self, error: Option<&ProviderError>) {
        self.seen.lock().provider_error = error.cloned();
        if error.is_none() && self.kind != Kind::Automation {
            let _ = self.step(|db, record| db.update(&record.id, |record| record.strikes = 0));
        }
    }

    fn clear(&self, proposed: &ProposedCall<'_>) -> std::result::Result<Option<ToolOutput>, Halt> {
        self.boundary(|db, record| {
            Ok(match permission::decide(db, record, proposed, &mut self.seen.lock().warned)? {
                Permission::Run => Some(None),
                Permission::Instead(output) => Some(Some(output)),
                Permission::Stop => None,
            })
        })
    }

    fn begin_call(&self, call: &ToolCall) -> std::result::Result<(), Halt> {
        let approved =
            |db: &Db<'_>| db.action_of_call(&self.lease.check(db)?.id, call, ActionState::Approved);
        let Some(action) = self.work.read(approved).map_err(halt)? else { return Ok(()) };
        let started = self.work.write_durably(|db| {
            self.lease.check(db)?;
            if db.start_action(&action)? { Ok(()) } else { Err(WorkError::LeaseLost) }
        });
        started.map_err(halt)
    }

    fn end_call(&self, call: &ToolCall, output: &ToolOutput) -> std::result::Result<(), Halt> {
        // Not under the lease: what happened has to be recorded even by a driver that has been replaced.
        let recorded = self.work.write(|db| {
            let action = db.action_of_call(&self.lease.id, call, ActionState::Executing)?;
            action.map_or(Ok(()), |action| db.finish_action(&action, !output.is_error, &output.text))
        });
        recorded.map_err(halt)
    }

    fn performed(&self, call: &ToolCall, output: &ToolOutput) -> std::result::Result<(), Halt> {
        self.seen.lock().performed = Some(output.clone());
        // An approval is for one attempt, so an action that could not even start is not kept for another.
        let refused = self.step(|db, record| {
            let approved = db.actions_of(&record.id, ActionState::Approved)?;
            let action = approved.iter().find(|action| Action::nonce_in(call) == Some(&action.nonce));
            action.map_or(Ok(()), |action| db.mark_action(action, ActionState::Refused, &output.text))
        });
        refused.map_err(halt)
    }
}
