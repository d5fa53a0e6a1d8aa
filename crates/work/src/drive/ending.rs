//! What a run's receipt means for the work. `done_verified` is copied from the gate's verdict, here and nowhere else.

use collie_hooks::Event::TaskCompleted;
use collie_protocol::text::one_line;
use collie_protocol::{ErrorClass, ProviderError, Receipt, Stop, ToolOutput, Verdict};
use serde_json::json;

use super::driver::Driver;
use crate::clock::{DAY, MINUTE, SECOND};
use crate::record::{NEVER, Record};
use crate::state::{Event, next};
use crate::store::Db;
use crate::{ActionState, Kind, Result, Work};

const PLAN_LIMIT_WAIT: i64 = 30 * MINUTE;
const MAX_OBJECTIONS: i64 = 3;
const PROOF_WANTED: &str = "Collie ran the check. Nothing broke, but nothing shows that your change does what was asked. \
    Add a test that fails without the change and passes with it, or name a reproduction with verify. If no test \
    can show it, say why.";

/// How a run that its model finished would leave the work.
enum Finish {
    With(Event, String),
    Ask(String),
    /// Nothing broke and nothing was proved, so the model is sent back for proof.
    Prove,
}

impl Work {
    pub(super) async fn conclude(&self, driver: &Driver, receipt: Receipt) -> Result<()> {
        let (provider_error, performed) = {
            let mut seen = driver.seen.lock();
            (seen.provider_error.take(), seen.performed.take())
        };
        let record = driver.step(|db, record| {
            driver.forget_taken_replies(db)?;
            db.set_receipt(&record.id, &receipt)?;
            db.record(&record.id)
        })?;
        if let Some(doubt) = self.examine(&record)? {
            return driver.step(|db, record| db.apply(record, Event::Doubt, &doubt));
        }
        if receipt.stop != Stop::Done || record.is_one_call() {
            return driver.step(|db, record| stopped(db, record, &receipt, provider_error, performed));
        }
        if driver.step(has_more_to_do)? {
            return Ok(());
        }
        let (event, reason) = match self.finish(&record, &receipt)? {
            Finish::Ask(question) => return driver.step(|db, record| give_up(db, record, &question)),
            Finish::Prove => return driver.step(ask_for_proof),
            Finish::With(event, reason) => (event, reason),
        };
        let fields = json!({"session_id": receipt.session, "task_id": record.id, "task_kind": record.kind,
                            "task_subject": record.goal, "state": next(record.state, event), "receipt": receipt});
        let objection = match record.kind {
            Kind::Mission | Kind::Specialist => {
                collie_runtime::announce(&self.host, &driver.spec.cwd, TaskCompleted, fields).await?
            }
            Kind::Job | Kind::Automation => None,
        };
        driver.step(|db, record| {
            let Some(objection) = objection else { return db.apply(record, event, &reason) };
            db.log(&record.id, "objection", &objection)?;
            if db.times_logged(&record.id, "objection")? > MAX_OBJECTIONS {
                return give_up(db, record, &format!("It is finished, but {objection}"));
            }
            db.tell(&record.id, &format!("You are not finished: {objection}"))?;
            db.go_on(&record.id, Event::Release)
        })
    }

    fn finish(&self, record: &Record, receipt: &Receipt) -> Result<Finish> {
        let spec = record.spec()?;
        let is_code = spec.baseline.is_some() && !spec.needs_no_change;
        // With no check of the user's and no project to judge, a pass would be the model's test of its own files.
        let has_judge = is_code || spec.names_a_check();
        let said = one_line(&receipt.answer, 300);
        let was_asked_for_proof = self.read(|db| db.times_logged(&record.id, "proof_wanted"))? > 0;
        Ok(match record.kind {
            _ if receipt.verified && has_judge => Finish::With(Event::Verify, receipt.reason.clone()),
            Kind::Mission if has_judge && receipt.verdict == Verdict::Unbroken && !was_asked_for_proof => {
                Finish::Prove
            }
            Kind::Mission if has_judge => {
                let why = match receipt.verdict {
                    Verdict::Unchanged if spec.names_a_check() => "Its check passes, but no file changed.",
                    _ => &receipt.reason,
                };
                Finish::Ask(format!(
                    "It says that it is done, and that is not verified. {why} It said: {said}"
                ))
            }
            Kind::Mission => {
                Finish::Ask(format!("It says that it is done, and no check can show that. It said: {said}"))
            }
            _ if spec.names_a_check() && receipt.verdict.satisfies_a_named_check() => Finish::With(
                Event::Finish,
                "It finished and its check passes, which proves no change.".into(),
            ),
            _ if spec.names_a_check() || matches!(receipt.verdict, Verdict::Failed | Verdict::Suspect) => {
                Finish::Ask(receipt.reason.clone())
            }
            _ => Finish::With(Event::Finish, "It finished, and no check judged the result.".into()),
        })
    }
}

