//! Keeps secrets out of whatever reaches a model, a log or another person.
//!
//! Collie's own keys are also withheld from child processes. The user's other secrets are not, since tests and
//! servers need them. Each value is replaced by a mask such as `[redacted:DB_PASSWORD:3fa]`, which maps back, so
//! that a model can edit a file that holds the value without seeing it.

mod extract;
mod forms;
mod home;
mod judge;
mod restore;
mod scan;
mod table;
mod typed;

use std::borrow::Cow;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use self::extract::Found;
use self::home::OpenPlaces;
use self::scan::Scanner;
use self::table::{Table, masks_in, replace};
use crate::environment::same_name;
use crate::{Environment, Settings, settings};

/// Logins of other agents. Collie has no use for them, and neither has a command that a model wrote.
const OTHER_AGENTS: &[&str] = &["ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN", "CODEX_API_KEY"];

/// How many of a project's folders are searched before the first request, and how many after it.
const FIRST_FOLDERS: usize = 32;
const ALL_FOLDERS: usize = 100_000;
/// This many are few enough to search before each piece of a running command's output.
const FEW_FOLDERS: usize = 256;

/// Every secret that this process has come across. A value is never forgotten, since a transcript may still hold it.
#[derive(Clone, Default)]
pub struct KnownSecrets(Arc<Known>);

#[derive(Default)]
struct Known {
    table: Mutex<Table>,
    scanner: Mutex<Scanner>,
    first_look: OnceLock<()>,
    /// Found by the first whole search, so that start-up does not pay for it.
    toolchain_settings: OnceLock<Vec<PathBuf>>,
}

impl KnownSecrets {
    pub fn redacted<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.masked(text, false)
    }

    fn masked<'a>(&self, text: &'a str, may_go_on: bool) -> Cow<'a, str> {
        let table = self.table();
        match table.masked(text) {
            Cow::Borrowed(text) => table.without_cut_values(text, may_go_on),
            Cow::Owned(text) => table.without_cut_values(&text, may_go_on).into_owned().into(),
        }
    }

    fn table(&self) -> MutexGuard<'_, Table> {
        self.0.table.lock()
    }

    fn add(&self, found: Found, is_the_projects: bool) {
        let mut table = self.table();
        found.0.iter().for_each(|(name, value)| table.add(name, value, is_the_projects));
    }
}

#[derive(Clone, Default)]
pub struct Secrets {
    /// The names and the values of Collie's own keys.
    variables: Arc<[String]>,
    keys: Arc<[(String, String)]>,
    environment: Arc<Environment>,
    project: Option<Arc<Path>>,
    open_places: Option<OpenPlaces>,
    known: KnownSecrets,
    /// When the last whole search ended, and how long it took.
    last_search: Arc<Mutex<Option<(Instant, Duration)>>>,
    /// Nothing is read until something is masked.
    ready: Arc<OnceLock<()>>,
}

/// Shows nothing, since all that it holds is secret.
impl std::fmt::Debug for Secrets {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Secrets")
    }
}

impl Secrets {
    /// Collie's own keys are every secret setting, and the value of each of `key_variables`.
    pub fn gather(
        settings: &Settings,
        environment: &Environment,
        key_variables: &[&str],
        known: &KnownSecrets,
    ) -> Self {
        let named = key_variables.iter().chain(OTHER_AGENTS).map(|name| name.to_string());
        let secret_settings = settings::ALL.iter().filter(|key| key.is_secret());
        let variables: Arc<[String]> = named.chain(secret_settings.map(|key| key.variable())).collect();
        let keys = variables
            .iter()
            .filter_map(|name| Some((name.clone(), environment.text(name)?.trim().to_owned())))
            .chain(settings.saved_secrets().into_iter().map(|(name, key)| (name.into(), key)))
            .filter(|(_, key)| key.len() >= judge::SHORTEST)
            .collect();
        let environment = Arc::new(environment.clone());
        Self { variables, keys, environment, known: known.clone(), ..Self::default() }
    }

