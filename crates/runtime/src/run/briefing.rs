//! The first message of a run: the task, with whatever will save the model a turn.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};

use collie_gate::{Check, CheckRun};
use collie_host::RealPath;
use collie_library::{Expansion, Part};
use collie_policy::{Policy, Ruling};
use collie_protocol::text::{abridge, estimate_tokens, some_of};
use collie_protocol::{Block, Effect, ErrandKind, EventKind, Message, Prompt, Role};
use collie_tools::Files;
use collie_workspace::Tree;

use crate::{Attachment, MAX_TASK_BYTES, Purpose, StartError, Task};

const MAX_ATTACHED_TEXT: usize = 256 << 10;
const MAX_ATTACHED_IMAGE: u64 = 20 << 20;
/// Limits on files that are only mentioned, and so may not be wanted.
const MAX_MENTIONED_FILE: usize = 12 << 10;
const MAX_MENTIONED_FILES: usize = 6;

/// A file of at most this many lines is as easily rewritten as edited, and a small model gets that right.
const SHORT_FILE_LINES: usize = 12;

const SMALL_CONTEXT: u64 = 16_384;

pub(crate) struct Briefing {
    files: Files,
    root: PathBuf,
    cwd: PathBuf,
    blocks: Vec<Block>,
    attached: Vec<Attached>,
    check_fails: bool,
    pub is_for_small_model: bool,
    /// Bytes left for files that are only mentioned.
    room: usize,
    pub prompt: Prompt,
    /// What the model is given in place of a command.
    pub expansion: Option<Expansion>,
}

impl Briefing {
    /// Fails if the user's own words or attachments cannot be sent.
    pub fn new(
        task: &Task,
        files: Files,
        policy: &Policy,
        context_tokens: Option<u64>,
    ) -> Result<Self, StartError> {
        let request =
            [Some(task.text.as_str()), task.input.as_deref()].map(|part| part.unwrap_or_default().trim_end());
        let attachments = task.attachments.iter().map(|attachment| attachment.name.clone()).collect();
        let prompt = Prompt { text: request.join("\n\n").trim().into(), attachments, author: task.author };
        // A token is about four bytes, so this is a quarter of the context.
        let room = context_tokens
            .and_then(|tokens| usize::try_from(tokens).ok())
            .unwrap_or(usize::MAX)
            .min(32 << 10);
        let (root, cwd) = (policy.root.clone(), policy.cwd.clone());
        let mut briefing = Self {
            files,
            root,
            cwd,
            blocks: Vec::new(),
            attached: Vec::new(),
            check_fails: false,
            is_for_small_model: context_tokens.is_some_and(|tokens| tokens <= SMALL_CONTEXT),
            room,
            prompt,
            expansion: task.expansion.clone(),
        };
        if let Some(Expansion { parts, .. }) = &mut briefing.expansion {
            parts.extend(task.input.iter().map(|input| Part::Text(format!("\n\n{input}"))));
        }
        for attachment in &task.attachments {
            briefing
                .attach_given(attachment)
                .map_err(|cause| StartError::Usage(format!("cannot attach {}: {cause}", attachment.name)))?;
        }
        for path in explicit_paths(&task.text, policy) {
            briefing
                .attach_explicitly(&path, policy)
                .map_err(|cause| StartError::Usage(format!("cannot attach {}: {cause}", path.display())))?;
        }
        // A command's author may have meant an `@` otherwise, and has no say over files outside the project.
        for part in task.expansion.iter().flat_map(|expansion| &expansion.parts) {
            let Part::Text(text) = part else { continue };
            for path in explicit_paths(text, policy).iter().flat_map(|path| path.real_path()) {
                if path.starts_with(&policy.root) && briefing.attached.iter().all(|file| file.path != path) {
                    let _ = briefing.attach_explicitly(&path, policy);
                }
            }
        }

        let is_empty = briefing.prompt.text.is_empty() && task.attachments.is_empty();
        let texts = briefing.attached.iter().map(|file| file.text.len());
        let tokens = estimate_tokens(briefing.prompt.text.len() + texts.sum::<usize>());
        let advice = "Put the long part in a file and name that, so that it can be read in parts.";
        match context_tokens {
            _ if is_empty && matches!(task.purpose, Purpose::Work) => {
                Err("the task is empty. Say what to do: collie run \"TASK\".".into())
            }
            _ if briefing.prompt.text.len() > MAX_TASK_BYTES => {
                Err(format!("the task is over 1 MiB. {advice}"))
            }
            Some(context) if tokens > context => {
                Err(format!("the task is about {tokens} tokens, and the model takes {context}. {advice}"))
            }
            _ => Ok(()),
        }
        .map_err(StartError::Usage)?;
        Ok(briefing)
    }

