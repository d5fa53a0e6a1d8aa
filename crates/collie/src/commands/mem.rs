use std::path::PathBuf;

use anyhow::{anyhow, bail};
use clap::{Args, Subcommand};
use collie_extensions::memory;
use collie_memory::{Access, Draft, Memory, Model, Note};
use collie_protocol::text::count;
use collie_runtime::Host;
use collie_tui::setup::{self, Bar};
use serde_json::json;

use crate::exit::Exit;
use crate::{flags, show, terminal};

const MAX_IMPORT_BYTES: u64 = 64 << 20;

#[derive(Args)]
pub struct Mem {
    #[command(subcommand)]
    action: Option<Action>,
    /// Work in this folder
    #[arg(long, global = true, value_name = "DIR")]
    cwd: Option<PathBuf>,
    #[command(flatten)]
    format: flags::Format,
}

#[derive(Subcommand)]
enum Action {
    /// Remember one fact about this project
    Add {
        #[arg(required = true)]
        text: Vec<String>,
        /// More words to find it by
        #[arg(long, value_name = "WORDS")]
        keys: Option<String>,
        /// Remember it in every project
        #[arg(long)]
        global: bool,
    },
    /// Find notes by keyword and by meaning
    Search {
        #[arg(required = true)]
        query: Vec<String>,
        /// The most notes to show
        #[arg(long, value_name = "N", default_value_t = 10)]
        limit: usize,
    },
    /// List the notes, the newest first
    #[command(alias = "ls")]
    List {
        /// The most notes to show
        #[arg(long, value_name = "N")]
        limit: Option<u32>,
    },
    /// Delete notes for good
    Forget {
        #[arg(required = true, value_name = "ID")]
        ids: Vec<i64>,
    },
    /// Print the notes, one JSON object a line
    Export,
    /// Add the notes of an export, or of a list in plain text or Markdown
    Import {
        /// The file, or - for standard input
        file: PathBuf,
    },
    /// Get the embedding model if need be, and make every note findable by meaning
    Reembed {
        /// Redo the notes that are already done
        #[arg(long)]
        all: bool,
        /// Download the model without asking
        #[arg(long)]
        yes: bool,
    },
}

impl Mem {
    pub fn run(mut self) -> anyhow::Result<Exit> {
        let host = flags::host()?;
        let root = host.locate(flags::folder(&self.cwd))?.0;
        let open = |access| memory::open(&host, &root, access);
        match self.action.take().unwrap_or(Action::List { limit: None }) {
            Action::Add { text, keys, global } => {
                let draft = Draft {
                    text: text.join(" "),
                    keys: keys.unwrap_or_default(),
                    global,
                    ..Draft::default()
                };
                let mut memory = open(Access::Write)?;
                let (id, is_new) = memory.add(&draft)?;
                memory.embed_note(id).unwrap_or_else(|cause| show::note(&cause.to_string()));
                let said = if is_new { "Remembered as note" } else { "That is already note" };
                self.format.say(&json!({"id": id, "added": is_new}), &format!("{said} {id}."));
            }
            Action::Search { query, limit } => {
                let memory = open(Access::Read)?;
                self.list(&memory.search(&query.join(" "), limit)?, "No note matches.");
                if !self.format.json && memory.counts().is_ok_and(|counts| counts.embedded < counts.notes) {
                    show::note(
                        "some notes can be found by keyword only; `collie mem reembed` adds their meaning",
                    );
                }
            }
            Action::List { limit } => {
                self.list(&open(Access::Read)?.list(limit)?, "No notes. Add one with `collie mem add TEXT`.");
            }
            Action::Forget { ids } => {
                let notes = open(Access::Read)?.forget(&ids)?;
                let lines: Vec<String> =
                    notes.iter().map(|note| format!("Forgot: {}", note.content.text)).collect();
                self.format.say(&json!({ "forgotten": notes }), &lines.join("\n"));
            }
            Action::Export if self.format.json => self.list(&open(Access::Read)?.list(None)?, ""),
            Action::Export => show::exactly(&open(Access::Read)?.export()?),
            Action::Import { file } => {
                let bytes = collie_host::input::read_file_or_stdin(&file, MAX_IMPORT_BYTES)
                    .map_err(|cause| anyhow!("cannot read {}: {cause}.", file.display()))?;
                let mut memory = open(Access::Write)?;
                let (added, known) = memory.import(&bytes)?;
                if let Err(cause) = embed(&memory, false) {
                    show::note(&cause.to_string());
                }
                let said = format!("Added {}; {known} were here already.", count(added, "note"));
                self.format.say(&json!({"added": added, "known": known}), &said);
            }
            Action::Reembed { all, yes } => {
                install(&host, yes)?;
                let embedded = embed(&open(Access::Read)?, all)?;
                let said = format!("Embedded {}. Search by meaning is on.", count(embedded, "note"));
                self.format.say(&json!({ "embedded": embedded }), &said);
            }
        }
        Ok(Exit::Success)
    }

    fn list(&self, notes: &[Note], if_empty: &str) {
        if self.format.json {
            return show::json(&json!({ "notes": notes }));
        }
        let rows = notes.iter().map(|Note { id, content }| {
            let scope = if content.global { "global" } else { "project" };
            [
                id.to_string(),
                show::time(content.created_ms.unwrap_or_default()),
                scope.into(),
                content.text.clone(),
            ]
        });
        show::table(["ID", "ADDED", "SCOPE", "NOTE"], rows, if_empty);
    }
}

pub(super) fn embed(memory: &Memory, is_afresh: bool) -> Result<usize, collie_memory::Error> {
    let mut bar = Bar::default();
    memory.embed(is_afresh, &mut |done, all| bar.show(done, all, ""))
}

fn install(host: &Host, is_agreed: bool) -> anyhow::Result<()> {
    let size = format!("{} ({} MB)", Model::NAME, Model::BYTES / 1_000_000);
    if !(is_agreed || memory::model(host).is_installed() || terminal::confirm(&format!("Download {size}?"))) {
        bail!("search by meaning needs {size}. Add --yes to download it.");
    }
    Ok(setup::install_memory_model(host)??)
}