    /// These, and the secrets in the settings that lie in `open_places`.
    pub fn with_toolchains(self, open_places: OpenPlaces) -> Self {
        Self { open_places: Some(open_places), ..self }
    }

    /// These, and the secrets in the files of the project at `root`.
    pub fn in_project(&self, root: &Path) -> Self {
        Self {
            project: Some(root.into()),
            last_search: Arc::default(),
            ready: Arc::default(),
            ..self.clone()
        }
    }

    /// `environment` without the variables for Collie's own keys, or any other that holds one of them.
    pub fn withhold_from(&self, environment: &Environment) -> Environment {
        let harmless = environment.variables.iter().filter(|(name, value)| {
            let value = value.to_string_lossy();
            !self.variables.iter().any(|secret| same_name(name, secret.as_ref()))
                && !self.keys.iter().any(|(_, key)| value.contains(key))
        });
        harmless.cloned().collect()
    }

    /// Searches the whole project for files of secrets that are new or changed. Call it before masking what a
    /// command printed.
    pub fn refresh(&self) -> &Self {
        self.known();
        let toolchain_settings = self
            .known
            .0
            .toolchain_settings
            .get_or_init(|| home::search(&self.environment, self.open_places, self.project.as_deref()));
        let started = Instant::now();
        self.read_home();
        toolchain_settings.iter().for_each(|path| self.read_file(path));
        self.project.iter().flat_map(|root| home::above(root)).for_each(|path| self.read_file(&path));
        self.read_project(ALL_FOLDERS);
        *self.last_search.lock() = Some((Instant::now(), started.elapsed()));
        self
    }

    /// [`Self::refresh`], unless the project is large and searching would take over a twentieth of the time.
    pub fn refresh_if_due(&self) -> &Self {
        let is_small = self.known.0.scanner.lock().folders_seen() <= FEW_FOLDERS;
        if is_small || self.is_search_due() {
            self.refresh();
        }
        self
    }

    /// [`Self::refresh_if_due`], which says whether a file of secrets is new or has changed since the last search.
    pub fn refresh_finds_change(&self) -> bool {
        let reads = || self.known().0.scanner.lock().reads;
        let before = reads();
        self.refresh_if_due();
        reads() != before
    }

    /// For when no command has changed the project, so that only a person can have. Until a whole search is due,
    /// this looks at the top folders and the known files of secrets, which costs the same in a project of any size.
    pub fn glance(&self) {
        if self.is_search_due() {
            self.refresh();
        } else if let Some(root) = &self.project {
            self.read_project(FIRST_FOLDERS);
            let files = self.known.0.scanner.lock().files_in(root);
            files.iter().for_each(|path| self.read_file(path));
        }
    }

    fn is_search_due(&self) -> bool {
        self.last_search.lock().is_none_or(|(ended, took)| ended.elapsed() > took * 20)
    }

    /// Reads `path`, wherever it is, if it is a file of secrets. Call it before showing any of that file.
    pub fn notice_file(&self, path: &Path) {
        self.known();
        if self.is_file_of_secrets(path) {
            self.read_file(path);
        }
    }

