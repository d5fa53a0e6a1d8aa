//! `job`: follows and stops the commands that `bash` started in the background.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use collie_host::{Job, JobOutput};
use collie_protocol::text::one_line;
use collie_protocol::{Capability, Effect, ToolContext, ToolOutput, TypedTool};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::bash::sandbox_hint;

const MAX_RUNNING: usize = 16;
/// Long enough that asking again and again does not spin.
const DEFAULT_WAIT_S: f64 = 2.0;
const MAX_WAIT_S: f64 = 600.0;

/// A job's id is its place in the list, from 1.
#[derive(Clone, Default)]
pub struct Jobs(Arc<Mutex<Vec<Entry>>>);

#[derive(Clone)]
struct Entry {
    job: Job,
    command: String,
    is_confined: bool,
}

impl Jobs {
    pub fn running(&self) -> usize {
        self.0.lock().iter().filter(|entry| entry.job.exit().is_none()).count()
    }

    pub(crate) fn start(
        &self,
        command: &str,
        is_confined: bool,
        start: impl FnOnce() -> io::Result<Job>,
    ) -> io::Result<ToolOutput> {
        let mut entries = self.0.lock();
        if entries.iter().filter(|entry| entry.job.exit().is_none()).count() >= MAX_RUNNING {
            return Ok(ToolOutput::error(format!(
                "{MAX_RUNNING} jobs are running. Stop one with the job tool first."
            )));
        }
        entries.push(Entry { job: start()?, command: one_line(command, 80), is_confined });
        let id = entries.len();
        Ok(ToolOutput::text(format!(
            "Started job {id}. Read or stop it with the job tool (load_tools has it)."
        )))
    }

    fn list(&self) -> String {
        let describe = |(entry, id): (&Entry, usize)| {
            let state = entry.job.exit().map_or("running".into(), |exit| format!("exit {exit}"));
            format!("job {id} ({state}): {}", entry.command)
        };
        let lines: Vec<String> = self.0.lock().iter().zip(1..).map(describe).collect();
        if lines.is_empty() {
            "No jobs. Start one with bash and background=true.".into()
        } else {
            lines.join("\n")
        }
    }

    /// With no id, the only job.
    fn find(&self, id: Option<usize>) -> Option<(usize, Entry)> {
        let entries = self.0.lock();
        let id = id.or((entries.len() == 1).then_some(1))?;
        Some((id, entries.get(id.checked_sub(1)?)?.clone()))
    }
}

pub(crate) struct JobTool {
    pub jobs: Jobs,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Args {
    #[serde(default)]
    action: Action,
    id: Option<usize>,
    /// Seconds that read waits for the job to end (default 2)
    wait_s: Option<f64>,
}

#[derive(Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Action {
    #[default]
    #[serde(alias = "wait")]
    Read,
    Stop,
    List,
}

#[async_trait]
impl TypedTool for JobTool {
    type Args = Args;
    const NAME: &'static str = "job";
    const CAPABILITY: Capability = Capability::Shell;
    const DESCRIPTION: &'static str = "Read a background command's new output, stop it, or list them all.";

    fn effect_of(&self, _: &Args) -> Result<Effect, String> {
        Ok(Effect::Internal)
    }

    async fn call(&self, args: Args, context: ToolContext<'_>) -> ToolOutput {
        if args.action == Action::List {
            return ToolOutput::text(self.jobs.list());
        }
        let Some((id, Entry { job, is_confined, .. })) = self.jobs.find(args.id) else {
            return ToolOutput::error(format!("give the id of a job.\n{}", self.jobs.list()));
        };
        if args.action == Action::Stop {
            return ToolOutput::text(format!("Stopped job {id}.\n{}", job.stop().await.output));
        }
        let patience = Duration::from_secs_f64(args.wait_s.unwrap_or(DEFAULT_WAIT_S).clamp(0.0, MAX_WAIT_S));
        let Some(JobOutput { output, exit }) = context.cancel.run_until_cancelled(job.read(patience)).await
        else {
            return ToolOutput::error(format!("the wait for job {id} was cancelled."));
        };
        match exit {
            None => ToolOutput {
                polling: true,
                ..ToolOutput::text(format!("Job {id} is still running.\n{output}"))
            },
            Some(0) => ToolOutput::text(format!("Job {id} ended with exit 0.\n{output}")),
            Some(exit) => {
                let hint = if is_confined { sandbox_hint(&output) } else { "" };
                ToolOutput {
                    is_error: true,
                    ..ToolOutput::text(format!("[exit {exit}] job {id}\n{output}{hint}"))
                }
            }
        }
    }
}
