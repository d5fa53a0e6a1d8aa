//! Reads and changes a copy's own repository. Git sees only the settings that Collie wrote there, so it can
//! read working files with no filter to run.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::revision::{Object, object_in};
use super::{Repository, command};
use crate::error::{Error, IoContext, Result};
use crate::{disk, name};

/// How far back a commit with the wanted tree is looked for.
const RECENT_COMMITS: &str = "--max-count=1000";

/// What git has at each path; `None` for nothing.
pub(crate) type Versions<'a> = BTreeMap<&'a str, Option<Object>>;

pub(crate) struct Listed {
    pub object: Object,
    /// False in a conflict, and where a sparse checkout leaves it out.
    pub is_ordinary: bool,
}

pub(crate) struct PrivateRepository<'a> {
    root: &'a Path,
    users_objects: PathBuf,
    line_ends: String,
}

impl<'a> PrivateRepository<'a> {
    pub fn open(root: &'a Path, users: &Repository) -> Result<Self> {
        let objects = root.join(".git/objects");
        fs::create_dir_all(&objects).doing("create", &objects)?;
        let line_ends = users.run(&["config", "--default=false", "core.autocrlf"], b"")?;
        let line_ends = format!("core.autocrlf={}", String::from_utf8_lossy(&line_ends).trim());
        Ok(Self { root, users_objects: users.common_dir.join("objects"), line_ends })
    }

    pub fn index(&self) -> Result<BTreeMap<String, Listed>> {
        list(self.borrowing())
    }

    /// `None` before the first commit.
    pub fn head(&self) -> Result<Option<String>> {
        match self.run(&["rev-parse", "--quiet", "--verify", "HEAD"], b"") {
            Err(Error::Git(cause)) if cause.is_empty() => Ok(None),
            id => Ok(Some(String::from_utf8_lossy(&id?).trim().into())),
        }
    }

    /// What `commit` has, wherever the index has something else.
    pub fn staged_over(&self, commit: &str) -> Result<BTreeMap<String, Option<Object>>> {
        let rows = self.run(&["diff-index", "--cached", "--raw", "-z", "--no-renames", commit, "--"], b"")?;
        let rows = name::from_bytes(&rows);
        let fields: Vec<_> = rows.split('\0').collect();
        Ok(fields.as_chunks().0.iter().map(|[row, path]| (path.to_string(), object_in(row))).collect())
    }