    pub fn redacted<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.known().redacted(text)
    }

    pub fn redact(&self, text: &mut String) {
        if let Cow::Owned(clean) = self.redacted(text) {
            *text = clean;
        }
    }

    /// Says whether anything was masked.
    pub fn redact_json(&self, value: &mut Value) -> bool {
        change_texts(value, &mut |text| owned(self.redacted(text)))
    }

    /// Masks every text in `value`, whatever its shape.
    pub fn redact_all<T: Serialize + DeserializeOwned>(&self, value: &mut T) {
        if self.known().table().is_empty() {
            return;
        }
        if let Ok(mut json) = serde_json::to_value(&*value)
            && self.redact_json(&mut json)
            && let Ok(masked) = serde_json::from_value(json)
        {
            *value = masked;
        }
    }

    /// Takes from `stream` what can be shown now, masked. An end that may be the start of a value stays behind.
    pub fn take_settled(&self, stream: &mut String) -> String {
        let masked = self.known().masked(stream, true).into_owned();
        let (settled, rest) =
            masked.split_at(masked.len() - self.known.table().start_of_value_ending(&masked, 1));
        *stream = rest.into();
        settled.into()
    }

    /// Where secret values are in `text`.
    pub fn spans(&self, text: &str) -> Vec<Range<usize>> {
        self.known().table().find(text).into_iter().map(|(span, _)| span).collect()
    }

    /// Records that the model wrote out the values in `args`, as when it makes up a password for a new `.env`.
    pub fn note_written_by_model(&self, args: &Value) {
        let mut table = self.known().table();
        if !table.is_empty() {
            change_texts(&mut args.clone(), &mut |text| {
                table.mark_as_the_models(text);
                None
            });
        }
    }

    /// Puts back in `args` the values that the model itself wrote. Gives the first mask that is left, if any.
    pub fn restore_models_own(&self, args: &mut Value) -> Option<String> {
        let (table, mut left) = (self.known().table(), None);
        change_texts(args, &mut |text| {
            let mut own = Vec::new();
            for span in masks_in(text) {
                match table.entry_of(&text[span.clone()]).filter(|entry| entry.is_the_models) {
                    Some(entry) => own.push((span, entry.value.as_str())),
                    None => left = left.take().or_else(|| Some(text[span].to_owned())),
                }
            }
            owned(replace(text, own))
        });
        left
    }

    fn known(&self) -> &KnownSecrets {
        self.ready.get_or_init(|| {
            self.known.add(Found(self.keys.to_vec()), false);
            self.known.0.first_look.get_or_init(|| {
                let mut found = Found::default();
                for (name, value) in &self.environment.variables {
                    found.add_value(&name.to_string_lossy(), &value.to_string_lossy());
                }
                self.known.add(found, false);
                self.read_home();
            });
            self.read_project(FIRST_FOLDERS);
        });
        &self.known
    }

    fn read_home(&self) {
        home::usual(&self.environment).iter().for_each(|path| self.read_file(path));
    }

    fn read_project(&self, max_folders: usize) {
        let Some(root) = &self.project else { return };
        let files: Vec<PathBuf> = self.known.0.scanner.lock().secret_files(root, max_folders);
        files.iter().chain([&scan::git_config(root)]).for_each(|path| self.read_file(path));
    }

    fn read_file(&self, path: &Path) {
        // The lock is held until the values are in the table, so that no other thread takes the file for read.
        let mut scanner = self.known.0.scanner.lock();
        if let Some(found) = scanner.read_if_changed(path) {
            // A link may lead to a file that the project's commands cannot read.
            let is_inside = self.project.as_ref().is_some_and(|root| path.starts_with(root));
            self.known.add(found, is_inside && self.is_file_of_secrets(path) && !path.is_symlink());
        }
    }

    fn is_file_of_secrets(&self, path: &Path) -> bool {
        let inner = self.project.as_ref().and_then(|root| path.strip_prefix(root).ok());
        scan::holds_secrets(inner.unwrap_or(path))
    }
}

fn owned(text: Cow<'_, str>) -> Option<String> {
    if let Cow::Owned(text) = text { Some(text) } else { None }
}

/// Replaces each text in `value` for which `change` gives another. Says whether there was any.
fn change_texts(value: &mut Value, change: &mut dyn FnMut(&str) -> Option<String>) -> bool {
    match value {
        Value::String(text) => change(text).map(|changed| *text = changed).is_some(),
        Value::Array(items) => items.iter_mut().fold(false, |any, item| change_texts(item, change) | any),
        Value::Object(fields) => {
            fields.values_mut().fold(false, |any, field| change_texts(field, change) | any)
        }
        _ => false,
    }
}
