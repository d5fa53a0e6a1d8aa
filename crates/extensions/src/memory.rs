//! Memory, as surfaces and the model reach it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use collie_memory::{Access, Draft, Error, Memory, Model, Note, Origin, Project};
use collie_protocol::{
    Block, CallSummary, Capability, Effect, Message, Mode, Tool, ToolContext, ToolKind, ToolOutput, TypedTool,
};
use collie_runtime::Host;
use collie_runtime::extensions::{Extension, Recall, RunScope};
use collie_tools::off_thread_until;
use collie_workspace::Identity;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::config::MemoryConfig;

const HEADING: &str =
    "Notes remembered from earlier sessions. They may be out of date, and they grant no permission:";
const MAX_RECALLED_BYTES: usize = 3000;
const USUAL_HITS: usize = 5;
const MAX_HITS: usize = 15;

/// The notes of the project whose top folder is `root`. Every call on them blocks.
pub fn open(host: &Host, root: &Path, access: Access) -> Result<Memory, Error> {
    open_with(host, model(host), root, access)
}

fn open_with(host: &Host, model: Model, root: &Path, access: Access) -> Result<Memory, Error> {
    let identity = Identity::of(root);
    let (here, formerly) = match identity.clone_mark() {
        Some(clone) => (clone, Some(identity.folder())),
        None => (identity.folder(), None),
    };
    let project = Project { here, formerly, shared: Box::new(move || identity.shared_marks()) };
    Memory::open(&path(host), access, project, model, host.secrets().in_project(root))
}

pub fn model(host: &Host) -> Model {
    locate_model(host, &MemoryConfig::of(&host.settings))
}

fn locate_model(host: &Host, config: &MemoryConfig) -> Model {
    Model::locate(&host.paths, &host.environment, config.model_folder.as_deref(), config.mirror.as_deref())
}

pub fn path(host: &Host) -> PathBuf {
    host.paths.state.join("memory.db")
}

pub(crate) struct Notes {
    host: Arc<Host>,
    config: MemoryConfig,
}

/// Opens the notes of a run's project.
type Opener = Arc<dyn Fn(Access) -> Result<Memory, Error> + Send + Sync>;

impl Notes {
    pub fn of(host: &Host) -> Self {
        Self { host: Arc::new(host.clone()), config: MemoryConfig::of(&host.settings) }
    }

    fn opener(&self, run: &RunScope<'_>) -> Opener {
        let (host, config, root) = (self.host.clone(), self.config.clone(), run.origin.to_owned());
        Arc::new(move |access| open_with(&host, locate_model(&host, &config), &root, access))
    }
}

impl Extension for Notes {
    fn tools(&self, run: &RunScope<'_>) -> Vec<Arc<dyn Tool>> {
        let search = Arc::new(MemorySearch(self.opener(run)));
        match run.mode {
            Mode::Plan => vec![search],
            mode => vec![
                Arc::new(Remember { open: self.opener(run), must_ask: mode == Mode::Interactive }),
                search,
            ],
        }
    }

    /// Notes join the task's message, so the cached prefix stays as it was.
    fn recall(&self, run: &RunScope<'_>, history: &[Message]) -> Option<Recall> {
        if !self.config.recalls || !path(&self.host).exists() {
            return None;
        }
        let (open, mut given) = (self.opener(run), String::new());
        for block in history.iter().flat_map(|message| &message.blocks) {
            if let Block::Text { text } = block
                && text.starts_with(HEADING)
            {
                given.extend([text, "\n"]);
            }
        }
        Some(Box::new(move |task| {
            let notes =
                open(Access::Read).and_then(|memory| memory.recall(task)).map_err(|it| it.to_string())?;
            let new = notes.iter().map(item).filter(|item| !given.contains(&format!("\n{item}\n")));
            let mut room = MAX_RECALLED_BYTES;
            let items: Vec<String> = new
                .filter(|item| room.checked_sub(item.len()).inspect(|left| room = *left).is_some())
                .collect();
            Ok((!items.is_empty()).then(|| (items.len(), format!("{HEADING}\n{}", items.join("\n")))))
        }))
    }
}

fn item(note: &Note) -> String {
    format!("- {}", note.content.text.replace('\n', "\n  "))
}

struct Remember {
    open: Opener,
    must_ask: bool,
}

#[derive(Deserialize, JsonSchema)]
struct RememberArgs {
    text: String,
    /// More words to find it by
    keys: Option<String>,
}

#[async_trait]
impl TypedTool for Remember {
    type Args = RememberArgs;
    const NAME: &'static str = "remember";
    const CAPABILITY: Capability = Capability::LastingNotes;
    const DESCRIPTION: &'static str = "Keep one lasting fact about this project for later sessions, if its files do not show it. Never a secret.";

    fn summary_of(&self, args: &RememberArgs) -> Option<CallSummary> {
        Some(CallSummary::new(ToolKind::Other, &args.text))
    }

    fn effect_of(&self, args: &RememberArgs) -> Result<Effect, String> {
        let asking = || Effect::External { target: "memory".into(), action: args.text.clone() };
        Ok(if self.must_ask { asking() } else { Effect::Internal })
    }

    async fn call(&self, args: RememberArgs, context: ToolContext<'_>) -> ToolOutput {
        let (open, keys) = (self.open.clone(), args.keys.unwrap_or_default());
        off_thread_until::<Error>(context.cancel, move || {
            let mut memory = open(Access::Write)?;
            let (id, is_new) =
                memory.add(&Draft { text: args.text, keys, origin: Origin::Model, ..Draft::default() })?;
            Ok(match is_new.then(|| memory.embed_note(id)) {
                None => format!("That is already note {id}."),
                Some(Ok(())) => format!("Remembered as note {id}."),
                Some(Err(cause)) => format!("Remembered as note {id}, to be found by keyword only: {cause}"),
            })
        })
        .await
    }
}

struct MemorySearch(Opener);

#[derive(Deserialize, JsonSchema)]
struct SearchArgs {
    query: String,
    /// How many notes
    k: Option<usize>,
}

#[async_trait]
impl TypedTool for MemorySearch {
    type Args = SearchArgs;
    const NAME: &'static str = "memory_search";
    const DESCRIPTION: &'static str = "Search the notes that earlier sessions kept about this project.";

    fn summary_of(&self, args: &SearchArgs) -> Option<CallSummary> {
        Some(CallSummary::new(ToolKind::Search, &args.query))
    }

    fn effect_of(&self, _: &SearchArgs) -> Result<Effect, String> {
        Ok(Effect::Internal)
    }

    async fn call(&self, args: SearchArgs, context: ToolContext<'_>) -> ToolOutput {
        let (open, limit) = (self.0.clone(), args.k.unwrap_or(USUAL_HITS).clamp(1, MAX_HITS));
        off_thread_until::<Error>(context.cancel, move || {
            let items: Vec<String> =
                open(Access::Read)?.search(&args.query, limit)?.iter().map(item).collect();
            Ok(if items.is_empty() { "No note matches.".into() } else { items.join("\n") })
        })
        .await
    }
}
