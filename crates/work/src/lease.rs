//! One driver at a time.
//!
//! A lease has a token, which fences, and two signs of life. The kernel drops the holder's file lock the moment
//! that it dies, so a crash is seen at once. The deadline is for a holder that lives and has stopped working.

use std::fs::{self, File, TryLockError};
use std::path::PathBuf;

use rusqlite::params;

use crate::clock::MINUTE;
use crate::error::refuse;
use crate::item::Item;
use crate::spec::Place;
use crate::store::Db;
use crate::{Kind, Result, State, Work, WorkError};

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
    pub(crate) fn check(&self, db: &Db<'_>) -> Result<Item> {
        let item = db.item(&self.id)?;
        let is_held = item.token == self.token && item.state.is_driven();
        if is_held { Ok(item) } else { Err(WorkError::LeaseLost) }
    }
}

impl Work {
    /// Takes work that is queued, or whose wait is over. Work that cannot be read is parked instead.
    pub fn claim(&self, id: &str) -> Result<Lease> {
        let claimed = self.write(|db| {
            let item = db.item(id)?;
            if let Some(why) = why_not(db, &item)? {
                return refuse(why);
            }
            if let Err(fault) = &item.spec {
                db.ask(&item.id, fault)?;
                db.enter(&item, State::NeedsYou, fault)?;
                return Ok(Err(format!("{} is parked. {fault}", item.id)));
            }
            let token = item.token.wrapping_add(1);
            let path = self.lease_path(&item.id, token);
            collie_host::create_private_dir(&self.folder("leases"))?;
            let lock = File::create(&path)?;
            lock.lock()?;
            let sql =
                "UPDATE items SET state = 'running', reason = '', token = ?2, lease_ms = ?3, wake_ms = 0,
                       updated_ms = ?4 WHERE id = ?1";
            db.run(sql, params![item.id, token, db.now + LEASE, db.now])?;
            db.log(&item.id, "running", "")?;
            if item.token == 0 {
                db.announce(&item, "start", "has started", &item.goal)?;
            }
            Ok(Ok(Lease { id: item.id, token, path, _lock: lock }))
        })?;
        claimed.map_err(WorkError::Refused)
    }

    /// Fails if the lease is over.
    pub fn renew(&self, lease: &Lease) -> Result<()> {
        self.write(|db| {
            lease.check(db)?;
            db.run("UPDATE items SET lease_ms = ?2 WHERE id = ?1", params![lease.id, db.now + LEASE])
                .map(drop)
        })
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
        for seen in self.read(|db| db.items("state IN ('running', 'pausing')", []))? {
            let path = self.lease_path(&seen.id, seen.token);
            let lives = File::open(&path)
                .is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)));
            let is_lost = |item: &Item, now: i64| !lives || (expired_too && item.lease_ms < now);
            if !is_lost(&seen, self.clock.now()) {
                continue;
            }
            // If the journal cannot say, the next driver asks it again before it does anything.
            let doubt = self.examine(&seen).unwrap_or_default();
            self.write(|db| {
                let item = db.item(&seen.id)?;
                if item.token == seen.token && item.state.is_driven() && is_lost(&item, db.now) {
                    reassign(db, &item, doubt.as_deref())?;
                    let _ = fs::remove_file(&path);
                    taken.push(item.id);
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

/// Why `item` cannot be claimed now.
pub(crate) fn why_not(db: &Db<'_>, item: &Item) -> Result<Option<String>> {
    let id = &item.id;
    if item.state.is_driven() {
        return Ok(Some(format!("{id} already has a driver. Follow it with `collie mission status {id}`.")));
    }
    if !(item.state == State::Queued || (item.state == State::Waiting && item.wake_ms <= db.now)) {
        return Ok(Some(format!("{id} is {}. See `collie mission status {id}`.", item.state)));
    }
    if item.kind == Kind::Specialist && db.is_paused(&item.root).unwrap_or(false) {
        return Ok(Some(format!("the mission of {id} is paused. Resume {}.", item.root)));
    }
    // The gate judges a whole folder, so two drivers in one would each be judged by the other's changes.
    let rivals = "state IN ('running', 'pausing') AND (+workspace = ?1 OR +automation = ?2) LIMIT 1";
    let rival = db.items(rivals, params![item.workspace, item.automation])?.pop();
    Ok(rival.map(|rival| format!("{id} has to wait for {}, which is working in the same place.", rival.id)))
}

fn reassign(db: &Db<'_>, item: &Item, doubt: Option<&str>) -> Result<()> {
    db.run("UPDATE items SET token = token + 1 WHERE id = ?1", [&item.id])?;
    db.log(&item.id, "lease_lost", "Its driver stopped without a word.")?;
    if let Some(doubt) = doubt {
        return db.enter(item, State::RecoveryRequired, doubt);
    }
    let strikes = db.strike(&item.id)?;
    match &item.spec {
        Ok(_) if writes_outside(item) => {
            db.ask(
                &item.id,
                "It stopped part-way, and may have changed your files. Look at them before it goes on.",
            )?;
        }
        Ok(spec) if strikes > spec.limits.max_retries => {
            let why =
                format!("Its driver stopped {strikes} times before it could finish. See `collie doctor`.");
            if item.kind == Kind::Automation {
                return db.enter(item, State::Failed, &why);
            }
            db.ask(&item.id, &why)?;
        }
        _ => {}
    }
    db.settle(&item.id)
}

/// Whether this is a run of an automation that can change files which are not its own.
pub(crate) fn writes_outside(item: &Item) -> bool {
    let Ok(spec) = &item.spec else { return false };
    let has_roots = spec.authority.roots.as_ref().is_some_and(|roots| !roots.write.is_empty());
    item.kind == Kind::Automation && !spec.authority.read_only && (spec.place == Place::Given || has_roots)
}
