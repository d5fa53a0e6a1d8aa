//! `delegate`: a sub-task in a fresh context, under the same budget and authority.

use std::sync::atomic::{AtomicU64, Ordering};

use async_trait::async_trait;
use collie_protocol::{
    CallSummary, CancellationToken, Control, Effect, EventKind, Halt, Message, Money, Password, Stop, Tool,
    ToolCall, ToolContext, ToolKind, ToolOutput, ToolSpec, TypedTool, Usage, Worker,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::Agent;

pub(crate) const NAME: &str = "delegate";
const DEFAULT_TURNS: u64 = 20;

pub(crate) fn spec() -> ToolSpec {
    ToolSpec::of::<Args>(NAME, Delegate::DESCRIPTION)
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Args {
    #[serde(alias = "prompt")]
    task: String,
    max_turns: Option<u64>,
}

pub(crate) struct Delegate<'a> {
    pub parent: &'a Agent,
    pub control: &'a dyn Control,
    pub call_id: &'a str,
}

#[async_trait]
impl TypedTool for Delegate<'_> {
    type Args = Args;
    const NAME: &'static str = NAME;
    const DESCRIPTION: &'static str = "Hand a self-contained task to a helper with your tools and none of this \
        conversation, and get back only its answer. Use it to keep a long search out of your context. Several in \
        one reply run at once.";

    fn summary_of(&self, args: &Args) -> Option<CallSummary> {
        Some(CallSummary::new(ToolKind::Other, &args.task))
    }

    fn effect_of(&self, _args: &Args) -> Result<Effect, String> {
        Ok(Effect::Internal)
    }

    async fn call(&self, args: Args, _context: ToolContext<'_>) -> ToolOutput {
        let Agent { provider, system, toolbox, retries, .. } = self.parent;
        let mut helper = Agent::new(provider.clone(), system.clone(), toolbox.for_sub_task(), *retries);
        let turns_left = AtomicU64::new(args.max_turns.unwrap_or(DEFAULT_TURNS));
        let control = SubTask { outer: self.control, call_id: self.call_id, turns_left };
        match helper.work(Message::user(args.task), &control).await {
            Ok(outcome) => ToolOutput::text(outcome.answer),
            Err(halt) => ToolOutput::error(format!("the helper stopped before its answer: {halt}")),
        }
    }
}

/// Passes on everything that limits a worker, and keeps back what belongs to the main conversation.
struct SubTask<'a> {
    outer: &'a dyn Control,
    call_id: &'a str,
    turns_left: AtomicU64,
}

#[async_trait]
impl Control for SubTask<'_> {
    fn emit(&self, event: EventKind) {
        if !matches!(event, EventKind::Text { .. } | EventKind::Thinking { .. }) {
            self.outer.emit(event);
        }
    }

    fn cancel(&self) -> &CancellationToken {
        self.outer.cancel()
    }

    fn take_steering(&self) -> Vec<String> {
        Vec::new()
    }

    async fn steered(&self) {
        std::future::pending().await
    }

    fn admit(&self, new_turn: bool) -> Result<(), Halt> {
        let take_one = |left: u64| left.checked_sub(1);
        if new_turn && self.turns_left.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take_one).is_err() {
            return Err(Halt::new(Stop::MaxTurns, "it used all of its turns."));
        }
        self.outer.admit(new_turn)
    }

    fn spend(&self, usage: Usage, cost: Option<Money>) {
        self.outer.spend(usage, cost);
    }

    fn mask_passwords(&self, args: &mut Value, passwords: &[Password]) {
        self.outer.mask_passwords(args, passwords);
    }

    async fn ready_to_write(&self) -> Result<(), Halt> {
        self.outer.ready_to_write().await
    }

    async fn approve(&self, tool: &str, effect: &Effect) -> Result<(), String> {
        self.outer.approve(tool, effect).await
    }

    async fn call(&self, tool: &dyn Tool, call: &ToolCall) -> Result<ToolOutput, Halt> {
        // Ids are unique within one conversation only, and the journal holds both.
        let call = ToolCall { id: format!("{}/{}", self.call_id, call.id), ..call.clone() };
        self.outer.call(tool, &call).await
    }
}
