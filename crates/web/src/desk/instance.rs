//! One app and one wallpaper to a user. A lock says that it is running, and dies with it.

use std::fs::{File, TryLockError};
use std::io;
use std::path::PathBuf;
use std::time::Duration;

use collie_host::{FileError, JsonFile, Paths};
use serde::{Deserialize, Serialize};

use super::peers;

const PATIENCE: Duration = Duration::from_secs(20);
const STEP: Duration = Duration::from_millis(50);

pub struct Instance {
    name: &'static str,
    paths: Paths,
}

/// Held by the one that is running.
pub struct Seat {
    _lock: File,
    note: JsonFile,
}

#[derive(Default, Serialize, Deserialize)]
struct Note {
    port: u16,
}

impl Instance {
    pub fn named(name: &'static str, paths: &Paths) -> Self {
        Self { name, paths: paths.clone() }
    }

    /// Where its browser engine keeps the pages' storage. Its lock and its port are beside that.
    pub fn folder(&self) -> PathBuf {
        self.paths.state.join("window").join(self.name)
    }

    /// Takes the seat, or else has whoever holds it come forward, which gives None.
    pub async fn take_or_raise(&self) -> io::Result<Option<Seat>> {
        self.within_patience(async {
            loop {
                match self.try_take()? {
                    None if !self.tell("raise").await => tokio::time::sleep(STEP).await,
                    seat => return Ok(seat),
                }
            }
        })
        .await
    }

    /// Returns once it has ended. False if it was not running.
    pub async fn stop(&self) -> io::Result<bool> {
        self.within_patience(async {
            let mut was_running = false;
            while self.try_take()?.is_none() {
                was_running = true;
                self.tell("quit").await;
                tokio::time::sleep(STEP).await;
            }
            Ok(was_running)
        })
        .await
    }

    async fn within_patience<T>(&self, work: impl Future<Output = io::Result<T>>) -> io::Result<T> {
        let silent = |_| io::Error::other(format!("the {} is running, but does not answer.", self.name));
        tokio::time::timeout(PATIENCE, work).await.map_err(silent)?
    }

    fn note(&self) -> JsonFile {
        JsonFile { path: self.folder().with_extension("json") }
    }

    fn try_take(&self) -> io::Result<Option<Seat>> {
        collie_host::create_private_dir(&self.folder())?;
        let lock = File::create(self.folder().with_extension("seat"))?;
        match lock.try_lock() {
            Ok(()) => {
                // What a crash left may name a port that another server has since taken.
                let _ = std::fs::remove_file(self.note().path);
                Ok(Some(Seat { _lock: lock, note: self.note() }))
            }
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    async fn tell(&self, verb: &str) -> bool {
        let Ok(Note { port: port @ 1.. }) = self.note().read() else { return false };
        peers::ask(&self.paths, port, &format!("/api/window/{verb}"), true).await.is_ok()
    }
}

impl Seat {
    /// Lets later callers find the server.
    pub fn announce(&self, port: u16) -> Result<(), FileError> {
        self.note.update(|note: &mut Note| {
            note.port = port;
            Ok(())
        })
    }
}
