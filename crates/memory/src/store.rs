//! `memory.db`, and the notes in it.

use std::cell::OnceCell;
use std::fs::File;
use std::path::Path;
use std::time::Duration;

use collie_host::Secrets;
use collie_protocol::terms;
use collie_protocol::text::plain;
use rusqlite::{Connection, OptionalExtension, Params, TransactionBehavior};
use serde::{Deserialize, Serialize};

use crate::model::{Encoder, Model};
use crate::secrets::has_secret;
use crate::{Error, Project};

const MIGRATIONS: [&str; 1] = [include_str!("migrations/1.sql")];
const MAX_NOTE_BYTES: usize = 2000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// Makes no file where there is none, so that runs go on paying nothing for memory.
    Read,
    Write,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    #[default]
    User,
    Model,
}

/// A note, less the id that storing it gives.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Draft {
    pub text: String,
    /// More words to find it by.
    #[serde(default)]
    pub keys: String,
    /// Whether it holds in every project.
    #[serde(default)]
    pub global: bool,
    #[serde(default)]
    pub origin: Origin,
    /// None is now.
    #[serde(default)]
    pub created_ms: Option<i64>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Note {
    pub id: i64,
    #[serde(flatten)]
    pub content: Draft,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Counts {
    pub notes: u32,
    /// Those that can be found by meaning.
    pub embedded: u32,
}

/// One project's notes, with those that hold in every project.
pub struct Memory {
    pub(crate) db: Connection,
    pub(crate) project: i64,
    pub(crate) model: Model,
    pub(crate) encoder: OnceCell<Encoder>,
    secrets: Secrets,
}

impl Memory {
    pub fn open(
        path: &Path,
        access: Access,
        project: Project,
        model: Model,
        secrets: Secrets,
    ) -> Result<Self, Error> {
        let mut db = match access {
            Access::Read if !path.exists() => Connection::open_in_memory()?,
            _ => connect(path)?,
        };
        migrate(&mut db, path)?;
        let project = project.identify(&mut db, access == Access::Write)?;
        Ok(Self { db, project, model, encoder: OnceCell::new(), secrets })
    }

    /// Gives the note's id, and whether it is new. Its meaning is added by [`Self::embed`].
    pub fn add(&mut self, draft: &Draft) -> Result<(i64, bool), Error> {
        let draft =
            self.vet(draft).map_err(|fault| Error::Refused(format!("nothing was stored: {fault}")))?;
        Ok(self.insert(&[draft])?.pop().unwrap_or_default())
    }

    /// The newest first.
    pub fn list(&self, limit: Option<u32>) -> Result<Vec<Note>, Error> {
        self.select("project IN (0, ?) ORDER BY id DESC LIMIT ?", (self.project, limit.map_or(-1, i64::from)))
    }

    pub fn counts(&self) -> Result<Counts, Error> {
        let count = |table: &str| {
            let sql = format!("SELECT count(*) FROM {table} WHERE project IN (0, ?)");
            self.db.query_row(&sql, [self.project], |row| row.get(0))
        };
        Ok(Counts { notes: count("notes")?, embedded: count("vectors")? })
    }

    /// Forgets all of `ids` or none, and leaves no trace of them in the file.
    pub fn forget(&mut self, ids: &[i64]) -> Result<Vec<Note>, Error> {
        let unknown =
            |id| Error::Refused(format!("this project has no note {id}. `collie mem list` has the ids."));
        let notes = ids.iter().map(|id| self.note(*id)?.ok_or_else(|| unknown(id)));
        let notes = notes.collect::<Result<Vec<Note>, Error>>()?;
        let db = self.db.transaction_with_behavior(TransactionBehavior::Immediate)?;
        for table in ["notes", "words", "vectors"] {
            let mut delete = db.prepare(&format!("DELETE FROM {table} WHERE rowid = ?"))?;
            ids.iter().try_for_each(|id| delete.execute([id]).map(drop))?;
        }
        db.commit()?;
        Ok(notes)
    }

    pub(crate) fn note(&self, id: i64) -> Result<Option<Note>, Error> {
        Ok(self.select("id = ? AND project IN (0, ?)", (id, self.project))?.pop())
    }

    /// The draft as it would be stored, or why it cannot be.
    pub(crate) fn vet(&self, draft: &Draft) -> Result<Draft, String> {
        let [text, keys] = [&draft.text, &draft.keys].map(|text| plain(text).trim().to_owned());
        if text.is_empty() {
            Err("the note is empty.".into())
        } else if text.len() + keys.len() > MAX_NOTE_BYTES {
            Err(format!("a note has at most {MAX_NOTE_BYTES} bytes. Keep one fact to a note."))
        } else if has_secret(&text, &self.secrets) || has_secret(&keys, &self.secrets) {
            Err("the note seems to hold a key or a password. Say where the secret is kept instead.".into())
        } else {
            Ok(Draft { text, keys, ..*draft })
        }
    }

    pub(crate) fn insert(&mut self, drafts: &[Draft]) -> Result<Vec<(i64, bool)>, Error> {
        let db = self.db.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let now = jiff::Timestamp::now().as_millisecond();
        let stored = drafts.iter().map(|Draft { text, keys, global, origin, created_ms }| {
            let project = if *global { 0 } else { self.project };
            let mut find = db.prepare_cached("SELECT id FROM notes WHERE project = ? AND text = ?")?;
            if let Some(id) = find.query_row((project, text), |row| row.get(0)).optional()? {
                return Ok((id, false));
            }
            let origin = if *origin == Origin::Model { "model" } else { "user" };
            let id = db.prepare_cached("INSERT INTO notes VALUES (NULL, ?, ?, ?, ?, ?)")?.insert((
                project,
                text,
                keys,
                origin,
                created_ms.unwrap_or(now),
            ))?;
            db.prepare_cached("INSERT INTO words (rowid, terms) VALUES (?, ?)")?
                .execute((id, terms::indexed(&format!("{text} {keys}"))))?;
            Ok((id, true))
        });
        let stored = stored.collect::<Result<_, Error>>()?;
        db.commit()?;
        Ok(stored)
    }

    pub(crate) fn select(&self, condition: &str, values: impl Params) -> Result<Vec<Note>, Error> {
        let sql = format!(
            "SELECT id, text, keys, project = 0, origin = 'model', created_ms FROM notes WHERE {condition}"
        );
        let mut query = self.db.prepare_cached(&sql)?;
        let notes = query.query_map(values, |row| {
            let (id, text, keys, global, is_models, created_ms) = row.try_into()?;
            let origin = if is_models { Origin::Model } else { Origin::User };
            Ok(Note { id, content: Draft { text, keys, global, origin, created_ms } })
        })?;
        Ok(notes.collect::<Result<_, _>>()?)
    }
}

/// There is no write-ahead log, in which a forgotten note would linger.
fn connect(path: &Path) -> Result<Connection, Error> {
    // Closing any descriptor of a file drops the process's locks on it, so one that exists is left alone.
    if !path.exists() {
        let created = path.parent().map_or(Ok(()), collie_host::create_private_dir);
        let created =
            created.and_then(|()| collie_host::disk::open_private(path, File::options().append(true)));
        created.map_err(|cause| Error::Unwritable { path: path.into(), cause })?;
    }
    let db = Connection::open(path)?;
    db.busy_timeout(Duration::from_secs(30))?;
    db.pragma_update(None, "secure_delete", true)?;
    Ok(db)
}

fn migrate(db: &mut Connection, path: &Path) -> Result<(), Error> {
    let due = |db: &Connection| {
        let version: i64 = db.pragma_query_value(None, "user_version", |row| row.get(0))?;
        usize::try_from(version).ok().and_then(|done| MIGRATIONS.get(done..)).ok_or(Error::Newer(path.into()))
    };
    if !due(db)?.is_empty() {
        let db = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
        due(&db)?.iter().try_for_each(|migration| db.execute_batch(migration))?;
        db.pragma_update(None, "user_version", MIGRATIONS.len() as i64)?;
        db.commit()?;
    }
    Ok(())
}
