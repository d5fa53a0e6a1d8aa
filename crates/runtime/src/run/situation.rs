//! What the model is told of its surroundings with a prompt: the date, git's state, the check and the last verdict.
//! It is never part of the system prompt, and a line is sent again only when it has changed.

use std::path::Path;
use std::time::Duration;

use collie_gate::{CHECKS_FILE, ChecksFile};
use collie_host::Environment;
use collie_protocol::text::{label, one_line, some_of};
use collie_protocol::{Block, Message, Receipt, Role};
use collie_workspace::Repository;

use super::Run;
use crate::ProjectCheck;

pub(super) const HEADING: &str = "Context from Collie:";
/// How long a prompt waits for the list of uncommitted files.
const PATIENCE: Duration = Duration::from_millis(500);
const MAX_FILES_NAMED: usize = 12;
const MAX_MANIFEST_BYTES: u64 = 2 << 20;

#[derive(Default)]
pub(super) struct Situation {
    /// The lines that the conversation already has, oldest first.
    told: Vec<String>,
    last_verdict: Option<String>,
}

impl Situation {
    pub fn new(history: &[Message], last_judged: Option<&Receipt>) -> Self {
        let blocks = history.iter().filter(|message| message.role == Role::User).flat_map(|it| &it.blocks);
        let told = blocks.filter_map(|block| match block {
            Block::Text { text } => text.strip_prefix(HEADING),
            _ => None,
        });
        let last_verdict = last_judged.map(|Receipt { verdict, changed, reason, .. }| {
            let about =
                if changed.is_empty() { String::new() } else { format!(", for {}", some_of(changed)) };
            format!("Last verdict: {verdict}{about}. {}", one_line(reason, 400))
        });
        Self { told: told.flat_map(str::lines).map(String::from).collect(), last_verdict }
    }

    fn is_news(&self, line: &str) -> bool {
        let subject = |line: &str| line.split(':').next().map(String::from);
        self.told.iter().rfind(|told| subject(told) == subject(line)).is_none_or(|told| told != line)
    }
}

impl Run {
    /// All of it, and the part that the model has not been told.
    pub(super) async fn describe_situation(&self) -> (String, Option<String>) {
        let today = jiff::tz::TimeZone::system().to_datetime(jiff::Timestamp::now());
        let date = format!("Date: {}", today.strftime("%A %Y-%m-%d"));
        let lines =
            [Some(date), self.git_state().await, self.check_line(), self.situation.last_verdict.clone()];
        let lines: Vec<String> = lines.into_iter().flatten().collect();
        let news: Vec<&str> =
            lines.iter().map(String::as_str).filter(|line| self.situation.is_news(line)).collect();
        let news = (!news.is_empty()).then(|| format!("{HEADING}\n{}", news.join("\n")));
        (format!("{HEADING}\n{}", lines.join("\n")), news)
    }

    async fn git_state(&self) -> Option<String> {
        let repository = Repository::at(&self.context.root)?;
        let branch =
            repository.branch().map_or("a detached HEAD".into(), |name| format!("branch {}", label(&name)));
        let operation = repository.unfinished_operation().map(|name| format!(", in the middle of a {name}"));
        // A script's first request does not wait for a look at every file unless there is a sign of a change.
        let is_worth_a_wait = self.context.chat.is_some() || repository.looks_changed();
        let uncommitted = match is_worth_a_wait {
            true => tokio::time::timeout(PATIENCE, self.uncommitted()).await.ok().flatten(),
            false => None,
        };
        let uncommitted = uncommitted.map(|paths| match paths.len().saturating_sub(MAX_FILES_NAMED) {
            _ if paths.is_empty() => ", with nothing uncommitted".into(),
            0 => format!(", with uncommitted changes in {}", paths.join(", ")),
            more => format!(
                ", with uncommitted changes in {} and {more} more",
                paths[..MAX_FILES_NAMED].join(", ")
            ),
        });
        Some(format!("Git: on {branch}{}{}", operation.unwrap_or_default(), uncommitted.unwrap_or_default()))
    }

    async fn uncommitted(&self) -> Option<Vec<String>> {
        let (ready, hidden) = (self.control.baseline.ready().await.ok()?, self.context.hidden());
        let listing = tokio::task::spawn_blocking(move || {
            let changes = ready.workspace.tree_at("HEAD", &ready.start).ok()?.diff(&ready.start).into_iter();
            let visible = changes.filter(|change| !hidden.covers(&ready.workspace.path_of(&change.path)));
            Some(visible.map(|change| label(&change.path).into()).collect())
        });
        listing.await.ok()?
    }

    /// None where the briefing has the check, with its result.
    fn check_line(&self) -> Option<String> {
        let context = &self.context;
        let checks: Vec<(String, String)> = match &context.config.check {
            _ if self.checks.user.is_some() => return None,
            ProjectCheck::Off => return Some("Check: turned off by the user".into()),
            ProjectCheck::Command(command) => {
                vec![(self.control.log.secrets.refresh().redacted(command).into(), String::new())]
            }
            ProjectCheck::Detect => {
                let files = OnDisk { root: &context.root, environment: &context.conditions.environment };
                let declared = collie_checks::Files::read(&files, CHECKS_FILE);
                match declared.and_then(|bytes| ChecksFile::parse(&bytes).ok()?.checks_for(&[])) {
                    Some(checks) => checks.into_iter().map(|check| (check.command, check.dir)).collect(),
                    None => {
                        let detected = collie_checks::checks_for(&files, &context.dir(), &[]).into_iter();
                        detected.map(|check| (check.command, check.dir)).collect()
                    }
                }
            }
        };
        let named = checks.iter().map(|(command, dir)| match dir.as_str() {
            "" => format!("`{}`", label(command)),
            dir => format!("`{}` in {}", label(command), label(dir)),
        });
        let named = named.collect::<Vec<_>>().join(", ");
        Some(format!("Check: {}", if named.is_empty() { "none found here" } else { &named }))
    }
}

/// The project as it is on disk. The starting tree would be exact, but it is read while the first request is in flight.
struct OnDisk<'a> {
    root: &'a Path,
    environment: &'a Environment,
}

impl collie_checks::Files for OnDisk<'_> {
    fn read(&self, path: &str) -> Option<Vec<u8>> {
        let path = Some(self.root.join(path)).filter(|path| path.is_file())?;
        collie_host::input::read_file(&path, MAX_MANIFEST_BYTES).ok()
    }

    fn list(&self, dir: &str) -> Vec<(String, bool)> {
        let entries = self.root.join(dir).read_dir().into_iter().flatten().flatten();
        let named = entries
            .filter_map(|it| Some((it.file_name().into_string().ok()?, it.file_type().ok()?.is_dir())));
        let mut listed: Vec<(String, bool)> = named.collect();
        listed.retain(|(name, _)| ![".git", ".venv", "node_modules", "__pycache__"].contains(&name.as_str()));
        listed.sort();
        listed
    }

    fn exists(&self, path: &str) -> bool {
        self.root.join(path).exists()
    }

    fn on_path(&self, program: &str) -> bool {
        self.environment.find_program(program).is_some()
    }

    fn location(&self) -> Option<&Path> {
        Some(self.root)
    }
}
