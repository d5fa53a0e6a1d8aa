use std::path::PathBuf;

use clap::Args;
use collie_protocol::text::{count, label, some_of};
use collie_runtime::Task;
use collie_runtime::undo::{self, CheckpointId, History, Plan, Undone};
use collie_session::{Session, Use};
use serde_json::json;

use crate::exit::Exit;
use crate::{flags, show, terminal};

#[derive(Args)]
pub struct Undo {
    /// The checkpoint to undo [default: the latest that has not been]
    id: Option<u64>,
    /// List this project's checkpoints instead
    #[arg(long, conflicts_with = "id")]
    list: bool,
    /// Overwrite later edits without asking
    #[arg(short, long)]
    yes: bool,
    /// Work in this folder
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    #[command(flatten)]
    format: flags::Format,
}

impl Undo {
    pub fn run(self) -> anyhow::Result<Exit> {
        let host = flags::host()?;
        let history = History::of(&host, flags::folder(&self.cwd))?;
        if self.list {
            return self.list(&history);
        }
        let Some(plan) = history.plan(self.id.map(CheckpointId))? else {
            return Ok(self.refuse("there is nothing to undo in this project.", &[]));
        };
        let conflicts = plan.conflicts();
        if !conflicts.is_empty() && !self.yes {
            let risk = risk(&plan.undo);
            if !terminal::confirm(&format!("{risk} Undo anyway?")) {
                let why =
                    format!("nothing was undone. {risk} Pass --yes to undo anyway; a copy is saved first.");
                return Ok(self.refuse(&why, &conflicts));
            }
        }
        let undone =
            Session::open(&host, &Task::default(), Use::Headless)?.undo(&host, &history, &plan, None)?;
        if self.format.json {
            report_as_json(&plan, &undone)
        } else {
            report(&plan, &undone)
        }
        Ok(Exit::unless(!plan.undo.not_kept.is_empty()))
    }

    fn refuse(&self, why: &str, conflicts: &[String]) -> Exit {
        show::error(why);
        self.format.json_only(&json!({"undone": null, "restored": [], "conflicts": conflicts, "error": why}));
        Exit::NotProven
    }

    fn list(&self, history: &History) -> anyhow::Result<Exit> {
        let checkpoints = history.checkpoints()?;
        let millis = |time| jiff::Timestamp::try_from(time).map_or(0, jiff::Timestamp::as_millisecond);
        if self.format.json {
            let described = checkpoints.iter().map(|each| {
                json!({"id": each.id, "session": each.session, "label": each.label, "created_ms": millis(each.created),
                       "changed": history.files(each), "undone": each.undone})
            });
            show::json(&json!({"checkpoints": described.collect::<Vec<_>>()}));
        } else {
            let rows = checkpoints.iter().map(|each| {
                let files =
                    history.files(each).map_or("unfinished".into(), |files| count(files.len(), "file"));
                let state = if each.undone && !each.label.starts_with("undo of ") { " (undone)" } else { "" };
                [
                    each.id.to_string(),
                    show::time(millis(each.created)),
                    files,
                    format!("{}{state}", label(&each.label)),
                ]
            });
            show::table(["ID", "WHEN", "CHANGED", "TASK"], rows, "No run has changed this project yet.");
        }
        Ok(Exit::Success)
    }
}

fn risk(undo: &undo::Undo) -> String {
    let (edited, unsure) = (some_of(&undo.edited_later), some_of(&undo.unsure));
    let edited = (!edited.is_empty()).then(|| format!("Later edits to {edited} would be overwritten."));
    let unsure = (!unsure.is_empty()).then(|| match undo.checkpoint.end {
        Some(_) => format!("Collie cannot tell whether the run or someone else changed {unsure}."),
        None => {
            format!("That run did not finish, so its changes to {unsure} cannot be told from later ones.")
        }
    });
    Vec::from_iter(edited.into_iter().chain(unsure)).join(" ")
}

fn report(Plan { undo, diffstat }: &Plan, Undone { redo, versions }: &Undone) {
    show::out(&format!(
        "Undid “{}”: {} put back.",
        label(&undo.checkpoint.label),
        count(diffstat.len(), "file")
    ));
    show::diffstat(diffstat).iter().for_each(|line| show::out(line));
    for (path, place) in versions {
        show::note(&format!(
            "another version of {}, which may be someone else's, is in {}",
            label(path),
            label(&place.to_string_lossy())
        ));
    }
    if !undo.reinstalled.is_empty() {
        show::note(&format!("the run reinstalled {}, which stays as it is", some_of(&undo.reinstalled)));
    }
    if !undo.not_kept.is_empty() {
        show::error(&format!("no copy could be made, so not put back: {}", some_of(&undo.not_kept)));
    }
    redo.iter().for_each(|id| show::note(&format!("`collie undo {id}` takes this back")));
}

fn report_as_json(Plan { undo, diffstat }: &Plan, Undone { redo, versions }: &Undone) {
    let restored: Vec<&str> = diffstat.iter().map(|file| file.path.as_str()).collect();
    let versions =
        versions.iter().map(|(path, place)| json!({"path": path, "kept_at": place.to_string_lossy()}));
    show::json(&json!({
        "undone": undo.checkpoint.id,
        "restored": restored,
        "not_kept": undo.not_kept,
        "reinstalled": undo.reinstalled,
        "other_versions": versions.collect::<Vec<_>>(),
        "redo": redo,
        "error": "",
    }));
}
