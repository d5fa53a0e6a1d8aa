//! The tools. Each call is planned against the live page, ruled on by the policy, and then carried out
//! only if the page still gives the same plan.

mod arguments;
mod downloads;
mod intent;
mod passwords;
mod report;
mod verbs;

use std::sync::Arc;

use async_trait::async_trait;
use collie_protocol::{
    CallSummary, CancellationToken, Effect, Password, Tool, ToolContext, ToolKind, ToolOutput, ToolSource,
    ToolSpec,
};
use parking_lot::Mutex;
use serde_json::{Value, json};

use self::intent::Cleared;
use self::verbs::{VERBS, Verb};
use crate::session::Session;
use crate::{CommandError, Setup};

/// One run's browser. Nothing is started or connected until a tool is called.
#[derive(Clone)]
pub struct Browser {
    session: Arc<Session>,
    /// The call that was last put to the policy.
    cleared: Arc<Mutex<Option<Cleared>>>,
}

impl Browser {
    pub fn new(setup: Setup) -> Self {
        Self { session: Arc::new(Session::new(setup)), cleared: Arc::default() }
    }
}

#[async_trait]
impl ToolSource for Browser {
    fn name(&self) -> &str {
        "browser"
    }

    fn separator(&self) -> &str {
        "_"
    }

    fn tools(&self) -> Vec<Arc<dyn Tool>> {
        VERBS
            .iter()
            .map(|verb| Arc::new(BrowserTool { verb, browser: self.clone() }) as Arc<dyn Tool>)
            .collect()
    }

    fn opening_effect(&self) -> Option<Effect> {
        None
    }

    async fn open(&self, _cancel: &CancellationToken) -> Result<String, String> {
        Ok("Begin with browser_open. Name elements by ref. An action reports what it changed.".into())
    }

    /// A later run of the session goes on in the tab where this one left off.
    fn begin_run(&self, session: &str) {
        self.session.begin(session);
    }

    /// Gives the user's tabs back, or ends the fresh browser unless a chat keeps it.
    async fn end_run(&self) {
        self.session.release().await;
    }
}

struct BrowserTool {
    verb: &'static Verb,
    browser: Browser,
}

impl BrowserTool {
    async fn carry_out(&self, args: &Value) -> Result<ToolOutput, CommandError> {
        let Browser { session, cleared } = &self.browser;
        let cleared = cleared.lock().take().filter(|cleared| cleared.is_for(self.verb, args));
        let Cleared { mut arguments, approved, .. } =
            cleared.ok_or_else(|| CommandError::Failed("this call was not put to the policy.".into()))?;
        arguments::attach_file(self.verb, &mut arguments)?;
        let command = json!({"action": self.verb.action(), "arguments": arguments, "approved": approved});
        let outcome = session.send(command).await?;
        Ok(report::render(session, outcome, session.is_fresh().await))
    }
}

#[async_trait]
impl Tool for BrowserTool {
    fn name(&self) -> &str {
        self.verb.tool
    }

    fn spec(&self) -> ToolSpec {
        (self.verb.spec)()
    }

    fn summary(&self, args: &Value) -> CallSummary {
        CallSummary::first_of(ToolKind::Other, &["url", "text", "ref", "selector", "key"], args)
    }

    async fn passwords(&self, args: &Value) -> Vec<Password> {
        passwords::among(&self.browser.session, self.verb, args).await
    }

    fn effect(&self, args: &Value) -> Result<Effect, String> {
        let action = format!("{} {}", self.verb.action(), (self.verb.read)(args)?);
        Ok(Effect::External { target: "the browser".into(), action })
    }

    async fn live_effect(&self, args: &Value) -> Result<Effect, String> {
        let (effect, cleared) = intent::plan(&self.browser.session, self.verb, args).await?;
        *self.browser.cleared.lock() = Some(cleared);
        Ok(effect)
    }

    async fn run(&self, args: &Value, context: ToolContext<'_>) -> ToolOutput {
        match context.cancel.run_until_cancelled(self.carry_out(args)).await {
            Some(Err(CommandError::Unanswered(cause))) => ToolOutput::unanswered(cause),
            Some(outcome) => outcome.unwrap_or_else(ToolOutput::error),
            None => ToolOutput::error("cancelled. The action may or may not have been done."),
        }
    }
}
