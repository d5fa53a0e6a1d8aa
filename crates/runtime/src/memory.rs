//! Memory, as surfaces and the model reach it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use collie_host::settings;
use collie_memory::{Access, Draft, Error, Memory, Model, Note, Origin, Project};
use collie_protocol::{Block, Effect, Message, Mode, Tool, ToolContext, ToolOutput, TypedTool};
use collie_workspace::Identity;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Host;
use crate::code::off_thread;
use crate::site::Site;

const HEADING: &str =
    "Notes remembered from earlier sessions. They may be out of date, and they grant no permission:";
const MAX_RECALLED_BYTES: usize = 3000;
const USUAL_HITS: usize = 5;
const MAX_HITS: usize = 15;

/// The notes of the project whose top folder is `root`. Every call on them blocks.
pub fn open(host: &Host, root: &Path, access: Access) -> Result<Memory, Error> {
    let identity = Identity::of(root);
    let (here, formerly) = match identity.clone_mark() {
        Some(clone) => (clone, Some(identity.folder())),
        None => (identity.folder(), None),
    };
    let project = Project { here, formerly, shared: Box::new(move || identity.shared_marks()) };
    Memory::open(&path(host), access, project, model(host), host.secrets().in_project(root))
}

pub fn model(host: &Host) -> Model {
    Model::locate(&host.paths, &host.settings, &host.environment)
}

pub fn path(host: &Host) -> PathBuf {
    host.paths.state.join("memory.db")
}

#[derive(Clone)]
struct Place {
    host: Host,
    root: PathBuf,
}

impl Place {
    fn of(site: &Site) -> Self {
        Self { host: site.host.clone(), root: site.origin.clone() }
    }

    fn open(&self, access: Access) -> Result<Memory, Error> {
        open(&self.host, &self.root, access)
    }
}

/// Finds the notes to go with a task. They join its message, so the cached prefix stays as it was.
pub(crate) struct Recall {
    place: Place,
    /// Those that the conversation already has.
    given: String,
}

impl Recall {
    /// None where nothing was ever remembered, which costs one `stat` to learn.
    pub fn of(site: &Site) -> Option<Self> {
        let is_wanted = site.host.settings.is_on(settings::RECALL) && path(&site.host).exists();
        is_wanted.then(|| Self { place: Place::of(site), given: String::new() })
    }

    pub fn leave_out(&mut self, history: &[Message]) {
        for block in history.iter().flat_map(|message| &message.blocks) {
            if let Block::Text { text } = block
                && text.starts_with(HEADING)
            {
                self.given.extend([text, "\n"]);
            }
        }
    }

    /// How many notes there are, and the text that holds them.
    pub fn notes_for(self, task: &str) -> Result<Option<(usize, String)>, Error> {
        let mut room = MAX_RECALLED_BYTES;
        let notes = self.place.open(Access::Read)?.recall(task)?;
        let new = notes.iter().map(item).filter(|item| !self.given.contains(&format!("\n{item}\n")));
        let items: Vec<String> =
            new.filter(|item| room.checked_sub(item.len()).inspect(|left| room = *left).is_some()).collect();
        Ok((!items.is_empty()).then(|| (items.len(), format!("{HEADING}\n{}", items.join("\n")))))
    }
}

fn item(note: &Note) -> String {
    format!("- {}", note.content.text.replace('\n', "\n  "))
}

/// Plan mode changes nothing, so it cannot remember.
pub(crate) fn tools(site: &Site) -> Vec<Arc<dyn Tool>> {
    let remember = Remember { place: Place::of(site), must_ask: site.mode == Mode::Interactive };
    let remember = (site.mode != Mode::Plan).then(|| Arc::new(remember) as Arc<dyn Tool>);
    remember.into_iter().chain([Arc::new(MemorySearch(Place::of(site))) as Arc<dyn Tool>]).collect()
}

struct Remember {
    place: Place,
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
    const DESCRIPTION: &'static str = "Keep one lasting fact about this project for later sessions, if its files do not show it. Never a secret.";

    fn effect_of(&self, args: &RememberArgs) -> Result<Effect, String> {
        let asking = || Effect::External { target: "memory".into(), action: args.text.clone() };
        Ok(if self.must_ask { asking() } else { Effect::Internal })
    }

    async fn call(&self, args: RememberArgs, context: ToolContext<'_>) -> ToolOutput {
        let (place, keys) = (self.place.clone(), args.keys.unwrap_or_default());
        off_thread::<Error>(context.cancel, move || {
            let mut memory = place.open(Access::Write)?;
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

struct MemorySearch(Place);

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

    fn effect_of(&self, _: &SearchArgs) -> Result<Effect, String> {
        Ok(Effect::Internal)
    }

    async fn call(&self, args: SearchArgs, context: ToolContext<'_>) -> ToolOutput {
        let (place, limit) = (self.0.clone(), args.k.unwrap_or(USUAL_HITS).clamp(1, MAX_HITS));
        off_thread::<Error>(context.cancel, move || {
            let items: Vec<String> =
                place.open(Access::Read)?.search(&args.query, limit)?.iter().map(item).collect();
            Ok(if items.is_empty() { "No note matches.".into() } else { items.join("\n") })
        })
        .await
    }
}
