//! What a run's receipt means for the work. `done_verified` is copied from the gate's verdict, here and nowhere else.

use collie_hooks::Event;
use collie_protocol::text::one_line;
use collie_protocol::{ErrorClass, ProviderError, Receipt, Stop, ToolOutput, Verdict};
use rusqlite::params;
use serde_json::json;

use super::warden::{Warden, exhausted};
use crate::clock::{DAY, MINUTE, SECOND};
use crate::item::{Item, NEVER};
use crate::store::Db;
use crate::{ActionState, Kind, Result, State, Work};

const PLAN_LIMIT_WAIT: i64 = 30 * MINUTE;
const MAX_OBJECTIONS: i64 = 3;
const PROOF_WANTED: &str = "Collie ran the check. Nothing broke, but nothing shows that your change does what was asked. \
    Add a test that fails without the change and passes with it, or name a reproduction with verify. If no test \
    can show it, say why.";

/// How a run that its model finished would leave the work.
enum Finish {
    As(State, String),
    Ask(String),
    /// Nothing broke and nothing was proved, so the model is sent back for proof.
    Prove,
}

impl Work {
    pub(super) async fn conclude(&self, warden: &Warden, receipt: Receipt) -> Result<()> {
        let (provider_error, performed) = {
            let mut seen = warden.seen();
            (seen.provider_error.take(), seen.performed.take())
        };
        let item = warden.step(|db, item| {
            let sql = "UPDATE items SET receipt = ?2, answer = iif(?3 = '', answer, ?3) WHERE id = ?1";
            db.run(sql, params![item.id, serde_json::to_string(&receipt)?, receipt.answer])?;
            db.item(&item.id)
        })?;
        if let Some(doubt) = self.examine(&item)? {
            return warden.step(|db, item| db.enter(item, State::RecoveryRequired, &doubt));
        }
        if receipt.stop != Stop::Done {
            return warden.step(|db, item| stopped(db, item, &receipt, provider_error, performed));
        }
        if warden.step(has_more_to_do)? {
            return Ok(());
        }
        let (state, reason) = match self.finish(&item, &receipt)? {
            Finish::Ask(question) => return warden.step(|db, item| give_up(db, item, &question)),
            Finish::Prove => return warden.step(ask_for_proof),
            Finish::As(state, reason) => (state, reason),
        };
        let fields = json!({"session_id": receipt.session, "task_id": item.id, "task_kind": item.kind,
                            "task_subject": item.goal, "state": state, "receipt": receipt});
        let objection = match item.kind {
            Kind::Mission | Kind::Specialist => {
                collie_runtime::announce(&self.host, &warden.spec().cwd, Event::TaskCompleted, fields).await?
            }
            Kind::Job | Kind::Automation => None,
        };
        warden.step(|db, item| {
            let Some(objection) = objection else { return db.enter(item, state, &reason) };
            db.log(&item.id, "objection", &objection)?;
            if db.number("SELECT count(*) FROM events WHERE item = ?1 AND kind = 'objection'", [&item.id])?
                > MAX_OBJECTIONS
            {
                return give_up(db, item, &format!("It is finished, but {objection}"));
            }
            db.tell(&item.id, &format!("You are not finished: {objection}"))?;
            db.settle(&item.id)
        })
    }

    fn finish(&self, item: &Item, receipt: &Receipt) -> Result<Finish> {
        let spec = item.spec()?;
        let is_code = spec.baseline.is_some() && !spec.needs_no_change;
        // With no check of the user's and no project to judge, a pass would be the model's test of its own files.
        let has_judge = is_code || spec.check.is_some();
        let said = one_line(&receipt.answer, 300);
        let was_asked_for_proof = || {
            let sql = "SELECT count(*) FROM events WHERE item = ?1 AND kind = 'proof_wanted'";
            self.read(|db| db.number(sql, [&item.id])).map(|times| times > 0)
        };
        Ok(match item.kind {
            _ if receipt.verified && has_judge => Finish::As(State::DoneVerified, receipt.reason.clone()),
            Kind::Mission if has_judge && receipt.verdict == Verdict::Unbroken && !was_asked_for_proof()? => {
                Finish::Prove
            }
            Kind::Mission if has_judge => {
                let why = match receipt.verdict {
                    Verdict::Unchanged if spec.check.is_some() => "Its check passes, but no file changed.",
                    _ => &receipt.reason,
                };
                Finish::Ask(format!(
                    "It says that it is done, and that is not verified. {why} It said: {said}"
                ))
            }
            Kind::Mission => {
                Finish::Ask(format!("It says that it is done, and no check can show that. It said: {said}"))
            }
            _ if spec.check.is_some() && receipt.verdict.satisfies_a_named_check() => Finish::As(
                State::DoneAccepted,
                "It finished and its check passes, which proves no change.".into(),
            ),
            _ if spec.check.is_some() || matches!(receipt.verdict, Verdict::Failed | Verdict::Suspect) => {
                Finish::Ask(receipt.reason.clone())
            }
            _ => Finish::As(State::DoneAccepted, "It finished, and no check judged the result.".into()),
        })
    }
}

