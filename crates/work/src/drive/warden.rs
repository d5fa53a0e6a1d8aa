//! Holds a run to its lease and to limits that outlast it.

use std::convert::Infallible;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use collie_protocol::{
    CancellationToken, Effect, Halt, Money, ProviderError, Stop, Tool, ToolCall, ToolOutput, Usage,
    WorkerInfo,
};
use collie_runtime::oversight::{Overseer, Terms, Weight};
use rusqlite::params;

use super::gatekeeper::{self, Passage};
use crate::clock::{MINUTE, stamp};
use crate::item::Item;
use crate::lease::LEASE;
use crate::spec::Spec;
use crate::store::Db;
use crate::{Action, ActionState, Kind, Lease, Result, State, Work, WorkError};

const UNATTENDED: &str = "You are working unattended, and may be stopped and started again at any step. An action \
    that cannot be undone runs once: the same call again gives the first result.";

pub(super) struct Warden {
    pub work: Work,
    pub lease: Lease,
    pub cancel: CancellationToken,
    kind: Kind,
    spec: Spec,
    /// The clock's `awake` reading up to which active time has been charged.
    charged_until: AtomicI64,
    seen: Mutex<Seen>,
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

impl Warden {
    pub fn new(work: &Work, lease: Lease, item: &Item, spec: Spec, cancel: CancellationToken) -> Self {
        let charged_until = AtomicI64::new(work.clock.awake());
        Self {
            work: work.clone(),
            lease,
            cancel,
            kind: item.kind,
            spec,
            charged_until,
            seen: Mutex::default(),
        }
    }

    pub fn spec(&self) -> &Spec {
        &self.spec
    }

    pub fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn brief(&self, told_up_to: i64, tools: Vec<Arc<dyn Tool>>) -> Result<()> {
        let approved = self.step(|db, item| db.actions_of(&item.id, ActionState::Approved))?;
        let first_calls = match &self.spec.call {
            Some((name, args)) if approved.is_empty() => vec![ToolCall::new("job/call", name, args.clone())],
            _ if approved.is_empty() => Vec::new(),
            _ => {
                let loads = "item = ?1 AND state = 'executed' AND tool = 'load_tools'";
                let loads = self.step(|db, item| db.actions(loads, [&item.id]))?.into_iter();
                let loads =
                    loads.map(|load| ToolCall::new(format!("again/{}", load.nonce), load.tool, load.args));
                loads.chain(approved.iter().map(Action::as_call)).collect()
            }
        };
        // It may have been recorded since this run's claim.
        let baseline = self.step(|_, item| Ok(item.spec()?.baseline.clone()))?;
        let specialists = self.step(|db, item| db.specialists(&item.id))?;
        let helpers = specialists.into_iter().filter_map(|specialist| specialist.session).collect();
        *self.seen() = Seen { tools, first_calls, baseline, helpers, told_up_to, ..Seen::default() };
        Ok(())
    }

