use anyhow::Context;
use clap::{Args, value_parser};
use collie_runtime::{Rounds, Task};

use super::run::carry_out;
use crate::exit::{Demand, Exit};
use crate::flags::{OutputFlags, StrictFlag, WorkFlags};
use crate::terminal;
use crate::worktree_flag::WorktreeFlag;

#[derive(Args)]
pub struct Loop {
    /// More about how to go about it
    task: Option<String>,
    /// What to reach
    #[arg(long, value_name = "TEXT", required_unless_present_any = ["task", "worktree"])]
    goal: Option<String>,
    /// Stop once this command verifies. Without it, the project's check decides
    #[arg(long, visible_alias = "check", value_name = "CMD")]
    until: Option<String>,
    /// The most rounds to play. They share one budget
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = value_parser!(u32).range(1..))]
    max: u32,
    /// Let the final tests judge the change, in place of the starting ones
    #[arg(long)]
    allow_test_changes: bool,
    #[command(flatten)]
    strict: StrictFlag,
    #[command(flatten)]
    worktree: WorktreeFlag,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    work: WorkFlags,
}

impl Loop {
    pub fn run(mut self) -> anyhow::Result<Exit> {
        let host = self.strict.applied_to(self.work.host()?);
        if self.goal.is_none() && self.task.is_none() {
            self.task = Some(self.worktree.take_plain_word().context("give a task, or a goal with --goal.")?);
        }
        let text = self.goal.into_iter().chain(self.task).collect::<Vec<_>>().join("\n\n");
        let mut task = Task {
            cwd: self.work.cwd,
            check: self.until,
            allow_test_changes: self.allow_test_changes,
            rounds: Rounds::Fresh { max: self.max },
            ..terminal::read_task(Some(text), !self.output.stream_json)?
        };
        let place = self.worktree.enter_or_offer(&host, &mut task)?;
        let receipt = place.leave(carry_out(&host, &task, self.output))?;
        Ok(Exit::of(&receipt, Demand::of(task.check.as_deref(), Demand::Proof)))
    }
}
