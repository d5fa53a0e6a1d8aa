//! The per-user supervisor, which keeps Collie's long-running commands running.

mod backoff;
mod log;
mod worker;

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use collie_host::disk::Advisory;
use collie_host::{JsonFile, Processes, process, settings};
use collie_protocol::CancellationToken;
use collie_runtime::Host;
use collie_work::Work;
use serde::{Deserialize, Serialize};

use self::log::Log;
use self::worker::Worker;
use crate::autostart::{self, Autostart, Service};

pub const WORKERS: [&str; 4] = ["web", "jobd", "automations", "bridge"];
const SERVICE: &str = "collie-supervisor";
const LOOK_EVERY: Duration = Duration::from_secs(10);
const SILENCE: Duration = Duration::from_secs(60);

/// `supervisor.json`, which people also edit.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub disabled: Vec<String>,
    pub web_port: u16,
}

impl Default for Config {
    fn default() -> Self {
        Self { disabled: Vec::new(), web_port: 8787 }
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Status {
    #[serde(flatten)]
    pub autostart: autostart::Status,
    pub running: bool,
    pub pid: Option<i32>,
    pub enabled_workers: Vec<&'static str>,
    pub logs: PathBuf,
}

pub struct Supervisor<'a>(pub &'a Host);

impl Supervisor<'_> {
    /// With `at_sign_in`, the user's service manager starts it. An existing configuration is kept, except for
    /// `disabled` if that is given.
    pub fn install(&self, disabled: Option<Vec<String>>, at_sign_in: bool) -> io::Result<Status> {
        let file = self.config_file();
        if disabled.is_some() || !file.path.exists() {
            let changed = file.update(|config: &mut Config| {
                config.disabled = disabled.unwrap_or_default();
                Ok::<_, collie_host::FileError>(())
            });
            changed.map_err(io::Error::other)?;
        }
        self.config()?;
        if at_sign_in {
            // One that was started by hand would hold the lock against the manager's.
            if self.autostart().manager.starts_at_once() {
                self.stop()?;
            }
            let service = Service::of_collie(
                SERVICE,
                "Collie's supervisor",
                &["supervisor", "run"],
                &self.0.environment,
            )?;
            self.autostart().install(&service)?;
        }
        self.status()
    }

    /// Its configuration and logs stay.
    pub fn uninstall(&self) -> io::Result<Status> {
        self.autostart().uninstall(SERVICE)?;
        self.stop()?;
        self.status()
    }

    pub fn status(&self) -> io::Result<Status> {
        let (config, running) = (self.config()?, self.is_running());
        Ok(Status {
            autostart: self.autostart().status(SERVICE),
            running,
            pid: self.pid().map(u32::cast_signed),
            enabled_workers: WORKERS
                .into_iter()
                .filter(|name| !config.disabled.iter().any(|it| it == name))
                .collect(),
            logs: self.0.paths.state.join("logs"),
        })
    }

    /// Runs the workers as commands of `program` until `stop`.
    pub async fn run(&self, program: &Path, stop: &CancellationToken) -> io::Result<()> {
        let (config, Status { enabled_workers, logs, .. }) = (self.config()?, self.status()?);
        let work = Work::open(self.0).map_err(io::Error::other)?;
        let _lock = self.take_lock()?;
        collie_host::create_private_dir(&logs)?;
        let processes = Processes::default();
        let keep = async |name: &'static str, line: String, port: Option<u16>| {
            if enabled_workers.contains(&name) {
                let (args, log) = (
                    line.split(' ').map(String::from).collect(),
                    Log { path: logs.join(format!("{name}.log")), max_bytes: 2 << 20 },
                );
                Worker { name, args, port, program, host: self.0, work: &work, processes: &processes, log }
                    .keep()
                    .await;
            }
        };
        let beat = async {
            loop {
                let _ = work.beat("supervisor", "running", "", SILENCE);
                tokio::time::sleep(LOOK_EVERY).await;
            }
        };
        let all = async {
            tokio::join!(
                keep("web", format!("web --no-open --port {}", config.web_port), Some(config.web_port)),
                keep("jobd", "jobs daemon".into(), None),
                keep("automations", "automations daemon".into(), None),
                keep("bridge", "browser-bridge".into(), self.0.settings.get(settings::BROWSER_BRIDGE_PORT)),
                beat,
            )
        };
        stop.run_until_cancelled(all).await;
        processes.end_all().await;
        let mut stopped = enabled_workers.iter().chain(&["supervisor"]);
        stopped.try_for_each(|name| work.beat(name, "stopped", "", SILENCE)).map_err(io::Error::other)
    }

    /// Asks first, and forces after ten seconds. The workers end with it either way.
    fn stop(&self) -> io::Result<()> {
        for end in [process::ask_to_stop, process::kill] {
            let Some(pid) = self.pid() else { return Ok(()) };
            end(pid)?;
            let asked = Instant::now();
            while self.is_running() && asked.elapsed() < Duration::from_secs(10) {
                std::thread::sleep(Duration::from_millis(20));
            }
        }
        Ok(())
    }

    fn config(&self) -> io::Result<Config> {
        let file = self.config_file();
        let config: Config = file.read().map_err(io::Error::other)?;
        match config.disabled.iter().find(|name| !WORKERS.contains(&name.as_str())) {
            Some(name) => Err(io::Error::other(collie_host::FileError::new(
                &file.path,
                format!("`{name}` is not one of {}", WORKERS.join(", ")),
            ))),
            None => Ok(config),
        }
    }

    fn config_file(&self) -> JsonFile {
        JsonFile { path: self.0.paths.state.join("supervisor.json") }
    }

    fn autostart(&self) -> Autostart {
        Autostart::detect(&self.0.paths.home, &self.0.environment)
    }

    fn pid_file(&self) -> PathBuf {
        self.0.paths.state.join("supervisor.pid")
    }

    fn is_running(&self) -> bool {
        File::open(self.pid_file())
            .is_ok_and(|file| matches!(file.try_hold_shared(), Err(TryLockError::WouldBlock)))
    }

    /// Only while the lock is held, since any other process may have that number by now.
    fn pid(&self) -> Option<u32> {
        let text = self.is_running().then(|| fs::read_to_string(self.pid_file()).ok())??;
        text.trim().parse().ok().filter(|pid| *pid > 1)
    }

    fn take_lock(&self) -> io::Result<File> {
        let mut file = File::options().create(true).write(true).truncate(false).open(self.pid_file())?;
        while file.try_hold().is_err() {
            // Whoever is only looking holds it shared, and not for long.
            if self.is_running() {
                return Err(io::Error::other(
                    "a supervisor is already running. See `collie supervisor status`.",
                ));
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        file.set_len(0)?;
        writeln!(file, "{}", std::process::id())?;
        Ok(file)
    }
}