    /// One transaction under the lease, which it renews. It also charges the time since the last.
    pub fn step<T>(&self, change: impl FnOnce(&Db<'_>, &Item) -> Result<T>) -> Result<T> {
        let (awake, from) = (self.work.clock.awake(), self.charged_until.load(Ordering::Relaxed));
        let outcome = self.work.write(|db| {
            let item = self.lease.check(db)?;
            let sql = "UPDATE items SET active_ms = active_ms + ?3, lease_ms = iif(id = ?1, ?4, lease_ms) WHERE id IN (?1, ?2)";
            db.run(sql, params![item.id, item.root, awake - from, db.now + LEASE])?;
            change(db, &Item { active_ms: item.active_ms + awake - from, ..item })
        })?;
        self.charged_until.store(awake, Ordering::Relaxed);
        Ok(outcome)
    }

    /// Stops the run in mid-call if the lease is lost or the time is up.
    pub async fn keep_lease(&self) -> Infallible {
        loop {
            tokio::time::sleep(Duration::from_millis(500)).await;
            let is_over =
                self.step(|db, item| Ok(out_of_time(db, item)?.or(out_of_time(db, &db.item(&item.root)?)?)));
            if matches!(is_over, Ok(Some(_)) | Err(WorkError::LeaseLost)) {
                self.cancel.cancel();
            }
        }
    }

    /// A step at which the run stops if anything is in its way.
    fn boundary<T>(
        &self,
        change: impl FnOnce(&Db<'_>, &Item) -> Result<std::result::Result<T, String>>,
    ) -> std::result::Result<T, Halt> {
        let passed = self.step(|db, item| {
            let is_held = item.state == State::Pausing || db.is_paused(&item.root)?;
            match db.obstacle(item)? {
                _ if is_held => Ok(Err("paused".into())),
                Some((state, _)) => Ok(Err(state.name().into())),
                None => change(db, item),
            }
        });
        // As a cancel, the stop spares the gate a judgement of work that is not finished.
        passed.map_err(halt)?.map_err(|why| Halt::new(Stop::Cancelled, why))
    }
}

fn halt(error: WorkError) -> Halt {
    let stop = if matches!(error, WorkError::LeaseLost) { Stop::Cancelled } else { Stop::Error };
    Halt::new(stop, error.to_string())
}

fn out_of_time(db: &Db<'_>, item: &Item) -> Result<Option<String>> {
    let limits = &item.spec()?.limits;
    let used = limits.max_active_ms.filter(|limit| item.active_ms >= *limit).map(|limit| {
        let allowed = if limit < 2 * MINUTE {
            format!("{} seconds", limit / 1000)
        } else {
            format!("{} minutes", limit / MINUTE)
        };
        format!("It has worked for the {allowed} that it was allowed.")
    });
    Ok(used.or(limits
        .expires_ms
        .filter(|end| db.now >= *end)
        .map(|end| format!("Its authority ended at {}.", stamp(end)))))
}

/// The first limit that `item`, or the mission whose budget it shares, has reached.
pub(super) fn exhausted(db: &Db<'_>, item: &Item) -> Result<Option<String>> {
    for item in [item, &db.item(&item.root)?] {
        let limits = &item.spec()?.limits;
        let steps = (item.steps >= limits.max_steps)
            .then(|| format!("It has taken all {} of its steps.", limits.max_steps));
        let tokens = limits
            .max_tokens
            .filter(|limit| item.tokens >= *limit)
            .map(|limit| format!("It has used its {limit} tokens."));
        let cost = limits
            .max_cost_usd
            .filter(|limit| item.cost >= *limit)
            .map(|limit| format!("It has spent its {limit}."));
        let calls = limits
            .max_calls
            .filter(|limit| item.calls > *limit)
            .map(|limit| format!("It has made all {limit} of its calls."));
        if let Some(why) = out_of_time(db, item)?.or(steps).or(tokens).or(cost).or(calls) {
            return Ok(Some(why));
        }
    }
    Ok(None)
}

impl Overseer for Warden {
    fn terms(&self) -> Terms {
        let mut seen = self.seen();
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

    fn offers(&self, name: &str) -> bool {
        self.spec.authority.offers(name)
    }

    fn started(&self, session: &str, worker: &WorkerInfo) -> std::result::Result<(), Halt> {
        self.work
            .write_durably(|db| {
                let item = self.lease.check(db)?;
                db.run("UPDATE items SET session = ?2 WHERE id = ?1", [&item.id, session])
            })
            .map_err(halt)?;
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

    fn admit(&self, new_turn: bool) -> std::result::Result<(), Halt> {
        let told_up_to = self.seen().told_up_to;
        self.boundary(|db, item| {
            // By now the prompt that holds them is in the journal.
            db.run("DELETE FROM messages WHERE item = ?1 AND id <= ?2", params![item.id, told_up_to])?;
            if self.spec.call.is_some() {
                return Ok(Err("the call is made".into()));
            }
            if let Some(why) = exhausted(db, item)? {
                return Ok(Err(why));
            }
            db.run(
                "UPDATE items SET steps = steps + ?3 WHERE id IN (?1, ?2)",
                params![item.id, item.root, new_turn],
            )?;
            Ok(Ok(()))
        })
    }

    fn spent(&self, usage: Usage, cost: Option<Money>) {
        let whole = |count: u64| count.min(1 << 40).cast_signed();
        let sql =
            "UPDATE items SET tokens = tokens + ?2, cost_micros = cost_micros + ?3, unpriced = unpriced OR ?4
                   WHERE id IN (?1, (SELECT root FROM items WHERE id = ?1))";
        let values = params![
            self.lease.id,
            whole(usage.total()),
            whole(cost.unwrap_or_default().micros),
            cost.is_none()
        ];
        // Money is spent whoever holds the lease. A store that is failing stops the run at its next step.
        let _ = self.work.write(|db| db.run(sql, values));
    }

    fn model_answered(&self, error: Option<&ProviderError>) {
        self.seen().provider_error = error.cloned();
        if error.is_none() && self.kind != Kind::Automation {
            let _ = self.step(|db, item| db.run("UPDATE items SET strikes = 0 WHERE id = ?1", [&item.id]));
        }
    }

    fn clear(
        &self,
        call: &ToolCall,
        effect: &Effect,
        weight: &Weight,
    ) -> std::result::Result<Option<ToolOutput>, Halt> {
        self.boundary(|db, item| {
            Ok(match gatekeeper::decide(db, item, call, effect, weight, &mut self.seen().warned)? {
                Passage::Run => Ok(None),
                Passage::Instead(output) => Ok(Some(output)),
                Passage::Stop(why) => Err(why),
            })
        })
    }

    fn begin_call(&self, call: &ToolCall) -> std::result::Result<(), Halt> {
        const OWN: &str = "item = ?1 AND state = 'approved' AND call_id = ?2";
        let key = [&self.lease.id, &call.id];
        let is_action =
            self.work.read(|db| self.lease.check(db).and_then(|_| db.actions(OWN, key))).map_err(halt)?;
        let Some(action) = is_action.last() else { return Ok(()) };
        let fired = self.work.write_durably(|db| {
            self.lease.check(db)?;
            let sql = "UPDATE actions SET state = 'executing', fired_ms = ?2 WHERE nonce = ?1 AND state = 'approved'";
            if db.run(sql, params![action.nonce, db.now])? == 1 { Ok(()) } else { Err(WorkError::LeaseLost) }
        });
        fired.map_err(halt)
    }

    fn end_call(&self, call: &ToolCall, output: &ToolOutput) -> std::result::Result<(), Halt> {
        // Not under the lease: what happened has to be recorded even by a driver that has been replaced.
        let running = "item = ?1 AND state = 'executing' AND call_id = ?2";
        let recorded = self.work.write(|db| {
            let action = db.actions(running, [&self.lease.id, &call.id])?.pop();
            action.map_or(Ok(()), |action| db.finish_action(&action, !output.is_error, &output.text))
        });
        recorded.map_err(halt)
    }

    fn performed(&self, call: &ToolCall, output: &ToolOutput) -> std::result::Result<(), Halt> {
        self.seen().performed = Some(output.clone());
        // An approval is for one attempt, so one that could not even start is not kept for another.
        let sql = "UPDATE actions SET state = 'refused', reason = ?2 WHERE nonce = ?1 AND state = 'approved'";
        self.step(|db, _| db.run(sql, params![Action::nonce_in(call), output.text])).map(drop).map_err(halt)
    }
}
