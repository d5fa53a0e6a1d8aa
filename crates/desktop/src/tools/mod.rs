//! The tools. Each call is planned against the live desktop, ruled on by the policy, and then carried out
//! only on what the plan named.

mod intent;
mod wording;

use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use collie_protocol::text::abridge;
use collie_protocol::{
    CallSummary, CancellationToken, Effect, Password, Tool, ToolContext, ToolKind, ToolOutput, ToolSource,
    ToolSpec,
};
use parking_lot::Mutex;
use serde_json::Value;

use crate::Setup;
use crate::backend::Connect;
use crate::driver::{Outcome, Scope};
use crate::driver_thread::DriverThread;
use crate::fault::{Fault, Result};
use crate::steps::{KINDS, Kind, Step, Verb};

/// No step of a script starts after this.
const SCRIPT_TIME: Duration = Duration::from_secs(600);
/// The reply is not shown until its passwords are found.
const PASSWORD_TIME: Duration = Duration::from_secs(3);
const SCRIPT_DATA_BYTES: usize = 40_000;

const ADVICE: &str = "Use these last: prefer an app's API or connector, its CLI, or the browser tools for a web page. \
    Begin with desktop_apps, then desktop_inspect. `window` is a title or an id. Name a control by `ref`, or by \
    `name` and `role`. Points count from the window's corner; for one read from a screenshot, add its image_width \
    and image_height. Each action reports what it changed. A script moves about and fills in; a button, a \
    command or a shortcut takes a call of its own.";

#[derive(Clone)]
pub(crate) struct Source {
    name: &'static str,
    driver_thread: Arc<DriverThread>,
    cleared: Cleared,
}

