//! `verify`: the model names a reproduction, and Collie runs it.

use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use collie_gate::Check;
use collie_i18n::Language;
use collie_protocol::{
    CallSummary, Capability, CheckSource, Effect, ToolContext, ToolKind, ToolOutput, TypedTool, Verdict,
};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::baseline::Baseline;
use super::separation::Separator;

pub(crate) struct Verify {
    /// The tool is offered before the run has a session, and so before it has a baseline.
    baseline: OnceLock<(Arc<Baseline>, Separator)>,
    /// The working folder, from the top of the workspace.
    dir: String,
    named: Mutex<Vec<Check>>,
}

impl Verify {
    pub fn new(dir: String) -> Self {
        Self { baseline: OnceLock::new(), dir, named: Mutex::default() }
    }

    pub fn connect(&self, baseline: Arc<Baseline>, separator: Separator) {
        self.baseline.get_or_init(|| (baseline, separator));
    }

    pub fn name(&self, command: String) -> Check {
        let check = Check { command, dir: self.dir.clone(), source: CheckSource::Model };
        let mut named = self.named.lock();
        named.retain(|earlier| *earlier != check);
        named.push(check.clone());
        check
    }

    /// The reproductions so far, the latest last.
    pub fn named(&self) -> Vec<Check> {
        self.named.lock().clone()
    }
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Args {
    command: String,
}

#[async_trait]
impl TypedTool for Verify {
    type Args = Args;
    const NAME: &'static str = "verify";
    const CAPABILITY: Capability = Capability::Shell;
    const DESCRIPTION: &'static str =
        "Prove your fix: this command must run the code, fail without your change and pass with it.";

    fn summary_of(&self, args: &Args) -> Option<CallSummary> {
        Some(CallSummary::new(ToolKind::Execute, &args.command))
    }

    fn effect_of(&self, args: &Args) -> Result<Effect, String> {
        Ok(Effect::Command { command: args.command.clone(), unconfined: false })
    }

    async fn call(&self, args: Args, _context: ToolContext<'_>) -> ToolOutput {
        let check = self.name(args.command);
        let Some((baseline, separator)) = self.baseline.get() else {
            return ToolOutput::error("the run has not started.");
        };
        let ready = match baseline.ready().await {
            Ok(ready) => ready,
            Err(halt) => return ToolOutput::error(halt),
        };
        let mut gate = ready.gate.lock().await;
        let tried = separator.around(Box::pin(gate.try_reproduction(&check))).await;
        match gate.hand_over().and(tried) {
            Ok(shown) if shown.verdict() == Verdict::Verified => ToolOutput::text(format!(
                "{} Keep its files: Collie runs it again when you finish.",
                shown.reason().word(Language::English)
            )),
            Ok(shown) => {
                let (reason, output) =
                    shown.shortfall().unwrap_or_else(|| (shown.reason(), shown.output().unwrap_or_default()));
                let reason = reason.finding(Language::English);
                ToolOutput::error(format!(
                    "no proof yet. {reason} Collie tries it again when you finish.\n{output}"
                ))
            }
            Err(error) => ToolOutput::error(error),
        }
    }
}