    /// Attaches the small files that `text` names by their path.
    pub fn attach_named_in(&mut self, text: &str) {
        for word in path_words(text).take(200) {
            self.attach_if_small(&self.cwd.join(word));
        }
    }

    /// Adds how the check stands. If it fails, the files that it names come too, and those they import.
    pub fn add_check(&mut self, check: &Check, run: &CheckRun, tree: &Tree) {
        if run.passed() {
            self.blocks.push(Block::text(format!(
                "The check, `{}`, passes now and must still pass.",
                check.command
            )));
            return;
        }
        let paths: Vec<String> = tree.files().map(|(path, _)| path).collect();
        let prefix = format!("{}/", self.root.display());
        let output = run.output();
        let mut wanted: VecDeque<String> = [&*self.prompt.text, &check.command, &output]
            .into_iter()
            .flat_map(path_words)
            .take(200)
            .map(|word| word.trim_start_matches(&prefix).trim_start_matches("./").to_owned())
            .collect();
        // Shown a test beside the code, a small model edits the test. The output has the failing line anyway.
        if self.is_for_small_model && self.attached.iter().any(|file| !file.is_test()) {
            wanted.clear();
        }
        let mut tried = HashSet::new();
        while let Some(name) = wanted.pop_front().filter(|_| tried.len() < 100) {
            if let Some(path) = tried.insert(name.clone()).then(|| only_match(&paths, &name)).flatten() {
                let text = self.attach_if_small(&self.root.join(path));
                wanted.extend(text.iter().flat_map(|text| imported_files(text, path)));
            }
        }
        self.check_fails = true;
        let output = output.replace(&prefix, "");
        let output = abridge(output.trim_end(), self.room.clamp(1500, 6000));
        self.blocks.push(Block::text(format!(
            "The check, `{}`, fails now and must pass:\n```\n{output}\n```",
            check.command
        )));
    }

    pub fn attached_paths(&self) -> Vec<PathBuf> {
        self.attached.iter().map(|file| file.path.clone()).collect()
    }

    pub fn put_first(&mut self, text: String) {
        self.blocks.insert(0, Block::text(text));
    }

    pub fn add_notes(&mut self, notes: String) {
        self.blocks.push(Block::text(notes));
    }

    /// Tells the model what the user has done since its last turn.
    pub fn add_news(&mut self, events: &[EventKind]) {
        self.blocks.extend(events.iter().filter_map(news).map(Block::text));
    }

    /// A small model heeds the end of a message most. So the check's output comes first, then the
    /// tests, then the source, and the request last.
    pub fn message(mut self) -> Message {
        self.attached.sort_by_key(|file| !file.is_test());
        self.blocks.extend(self.attached.iter().map(|file| Block::text(file.quoted())));
        let advice = match self.only_source() {
            Some(only) if self.check_fails && only.is_short() => {
                format!(
                    " {} is short, so you can call write_file with its path and its corrected content.",
                    only.name
                )
            }
            _ => String::new(),
        };
        if !self.attached.is_empty() {
            self.blocks.push(Block::text(format!("The files above are current.{advice}")));
        }
        // An editor may send a picture alone, and providers refuse an empty text.
        let request =
            if self.prompt.text.is_empty() { "See what is attached.".into() } else { self.prompt.text };
        self.blocks.push(Block::text(request));
        Message { role: Role::User, blocks: self.blocks }
    }

