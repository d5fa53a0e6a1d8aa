//! `work.db`: opening it, its transactions, and all of the crate's SQL, behind the typed functions of [`Db`].

mod actions;
mod automations;
mod messages;
mod records;
mod reports;
mod rewind;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use collie_runtime::Host;
use collie_store::Journal;
use parking_lot::Mutex;
use rusqlite::{Connection, Params, Row, TransactionBehavior};
use rusqlite_migration::{M, Migrations};

use crate::{Clock, Result, SystemClock, WorkError};

const MIGRATIONS: &[&str] = &[
    include_str!("migrations/1.sql"),
    include_str!("migrations/2.sql"),
    include_str!("migrations/3.sql"),
    include_str!("migrations/4.sql"),
];

/// One user's missions, jobs and automations. Any number of processes may have it open.
#[derive(Clone)]
pub struct Work {
    pub(crate) host: Host,
    pub(crate) clock: Arc<dyn Clock>,
    connection: Arc<Mutex<Connection>>,
}

/// The database inside one transaction.
pub(crate) struct Db<'a> {
    connection: &'a Connection,
    pub now: i64,
}

impl Work {
    pub fn open(host: &Host) -> Result<Self> {
        let connection = connect(&Self::path(host))?;
        Ok(Self {
            host: host.clone(),
            clock: Arc::new(SystemClock),
            connection: Arc::new(Mutex::new(connection)),
        })
    }

    /// None if no work has ever been saved, and then nothing is made.
    pub fn open_if_used(host: &Host) -> Result<Option<Self>> {
        Self::path(host).exists().then(|| Self::open(host)).transpose()
    }

    pub fn path(host: &Host) -> PathBuf {
        host.paths.state.join("work.db")
    }

    pub fn with_clock(self, clock: Arc<dyn Clock>) -> Self {
        Self { clock, ..self }
    }

    /// For a daemon, which outlives changes to the settings. A file that cannot be read changes nothing.
    pub(crate) fn with_current_settings(&self) -> Self {
        let mut work = self.clone();
        if let Ok(settings) = self.host.settings.reloaded(&self.host.environment) {
            work.host.settings = settings;
        }
        work
    }

    /// For `collie resilience`: makes the stored forms of one piece of work and one automation unreadable.
    pub fn damage(&self, id: &str, automation: &str) -> Result<()> {
        self.write(|db| {
            db.run("UPDATE items SET spec = CAST(x'7b22ff00' AS TEXT) WHERE id = ?1", [id])?;
            db.run("UPDATE automations SET spec = substr(spec, 1, 40) WHERE id = ?1", [automation]).map(drop)
        })
    }

    pub(crate) fn journal(&self) -> Result<Journal> {
        Ok(Journal::open(&self.host.paths.journal())?)
    }

    pub(crate) fn folder(&self, name: &str) -> PathBuf {
        self.host.paths.state.join("work").join(name)
    }

    pub(crate) fn read<T>(&self, look: impl FnOnce(&Db<'_>) -> Result<T>) -> Result<T> {
        self.transact(TransactionBehavior::Deferred, false, look)
    }

    /// Makes all of the change or none. It survives a crash of Collie at once, and a power cut
    /// after the next full sync.
    pub(crate) fn write<T>(&self, change: impl FnOnce(&Db<'_>) -> Result<T>) -> Result<T> {
        self.transact(TransactionBehavior::Immediate, false, change)
    }

    /// As [`Self::write`], and the change is on the disk itself before this returns.
    pub(crate) fn write_durably<T>(&self, change: impl FnOnce(&Db<'_>) -> Result<T>) -> Result<T> {
        self.transact(TransactionBehavior::Immediate, true, change)
    }

    fn transact<T>(
        &self,
        behavior: TransactionBehavior,
        sync: bool,
        work: impl FnOnce(&Db<'_>) -> Result<T>,
    ) -> Result<T> {
        let mut connection = self.connection.lock();
        connection.pragma_update(None, "synchronous", if sync { "FULL" } else { "NORMAL" })?;
        let transaction = connection.transaction_with_behavior(behavior)?;
        // A daemon may outlive the update that migrates the file.
        if version(&transaction)? > MIGRATIONS.len() {
            return Err(WorkError::Newer(Self::path(&self.host)));
        }
        let outcome = work(&Db { connection: &transaction, now: self.clock.now() })?;
        transaction.commit()?;
        Ok(outcome)
    }
}

impl Db<'_> {
    /// Gives the number of rows changed.
    fn run(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.connection.prepare_cached(sql)?.execute(params)?)
    }

    fn rows<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self.connection.prepare_cached(sql)?.query_map(params, read)?.collect::<rusqlite::Result<_>>()?)
    }

    fn number(&self, sql: &str, params: impl Params) -> Result<i64> {
        Ok(self.connection.prepare_cached(sql)?.query_one(params, |row| row.get(0))?)
    }
}

/// Bytes that are not text spoil one value, and not the list that it is in.
fn text(row: &Row<'_>, column: &str) -> rusqlite::Result<String> {
    Ok(maybe_text(row, column)?.unwrap_or_default())
}

fn maybe_text(row: &Row<'_>, column: &str) -> rusqlite::Result<Option<String>> {
    Ok(row.get_ref(column)?.as_bytes().ok().map(|bytes| String::from_utf8_lossy(bytes).into()))
}

fn version(connection: &Connection) -> rusqlite::Result<usize> {
    let version: i64 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    Ok(usize::try_from(version).unwrap_or(usize::MAX))
}

fn connect(path: &Path) -> Result<Connection> {
    if !path.exists() {
        collie_host::create_private_dir(path.parent().unwrap_or(path))?;
        // SQLite would make it readable by all.
        collie_host::disk::open_private(path, File::options().append(true))?;
    }
    let mut connection = Connection::open(path)?;
    connection.busy_timeout(Duration::from_secs(30))?;
    connection.set_transaction_behavior(TransactionBehavior::Immediate);
    connection.set_prepared_statement_cache_capacity(64);
    match version(&connection)? {
        version if version > MIGRATIONS.len() => return Err(WorkError::Newer(path.into())),
        version if version < MIGRATIONS.len() => {
            // The version is read outside the migration's transaction, so two first users must take turns.
            let turn = File::create(path.with_extension("lock"))?;
            turn.lock()?;
            connection.pragma_update(None, "journal_mode", "WAL")?;
            let migrations = Migrations::new(MIGRATIONS.iter().copied().map(M::up).collect());
            migrations.to_latest(&mut connection).map_err(|error| match error {
                rusqlite_migration::Error::RusqliteError { err, .. } => err.into(),
                other => WorkError::Refused(format!("cannot set up {}: {other}.", path.display())),
            })?;
        }
        _ => {}
    }
    Ok(connection)
}
