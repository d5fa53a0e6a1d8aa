//! The commands that stay running, such as the workbench and the daemons, and how they are asked to restart or stop.
//!
//! Each holds a lock in `running/` and looks at `request.json`. So nobody is ever signalled by a process id that
//! may be another's by now, and a restart keeps the command's own arguments, folder, variables and terminal.

use std::fmt::Display;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use collie_host::{JsonFile, Paths};
use serde::{Deserialize, Serialize};

use crate::{Result, UpdateError, about, now_ms, running_version};

const LOOK_EVERY: Duration = Duration::from_millis(500);
const PATIENCE: Duration = Duration::from_secs(30);
const RESTART_WINDOW_MS: i64 = 60_000;

#[derive(Debug, Clone)]
pub struct Residents {
    folder: PathBuf,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Resident {
    /// Such as `web`.
    pub command: String,
    pub pid: u32,
    pub collie: String,
    program: PathBuf,
    /// The request that stood when it started. It acts on any other.
    since: i64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wish {
    #[default]
    Stop,
    Restart,
}

#[derive(Default, Serialize, Deserialize)]
struct Request {
    wish: Wish,
    /// Another installation's commands are not meant.
    program: PathBuf,
    at_ms: i64,
}

/// One process's entry, until it is dropped.
pub struct Residence {
    residents: Residents,
    me: Resident,
    _lock: File,
}

impl Residents {
    pub fn of(paths: &Paths) -> Self {
        Self { folder: paths.state.join("running") }
    }

    pub fn join(&self, command: &str, program: &Path) -> Result<Residence> {
        let (pid, collie) = (std::process::id(), running_version().to_string());
        let since = self.request().at_ms;
        let me = Resident { command: command.into(), pid, collie, program: program.into(), since };
        let lock = self.file(pid).lock("alive")?;
        self.file(pid).replace(me.clone())?;
        Ok(Residence { residents: self.clone(), me, _lock: lock })
    }

    /// Those that run `program`.
    pub fn list(&self, program: &Path) -> Vec<Resident> {
        self.all().into_iter().filter(|it| it.program == program).collect()
    }

    /// Those of another installation, which shares this state folder.
    pub fn others(&self, program: &Path) -> Vec<Resident> {
        self.all().into_iter().filter(|it| it.program != program).collect()
    }

    fn all(&self) -> Vec<Resident> {
        let files = collie_host::disk::paths_in(&self.folder);
        let alive = files.filter(|path| path.extension().is_some_and(|it| it == "alive") && is_held(path));
        let entries = alive.filter_map(|path| JsonFile { path: path.with_extension("json") }.read().ok());
        let mut residents: Vec<Resident> = entries.collect();
        residents.sort_by(|a, b| a.command.cmp(&b.command));
        residents
    }

    /// Gives those who were asked, and does not wait.
    pub fn ask(&self, wish: Wish, program: &Path) -> Result<Vec<Resident>> {
        let asked = self.list(program);
        if !asked.is_empty() {
            collie_host::create_private_dir(&self.folder).map_err(about(&self.folder))?;
            self.file("request").update(|request: &mut Request| {
                let at_ms = now_ms() + i64::from(now_ms() == request.at_ms);
                *request = Request { wish, program: program.into(), at_ms };
                Ok::<_, UpdateError>(())
            })?;
        }
        Ok(asked)
    }

    /// Waits for those who were `asked`, and gives any that have not done as they were.
    pub async fn stragglers(&self, wish: Wish, asked: &[Resident]) -> Vec<Resident> {
        let started = Instant::now();
        loop {
            let mut now = asked.first().map(|first| self.list(&first.program)).unwrap_or_default();
            let mut left = asked.to_vec();
            left.retain(|before| match wish {
                Wish::Stop => now.contains(before),
                Wish::Restart => {
                    let heir = now.iter().position(|it| it.command == before.command && !asked.contains(it));
                    heir.map(|heir| now.remove(heir)).is_none()
                }
            });
            if left.is_empty() || started.elapsed() > PATIENCE {
                return left;
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }

    /// True for a minute after a restart was asked for.
    pub fn are_restarting(&self) -> bool {
        let Request { wish, at_ms, .. } = self.request();
        wish == Wish::Restart && now_ms().saturating_sub(at_ms).abs() < RESTART_WINDOW_MS
    }

    fn request(&self) -> Request {
        self.file("request").read().unwrap_or_default()
    }

    fn file(&self, name: impl Display) -> JsonFile {
        JsonFile { path: self.folder.join(format!("{name}.json")) }
    }
}

impl Residence {
    pub async fn next_wish(&self) -> Wish {
        loop {
            tokio::time::sleep(LOOK_EVERY).await;
            let Request { wish, program, at_ms } = self.residents.request();
            if at_ms != self.me.since && program == self.me.program {
                return wish;
            }
        }
    }
}

impl Drop for Residence {
    fn drop(&mut self) {
        let entry = self.residents.file(self.me.pid).path;
        for extension in ["json", "lock", "alive"] {
            let _ = fs::remove_file(entry.with_extension(extension));
        }
    }
}

fn is_held(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}
