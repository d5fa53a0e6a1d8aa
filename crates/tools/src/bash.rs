//! `bash`: runs a command, and says truthfully how it ended.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use collie_host::{Dialect, Ending, Finished, Job, Script, Shell};
use collie_protocol::{CallSummary, Capability, Effect, ToolContext, ToolKind, ToolOutput, TypedTool};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::files::Files;
use crate::jobs::{Entry, Jobs, MAX_RUNNING, Restart};
use crate::overflow::Cutter;

const DEFAULT_TIMEOUT_S: f64 = 120.0;
const MAX_TIMEOUT_S: f64 = 3600.0;
/// Beyond these, the middle of the output is lost.
const MAX_OUTPUT_BYTES: usize = 8 << 20;
const MAX_UNREAD_JOB_BYTES: usize = 1 << 20;
/// Linux takes no longer argument than 128 KiB, and the command is passed as one.
const MAX_COMMAND_BYTES: usize = 120_000;
/// What a stage exits with when a later one, such as `head`, has stopped reading.
const BROKEN_PIPE: i32 = 141;

/// How programs word a refusal by the sandbox, in lower case.
const REFUSALS: &[&str] = &[
    "permission denied",
    "operation not permitted",
    "eacces",
    "eperm",
    "host key verification failed",
    "could not read username",
    "gh auth login",
];

/// How git words it when it cannot get at the key to sign with.
const SIGNING_FAILURES: &[&str] = &["failed to sign", "unable to sign", "failed to write commit object"];

const IN_GIT_BASH: &str =
    "Run a command in a new Git Bash on Windows, in the working folder, with no stdin. Write paths with /.";
const IN_POWERSHELL: &str = "Run a command in a new PowerShell (not bash) in the working folder, with no stdin. \
    Join commands with ;. Variables, brackets and redirections need the user's approval, so keep it plain.";

pub(crate) struct Bash {
    pub shell: Shell,
    pub files: Files,
    pub jobs: Jobs,
    pub cutter: Cutter,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Args {
    command: String,
    /// Default 120
    timeout_s: Option<f64>,
    /// For servers and long runs: gives a job id
    #[serde(default, alias = "run_in_background", alias = "is_background")]
    background: bool,
    /// Ask to leave the sandbox, only if it blocked this
    #[serde(default)]
    unconfined: bool,
    // The rest are what other agents' shells take, and are left out of the schema to keep it small.
    #[schemars(skip)]
    timeout: Option<f64>,
    #[schemars(skip)]
    timeout_ms: Option<f64>,
    #[serde(alias = "cwd")]
    #[schemars(skip)]
    workdir: Option<String>,
    #[serde(default, rename = "dangerouslyDisableSandbox")]
    #[schemars(skip)]
    disables_sandbox: bool,
}

impl Args {
    fn is_unconfined(&self) -> bool {
        self.unconfined || self.disables_sandbox
    }

    fn seconds(&self) -> f64 {
        // Some agents count `timeout` in milliseconds, which shows in a number that is over the limit.
        let timeout = self.timeout.map(|given| if given > MAX_TIMEOUT_S { given / 1000.0 } else { given });
        let seconds = self.timeout_s.or(self.timeout_ms.map(|ms| ms / 1000.0)).or(timeout);
        seconds.filter(|seconds| *seconds > 0.0).unwrap_or(DEFAULT_TIMEOUT_S).min(MAX_TIMEOUT_S)
    }
}

impl Bash {
    /// A `workdir` becomes a `cd`, so that the policy sees where the command runs.
    fn line_of(&self, args: &Args) -> Result<String, String> {
        let Some(folder) = args.workdir.as_deref().filter(|it| self.files.cwd().join(it) != self.files.cwd())
        else {
            return Ok(args.command.clone());
        };
        let path = self.files.literal(folder)?.path;
        if !path.is_dir() {
            return Err(format!("there is no folder {folder}."));
        }
        let path = collie_host::disk::slashed(&path);
        Ok(match self.shell.dialect() {
            Dialect::PowerShell => format!("cd '{}'; {}", path.replace('\'', "''"), args.command),
            _ => format!("cd {}; {}", shlex::try_quote(&path).map_err(|it| it.to_string())?, args.command),
        })
    }

    fn start_job(&self, command: String, unconfined: bool) -> io::Result<ToolOutput> {
        if self.jobs.running() >= MAX_RUNNING {
            return Ok(ToolOutput::error(format!(
                "{MAX_RUNNING} jobs are running. Stop one with the job tool first."
            )));
        }
        let (shell, cwd, line) = (self.shell.clone(), self.files.cwd().to_owned(), command.clone());
        let start: Restart = Arc::new(move || {
            let max_output = MAX_UNREAD_JOB_BYTES;
            shell.start(
                Script { command: &line, cwd: &cwd, unconfined, pipefail: false, max_output },
                detaches(&line),
            )
        });
        let id = self.add_job(start()?, command, unconfined, Some(start));
        Ok(ToolOutput::text(format!(
            "Started job {id}. Read or stop it with the job tool (load_tools has it)."
        )))
    }

    fn add_job(&self, job: Job, command: String, unconfined: bool, restart: Option<Restart>) -> usize {
        let is_confined = self.shell.is_confined() && !unconfined;
        self.jobs.add(Entry { job, command, is_confined, unconfined, restart, state: Default::default() })
    }

