use anyhow::bail;
use clap::builder::PossibleValuesParser;
use clap::{Args, Subcommand};
use collie_protocol::text::label;
use collie_protocol::text::{count, plain};
use collie_store::Journal;
use collie_work::Work;
use collie_work::recovery::Uncertain;
use serde_json::json;

use crate::exit::Exit;
use crate::{flags, show};

#[derive(Args)]
pub struct Recovery {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    format: flags::Format,
}

#[derive(Subcommand)]
enum Action {
    /// List the calls whose outcome is unknown (the default)
    #[command(alias = "list")]
    Ls,
    /// Show a session's uncertain calls in full
    Show { session: String },
    /// Record what you found. The call is never run again by this
    Reconcile {
        session: String,
        #[command(flatten)]
        finding: Finding,
    },
}

#[derive(Args)]
pub(super) struct Finding {
    /// It took effect, it did not, or close the run without saying
    #[arg(long, value_parser = PossibleValuesParser::new(["completed", "not_fired", "cancel"]))]
    resolution: String,
    /// Only this call, where there are several
    #[arg(long, value_name = "ID")]
    call: Option<String>,
    /// What you saw, for the model and the record
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    note: String,
    /// Confirm that you have looked
    #[arg(short, long)]
    yes: bool,
}

impl Finding {
    pub fn record(&self, work: &Work, session: &str) -> anyhow::Result<Vec<Uncertain>> {
        if !self.yes {
            bail!("nothing was recorded. Look at what the call acts on, then add --yes.");
        }
        let resolution = self.resolution.parse()?;
        Ok(work.reconcile(session, self.call.as_deref(), resolution, &self.note)?)
    }
}

impl Recovery {
    pub fn run(self) -> anyhow::Result<Exit> {
        let host = flags::host()?;
        let work = Work::open(&host)?;
        match self.action.unwrap_or(Action::Ls) {
            Action::Ls if self.format.json => show::json(&json!({"recovery": work.uncertain()?})),
            Action::Ls => show::work::uncertain(&work.uncertain()?),
            Action::Show { session } => {
                let session = Journal::open(&host.paths.journal())?.find(&session)?;
                let mut calls = work.uncertain()?;
                calls.retain(|call| call.session == session.id);
                if self.format.json {
                    show::json(&json!({"session": session, "recovery": calls}));
                    return Ok(Exit::Success);
                }
                show::out(&format!(
                    "{}  {}\nin {}",
                    session.id,
                    label(&session.title),
                    label(&session.workspace)
                ));
                for Uncertain { call_id, tool, risk, args, .. } in &calls {
                    show::out(&plain(&format!("\n{tool} ({risk}, call {call_id})\n{args:#}")));
                }
                show::note(&match calls.is_empty() {
                    true => "it has no call of unknown outcome".into(),
                    false => format!(
                        "find out, then: collie recovery reconcile {} --resolution completed|not_fired|cancel --yes",
                        session.id
                    ),
                });
            }
            Action::Reconcile { session, finding } => {
                let calls = finding.record(&work, &session)?;
                let words = format!(
                    "Recorded {} for {}. Nothing was run.",
                    finding.resolution,
                    count(calls.len(), "call")
                );
                self.format.say(&json!({"resolution": finding.resolution, "reconciled": calls}), &words);
            }
        }
        Ok(Exit::Success)
    }
}
