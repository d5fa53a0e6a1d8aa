//! `bash`: runs a command, and says truthfully how it ended.

use std::time::Duration;

use async_trait::async_trait;
use collie_host::{Dialect, Ending, Finished, Script, Shell};
use collie_protocol::{CallSummary, Capability, Effect, ToolContext, ToolKind, ToolOutput, TypedTool};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::MAX_RESULT_BYTES;
use crate::files::Files;
use crate::job::Jobs;

const DEFAULT_TIMEOUT_S: f64 = 120.0;
const MAX_TIMEOUT_S: f64 = 3600.0;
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
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Args {
    command: String,
    /// Default 120
    #[serde(alias = "timeout")]
    timeout_s: Option<f64>,
    /// Return a job id at once, for servers and long runs
    #[serde(default)]
    background: bool,
    /// Ask to leave the sandbox, only after it blocked the command
    #[serde(default)]
    unconfined: bool,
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
        Ok(Effect::Command { command: args.command.clone(), unconfined: args.unconfined })
    }

    async fn call(&self, args: Args, context: ToolContext<'_>) -> ToolOutput {
        let script = Script {
            command: &args.command,
            cwd: self.files.cwd(),
            unconfined: args.unconfined,
            pipefail: false,
            max_output: MAX_RESULT_BYTES,
        };
        let is_confined = self.shell.is_confined() && !args.unconfined;
        let seconds =
            args.timeout_s.filter(|seconds| *seconds > 0.0).unwrap_or(DEFAULT_TIMEOUT_S).min(MAX_TIMEOUT_S);
        let output = if args.background {
            self.jobs.start(&args.command, is_confined, || self.shell.start(script))
        } else {
            let running =
                self.shell.run(script, Duration::from_secs_f64(seconds), context.cancel, context.progress);
            self.files.as_our_own(running).await.map(|finished| report(finished, seconds, is_confined))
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