    async fn run_to_end(
        &self,
        command: String,
        args: &Args,
        context: ToolContext<'_>,
    ) -> io::Result<ToolOutput> {
        let (unconfined, seconds) = (args.is_unconfined(), args.seconds());
        let (cwd, timeout) = (self.files.cwd(), Duration::from_secs_f64(seconds));
        let script =
            Script { command: &command, cwd, unconfined, pipefail: false, max_output: MAX_OUTPUT_BYTES };
        let running =
            self.shell.run_and_follow(script, timeout, context.cancel, context.progress, detaches(&command));
        let (mut finished, left_running) = self.files.as_our_own(running).await.0?;
        finished.output = self.cutter.cut(finished.output).await;
        let mut output = report(finished, seconds, self.shell.is_confined() && !unconfined);
        if let Some(job) = left_running {
            let id = self.add_job(job, command, unconfined, None);
            output.text +=
                &format!("\n[What this left running is job {id}. Read or stop it with the job tool.]");
        }
        Ok(output)
    }
}

/// Whether `command` may put something in the background with `&`. A wrong yes only costs a short wait.
fn detaches(command: &str) -> bool {
    ["&&", ">&", "<&", "&>", "|&"]
        .iter()
        .fold(command.to_owned(), |rest, other| rest.replace(other, ""))
        .contains('&')
}

#[async_trait]
impl TypedTool for Bash {
    type Args = Args;
    const NAME: &'static str = "bash";
    const CAPABILITY: Capability = Capability::Shell;
    const DESCRIPTION: &'static str = "Run a command in a new shell in the working folder, with no stdin.";

    fn description(&self) -> &'static str {
        match self.shell.dialect() {
            Dialect::PowerShell => IN_POWERSHELL,
            _ if cfg!(windows) => IN_GIT_BASH,
            _ => Self::DESCRIPTION,
        }
    }

    fn summary_of(&self, args: &Args) -> Option<CallSummary> {
        Some(CallSummary::new(ToolKind::Execute, &args.command))
    }

    fn effect_of(&self, args: &Args) -> Result<Effect, String> {
        if args.command.trim().is_empty() || args.command.contains('\0') {
            return Err("the command is empty or holds a NUL.".into());
        }
        if args.command.len() > MAX_COMMAND_BYTES {
            return Err(format!(
                "the command is over {MAX_COMMAND_BYTES} bytes. Put it in a file, and run that."
            ));
        }
        Ok(Effect::Command { command: self.line_of(args)?, unconfined: args.is_unconfined() })
    }

    async fn call(&self, args: Args, context: ToolContext<'_>) -> ToolOutput {
        let output = match self.line_of(&args) {
            Ok(command) if args.background => self.start_job(command, args.is_unconfined()),
            Ok(command) => self.run_to_end(command, &args, context).await,
            Err(cause) => return ToolOutput::error(cause),
        };
        output.unwrap_or_else(|cause| {
            ToolOutput::error(format!("cannot start the command in {}: {cause}.", self.files.cwd().display()))
        })
    }
}

fn report(Finished { ending, output, stages }: Finished, seconds: f64, is_confined: bool) -> ToolOutput {
    let exit = match ending {
        Ending::Exited(exit) => exit,
        Ending::Cancelled => return ToolOutput::error(format!("the command was cancelled.\n{output}")),
        Ending::TimedOut => {
            let advice = "Raise timeout_s, or set background";
            return ToolOutput::error(format!(
                "the command timed out after {seconds} s and was stopped. {advice}.\n{output}"
            ));
        }
    };
    let hides_failure = stages.iter().rev().skip(1).any(|stage| !matches!(*stage, 0 | BROKEN_PIPE));
    let mut status = String::new();
    if hides_failure {
        let stages: Vec<String> = stages.iter().map(i32::to_string).collect();
        status = format!("[exit {exit}] a stage of the pipeline failed: {}\n", stages.join(" | "));
    } else if exit != 0 {
        status = format!("[exit {exit}]\n");
    } else if output.is_empty() {
        status = "(no output)".into();
    }
    let is_error = exit != 0 || hides_failure;
    let hint = if is_error && is_confined { sandbox_hint(&output) } else { "" };
    ToolOutput { is_error, ..ToolOutput::text([&status, &output, hint].concat()) }
}

/// A line to add after the `output` of a confined command that failed, or nothing.
pub(crate) fn sandbox_hint(output: &str) -> &'static str {
    let output = output.to_lowercase();
    if SIGNING_FAILURES.iter().any(|failure| output.contains(failure)) {
        return "\n[The user signs commits and tags, and the sandbox hides their key. Run that git command by itself \
                with unconfined=true, which asks the user. Do not turn signing off.]";
    }
    if !REFUSALS.iter().any(|refusal| output.contains(refusal)) {
        return "";
    }
    "\n[The sandbox may have blocked this: commands can write only to the workspace, $TMPDIR and package \
     caches. They cannot read the home's dot files, change git's hooks, or reach keys, daemons or other commands' \
     processes. If it needs more, retry with unconfined=true, which asks the user. Run a push or a gh command by itself.]"
}
