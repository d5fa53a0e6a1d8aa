//! The tools with which unattended work asks and waits. Each commits what it wants, and the run stops at its next step.

use std::sync::Arc;

use async_trait::async_trait;
use collie_protocol::text::abridge;
use collie_protocol::{CallSummary, Capability, Effect, Tool, ToolContext, ToolKind, ToolOutput, TypedTool};
use schemars::JsonSchema;
use serde::Deserialize;

use super::driver::Driver;
use super::specialists::Specialist;
use crate::Kind;
use crate::clock::{SECOND, stamp};

const LONGEST_WAIT_S: u32 = 7 * 24 * 3600;

pub(super) fn offered(driver: &Arc<Driver>, kind: Kind) -> Vec<Arc<dyn Tool>> {
    let mut tools: Vec<Arc<dyn Tool>> = vec![Arc::new(Ask(driver.clone()))];
    if kind != Kind::Automation {
        tools.push(Arc::new(Wait(driver.clone())));
    }
    if kind == Kind::Mission {
        tools.push(Arc::new(Specialist(driver.clone())));
    }
    tools
}

pub(super) fn report(outcome: crate::Result<String>) -> ToolOutput {
    outcome.map_or_else(ToolOutput::error, ToolOutput::text)
}

struct Ask(Arc<Driver>);

#[derive(Deserialize, JsonSchema)]
struct AskArgs {
    question: String,
}

#[async_trait]
impl TypedTool for Ask {
    type Args = AskArgs;
    const NAME: &'static str = "ask_user";
    const CAPABILITY: Capability = Capability::RunControl;
    const DESCRIPTION: &'static str = "Stop until the user answers one exact question, or does a step that only they can, such as signing in.";

    fn summary_of(&self, args: &AskArgs) -> Option<CallSummary> {
        Some(CallSummary::new(ToolKind::Other, &args.question))
    }

    fn effect_of(&self, args: &AskArgs) -> Result<Effect, String> {
        if args.question.trim().is_empty() {
            Err("the question is empty.".into())
        } else {
            Ok(Effect::Internal)
        }
    }

    async fn call(&self, args: AskArgs, _context: ToolContext<'_>) -> ToolOutput {
        let asked = self.0.step(|db, record| db.ask(&record.id, &abridge(args.question.trim(), 4000)));
        report(asked.map(|()| "Asked. The answer comes in the next message.".into()))
    }
}

struct Wait(Arc<Driver>);

#[derive(Deserialize, JsonSchema)]
struct WaitArgs {
    seconds: u32,
    reason: String,
}

#[async_trait]
impl TypedTool for Wait {
    type Args = WaitArgs;
    const NAME: &'static str = "wait";
    const CAPABILITY: Capability = Capability::RunControl;
    const DESCRIPTION: &'static str =
        "Stop, at no cost, and go on after this long. Use it in place of sleeping or polling.";

    fn summary_of(&self, args: &WaitArgs) -> Option<CallSummary> {
        Some(CallSummary::new(ToolKind::Other, &args.reason))
    }

    fn effect_of(&self, args: &WaitArgs) -> Result<Effect, String> {
        let fits = (1..=LONGEST_WAIT_S).contains(&args.seconds);
        if fits {
            Ok(Effect::Internal)
        } else {
            Err(format!("`seconds` must be from 1 to {LONGEST_WAIT_S}."))
        }
    }

    async fn call(&self, args: WaitArgs, _context: ToolContext<'_>) -> ToolOutput {
        report(self.0.step(|db, record| {
            let until = db.now + i64::from(args.seconds) * SECOND;
            db.wait(&record.id, until, &abridge(&args.reason, 500))?;
            Ok(format!("Waiting from {} until {}.", stamp(db.now), stamp(until)))
        }))
    }
}
