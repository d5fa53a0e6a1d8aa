//! A throw-away home for one scenario, with none of the user's settings, keys or work.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use collie_host::{Child, Launch, Processes};
use collie_runtime::Host;
use collie_work::{Clock, State, SystemClock, Work};
use tempfile::TempDir;

use super::Trial;

pub(super) struct TestHome {
    pub host: Host,
    pub program: String,
    pub processes: Processes,
    clock: Arc<SkippingClock>,
    folder: TempDir,
}

/// The real time, plus whatever has been skipped.
#[derive(Default)]
struct SkippingClock(AtomicI64);

impl Clock for SkippingClock {
    fn now(&self) -> i64 {
        SystemClock.now() + self.0.load(Ordering::Relaxed)
    }

    fn awake(&self) -> i64 {
        SystemClock.awake()
    }
}

impl TestHome {
    pub fn new(users: &Host, program: &Path) -> Trial<Self> {
        let folder = tempfile::Builder::new().prefix("collie-fault-").tempdir_in(&users.paths.temp)?;
        let [home, temp, bin] = ["home", "tmp", "bin"].map(|name| folder.path().join(name));
        [&home, &temp, &bin].into_iter().try_for_each(fs::create_dir)?;
        let path = std::env::join_paths([bin, "/usr/bin".into(), "/bin".into()])?;
        let mut environment = users.environment.essentials();
        environment.set_home(&home);
        environment.set_temp(&temp);
        environment.set("PATH", path);
        environment.set("COLLIE_NOTIFICATIONS", "off");
        let (host, program) = (Host::load(environment)?, program.to_string_lossy().into());
        Ok(Self { host, program, processes: Processes::default(), clock: Arc::default(), folder })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    /// Opens the store anew, as a restarted Collie would, with these variables set.
    pub fn work(&self, variables: &[(&str, &str)]) -> Trial<Work> {
        let mut environment = self.host.environment.clone();
        variables.iter().for_each(|(name, value)| environment.set(name, value));
        Ok(Work::open(&Host::load(environment)?)?.with_clock(self.clock.clone()))
    }

    pub fn state(&self, id: &str) -> Trial<State> {
        Ok(self.work(&[])?.status(id)?.summary.state)
    }

    pub fn skip_hours(&self, hours: i64) {
        self.clock.0.fetch_add(hours * 3_600_000, Ordering::Relaxed);
    }

    /// Starts `script` in the throw-away folder, with `args` as `$1` and on.
    pub fn start(&self, script: &str, args: &[&str]) -> Trial<Child> {
        let words = ["/bin/sh", "-c", script, "sh"].iter().chain(args).map(Into::into).collect();
        Ok(self.processes.spawn(Launch::silent(words, self.folder.path(), &self.host.environment))?)
    }

    pub async fn run(&self, script: &str, args: &[&str]) -> Trial<i32> {
        let child = self.start(script, args)?;
        let exit = child.exited().await;
        child.end().await;
        Ok(exit)
    }

    /// Waits until a process has written a line to `name`.
    pub async fn line_in(&self, name: &str) -> String {
        while !self.read(name).ends_with('\n') {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        self.read(name).trim().into()
    }
}
