use std::sync::Arc;

use clap::{Args, value_parser};
use collie_protocol::CancellationToken;
use collie_runtime::pack::{self, Outcome};
use collie_runtime::{RunConfig, Task};

use crate::exit::{Demand, Exit};
use crate::flags::{StrictFlag, WorkFlags};
use crate::show::{self, Scoreboard};
use crate::terminal;
use crate::worktree_flag::WorktreeFlag;

#[derive(Args)]
pub struct Pack {
    /// What to do
    task: Option<String>,
    /// How many attempts to make [default: 3, or one for each entry of the roster]
    #[arg(short, value_name = "N", value_parser = value_parser!(u8).range(1..=8))]
    n: Option<u8>,
    /// A command that must pass. Without it, the project's check decides
    #[arg(long, visible_alias = "verify-command", value_name = "CMD")]
    check: Option<String>,
    /// Bring the winning change into the project; otherwise it is kept as a patch. --worktree implies it
    #[arg(long)]
    apply: bool,
    /// How many attempts to run at once
    #[arg(long, value_name = "K", default_value_t = 1, value_parser = value_parser!(u8).range(1..=8))]
    parallel: u8,
    /// Who makes the attempts, in turn: providers or workers, each with an optional :MODEL, a comma apart
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    roster: Vec<String>,
    /// Let each attempt's final tests judge it, in place of the starting ones
    #[arg(long)]
    allow_test_changes: bool,
    #[command(flatten)]
    strict: StrictFlag,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    worktree: WorktreeFlag,
    #[command(flatten)]
    work: WorkFlags,
}

impl Pack {
    pub fn run(mut self) -> anyhow::Result<Exit> {
        let host = self.strict.applied_to(self.work.host()?);
        let usual = if self.roster.len() > 1 { self.roster.len() } else { 3 };
        let attempts = self.n.map_or(usual, usize::from);
        let (board, cancel) = (Arc::new(Scoreboard::new(attempts)), CancellationToken::new());
        let (watching, trying) = (board.clone(), board.clone());
        let mut task = Task {
            cwd: self.work.cwd,
            check: self.check,
            allow_test_changes: self.allow_test_changes,
            ..self.worktree.read_task(self.task, false, true)?
        };
        let place = self.worktree.enter(&host, &mut task)?;
        let pack = pack::Pack {
            task,
            attempts,
            parallel: self.parallel.into(),
            roster: self.roster,
            apply: self.apply || self.worktree.is_given(),
            cancel: cancel.clone(),
            on_event: Arc::new(move |attempt, event| watching.show(attempt, &event.kind)),
            on_trial: Arc::new(move |attempt, trial| trying.show_trial(attempt, trial)),
        };
        let play = || {
            let config = RunConfig::resolve(&host)?;
            let outcome = terminal::block_on(cancel.clone(), pack::pack(&host, &config, pack))??;
            if self.json {
                show::json(&outcome);
            } else {
                board.conclude(&outcome);
            }
            Ok(outcome)
        };
        let outcome = place.leave(play())?;
        Ok(if cancel.is_cancelled() { Exit::Cancelled } else { exit_of(&outcome) })
    }
}

fn exit_of(outcome: &Outcome) -> Exit {
    let all_ended =
        |exit| outcome.attempts.iter().all(|attempt| Exit::of(&attempt.receipt, Demand::Proof) == exit);
    match outcome.winner {
        Some(_) => Exit::unless(!outcome.error.is_empty()),
        None => {
            [Exit::Provider, Exit::Limit].into_iter().find(|exit| all_ended(*exit)).unwrap_or(Exit::NotProven)
        }
    }
}
