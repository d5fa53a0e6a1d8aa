use std::path::Path;

use clap::{Args, Subcommand};
use collie_protocol::text::plain;
use collie_runtime::{Host, Transcript};
use collie_store::{Journal, SessionInfo};
use serde_json::json;

use crate::exit::Exit;
use crate::{flags, show};

/// The version of what `sessions export` writes.
const EXPORT_FORMAT: &str = "collie.session/1";

#[derive(Args)]
pub struct Sessions {
    #[command(subcommand)]
    action: Option<Action>,
    /// Print the result as one JSON object
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Action {
    /// List sessions, the latest first (the default)
    List {
        /// Only those of this project
        #[arg(long)]
        here: bool,
        /// How many to list
        #[arg(long, value_name = "N", default_value_t = 50)]
        limit: u32,
    },
    /// Show a session's conversation and verdicts
    Show { id: String },
    /// Copy a session, to go on with the copy in another direction
    Fork { id: String },
    /// Print everything in a session as JSON
    Export {
        id: String,
        /// Print it as Markdown instead
        #[arg(long, conflicts_with = "json")]
        markdown: bool,
        /// Print it as a trajectory for Harbor instead
        #[arg(long, conflicts_with = "markdown")]
        atif: bool,
    },
}

impl Sessions {
    pub fn run(self) -> anyhow::Result<Exit> {
        let host = flags::host()?;
        let journal = Journal::open(&host.paths.journal())?;
        let read = |id: &str| Transcript::read(&host, &journal, id);
        match self.action.unwrap_or(Action::List { here: false, limit: 50 }) {
            Action::List { here, limit } => {
                let root = here
                    .then(|| host.locate(Path::new(".")))
                    .transpose()?
                    .map(|(root, _)| root.display().to_string());
                list(&host, &journal.list(root.as_deref(), limit)?, self.json);
            }
            Action::Fork { id } if self.json => show::json(&journal.fork(&id)?),
            Action::Fork { id } => {
                let fork = journal.fork(&id)?.id;
                show::out(&fork);
                show::note(&format!("go on with it: collie run --resume {fork} \"TASK\""));
            }
            Action::Show { id } if !self.json => transcript(&read(&id)?, show::Detail::Brief),
            Action::Export { id, atif: true, .. } => {
                let Transcript { session, entries, .. } = read(&id)?;
                show::json(&collie_lab::trajectory(&session, &entries));
            }
            Action::Export { id, markdown: true, .. } => transcript(&read(&id)?, show::Detail::Full),
            Action::Show { id } | Action::Export { id, .. } => {
                let Transcript { session, entries, in_flight } = read(&id)?;
                show::json(
                    &json!({"format": EXPORT_FORMAT, "session": session, "entries": entries, "in_flight": in_flight}),
                );
            }
        }
        Ok(Exit::Success)
    }
}

fn list(host: &Host, sessions: &[SessionInfo], as_json: bool) {
    if as_json {
        return show::json(&json!({ "sessions": sessions }));
    }
    let rows = sessions.iter().map(|session| {
        let verdict = session.verdict.map_or("unfinished", |verdict| verdict.name());
        let workspace = Path::new(&session.workspace);
        let project = workspace
            .strip_prefix(&host.paths.home)
            .map_or(workspace.into(), |rest| Path::new("~").join(rest));
        [session.id.clone(), verdict.into(), project.display().to_string(), session.title.clone()]
    });
    show::table(
        ["SESSION", "VERDICT", "PROJECT", "TASK"],
        rows,
        "No sessions yet. Start one: collie -p \"TASK\"",
    );
}

fn transcript(Transcript { session, entries, in_flight }: &Transcript, detail: show::Detail) {
    show::out(&plain(&show::transcript(session, entries, in_flight, detail)));
}
