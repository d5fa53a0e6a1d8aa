use clap::Args;

use crate::exit::Exit;
use crate::flags::{Format, WorkFlags};
use crate::window::{Kind, Shown};
use crate::worktree_flag::WorktreeFlag;

#[derive(Args)]
pub struct App {
    /// Listen here, or on the next free port. 0 takes any
    #[arg(long, value_name = "N", default_value_t = 8800)]
    port: u16,
    /// Print where it is as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    worktree: WorktreeFlag,
    #[command(flatten)]
    work: WorkFlags,
}

impl App {
    pub fn run(mut self) -> anyhow::Result<Exit> {
        let host = self.work.host()?;
        let place = self.worktree.enter_folder(&host, &mut self.work.cwd)?;
        let shown = Shown {
            kind: Kind::App,
            port: self.port,
            cwd: self.work.cwd.clone(),
            format: Format { json: self.json },
        };
        place.leave(shown.serve(&host))?;
        Ok(Exit::Success)
    }
}
