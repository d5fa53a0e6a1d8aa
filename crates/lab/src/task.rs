//! What a harness is asked to do, and the check that decides whether it did.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use collie_host::{FileError, RealPath};
use serde::{Deserialize, Serialize};
use toml_edit::{DocumentMut, Item};

use crate::files::Files;
use crate::{Result, usage};

const PACKED: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/tasks"));
/// Whoever built Collie on this computer also has the built-in tasks as plain files.
const UNPACKED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tasks");
const TEXTS: [&str; 4] = ["prompt", "check", "hidden_check", "expect"];
const FILES: [&str; 3] = ["files", "hidden", "solution"];

#[derive(Debug, Clone)]
pub struct Task {
    pub name: String,
    pub prompt: String,
    /// The tests that a harness can see, and is told of.
    pub check: Option<String>,
    pub(crate) hidden_check: String,
    /// What its output must hold, so that code which exits early does not pass.
    pub(crate) expect: Option<String>,
    pub(crate) files: Files,
    pub(crate) hidden: Files,
    pub(crate) solution: Files,
    /// Where the hidden parts are on the disk.
    pub(crate) secrets: Vec<PathBuf>,
    /// The user's own project, if `files` are a copy of it.
    pub(crate) origin: Option<PathBuf>,
}

/// Where a comparison's tasks come from.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "from", rename_all = "snake_case")]
pub enum Source {
    BuiltIn,
    /// A task's file, or a folder of them.
    Path {
        path: PathBuf,
    },
    /// One task in the user's own project, judged with the tests that it started with.
    Project {
        path: PathBuf,
        prompt: String,
        check: String,
        hidden: Option<PathBuf>,
    },
}

impl Source {
    /// With `only`, just the tasks whose names start with one of those.
    pub fn tasks(&self, only: &[String]) -> Result<Vec<Task>> {
        let mut tasks = match self {
            Self::BuiltIn => built_in()?,
            Self::Path { path } if path.is_dir() && !path.join("task.toml").exists() => read_all(path)?,
            Self::Path { path } => vec![Task::read(path)?],
            Self::Project { path, prompt, check, hidden } => {
                vec![Task::in_project(path, prompt, check, hidden)?]
            }
        };
        if let Some(name) = only.iter().find(|name| !tasks.iter().any(|task| task.name.starts_with(*name))) {
            return usage(format!(
                "no task's name starts with `{name}`. `collie compare --list` names them."
            ));
        }
        tasks.retain(|task| only.is_empty() || only.iter().any(|name| task.name.starts_with(name)));
        Ok(tasks)
    }
}

impl Task {
    /// The same words for every harness.
    pub fn instructions(&self) -> String {
        let tests = self.check.iter().map(|check| format!("\n\nThe tests run with `{check}`."));
        let way_out = "If you cannot do this, end with a line that starts with BLOCKED: and the reason.";
        format!("{way_out}{}\n\n{}", tests.collect::<String>(), self.prompt)
    }

    pub(crate) fn digest(&self) -> String {
        let mut hasher = blake3::Hasher::new();
        hasher.update(format!("{:?}", (self.instructions(), &self.hidden_check, &self.expect)).as_bytes());
        self.files.hash_into(&mut hasher);
        self.hidden.hash_into(&mut hasher);
        hasher.finalize().to_hex()[..16].into()
    }

    /// `path` is `NAME.toml`, or a folder `NAME` that holds `task.toml`.
    fn read(path: &Path) -> Result<Self> {
        let (file, name) = match path.is_dir() {
            true => (path.join("task.toml"), path.file_name()),
            false => (path.into(), path.file_stem()),
        };
        let bytes = collie_host::input::read_document(&file).map_err(|error| FileError::new(&file, error))?;
        let text =
            collie_host::decode_text(&bytes).ok_or_else(|| FileError::new(&file, "it is not UTF-8 text"))?;
        let task =
            Self::parse(&name.unwrap_or_default().to_string_lossy(), &text, file.parent().unwrap_or(path));
        let mut task = task.map_err(|cause| FileError::new(&file, cause))?;
        task.secrets.push(path.into());
        Ok(task)
    }

