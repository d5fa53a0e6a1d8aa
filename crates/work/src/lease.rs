//! One driver at a time.
//!
//! Each claim gives the lease a new token, and a write under an older token is refused. A holder shows that it is alive
//! in two ways. The kernel drops its file lock the moment that it dies, so a crash is seen at once. It also renews a
//! deadline, which runs out if it hangs.

use std::fs::{self, File, TryLockError};
use std::path::PathBuf;

use crate::clock::MINUTE;
use crate::error::refuse;
use crate::record::Record;
use crate::spec::Folder;
use crate::state::{Event, next};
use crate::store::Db;
use crate::{Kind, Result, Work, WorkError};

pub(crate) const LEASE: i64 = 2 * MINUTE;

/// The right to drive one piece of work. Dropping it is seen as its holder's death.
#[derive(Debug)]
pub struct Lease {
    pub(crate) id: String,
    token: i64,
    path: PathBuf,
    _lock: File,
}

impl Drop for Lease {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

impl Lease {
    /// The work as it stands, if this lease still holds it.
    pub(crate) fn check(&self, db: &Db<'_>) -> Result<Record> {
        let record = db.record(&self.id)?;
        let is_held = record.token == self.token && record.state.is_driven();
        if is_held { Ok(record) } else { Err(WorkError::LeaseLost) }
    }
}

impl Work {
    /// Takes work that is queued, or whose wait is over. Work that cannot be read is parked instead.
    pub fn claim(&self, id: &str) -> Result<Lease> {
        let claimed = self.write(|db| {
            let record = db.record(id)?;
            if let Some(why) = why_not(db, &record)? {
                return refuse(why);
            }
            if let Err(fault) = &record.spec {
                db.ask(&record.id, fault)?;
                db.apply(&record, Event::Park, fault)?;
                return Ok(Err(format!("{} is parked. {fault}", record.id)));
            }
            let token = record.token.wrapping_add(1);
            let path = self.lease_path(&record.id, token);
            collie_host::create_private_dir(&self.folder("leases"))?;
            let lock = File::create(&path)?;
            lock.lock()?;
            db.apply(&record, claim_of(db, &record), "")?;
            db.update(&record.id, |record| (record.token, record.lease_ms) = (token, db.now + LEASE))?;
            if record.token == 0 {
                db.announce(&record, "start", "has started", &record.goal)?;
            }
            Ok(Ok(Lease { id: record.id, token, path, _lock: lock }))
        })?;
        claimed.map_err(WorkError::Refused)
    }

    /// Fails if the lease is over.
    pub fn renew(&self, lease: &Lease) -> Result<()> {
        self.write(|db| db.update(&lease.check(db)?.id, |record| record.lease_ms = db.now + LEASE).map(drop))
    }

    /// Takes work back from drivers that have died.
    pub fn sweep(&self) -> Result<Vec<String>> {
        self.take_back(false)
    }

    /// Also takes it from drivers that have let their lease run out. Gives the ids of all that it took.
    pub fn sweep_expired(&self) -> Result<Vec<String>> {
        self.take_back(true)
    }

    fn take_back(&self, expired_too: bool) -> Result<Vec<String>> {
        let mut taken = Vec::new();
        for seen in self.read(|db| db.driven())? {
            let path = self.lease_path(&seen.id, seen.token);
            let lives = File::open(&path)
                .is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)));
            let is_lost = |record: &Record, now: i64| !lives || (expired_too && record.lease_ms < now);
            if !is_lost(&seen, self.clock.now()) {
                continue;
            }
            // If the journal cannot say, the next driver asks it again before it does anything.
            let doubt = self.examine(&seen).unwrap_or_default();
            self.write(|db| {
                let record = db.record(&seen.id)?;
                if record.token == seen.token && record.state.is_driven() && is_lost(&record, db.now) {
                    reassign(db, &record, doubt.as_deref())?;
                    let _ = fs::remove_file(&path);
                    taken.push(record.id);
                }
                Ok(())
            })?;
        }
        Ok(taken)
    }

    fn lease_path(&self, id: &str, token: i64) -> PathBuf {
        self.folder("leases").join(format!("{}.{token}", id.replace('/', "")))
    }
}

fn claim_of(db: &Db<'_>, record: &Record) -> Event {
    Event::Claim { is_due: record.wake_ms <= db.now }
}

/// Why `record` cannot be claimed now.
pub(crate) fn why_not(db: &Db<'_>, record: &Record) -> Result<Option<String>> {
    let id = &record.id;
    if record.state.is_driven() {
        return Ok(Some(format!("{id} already has a driver. Follow it with `collie mission status {id}`.")));
    }
    if next(record.state, claim_of(db, record)).is_none() {
        return Ok(Some(format!("{id} is {}. See `collie mission status {id}`.", record.state)));
    }
    if record.kind == Kind::Specialist && db.is_paused(&record.root).unwrap_or(false) {
        return Ok(Some(format!("the mission of {id} is paused. Resume {}.", record.root)));
    }
    // The gate judges a whole folder, so two drivers in one would each be judged by the other's changes.
    let rival = db.rival_of(record)?;
    Ok(rival.map(|rival| format!("{id} has to wait for {}, which is working in the same place.", rival.id)))
}

fn reassign(db: &Db<'_>, record: &Record, doubt: Option<&str>) -> Result<()> {
    db.update(&record.id, |record| record.token = record.token.wrapping_add(1))?;
    db.log(&record.id, "lease_lost", "Its driver stopped without a word.")?;
    if let Some(doubt) = doubt {
        return db.apply(record, Event::Doubt, doubt);
    }
    let strikes = db.update(&record.id, |record| record.strikes += 1)?.strikes;
    match &record.spec {
        Ok(_) if writes_outside(record) => {
            let why = "It stopped part-way, and may have changed your files. Look at them before it goes on.";
            db.ask(&record.id, why)?;
        }
        Ok(spec) if strikes > spec.limits.max_retries => {
            let why =
                format!("Its driver stopped {strikes} times before it could finish. See `collie doctor`.");
            if record.kind == Kind::Automation {
                return db.apply(record, Event::Fail, &why);
            }
            db.ask(&record.id, &why)?;
        }
        _ => {}
    }
    db.go_on(&record.id, Event::Release)
}

/// Whether this is a run of an automation that can change files which are not its own.
pub(crate) fn writes_outside(record: &Record) -> bool {
    let Ok(spec) = &record.spec else { return false };
    let has_roots = spec.authority.roots.as_ref().is_some_and(|roots| !roots.write.is_empty());
    record.kind == Kind::Automation && !spec.authority.read_only && (spec.place == Folder::Given || has_roots)
}
