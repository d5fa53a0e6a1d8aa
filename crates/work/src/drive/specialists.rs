//! `specialist`: child workers that share a mission's budget, and never have more authority than it has.

use std::sync::Arc;

use async_trait::async_trait;
use collie_protocol::{Capability, Effect, ToolContext, ToolOutput, TypedTool};
use schemars::JsonSchema;
use serde::Deserialize;

use super::driver::Driver;
use super::tools::report;
use crate::error::refuse;
use crate::record::{NEVER, NewRecord, Record, new_id};
use crate::spec::{Spec, checked_domains, checked_globs, within};
use crate::state::Event;
use crate::store::Db;
use crate::{Kind, Result};

const MAX_AT_WORK: usize = 8;

pub(super) struct Specialist(pub Arc<Driver>);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Args {
    action: Verb,
    /// spawn: its whole task. send: the message
    #[serde(default)]
    text: String,
    /// For send and cancel
    #[serde(default)]
    id: String,
    /// spawn: only these tools; * is a wildcard
    tools: Option<Vec<String>>,
    /// spawn: only these hosts
    domains: Option<Vec<String>>,
    max_steps: Option<u32>,
    #[serde(default)]
    read_only: bool,
}

#[derive(Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Verb {
    Spawn,
    Send,
    Poll,
    Wait,
    Cancel,
}

#[async_trait]
impl TypedTool for Specialist {
    type Args = Args;
    const NAME: &'static str = "specialist";
    const CAPABILITY: Capability = Capability::RunControl;
    const DESCRIPTION: &'static str = "Give part of the goal to a helper with its own conversation, on your budget. \
        Helpers work in your folder while you are stopped: spawn them, then wait, and you are told as each ends.";

    fn effect_of(&self, args: &Args) -> std::result::Result<Effect, String> {
        let lacks_text = matches!(args.action, Verb::Spawn | Verb::Send) && args.text.trim().is_empty();
        if lacks_text { Err("`text` is empty.".into()) } else { Ok(Effect::Internal) }
    }

    async fn call(&self, args: Args, _context: ToolContext<'_>) -> ToolOutput {
        let mut spawned = None;
        let outcome = self.0.step(|db, mission| {
            let all = db.specialists(&mission.id)?;
            let at_work: Vec<&Record> = all.iter().filter(|it| !it.state.is_final()).collect();
            let named = at_work.iter().find(|it| it.id == args.id);
            match (&args.action, named) {
                // A spawn that is repeated after a crash finds the first.
                (Verb::Spawn, _) => match all.iter().find(|it| it.goal == args.text) {
                    Some(same) => Ok(format!("{} already has that task, and is {}.", same.id, same.state)),
                    None if at_work.len() >= MAX_AT_WORK => {
                        refuse(format!("{MAX_AT_WORK} are at work already. Wait for one."))
                    }
                    None => Ok(format!("Started {}.", spawned.insert(spawn(db, mission, &args)?))),
                },
                (Verb::Wait, _) if !at_work.is_empty() => {
                    db.wait(&mission.id, NEVER, "Its specialists are at work.").map(|()| "Waiting.".into())
                }
                (Verb::Poll | Verb::Wait, _) => {
                    let lines = all
                        .iter()
                        .map(|it| format!("\n{}: {}. {} {}", it.id, it.state, it.reason, it.answer));
                    Ok(format!("{} at work.{}", at_work.len(), lines.collect::<String>()))
                }
                (Verb::Send, Some(it)) => {
                    db.tell(&it.id, &format!("From your mission: {}", args.text)).map(|()| "Sent.".into())
                }
                (Verb::Cancel, Some(it)) => {
                    db.apply(it, Event::Cancel, "Its mission cancelled it.").map(|()| "Cancelled.".into())
                }
                (_, None) => refuse(format!("no specialist of yours with the id `{}` is at work.", args.id)),
            }
        });
        if let Some(id) = spawned.filter(|_| outcome.is_ok()) {
            self.0.work.announce_created(&id).await;
        }
        report(outcome)
    }
}

fn spawn(db: &Db<'_>, mission: &Record, args: &Args) -> Result<String> {
    let (id, spec) = (new_id(Kind::Specialist)?, narrowed(mission.spec()?, args)?);
    let (root, workspace) = (&mission.id, mission.workspace.as_ref());
    db.insert(NewRecord { id: &id, kind: Kind::Specialist, root, goal: &args.text, spec: &spec, workspace })?;
    Ok(id)
}

/// The mission alone is judged, on all that it and its specialists have changed.
fn narrowed(mission: &Spec, args: &Args) -> Result<Spec> {
    let mut spec = Spec { check: None, baseline: None, notify: vec!["needs_you".into()], ..mission.clone() };
    let authority = &mut spec.authority;
    authority.read_only |= args.read_only;
    authority.tools.extend(args.tools.clone().map(|tools| checked_globs(tools, "`tools`")).transpose()?);
    if let Some(domains) = args.domains.as_deref().filter(|domains| !domains.is_empty()) {
        let domains = checked_domains(domains, "`domains`")?;
        if within(&domains, &authority.domains).count() < domains.len() {
            return refuse(format!(
                "a specialist's domains must be among yours: {}.",
                authority.domains.join(", ")
            ));
        }
        authority.domains = domains;
    }
    spec.limits.max_steps = spec.limits.max_steps.min(args.max_steps.map_or(i64::MAX, i64::from));
    Ok(spec)
}
