use anyhow::anyhow;
use clap::{Args, Subcommand};
use collie_morning::{Options, SavedReports};
use jiff::civil::Date;

use crate::exit::Exit;
use crate::{flags, show, terminal};

#[derive(Args)]
pub struct Report {
    #[command(subcommand)]
    action: Option<Action>,
    /// Print the report as one JSON object
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Action {
    /// Read your mail, events, repositories and Collie's own work, and write today's report
    Build {
        /// Show nothing to a model. A template writes the report, and no reply is drafted
        #[arg(long)]
        no_model: bool,
        /// Draft no replies
        #[arg(long)]
        no_drafts: bool,
    },
    /// Print a saved report (the default)
    Show {
        /// Such as 2030-01-31 [default: the latest]
        date: Option<Date>,
    },
}

impl Report {
    pub fn run(self) -> anyhow::Result<Exit> {
        let host = flags::host()?;
        let report = match self.action.unwrap_or(Action::Show { date: None }) {
            Action::Show { date } => {
                let missing = || anyhow!("there is no such report. `collie report build` writes today's.");
                SavedReports::of(&host.paths).read(date)?.ok_or_else(missing)?
            }
            Action::Build { no_model, no_drafts } => {
                host.settings.validate()?;
                terminal::unless_stopped(collie_morning::build(&host, Options { no_model, no_drafts }))??
            }
        };
        flags::Format { json: self.json }.show(&report, || show::morning_report(&report));
        Ok(Exit::Success)
    }
}