/// The call that was last put to the policy.
type Cleared = Arc<Mutex<Option<(&'static str, Value, Result<Scope>)>>>;

impl Source {
    pub fn new(name: &'static str, setup: Setup, connect: Connect) -> Self {
        Self { name, driver_thread: Arc::new(DriverThread::new(setup, connect)), cleared: Cleared::default() }
    }
}

#[async_trait]
impl ToolSource for Source {
    fn name(&self) -> &str {
        self.name
    }

    fn separator(&self) -> &str {
        "_"
    }

    fn tools(&self) -> Vec<Arc<dyn Tool>> {
        let own = KINDS.iter().filter(|kind| kind.tool.starts_with(self.name));
        own.map(|kind| Arc::new(DesktopTool { kind, source: self.clone() }) as _).collect()
    }

    fn opening_effect(&self) -> Option<Effect> {
        None
    }

    async fn open(&self, _cancel: &CancellationToken) -> std::result::Result<String, String> {
        Ok(ADVICE.into())
    }
}

struct DesktopTool {
    kind: &'static Kind,
    source: Source,
}

impl DesktopTool {
    async fn take(&self, step: Step, scope: Scope, cancel: &CancellationToken) -> Result<Outcome> {
        let only_reads = step.only_reads();
        let outcome = self
            .source
            .driver_thread
            .run(step.own_time(), cancel, move |driver| driver.run(&step, &scope))
            .await;
        outcome.unwrap_or_else(|| {
            let fault = if cancel.is_cancelled() { Fault::Cancelled } else { Fault::TimedOut };
            Err(if only_reads { fault } else { fault.after_sending() })
        })
    }

    async fn take_all(&self, steps: Vec<Step>, scope: Scope, context: ToolContext<'_>) -> ToolOutput {
        let (started, total) = (Instant::now(), steps.len());
        let (mut lines, mut data) = (String::new(), String::new());
        for (step, number) in steps.into_iter().zip(1..) {
            let outcome = match started.elapsed() < SCRIPT_TIME {
                true => self.take(step, scope.clone(), context.cancel).await,
                false => Err(Fault::failed("the script has used up its ten minutes.")),
            };
            match outcome {
                Ok(outcome) => {
                    let line = format!("{number}. {}\n", summary(&outcome));
                    (context.progress)(&line);
                    lines += &line;
                    if !outcome.done.data.is_empty() {
                        data += &format!("Step {number}:\n{}\n", outcome.done.data.trim_end());
                    }
                }
                Err(fault) => {
                    data += choices(&fault);
                    let before = self.with_data(&lines, &abridge(&data, SCRIPT_DATA_BYTES));
                    let text =
                        format!("step {number} of {total} failed, and no later one ran: {fault}\n{before}");
                    return failure(&fault, text.trim_end());
                }
            }
        }
        ToolOutput::text(self.with_data(&lines, &abridge(&data, SCRIPT_DATA_BYTES)))
    }

    fn with_data(&self, words: &str, data: &str) -> String {
        let words = words.trim_end();
        if data.is_empty() {
            words.into()
        } else {
            format!("{words}\n{}", (self.source.driver_thread.setup.fence)(data))
        }
    }
}

fn summary(Outcome { done, note, .. }: &Outcome) -> String {
    format!("{note} (method={} layer={})", done.method, done.layer.into_str())
}

fn choices(fault: &Fault) -> &str {
    if let Fault::Ambiguous { choices, .. } = fault { choices } else { "" }
}

fn failure(fault: &Fault, text: &str) -> ToolOutput {
    if matches!(fault, Fault::Unanswered(_)) { ToolOutput::unanswered(text) } else { ToolOutput::error(text) }
}

#[async_trait]
impl Tool for DesktopTool {
    fn name(&self) -> &str {
        self.kind.tool
    }

    fn spec(&self) -> ToolSpec {
        (self.kind.spec)()
    }

    fn summary(&self, args: &Value) -> CallSummary {
        CallSummary::first_of(ToolKind::Other, &["text", "name", "app", "key", "window"], args)
    }

    async fn passwords(&self, args: &Value) -> Vec<Password> {
        let unsure = |text: &str| Password { text: text.into(), is_certain: false };
        let Ok(steps) = self.kind.read(args).and_then(|step| step.parts()) else {
            // A call that will be refused is stored all the same.
            let calls = args["steps"].as_array().into_iter().flatten().chain([args]);
            return calls
                .flat_map(|it| [&it["text"], &it["value"]])
                .filter_map(Value::as_str)
                .map(unsure)
                .collect();
        };
        let all: Vec<Password> = steps.iter().filter_map(Step::typed).map(unsure).collect();
        if all.is_empty() {
            return all;
        }
        let never = CancellationToken::new();
        let found =
            self.source.driver_thread.run(Duration::ZERO, &never, move |driver| Ok(driver.passwords(&steps)));
        tokio::time::timeout(PASSWORD_TIME, found).await.ok().flatten().and_then(Result::ok).unwrap_or(all)
    }

    fn effect(&self, args: &Value) -> std::result::Result<Effect, String> {
        intent::widest(&self.kind.read(args)?, &self.source.driver_thread.refs.lock())
    }

    async fn live_effect(&self, args: &Value) -> std::result::Result<Effect, String> {
        self.effect(args)?;
        let (step, never) = (self.kind.read(args)?, CancellationToken::new());
        let planned = self
            .source
            .driver_thread
            .run(Duration::ZERO, &never, move |driver| intent::plan(driver, &step))
            .await;
        let (effect, scope) = planned.unwrap_or(Err(Fault::TimedOut)).map_err(|fault| fault.to_string())?;
        *self.source.cleared.lock() = Some((self.kind.tool, args.clone(), scope));
        Ok(effect)
    }

    async fn run(&self, args: &Value, context: ToolContext<'_>) -> ToolOutput {
        let cleared = self.source.cleared.lock().take();
        let cleared = cleared.filter(|(tool, given, _)| *tool == self.kind.tool && given == args);
        let (Some((.., scope)), Ok(step)) = (cleared, self.kind.read(args)) else {
            return ToolOutput::error("this call was not put to the policy.");
        };
        let refuse = |fault: Fault| failure(&fault, &self.with_data(&fault.to_string(), choices(&fault)));
        let scope = match scope {
            Ok(scope) => scope,
            Err(fault) => return refuse(fault),
        };
        if let Verb::Script(script) = &step.verb {
            return match script.read_steps() {
                Ok(steps) => self.take_all(steps, scope, context).await,
                Err(cause) => ToolOutput::error(cause),
            };
        }
        match self.take(step, scope, context.cancel).await {
            Ok(outcome) => {
                let text = self.with_data(&summary(&outcome), &outcome.done.data);
                ToolOutput { images: outcome.image.into_iter().collect(), ..ToolOutput::text(text) }
            }
            Err(fault) => refuse(fault),
        }
    }
}
