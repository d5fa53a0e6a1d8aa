use std::sync::Arc;

use clap::Args;
use collie_protocol::Receipt;
use collie_runtime::{Host, SessionChoice, Surface, Task};
use collie_session::{Command, Session, Use};

use crate::exit::{Demand, Exit};
use crate::flags::{OutputFlags, StrictFlag, WorkFlags};
use crate::show::{self, Progress};
use crate::terminal::{self, Prompt};
use crate::worktree_flag::WorktreeFlag;

#[derive(Args)]
pub struct Run {
    /// What to do. Piped input is added to it, and @path attaches a file or an image
    task: Option<String>,
    /// A command that must pass; Collie runs it itself, before and after. `off` runs no check
    #[arg(long, visible_alias = "verify-command", value_name = "CMD")]
    check: Option<String>,
    /// Let the final tests judge the change, in place of the starting ones
    #[arg(long)]
    allow_test_changes: bool,
    #[command(flatten)]
    strict: StrictFlag,
    /// Go on with this project's latest session
    #[arg(long = "continue", conflicts_with = "resume")]
    latest: bool,
    /// Go on with this session
    #[arg(long, value_name = "ID")]
    resume: Option<String>,
    /// Take extra instructions and limits from this persona
    #[arg(long, value_name = "NAME")]
    persona: Option<String>,
    /// Pin a goal for the rest of the session
    #[arg(long, value_name = "TEXT")]
    goal: Option<String>,
    #[arg(short, long, hide = true)]
    print: bool,
    #[command(flatten)]
    worktree: WorktreeFlag,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    work: WorkFlags,
}

impl Run {
    pub fn run(mut self) -> anyhow::Result<Exit> {
        let host = self.strict.applied_to(self.work.host()?);
        let session = match self.resume {
            Some(id) => SessionChoice::Id(id),
            None if self.latest => SessionChoice::Latest,
            None => SessionChoice::New,
        };
        let goes_on = session != SessionChoice::New;
        let mut task = Task {
            cwd: self.work.cwd,
            check: self.check,
            allow_test_changes: self.allow_test_changes,
            goal: self.goal,
            persona: self.persona,
            session,
            ..self.worktree.read_task(self.task, goes_on, !self.output.stream_json)?
        };
        if goes_on && task.text.is_empty() && task.input.is_none() {
            task.text = "Go on with the task.".into();
        }
        let place = self.worktree.enter_or_offer(&host, &mut task)?;
        let receipt = place.leave(carry_out(&host, &task, self.output))?;
        Ok(Exit::of(&receipt, Demand::of(task.check.as_deref(), Demand::NoHarm)))
    }
}

/// Runs `task` headlessly, and reports it in the form that `output` asks for.
pub fn carry_out(host: &Host, task: &Task, output: OutputFlags) -> anyhow::Result<Receipt> {
    carry_out_command(host, task, Command::Prompt(task.clone().into()), output)
}

/// `task` names the session and its folder.
pub fn carry_out_command(
    host: &Host,
    task: &Task,
    command: Command,
    output: OutputFlags,
) -> anyhow::Result<Receipt> {
    let session = Session::open(host, task, Use::Headless)?;
    session.choose_from_flags(host, task)?;
    let progress = Arc::new(Progress::default());
    let watching = progress.clone();
    let mut surface = if output.stream_json {
        Surface::new(show::json)
    } else if output.json {
        Surface::new(|_| {})
    } else {
        Surface::new(move |event| watching.show(&event.kind))
    };
    surface.approver = Prompt::if_attended();
    let receipt =
        terminal::block_on(surface.cancel.clone(), session.carry_out(host, command, surface, None))??;
    if output.json {
        show::json(&receipt);
    } else if !output.stream_json {
        progress.conclude(&receipt);
    }
    Ok(receipt)
}