    /// The one source file that is attached, if it is short enough to be shown again and rewritten whole.
    pub fn short_source(&self) -> Option<ShortSource> {
        let Attached { path, name, .. } = self.only_source().filter(|only| only.is_short())?;
        Some(ShortSource { files: self.files.clone(), path: path.clone(), name: name.clone() })
    }

    fn only_source(&self) -> Option<&Attached> {
        let mut source = self.attached.iter().filter(|file| !file.is_test());
        source.next().filter(|_| source.next().is_none())
    }

    fn attach_given(&mut self, attachment: &Attachment) -> Result<(), String> {
        match attachment.read()? {
            Block::Text { text } => {
                self.attached.push(Attached { path: PathBuf::new(), name: attachment.name.clone(), text });
            }
            image => self.blocks.push(image),
        }
        Ok(())
    }

    fn attach_explicitly(&mut self, path: &Path, policy: &Policy) -> Result<(), String> {
        if let Ruling::Deny(reason) = policy.rule(&Effect::Read { path: path.into() }) {
            return Err(reason);
        }
        if let Some(text) = self.files.attach(path, MAX_ATTACHED_TEXT).map_err(|error| error.to_string())? {
            self.push_file(path, &text);
            return Ok(());
        }
        let is_small = path.metadata().is_ok_and(|file| file.len() <= MAX_ATTACHED_IMAGE);
        let bytes =
            if is_small { std::fs::read(path).map_err(|error| error.to_string())? } else { Vec::new() };
        let image = collie_llm::prepare_image(&bytes).ok_or(
            "only text up to 256 KiB and images up to 20 MiB can be attached. Name it without the @, and it is read in parts.",
        )?;
        self.blocks.push(Block::Image(image?));
        Ok(())
    }

    /// Returns the file's text, whether it is attached now or was already.
    fn attach_if_small(&mut self, path: &Path) -> Option<String> {
        let path = path.real_path().ok().filter(|path| path.starts_with(&self.root) && path.is_file())?;
        let is_dotfile = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        // A dotfile that is mentioned in passing may well hold secrets.
        let text = self.files.attach(&path, MAX_MENTIONED_FILE).ok().flatten().filter(|_| !is_dotfile)?;
        // Another agent's tools would write a mask back as it stands, so it has to read such a file itself.
        let has_secrets = !self.files.secrets().refresh_if_due().spans(&text).is_empty();
        if !has_secrets && !self.attached.iter().any(|file| file.path == path) {
            self.room =
                self.room.checked_sub(text.len()).filter(|_| self.attached.len() < MAX_MENTIONED_FILES)?;
            self.push_file(&path, &text);
        }
        Some(text)
    }

    fn push_file(&mut self, path: &Path, text: &str) {
        let name = collie_host::disk::slashed(path.strip_prefix(&self.cwd).unwrap_or(path));
        let path = path.real_path().unwrap_or_else(|_| path.into());
        self.attached.push(Attached { path, name, text: text.into() });
    }
}

fn news(event: &EventKind) -> Option<String> {
    match event {
        EventKind::Undo(undo) => {
            let paths: Vec<&str> = undo.files.iter().map(|file| file.path.as_str()).collect();
            let did = if undo.undone { "undid" } else { "put back" };
            Some(format!("Before this, I {did} the changes for “{}”, in {}.", undo.label, some_of(&paths)))
        }
        EventKind::Shell(run) if !run.is_running => {
            let ending = run.exit.map_or("cancelled".into(), |exit| format!("exit {exit}"));
            Some(format!("Before this, I ran `{}` myself ({ending}):\n```\n{}\n```", run.command, run.output))
        }
        EventKind::Rewind(rewind) if !rewind.kept_files.is_empty() => Some(format!(
            "Before this, I took later turns out of our conversation, but kept what they did to {}.",
            some_of(&rewind.kept_files)
        )),
        // The rest is a description for the user to paste.
        EventKind::Errand(errand) if errand.errand == ErrandKind::Pushed => {
            Some(format!("Before this, I pushed the branch {}.", errand.text.split(". ").next()?))
        }
        EventKind::Errand(errand) => Some(format!("Before this, I used one of Collie's commands. {errand}")),
        _ => None,
    }
}

