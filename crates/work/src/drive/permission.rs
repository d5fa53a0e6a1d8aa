//! Decides about one call: whether the work may make it, and if it cannot be undone, whether it may now.

use collie_protocol::{Capability, Effect, ToolOutput};
use collie_runtime::oversight::{Clearance, ProposedCall};

use crate::clock::HOUR;
use crate::record::Record;
use crate::spec::{Irreversible, Spec, is_inside, matches_any};
use crate::store::Db;
use crate::{Action, ActionState, Limit, Result};

pub(super) enum Permission {
    Run,
    Instead(ToolOutput),
    /// The run ends here. What it waits for has been saved.
    Stop,
}

fn denied(why: impl std::fmt::Display) -> Result<Permission> {
    Ok(Permission::Instead(ToolOutput::denied(why)))
}

pub(super) fn decide(
    db: &Db<'_>,
    record: &Record,
    proposed: &ProposedCall<'_>,
    warned: &mut Vec<String>,
) -> Result<Permission> {
    let (spec, ProposedCall { call, effect, clearance, .. }) = (record.spec()?, proposed);
    let calls = db.update(&record.id, |record| record.calls += 1)?.calls;
    if spec.limits.max_calls.is_some_and(|limit| calls > limit) {
        return Ok(Permission::Stop);
    }
    if let Some(why) = out_of_reach(spec, proposed) {
        return denied(why);
    }
    if *clearance == Clearance::Routine && effect.risk() != "external" {
        return Ok(Permission::Run);
    }
    if spec.authority.irreversible == Irreversible::Deny {
        return denied("this work may do nothing that cannot be undone.");
    }
    // Starting a server from the project runs the model's edits unconfined, as a command outside the sandbox does.
    let starts_a_server = proposed.capability == Capability::RunControl;
    let is_tool_call = matches!(effect, Effect::External { .. }) && !starts_a_server;
    if is_tool_call && matches_any(&spec.authority.repeatable, &call.name) {
        return Ok(Permission::Run);
    }

    let mut same = db.actions_like(&record.root, call, effect)?;
    let approved =
        same.iter().find(|action| action.state == ActionState::Approved && action.item == record.id);
    if let Some(action) = approved {
        // The mission and a specialist can each be holding the same action.
        let is_sooner =
            |other: &&Action| other.state != ActionState::Refused && other.fired_ms > Some(action.created_ms);
        if let Some(sooner) = same.iter().find(is_sooner).filter(|_| !starts_a_server) {
            db.mark_action(action, ActionState::Refused, "it was taken by another while it waited")?;
            return Ok(repeated(sooner, warned));
        }
        db.assign_call(action, call)?;
        return pace(db, record);
    }
    if Action::nonce_in(call).is_some() {
        return denied("what the call would do has changed since it was approved, so it was not run.");
    }
    same.retain(|action| action.fired_ms.is_some() && action.state != ActionState::Refused);
    // A server has to be started again in each run, so one approval of that lasts for the whole of the work.
    if starts_a_server && !same.is_empty() {
        return Ok(Permission::Run);
    }
    let ask = match (same.last(), clearance) {
        (Some(earlier), _) if !warned.contains(&earlier.digest) => return Ok(repeated(earlier, warned)),
        (Some(_), _) => Some("it has already done exactly this, and wants to again."),
        (None, Clearance::NeedsApproval(why)) if !is_tool_call => Some(why.as_str()),
        _ if spec.authority.irreversible == Irreversible::Confirm => {
            Some("it asks before each action that cannot be undone.")
        }
        _ => None,
    };
    db.add_action(record, call, effect, starts_a_server, ask)?;
    if ask.is_some() { Ok(Permission::Stop) } else { pace(db, record) }
}

fn repeated(earlier: &Action, warned: &mut Vec<String>) -> Permission {
    warned.push(earlier.digest.clone());
    let text = format!(
        "Not run again: this exact action has already been taken. If it really must happen twice, repeat the call and \
         the user will be asked. Its result was:\n{}",
        earlier.output.as_deref().unwrap_or("unknown")
    );
    Permission::Instead(ToolOutput { is_error: earlier.ok != Some(true), ..ToolOutput::text(text) })
}

/// Why the call is outside what the work was given.
fn out_of_reach(
    spec: &Spec,
    &ProposedCall { call, capability, effect, .. }: &ProposedCall<'_>,
) -> Option<String> {
    // The folder that it was given, which may be only a part of its repository.
    let Spec { authority, cwd, .. } = spec;
    if capability != Capability::RunControl && !authority.allows_tool(&call.name, capability) {
        return Some(format!("this work was not given {}.", call.name));
    }
    let off_the_list = |address: &str| {
        (!authority.allows_address(address))
            .then(|| format!("{address} is outside this work's domains: {}.", authority.domains.join(", ")))
    };
    match (effect, &authority.roots) {
        (Effect::Command { .. }, _) if !authority.shell => Some("this work runs no commands.".into()),
        (Effect::Fetch { url }, _) => off_the_list(url),
        // After an origin, a target may go on to say what sort of action it is.
        (Effect::External { target, .. }, _) => off_the_list(target.split(' ').next().unwrap_or(target)),
        (Effect::Read { path }, Some(roots))
            if !is_inside(path, roots.read.iter().chain(&roots.write).chain([cwd])) =>
        {
            Some(format!("{} is outside the folders that this work may read.", path.display()))
        }
        (Effect::Write { path, .. }, Some(roots)) if !is_inside(path, roots.write.iter().chain([cwd])) => {
            Some(format!("{} is outside the folders that this work may change.", path.display()))
        }
        _ => None,
    }
}

/// An approved action that has to wait stays approved, and is the first thing that the next run does.
fn pace(db: &Db<'_>, record: &Record) -> Result<Permission> {
    let root = db.record(&record.root)?;
    let limits = &root.spec()?.limits;
    let fired = db.times_fired(&record.root)?;
    let allowed = |limit: i64| usize::try_from(limit).unwrap_or(0);
    if fired.len() >= allowed(limits.max_actions) {
        if record.id != root.id {
            db.revoke_actions(&record.id, "the mission has taken all of its actions")?;
            return denied("the mission has taken all of its irreversible actions. Report back.");
        }
        db.ask(&record.id, &Limit::MaxActions(limits.max_actions).to_string())?;
        return Ok(Permission::Stop);
    }
    let oldest = fired.get(allowed(limits.actions_per_hour).saturating_sub(1));
    let Some(free) = oldest.map(|oldest| oldest.saturating_add(HOUR)).filter(|free| *free > db.now) else {
        return Ok(Permission::Run);
    };
    db.wait(
        &record.id,
        free,
        &format!("It may take {} irreversible actions an hour.", limits.actions_per_hour),
    )?;
    Ok(Permission::Stop)
}
