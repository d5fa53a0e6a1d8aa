//! Injects real faults into the real code, on state that is thrown away.
//! No model and no network is used, except loopback.

mod processes;
mod soak;
mod stores;
mod test_home;
mod wires;

use std::path::Path;
use std::time::{Duration, Instant};

use collie_runtime::Host;
use serde::{Deserialize, Serialize};

pub use self::soak::{Soak, SoakReport};
use self::test_home::TestHome;

pub const FORMAT: &str = "collie-resilience/1";
const PATIENCE: Duration = Duration::from_secs(120);

/// Each scenario's name, and the fault that it injects.
pub const SCENARIOS: [(&str, &str); 9] = [
    ("provider_disconnect", "the model's server drops its connections"),
    ("notification_disconnect", "the desktop refuses notifications"),
    ("automation_restart_lease", "drivers hang past their leases, then come back"),
    ("action_crash", "kill -9 inside an irreversible action"),
    ("corrupt_durable_request", "stored work and a stored automation are damaged"),
    ("newer_database", "the database is a newer Collie's"),
    ("store_disk_full", "no file can grow"),
    ("extension_tamper", "an enabled package's bytes change"),
    ("owned_process_kill", "a process tree ignores every polite signal"),
];

/// These inject their faults with `/bin/sh` and signals. On Windows they are left out, and fail if asked for.
const NEED_UNIX: [&str; 4] =
    ["notification_disconnect", "action_crash", "store_disk_full", "owned_process_kill"];

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Outcome {
    pub name: String,
    /// `PASS` or `FAIL`.
    pub status: String,
    pub duration_ms: u64,
    pub detail: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Report {
    pub format: String,
    pub version: String,
    pub passed: bool,
    pub scenarios: Vec<Outcome>,
}

impl Outcome {
    pub fn passed(&self) -> bool {
        self.status == "PASS"
    }
}

/// What a scenario saw, or what it should have seen and did not.
type Trial<T = &'static str> = Result<T, Box<dyn std::error::Error>>;

fn expect(holds: bool, failure: &str) -> Trial<()> {
    if holds { Ok(()) } else { Err(failure.into()) }
}

/// Runs the scenarios named in `only`, or all. `program` is Collie's own, for those that kill a process.
pub async fn matrix(host: &Host, program: &Path, only: &[String]) -> Report {
    let mut scenarios = Vec::new();
    for (name, _) in SCENARIOS
        .into_iter()
        .filter(|(name, _)| (only.is_empty() && can_run(name)) || only.iter().any(|it| it == name))
    {
        let started = Instant::now();
        let trial = tokio::time::timeout(PATIENCE, async {
            run_scenario(name, &TestHome::new(host, program)?).await
        })
        .await;
        let (status, detail) = match trial.unwrap_or_else(|_| Err("it did not finish".into())) {
            Ok(seen) => ("PASS", seen.to_owned()),
            Err(failure) => ("FAIL", failure.to_string()),
        };
        let duration_ms = u64::try_from(started.elapsed().as_millis()).unwrap_or(u64::MAX);
        scenarios.push(Outcome { name: name.into(), status: status.into(), duration_ms, detail });
    }
    let passed = !scenarios.is_empty() && scenarios.iter().all(Outcome::passed);
    Report { format: FORMAT.into(), version: env!("CARGO_PKG_VERSION").into(), passed, scenarios }
}

fn can_run(name: &str) -> bool {
    cfg!(unix) || !NEED_UNIX.contains(&name)
}

async fn run_scenario(name: &str, home: &TestHome) -> Trial {
    match name {
        _ if !can_run(name) => Err("this scenario needs Linux or macOS".into()),
        "provider_disconnect" => wires::provider_disconnect(home).await,
        "notification_disconnect" => wires::notification_disconnect(home).await,
        "automation_restart_lease" => stores::automation_restart_lease(home).await,
        "action_crash" => processes::action_crash(home).await,
        "corrupt_durable_request" => stores::corrupt_durable_request(home).await,
        "newer_database" => stores::newer_database(home),
        "store_disk_full" => stores::store_disk_full(home).await,
        "extension_tamper" => stores::extension_tamper(home),
        "owned_process_kill" => processes::owned_process_kill(home).await,
        _ => Err("there is no such scenario".into()),
    }
}
