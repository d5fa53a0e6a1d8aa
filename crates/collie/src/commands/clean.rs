use clap::Args;
use collie_ops::clean::{self, Item, Kind};
use serde_json::json;

use crate::exit::Exit;
use crate::{flags, show, terminal};

#[derive(Args)]
pub struct Clean {
    /// Also free every project's undo history, after which no earlier run can be undone
    #[arg(long)]
    history: bool,
    /// Free it without asking
    #[arg(short, long)]
    yes: bool,
    /// Print the result as one JSON object. Without --yes, nothing is freed
    #[arg(long)]
    json: bool,
}

impl Clean {
    pub fn run(self) -> anyhow::Result<Exit> {
        let host = flags::host()?;
        // If this project was moved here, its history follows it now and is not taken for a removed project's.
        let _ = host.locate(".".as_ref());
        let items = clean::survey(&host, self.history).map_err(anyhow::Error::from_boxed)?;
        let spare: Vec<&Item> = items.iter().filter(|item| item.kept.is_none()).collect();
        let total: u64 = items.iter().map(|item| item.bytes).sum();
        let freeable: u64 = spare.iter().map(|item| item.bytes).sum();
        if !self.json {
            show::table(
                ["KIND", "OF", "SIZE", "STAYS BECAUSE"],
                items.iter().map(row),
                "Collie keeps nothing yet.",
            );
            show::out(&format!("\n{} in all, of which {} can be freed.", size(total), size(freeable)));
        }
        let is_asked = !self.json && !spare.is_empty();
        let frees = self.yes || (is_asked && terminal::confirm(&format!("Free {}?", size(freeable))));
        let (mut freed, mut errors) = (0, Vec::new());
        if frees {
            for item in spare {
                match item.free() {
                    Ok(is_freed) => freed += if is_freed { item.bytes } else { 0 },
                    Err(cause) => errors.push(cause),
                }
            }
            clean::remove_empty_folders_of_copies(&host.paths.home);
        }
        errors.iter().for_each(|cause| show::error(cause));
        if self.json {
            show::json(&json!({"items": items, "total_bytes": total, "freeable_bytes": freeable,
                               "freed_bytes": freed, "errors": errors}));
        } else if frees {
            show::out(&format!("Freed {}.", size(freed)));
        } else if is_asked {
            show::note("nothing was freed; `collie clean --yes` frees it without asking");
        }
        Ok(Exit::unless(!errors.is_empty()))
    }
}

fn row(item: &Item) -> [String; 4] {
    let kind = match item.kind {
        Kind::Worktree => "worktree",
        Kind::Copies => "copies for checks",
        Kind::UndoHistory => "undo history",
        Kind::RemovedProject => "removed project",
        Kind::Cache => "cache",
        Kind::Download => "download",
        Kind::Other => "other",
    };
    let project = item.project.iter().map(|project| project.display().to_string());
    let owner = project.chain(item.name.clone()).collect::<Vec<_>>().join(": ");
    [kind.into(), owner, size(item.bytes), item.kept.clone().unwrap_or_default()]
}

fn size(bytes: u64) -> String {
    let units = [("GB", 1e9), ("MB", 1e6), ("kB", 1e3)];
    let unit = units.into_iter().find(|(_, size)| bytes as f64 >= *size);
    unit.map_or(format!("{bytes} B"), |(name, size)| format!("{:.1} {name}", bytes as f64 / size))
}