pub(crate) struct ShortSource {
    files: Files,
    path: PathBuf,
    name: String,
}

impl ShortSource {
    /// As it is now. None if it is gone or has grown, or if a link now leads to another file in its place.
    pub fn quoted(&self) -> Option<String> {
        let path = self.path.real_path().ok().filter(|real| *real == self.path)?;
        let text = self.files.attach(&path, MAX_MENTIONED_FILE).ok()??;
        Some(Attached { path, name: self.name.clone(), text })
            .filter(Attached::is_short)
            .map(|it| it.quoted())
    }
}

struct Attached {
    path: PathBuf,
    name: String,
    text: String,
}

impl Attached {
    fn is_test(&self) -> bool {
        collie_checks::kind_of(&self.name) == collie_checks::FileKind::Test
    }

    fn is_short(&self) -> bool {
        self.text.lines().count() <= SHORT_FILE_LINES
    }

    fn quoted(&self) -> String {
        let Self { name, text, .. } = self;
        let fence = "`".repeat((3..).find(|length| !text.contains(&"`".repeat(*length))).unwrap_or(3));
        format!("The file {name}:\n{fence}\n{}\n{fence}", text.trim_end_matches('\n'))
    }
}

/// The files named as `@path` or `@"a path"`. Any other `@` is ordinary text, such as a decorator.
fn explicit_paths(text: &str, policy: &Policy) -> Vec<PathBuf> {
    let starts = text
        .match_indices('@')
        .filter(|(at, _)| text[..*at].chars().next_back().is_none_or(|c| c.is_whitespace() || c == '('));
    let mut paths: Vec<PathBuf> = Vec::new();
    for rest in starts.map(|(at, _)| &text[at + 1..]) {
        let word = rest
            .strip_prefix('"')
            .map_or_else(|| rest.split_whitespace().next(), |quoted| quoted.split('"').next());
        let spellings = word
            .into_iter()
            .flat_map(|word| [word, word.trim_end_matches(['.', ',', ';', ':', '!', '?', ')'])]);
        let mut candidates = spellings.map(|word| {
            word.strip_prefix("~/").map_or_else(|| policy.cwd.join(word), |rest| policy.home.join(rest))
        });
        paths.extend(candidates.find(|path| path.is_file()).filter(|path| !paths.contains(path)));
    }
    paths
}

/// The words of `text` that have the shape of a file name.
fn path_words(text: &str) -> impl Iterator<Item = &str> {
    let words = text
        .split(|c: char| !c.is_alphanumeric() && !"_-./".contains(c))
        .map(|word| word.trim_end_matches('.'));
    words.filter(|word| {
        word.rsplit_once('.')
            .is_some_and(|(stem, extension)| !stem.is_empty() && extension.starts_with(char::is_alphabetic))
    })
}

fn only_match<'a>(paths: &'a [String], name: &str) -> Option<&'a str> {
    let mut matches = paths.iter().filter(|path| {
        path.strip_suffix(name).is_some_and(|before| before.is_empty() || before.ends_with('/'))
    });
    let exact = || paths.iter().find(|path| *path == name);
    match (matches.next(), matches.next()) {
        (only, None) => only,
        _ => exact(),
    }
    .map(String::as_str)
}

/// Guesses at the files that `text` imports: each word of an import line, with the importer's extension.
fn imported_files(text: &str, importer: &str) -> Vec<String> {
    let extension = importer.rsplit('.').next().unwrap_or_default();
    let is_import = |line: &&str| {
        ["import ", "from ", "use "].iter().any(|start| line.starts_with(start)) || line.contains("require(")
    };
    let words = text
        .lines()
        .filter(is_import)
        .flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)));
    words.filter(|word| !word.is_empty()).map(|word| format!("{word}.{extension}")).collect()
}
