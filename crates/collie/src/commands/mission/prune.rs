use std::time::Duration;

use anyhow::bail;
use clap::Args;
use collie_protocol::text::{count, one_line};
use collie_work::Work;
use serde_json::json;

use crate::exit::Exit;
use crate::{flags, show, terminal};

#[derive(Args)]
pub(super) struct Prune {
    /// Only those of work that ended at least this long ago
    #[arg(long, value_name = "TIME", default_value = "30d", value_parser = flags::duration)]
    older_than: Duration,
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
}

impl Prune {
    pub fn run(self, work: &Work, format: flags::Format) -> anyhow::Result<Exit> {
        let leftovers = work.leftovers(self.older_than)?;
        let folders = count(leftovers.len(), "folder");
        if !format.json {
            let rows = leftovers.iter().map(|it| [it.folder.display().to_string(), one_line(&it.goal, 60)]);
            show::table(["FOLDER", "GOAL"], rows, "No work that ended that long ago has a folder.");
        }
        if !leftovers.is_empty()
            && !self.yes
            && (format.json
                || !terminal::confirm(&format!("Delete {folders}, and all that the work wrote there?")))
        {
            bail!("nothing was deleted. Add --yes to delete {folders}.");
        }
        leftovers.iter().try_for_each(|leftover| work.prune(leftover))?;
        if format.json {
            show::json(&json!({ "pruned": leftovers }));
        } else if !leftovers.is_empty() {
            show::out(&format!("Deleted {folders}."));
        }
        Ok(Exit::Success)
    }
}