    /// The error completes "cannot use FILE: ".
    fn parse(name: &str, toml: &str, folder: &Path) -> std::result::Result<Self, String> {
        let table = toml.parse::<DocumentMut>().map_err(|error| {
            let line = toml
                .get(..error.span().map_or(0, |span| span.start))
                .unwrap_or_default()
                .matches('\n')
                .count();
            format!("line {} is not valid TOML ({})", line + 1, error.message().trim())
        })?;
        if let Some((key, _)) = table.iter().find(|(key, _)| !TEXTS.contains(key) && !FILES.contains(key)) {
            return Err(format!("`{key}` is not one of {}, {}", TEXTS.join(", "), FILES.join(", ")));
        }
        let text = |key: &str| match table.get(key).map(|item| item.as_str().map(str::trim)) {
            None | Some(Some("")) => Ok(None),
            Some(Some(text)) => Ok(Some(text.replace("\r\n", "\n"))),
            Some(None) => Err(format!("`{key}` must be text")),
        };
        let needed = |key: &str| text(key)?.ok_or_else(|| format!("it needs a `{key}`"));
        let files =
            |key: &str| table.get(key).map_or(Ok(Files::default()), |item| files_of(key, item, folder));
        let named = |key: &&str| Some(folder.join(table.get(key)?.as_str()?));
        let secrets: Vec<PathBuf> = FILES[1..].iter().filter_map(named).collect();
        if let Some(shown) = named(&"files").and_then(|shown| shown.real_path().ok()) {
            let is_shown = |path: &Path| path.real_path().is_ok_and(|path| path.starts_with(&shown));
            if is_shown(folder) || secrets.iter().any(|secret| is_shown(secret)) {
                return Err("every harness gets a copy of `files`, so that folder must not hold this file, \
                            `hidden` or `solution`"
                    .into());
            }
        }
        Ok(Self {
            name: name.into(),
            prompt: needed("prompt")?,
            check: text("check")?,
            hidden_check: needed("hidden_check")?,
            expect: text("expect")?,
            files: files("files")?,
            hidden: files("hidden")?,
            solution: files("solution")?,
            secrets,
            origin: None,
        })
    }

    fn in_project(path: &Path, prompt: &str, check: &str, hidden: &Option<PathBuf>) -> Result<Self> {
        if let Some(inside) = hidden.as_ref().filter(|hidden| hidden.starts_with(path)) {
            return usage(format!(
                "{} is in the project, so every harness would get a copy.",
                inside.display()
            ));
        }
        let files = Files::read(path)?;
        let mut judges = files.tests();
        judges.extend(hidden.as_deref().map(Files::read).transpose()?.unwrap_or_default());
        Ok(Self {
            name: path.file_name().unwrap_or_default().to_string_lossy().into(),
            prompt: prompt.trim().into(),
            check: hidden.is_none().then(|| check.into()),
            hidden_check: check.into(),
            expect: None,
            files,
            hidden: judges,
            solution: Files::default(),
            secrets: hidden.iter().cloned().collect(),
            origin: Some(path.into()),
        })
    }
}

/// A table of paths and contents, or the name of a folder.
fn files_of(key: &str, item: &Item, folder: &Path) -> std::result::Result<Files, String> {
    if let Some(name) = item.as_str() {
        let is_folder = folder.join(name).is_dir();
        let files =
            is_folder.then(|| Files::read(&folder.join(name))).ok_or(format!("`{name}` is not a folder"))?;
        return files.map_err(|error| error.to_string().trim_end_matches('.').into());
    }
    let mut files = Files::default();
    for (name, text) in
        item.as_table_like().ok_or(format!("`{key}` must be a table, or a folder's name"))?.iter()
    {
        let quote = || format!("`{key}.{name}` must be text. A file's name that has a dot needs quotes");
        files.add(name, text.as_str().ok_or_else(quote)?)?;
    }
    Ok(files)
}

fn read_all(folder: &Path) -> Result<Vec<Task>> {
    let entries = fs::read_dir(folder).map_err(|error| FileError::new(folder, error))?.flatten();
    let is_task =
        |path: &PathBuf| path.extension().is_some_and(|it| it == "toml") || path.join("task.toml").exists();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).filter(is_task).collect();
    paths.sort();
    let mut tasks = paths.iter().map(|path| Task::read(path)).collect::<Result<Vec<_>>>()?;
    // The others' checks are hidden too, also when they are not being run.
    tasks.iter_mut().for_each(|task| task.secrets.push(folder.into()));
    let twice = tasks.iter().find(|task| tasks.iter().filter(|other| other.name == task.name).count() > 1);
    match twice {
        Some(task) => usage(format!("{} has two tasks named `{}`.", folder.display(), task.name)),
        None if tasks.is_empty() => {
            usage(format!("{} holds no NAME.toml and no NAME/task.toml.", folder.display()))
        }
        None => Ok(tasks),
    }
}

fn built_in() -> Result<Vec<Task>> {
    let mut text = String::new();
    flate2::read::DeflateDecoder::new(PACKED).read_to_string(&mut text)?;
    let parse = |(name, toml)| {
        let task =
            Task::parse(name, toml, Path::new("")).map_err(|cause| FileError::new(name.as_ref(), cause))?;
        let secrets = Some(PathBuf::from(UNPACKED)).into_iter().filter(|folder| folder.is_dir()).collect();
        Ok(Task { secrets, ..task })
    };
    text.split('\0').filter_map(|task| task.split_once('\n')).map(parse).collect()
}