fn ask_for_proof(db: &Db<'_>, record: &Record) -> Result<()> {
    db.log(&record.id, "proof_wanted", "Nothing broke and nothing was proved, so it is asked for proof.")?;
    db.tell(&record.id, PROOF_WANTED)?;
    db.go_on(&record.id, Event::Release)
}

/// A model that stops while it has specialists at work, or news that it has not read, is not finished.
fn has_more_to_do(db: &Db<'_>, record: &Record) -> Result<bool> {
    let has_news = !db.messages(&record.id)?.is_empty() || !db.replies(&record.id)?.is_empty();
    let has_help = db.specialists(&record.id)?.iter().any(|specialist| !specialist.state.is_final());
    if has_help && !has_news {
        db.wait(&record.id, NEVER, "Its specialists are at work.")?;
    }
    if has_news || has_help {
        db.go_on(&record.id, Event::Release)?;
    }
    Ok(has_news || has_help)
}

/// Ends or releases work that needs no run now, and says whether it did.
pub(super) fn stop_early(db: &Db<'_>, record: &Record) -> Result<bool> {
    let last_call = if record.is_one_call() { db.actions_under(record)?.pop() } else { None };
    match last_call {
        Some(action) if action.state == ActionState::Executed => {
            call_ended(db, record, action.ok == Some(true), &action.output.unwrap_or_default())?;
        }
        Some(action) if matches!(action.state, ActionState::Refused | ActionState::Expired) => {
            db.apply(record, Event::Fail, &format!("The call was not made: {}", action.reason))?;
        }
        _ if db.obstacle(record)?.is_some() => db.go_on(&record.id, Event::Release)?,
        _ => match db.exhausted(record)? {
            Some(limit) => give_up(db, record, &limit.to_string())?,
            None => return Ok(false),
        },
    }
    Ok(true)
}

fn call_ended(db: &Db<'_>, record: &Record, ok: bool, output: &str) -> Result<()> {
    db.update(&record.id, |record| record.answer = output.into())?;
    if ok {
        db.apply(record, Event::Finish, "The call was made, and nothing has checked its effect.")
    } else {
        db.apply(record, Event::Fail, &one_line(output, 300))
    }
}

fn stopped(
    db: &Db<'_>,
    record: &Record,
    receipt: &Receipt,
    provider_error: Option<ProviderError>,
    performed: Option<ToolOutput>,
) -> Result<()> {
    if let Some(output) = performed.filter(|_| record.is_one_call()) {
        return call_ended(db, record, !output.is_error, &output.text);
    }
    if stop_early(db, record)? {
        return Ok(());
    }
    match (receipt.stop, provider_error) {
        (Stop::Cancelled | Stop::Suspended, _) => db.go_on(&record.id, Event::Release),
        (Stop::Error, Some(error)) => retry(db, record, &error, &receipt.error),
        _ if receipt.error.is_empty() => give_up(db, record, &one_line(&receipt.answer, 1000)),
        _ => give_up(db, record, &format!("It stopped: {}", receipt.error)),
    }
}

/// Waits for the same route to come back. No other is ever tried in its place.
fn retry(db: &Db<'_>, record: &Record, error: &ProviderError, cause: &str) -> Result<()> {
    let strikes = db.update(&record.id, |record| record.strikes += 1)?.strikes;
    let backoff = (30 * SECOND) << (strikes - 1).clamp(0, 6);
    let (allowed, wait, what) = match error.class {
        ErrorClass::PlanLimit => (DAY / PLAN_LIMIT_WAIT, PLAN_LIMIT_WAIT, "The plan's limit is reached"),
        ErrorClass::Retry => (record.spec()?.limits.max_retries, backoff, "The model cannot be reached"),
        ErrorClass::Auth => (0, 0, "The provider refused the login"),
        _ => (3, backoff, "The provider refused a request"),
    };
    let allowed = if record.kind == Kind::Automation { record.spec()?.limits.max_retries } else { allowed };
    if strikes > allowed {
        return give_up(db, record, &format!("{what}: {cause}"));
    }
    let asked = error.retry_after.and_then(|after| i64::try_from(after.as_millis()).ok());
    let wait = asked.map_or(wait, |asked| asked.clamp(SECOND, DAY));
    db.wait(&record.id, db.now + wait, &format!("{what}, so it waits: {cause}"))?;
    db.go_on(&record.id, Event::Release)
}

pub(super) fn give_up(db: &Db<'_>, record: &Record, why: &str) -> Result<()> {
    if !record.kind.asks_when_stuck() {
        return db.apply(record, Event::Fail, why);
    }
    db.ask(&record.id, why)?;
    db.go_on(&record.id, Event::Release)
}
