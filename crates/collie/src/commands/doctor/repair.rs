//! What `doctor` does only when it is told to.

use clap::ValueEnum;
use collie_protocol::text::count;
use collie_runtime::Host;
use collie_work::Work;
use serde::Serialize;

use crate::terminal;

#[derive(Clone, Copy, PartialEq, ValueEnum, Serialize)]
#[value(rename_all = "snake_case")]
#[serde(rename_all = "snake_case")]
pub(super) enum Repair {
    TestNotifications,
    RetryDeadNotifications,
    ReprobeWorkers,
}

#[derive(Serialize)]
pub(super) struct Repaired {
    action: Repair,
    pub ok: bool,
    pub detail: String,
}

impl Repair {
    pub fn run(self, host: &Host) -> anyhow::Result<Repaired> {
        let outcome = match self {
            Self::ReprobeWorkers => Ok(usable_workers(host)),
            Self::TestNotifications => {
                let work = Work::open(host)?;
                work.notify("Collie", "Notifications work.")?;
                deliver(&work, host)?
            }
            Self::RetryDeadNotifications => {
                let work = Work::open(host)?;
                work.retry_dead_letters()?;
                deliver(&work, host)?
            }
        };
        Ok(Repaired { action: self, ok: outcome.is_ok(), detail: outcome.unwrap_or_else(|cause| cause) })
    }
}

/// Tries each notification that is due once, and says how that went.
fn deliver(work: &Work, host: &Host) -> anyhow::Result<Result<String, String>> {
    let before = work.notifications(u32::MAX)?;
    // One delivery takes only so many.
    let mut after = before.clone();
    loop {
        terminal::unless_stopped(work.deliver())??;
        let earlier = std::mem::replace(&mut after, work.notifications(u32::MAX)?);
        if !after.iter().any(|it| it.state == "pending" && it.attempts == 0)
            || earlier.iter().map(|it| it.attempts).eq(after.iter().map(|it| it.attempts))
        {
            break;
        }
    }
    after.retain(|it| before.iter().any(|old| old.id == it.id && old.attempts != it.attempts));
    let tried = count(after.len(), "notification");
    Ok(match after.iter().find(|it| it.state != "delivered" && !it.error.is_empty()) {
        Some(failed) => Err(format!("tried {tried}, and one failed: {}", failed.error)),
        None if host.settings.is_on(collie_host::settings::NOTIFICATIONS) => Ok(format!("delivered {tried}")),
        None => Ok(format!("NOTIFICATIONS is off, so only hooks heard of {tried}")),
    })
}

fn usable_workers(host: &Host) -> String {
    let probes = host.machine().probe_all().into_iter().filter(|probe| probe.installed);
    let lines = probes.map(|probe| match probe.problem {
        Some(problem) => format!("{}: {}", probe.key, problem.trim_end_matches('.')),
        None => format!("{} is ready", probe.key),
    });
    lines.collect::<Vec<_>>().join("; ")
}
