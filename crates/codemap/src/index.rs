//! The stored map, and bringing it up to date.

use std::collections::HashMap;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::Duration;
use std::{fs, io, thread};

use collie_host::Secrets;
use collie_protocol::{CancellationToken, terms};
use rusqlite::{Connection, ErrorCode, TransactionBehavior, params};
use serde::Serialize;

use crate::language::Language;
use crate::outline::{Outline, Symbol};
use crate::resolve::{Resolver, is_manifest};
use crate::source;

/// Part of the cache's path, so that no release ever opens another's.
const VERSION: &str = "1";
const SCHEMA: &str = "
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS files (id INTEGER PRIMARY KEY, path TEXT UNIQUE, stamp TEXT);
    CREATE TABLE IF NOT EXISTS outlines (id INTEGER PRIMARY KEY, outline TEXT);
    CREATE VIRTUAL TABLE IF NOT EXISTS words
        USING fts5(path, symbols, body, content = '', contentless_delete = 1, tokenize = 'ascii');";
const MAX_THREADS: usize = 8;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot use the code map: {0}. It is a cache, so `codemap` in Collie's folder can be deleted.")]
    Database(#[from] rusqlite::Error),
    #[error("cannot keep the code map: {0}.")]
    Io(#[from] io::Error),
    #[error("mapping the code was cancelled.")]
    Cancelled,
}

pub struct CodeMap {
    pub(crate) db: Connection,
    pub(crate) root: PathBuf,
    pub(crate) secrets: Secrets,
    manifests: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct File {
    /// From the top of the project.
    pub path: String,
    pub language: Language,
    pub lines: usize,
    pub symbols: Vec<Symbol>,
    /// The project's files that it imports, as places in the list that it came in.
    pub imports: Vec<usize>,
    /// Whether some of it could not be parsed, so that symbols may be missing.
    pub has_errors: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Refreshed {
    pub parsed: usize,
    pub removed: usize,
}

struct Parsed {
    outline: String,
    /// The terms of the path, the symbols and the whole text.
    terms: [String; 3],
}

impl CodeMap {
    /// The map of the project at `root`, kept under `cache`. One that is damaged is begun again.
    pub fn open(cache: &Path, root: &Path) -> Result<Self, Error> {
        let folder = cache.join(VERSION);
        collie_host::create_private_dir(&folder)?;
        // SQLite does not wait for a lock while it turns a new file over to its write-ahead log.
        let lock = collie_host::disk::lock_of_folder(&folder)?;
        lock.lock()?;
        let path =
            folder.join(format!("{}.db", &blake3::hash(root.as_os_str().as_encoded_bytes()).to_hex()[..32]));
        let db = match connect(&path) {
            Err(error)
                if matches!(
                    error.sqlite_error_code(),
                    Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt)
                ) =>
            {
                fs::remove_file(&path)?;
                connect(&path)?
            }
            db => db?,
        };
        Ok(Self { db, root: root.into(), secrets: Secrets::default(), manifests: Vec::new() })
    }

    /// Keeps `secrets` out of the index and the hits.
    pub fn masking(self, secrets: Secrets) -> Self {
        Self { secrets, ..self }
    }

    /// Makes the map that of `paths`, which are all of the project's files. Only those that changed are read,
    /// and what was read before a cancel is kept.
    pub fn refresh(&mut self, paths: &[PathBuf], cancel: &CancellationToken) -> Result<Refreshed, Error> {
        let (root, secrets) = (self.root.as_path(), &self.secrets);
        let inner = paths.iter().filter_map(|path| path.strip_prefix(root).ok());
        let names: Vec<String> =
            inner.filter(|path| path.to_str().is_some()).map(collie_host::disk::slashed).collect();
        let paths: Vec<&str> = names.iter().map(String::as_str).collect();
        self.manifests = paths.iter().filter(|path| is_manifest(path)).map(|path| path.to_string()).collect();
        if cancel.is_cancelled() {
            return Err(Error::Cancelled);
        }
        let db = self.db.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let mut gone: HashMap<String, String> = db
            .prepare("SELECT path, stamp FROM files")?
            .query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?
            .collect::<Result<_, _>>()?;
        let sources = paths.iter().filter(|path| Language::of(path).is_some());
        let stale: Vec<(&str, String)> = sources
            .filter_map(|path| Some((*path, source::stamp(&root.join(path))?)))
            .filter(|(path, stamp)| gone.remove(*path).as_ref() != Some(stamp) || stamp.is_empty())
            .collect();
        gone.keys().try_for_each(|path| remove(&db, path))?;

        let next = AtomicUsize::new(0);
        thread::scope(|scope| {
            let (sender, results) = mpsc::sync_channel(64);
            let cores = thread::available_parallelism().map_or(1, NonZero::get);
            for sender in vec![sender; cores.min(MAX_THREADS).min(stale.len())] {
                let (stale, next) = (&stale, &next);
                thread::Builder::new().spawn_scoped(scope, move || {
                    while let Some(file) = stale.get(next.fetch_add(1, Ordering::Relaxed)) {
                        if cancel.is_cancelled() || sender.send((file, parse(root, file.0, secrets))).is_err()
                        {
                            return;
                        }
                    }
                })?;
            }
            results.iter().try_for_each(|((path, stamp), parsed)| store(&db, path, stamp, &parsed))
        })?;
        db.commit()?;
        match cancel.is_cancelled() {
            true => Err(Error::Cancelled),
            false => Ok(Refreshed { parsed: stale.len(), removed: gone.len() }),
        }
    }

    /// Every file in order of path, with its symbols, and its imports resolved to files.
    pub fn files(&self) -> Result<Vec<File>, Error> {
        let (paths, outlines): (Vec<String>, Vec<Outline>) = self
            .db
            .prepare("SELECT path, outline FROM files JOIN outlines USING (id) ORDER BY path")?
            .query_map([], |row| Ok((row.get::<_, String>(0)?, Outline::stored(&row.get::<_, String>(1)?))))?
            .collect::<Result<_, _>>()?;
        let manifests = self.manifests.iter();
        let manifests =
            manifests.filter_map(|path| Some((path.as_str(), source::read(&self.root.join(path))?)));
        let resolver = Resolver::new(&paths, manifests);
        let files = paths.iter().zip(outlines).enumerate().map(|(place, (path, outline))| {
            let Outline { lines, symbols, imports, has_errors } = outline;
            let imports = imports.iter().flat_map(|import| resolver.resolve(path, import));
            let mut imports: Vec<usize> = imports.filter(|other| *other != place).collect();
            imports.sort_unstable();
            imports.dedup();
            let language = Language::of(path).unwrap_or(Language::Other);
            File { path: path.clone(), language, lines, symbols, imports, has_errors }
        });
        Ok(files.collect())
    }
}

impl Outline {
    pub(crate) fn stored(json: &str) -> Self {
        serde_json::from_str(json).unwrap_or_default()
    }
}

fn connect(path: &Path) -> rusqlite::Result<Connection> {
    let db = Connection::open(path)?;
    db.busy_timeout(Duration::from_secs(120))?;
    db.execute_batch(SCHEMA)?;
    Ok(db)
}

fn parse(root: &Path, path: &str, secrets: &Secrets) -> Parsed {
    let mut text = source::read(&root.join(path)).unwrap_or_default();
    secrets.redact(&mut text);
    let outline = Outline::of(path, &text);
    let names = outline.symbols.iter().map(|symbol| symbol.name.as_str()).collect::<Vec<_>>().join(" ");
    let terms = [path, &names, &text].map(terms::indexed);
    Parsed { outline: serde_json::to_string(&outline).unwrap_or_default(), terms }
}

fn store(db: &Connection, path: &str, stamp: &str, parsed: &Parsed) -> Result<(), Error> {
    remove(db, path)?;
    let id = db.prepare_cached("INSERT INTO files (path, stamp) VALUES (?, ?)")?.insert([path, stamp])?;
    db.prepare_cached("INSERT INTO outlines VALUES (?, ?)")?.execute(params![id, parsed.outline])?;
    let [path, symbols, body] = &parsed.terms;
    db.prepare_cached("INSERT INTO words (rowid, path, symbols, body) VALUES (?, ?, ?, ?)")?
        .execute(params![id, path, symbols, body])?;
    Ok(())
}

fn remove(db: &Connection, path: &str) -> Result<(), Error> {
    let mut find = db.prepare_cached("SELECT id FROM files WHERE path = ?")?;
    let id: Option<i64> = find.query_map([path], |row| row.get(0))?.next().transpose()?;
    for table in ["files", "outlines", "words"].into_iter().filter(|_| id.is_some()) {
        db.prepare_cached(&format!("DELETE FROM {table} WHERE rowid = ?"))?.execute([id])?;
    }
    Ok(())
}