    /// What `git add` would make of these files in `folder`, given what the index has for them.
    pub fn identify<'p>(&self, folder: &Path, files: &Versions<'p>) -> Result<Versions<'p>> {
        self.add_aside(|| self.borrowing(), folder, files, &["--info-only"])
    }

    /// The same for the copy's files, whose content is also stored.
    pub fn store<'p>(&self, files: &Versions<'p>) -> Result<Versions<'p>> {
        // Git would touch any of the user's objects that it was about to write, so it must not find them.
        let alternates = self.root.join(".git/objects/info/alternates");
        let borrowed = disk::read_or_empty(&alternates);
        disk::remove(&alternates).doing("remove", &alternates)?;
        let stored = self.add_aside(|| self.git(), self.root, files, &[])?;
        if !borrowed.is_empty() {
            fs::write(&alternates, borrowed).doing("write", &alternates)?;
        }
        Ok(stored)
    }

    pub fn stage(&self, edits: &Versions, hash_length: usize) -> Result<()> {
        set_entries(self.borrowing(), edits, hash_length)
    }

    /// Moves `HEAD` to a recent commit that has its tree with `edits`, or else to a new one.
    pub fn commit(&self, head: Option<&str>, edits: &Versions) -> Result<()> {
        // Checks of the last commit's author or message must find what they find in the user's folder.
        let last = match head {
            Some(head) => self.run(&["cat-file", "commit", head], b"")?,
            None => b"committer Collie <> 0 +0000\n\nOther files\n".into(),
        };
        let last = name::from_bytes(&last);
        let (header, message) = last.split_once("\n\n").unwrap_or((&last, ""));
        let mut script = String::from("commit HEAD\n");
        let people =
            header.lines().filter(|line| line.starts_with("author ") || line.starts_with("committer "));
        script.extend(people.flat_map(|line| [line, "\n"]));
        script += &format!("data {}\n{message}\n", name::to_bytes(message).len());
        script.extend(head.map(|head| format!("from {head}\n")));
        for (path, object) in removals_first(edits) {
            let path = path.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
            script += &match object {
                Some(Object { mode, id }) => format!("M {mode:o} {id} \"{path}\"\n"),
                None => format!("D \"{path}\"\n"),
            };
        }
        // Unlike loose objects, a pack is written without touching the user's.
        let import =
            ["-c", "fastimport.unpackLimit=0", "fast-import", "--quiet", "--date-format=raw-permissive"];
        self.run(&import, &name::to_bytes(&script))?;

        let recent = self.run(&["rev-list", RECENT_COMMITS, "--format=%T %H", "HEAD", "--"], b"")?;
        let recent = String::from_utf8_lossy(&recent);
        let mut commits =
            recent.lines().filter_map(|row| row.split_once(' ')).filter(|row| row.0 != "commit");
        let wanted = commits.next().map(|(tree, _)| tree);
        if let Some((_, existing)) = commits.find(|(tree, _)| Some(*tree) == wanted) {
            self.run(&["update-ref", "HEAD", existing], b"")?;
        }
        Ok(())
    }

    /// Adds `files` to an index that holds nothing else, and is thrown away.
    fn add_aside<'p>(
        &self,
        git: impl Fn() -> Command,
        folder: &Path,
        files: &Versions<'p>,
        options: &[&str],
    ) -> Result<Versions<'p>> {
        if files.is_empty() {
            return Ok(Versions::new());
        }
        let aside = tempfile::tempdir_in(self.root.join(".git")).doing("write in", self.root)?;
        let git = || {
            let mut git = git();
            git.current_dir(folder)
                .env("GIT_WORK_TREE", folder)
                .env("GIT_INDEX_FILE", aside.path().join("index"));
            git
        };
        // Modes and line ends can depend on the entry that is there already.
        let known = files.iter().filter(|(_, object)| object.is_some());
        set_entries(git(), &known.map(|(path, object)| (*path, object.clone())).collect(), 0)?;
        let paths: String = files.keys().flat_map(|path| [path, "\0"]).collect();
        let args =
            [&["update-index", "--add", "--remove", "--replace"], options, &["-z", "--stdin"]].concat();
        command::run(git(), &args, &name::to_bytes(&paths))?;
        let mut added = list(git())?;
        Ok(files.keys().map(|path| (*path, added.remove(*path).map(|listed| listed.object))).collect())
    }

    fn run(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        command::run(self.borrowing(), args, input)
    }

    /// An overlay's upper folder has no way of its own to the user's objects.
    fn borrowing(&self) -> Command {
        let path = self.users_objects.as_os_str();
        let quoted = format!("\"{}\"", name::from_os(path).replace('\\', "\\\\").replace('"', "\\\""));
        let mut git = self.git();
        git.env("GIT_ALTERNATE_OBJECT_DIRECTORIES", name::to_os(&quoted));
        git
    }

    fn git(&self) -> Command {
        let mut git = command::git_in(self.root);
        git.args(["-c", &self.line_ends, "-c", "core.safecrlf=false"])
            .env("GIT_DIR", self.root.join(".git"))
            .env("GIT_WORK_TREE", self.root)
            .envs([("GIT_CONFIG_GLOBAL", "/dev/null"), ("GIT_CONFIG_NOSYSTEM", "1")])
            .env_remove("HOME")
            .env_remove("XDG_CONFIG_HOME");
        git
    }
}

fn list(git: Command) -> Result<BTreeMap<String, Listed>> {
    let rows = command::run(git, &["ls-files", "--stage", "-t", "-z"], b"")?;
    let entry = |row: &str| {
        let (fields, path) = row.split_once('\t')?;
        let mut fields = fields.split(' ');
        let is_ordinary = fields.next()? == "H";
        let object = Object { mode: u32::from_str_radix(fields.next()?, 8).ok()?, id: fields.next()?.into() };
        Some((path.into(), Listed { object, is_ordinary }))
    };
    Ok(name::from_bytes(&rows).split('\0').filter_map(entry).collect())
}

/// A removal is spelt with an id of `hash_length` zero bytes.
fn set_entries(git: Command, edits: &Versions, hash_length: usize) -> Result<()> {
    if edits.is_empty() {
        return Ok(());
    }
    let row = |(path, object): (&str, &Option<Object>)| match object {
        Some(Object { mode, id }) => format!("{mode:o} {id}\t{path}\0"),
        None => format!("0 {}\t{path}\0", "00".repeat(hash_length)),
    };
    let rows: String = removals_first(edits).map(row).collect();
    command::run(git, &["update-index", "--replace", "-z", "--index-info"], &name::to_bytes(&rows)).map(drop)
}

/// A file may take the place of a folder, and the other way round.
fn removals_first<'a>(edits: &'a Versions) -> impl Iterator<Item = (&'a str, &'a Option<Object>)> {
    let (removed, set): (Vec<_>, Vec<_>) = edits.iter().partition(|(_, object)| object.is_none());
    removed.into_iter().chain(set).map(|(path, object)| (*path, object))
}