fn ask_for_proof(db: &Db<'_>, item: &Item) -> Result<()> {
    db.log(&item.id, "proof_wanted", "Nothing broke and nothing was proved, so it is asked for proof.")?;
    db.tell(&item.id, PROOF_WANTED)?;
    db.settle(&item.id)
}

/// A model that stops while it has specialists at work, or news that it has not read, is not finished.
fn has_more_to_do(db: &Db<'_>, item: &Item) -> Result<bool> {
    let has_news = db.number("SELECT count(*) FROM messages WHERE item = ?1", [&item.id])? > 0;
    let has_help = db.specialists(&item.id)?.iter().any(|specialist| !specialist.state.is_final());
    if has_help && !has_news {
        db.wait(&item.id, NEVER, "Its specialists are at work.")?;
    }
    if has_news || has_help {
        db.settle(&item.id)?;
    }
    Ok(has_news || has_help)
}

/// Moves work on that has no need of another run, and says whether it did.
pub(super) fn stop_early(db: &Db<'_>, item: &Item) -> Result<bool> {
    let last = db.actions("item = ?1 ORDER BY rowid DESC LIMIT 1", [&item.id])?.pop();
    match last.filter(|_| item.spec.as_ref().is_ok_and(|spec| spec.call.is_some())) {
        Some(action) if action.state == ActionState::Executed => {
            let output = ToolOutput {
                is_error: action.ok != Some(true),
                ..ToolOutput::text(action.output.unwrap_or_default())
            };
            call_ended(db, item, &output)?;
        }
        Some(action) if matches!(action.state, ActionState::Refused | ActionState::Expired) => {
            db.enter(item, State::Failed, &format!("The call was not made: {}", action.reason))?;
        }
        _ if db.obstacle(item)?.is_some() => db.settle(&item.id)?,
        _ => match exhausted(db, item)? {
            Some(why) => give_up(db, item, &why)?,
            None => return Ok(false),
        },
    }
    Ok(true)
}

fn call_ended(db: &Db<'_>, item: &Item, output: &ToolOutput) -> Result<()> {
    db.run("UPDATE items SET answer = ?2 WHERE id = ?1", [&item.id, &output.text])?;
    if output.is_error {
        db.enter(item, State::Failed, &one_line(&output.text, 300))
    } else {
        db.enter(item, State::DoneAccepted, "The call was made, and nothing has checked its effect.")
    }
}

fn stopped(
    db: &Db<'_>,
    item: &Item,
    receipt: &Receipt,
    provider_error: Option<ProviderError>,
    performed: Option<ToolOutput>,
) -> Result<()> {
    if let Some(output) = performed.filter(|_| item.spec.as_ref().is_ok_and(|spec| spec.call.is_some())) {
        return call_ended(db, item, &output);
    }
    if stop_early(db, item)? {
        return Ok(());
    }
    match (receipt.stop, provider_error) {
        (Stop::Cancelled, _) => db.settle(&item.id),
        (Stop::Error, Some(error)) => retry(db, item, error.class, error.retry_after, &receipt.error),
        _ if receipt.error.is_empty() => give_up(db, item, &one_line(&receipt.answer, 1000)),
        _ => give_up(db, item, &format!("It stopped: {}", receipt.error)),
    }
}

/// Waits for the same route to come back. No other is ever tried in its place.
fn retry(
    db: &Db<'_>,
    item: &Item,
    class: ErrorClass,
    after: Option<std::time::Duration>,
    cause: &str,
) -> Result<()> {
    let strikes = db.strike(&item.id)?;
    let backoff = (30 * SECOND) << (strikes - 1).clamp(0, 6);
    let (allowed, wait, what) = match class {
        ErrorClass::PlanLimit => (DAY / PLAN_LIMIT_WAIT, PLAN_LIMIT_WAIT, "The plan's limit is reached"),
        ErrorClass::Retry => (item.spec()?.limits.max_retries, backoff, "The model cannot be reached"),
        ErrorClass::Auth => (0, 0, "The provider refused the login"),
        _ => (3, backoff, "The provider refused a request"),
    };
    let allowed = if item.kind == Kind::Automation { item.spec()?.limits.max_retries } else { allowed };
    if strikes > allowed {
        return give_up(db, item, &format!("{what}: {cause}"));
    }
    let asked =
        after.and_then(|after| i64::try_from(after.as_millis()).ok()).map(|after| after.clamp(SECOND, DAY));
    db.wait(&item.id, db.now + asked.unwrap_or(wait), &format!("{what}, so it waits: {cause}"))?;
    db.settle(&item.id)
}

/// A mission or a job asks its user. A specialist or an automation's run fails, and whoever started it is told.
pub(super) fn give_up(db: &Db<'_>, item: &Item, why: &str) -> Result<()> {
    if matches!(item.kind, Kind::Specialist | Kind::Automation) {
        return db.enter(item, State::Failed, why);
    }
    db.ask(&item.id, why)?;
    db.settle(&item.id)
}
