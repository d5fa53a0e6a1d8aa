use std::path::PathBuf;

use anyhow::anyhow;
use clap::{Args, Subcommand};
use collie_host::settings;
use collie_protocol::CancellationToken;
use collie_protocol::text::plain;
use collie_runners::compat::{self, Report, Status};
use collie_runners::{Machine, Probe};
use serde_json::json;

use crate::exit::Exit;
use crate::{flags, show, terminal};

#[derive(Args)]
pub struct Runners {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    format: flags::Format,
}

#[derive(Subcommand)]
enum Action {
    /// List every worker that Collie knows of (the default)
    List,
    /// Show one worker in detail, without using the network
    Probe {
        key: String,
        /// Also ask the vendor's status command who pays
        #[arg(long)]
        live: bool,
    },
    /// Test the workers on this machine, and write a dated report
    Compat(Compat),
    /// Install the Python SDK for codex-sdk or claude-agent-sdk, in a folder of Collie's
    Install { key: String },
}

#[derive(Args)]
struct Compat {
    /// Only these, a comma apart
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    runners: Vec<String>,
    /// Also try an edit, a resume, a steer and a cancel, which cost tokens
    #[arg(long)]
    live: bool,
    /// Write the JSON and the Markdown under this name, or into this folder
    #[arg(long, value_name = "PATH")]
    report: Option<PathBuf>,
    /// The model for --live
    #[arg(long, value_name = "ID")]
    model: Option<String>,
}

impl Runners {
    pub fn run(self) -> anyhow::Result<Exit> {
        let host = flags::host()?;
        host.settings.validate()?;
        let machine = host.machine();
        match self.action.unwrap_or(Action::List) {
            Action::List if self.format.json => show::json(&json!({"runners": machine.probe_all()})),
            Action::List => list(&machine.probe_all()),
            Action::Probe { key, live } if self.format.json => show::json(&machine.probe(&key, live)?),
            Action::Probe { key, live } => describe(&machine.probe(&key, live)?),
            Action::Compat(mut compat) => {
                let is_routed = host.settings.text(settings::RUNNER_BASE_URL).is_some();
                compat.model = compat.model.or(host.settings.get(settings::MODEL).filter(|_| is_routed));
                return compat.run(&machine, self.format);
            }
            Action::Install { key } => install(&machine, &key, self.format)?,
        }
        Ok(Exit::Success)
    }
}

pub fn install(machine: &collie_runners::Machine, key: &str, format: flags::Format) -> anyhow::Result<()> {
    show::note(&format!("installing {key} with pip"));
    let folder = collie_runners::install(machine, key)?;
    format.say(&json!({"key": key, "folder": folder}), &format!("Installed {key} in {}.", folder.display()));
    Ok(())
}

impl Compat {
    fn run(self, machine: &Machine, format: flags::Format) -> anyhow::Result<Exit> {
        let cancel = CancellationToken::new();
        let request = compat::Request {
            keys: &self.runners,
            live: self.live,
            model: self.model.as_deref(),
            cancel: &cancel,
            progress: &|key| show::note(&format!("checking {key}")),
        };
        let report = terminal::block_on(cancel.clone(), compat::run(machine, request))??;
        if cancel.is_cancelled() {
            return Ok(Exit::Cancelled);
        }
        let files = report.save(machine, self.report.as_deref());
        let files = files.map_err(|cause| {
            anyhow!("cannot write the report: {cause}. Name another place with --report.")
        })?;
        if format.json {
            let mut object = json!(report);
            object["files"] = json!(files.map(|file| file.display().to_string()));
            show::json(&object);
        } else {
            matrix(&report);
            show::out(&format!("\nReport: {} and {}", files[0].display(), files[1].display()));
        }
        Ok(Exit::unless(report.runners.iter().any(|row| row.result == Status::Fail)))
    }
}

fn list(probes: &[Probe]) {
    let rows = probes.iter().map(|probe| {
        [
            probe.key.into(),
            probe.phase.to_string(),
            yes_or_no(probe.installed),
            probe.version.clone().unwrap_or_else(|| "-".into()),
            probe.login.into(),
            probe.billing.to_string(),
            last_result(probe),
            capabilities(probe, true),
            probe.caveats.join("; "),
        ]
    });
    let header =
        ["KEY", "PHASE", "INSTALLED", "VERSION", "LOGIN", "BILLING", "COMPAT", "CAPABILITIES", "CAVEATS"];
    show::table(header, rows, "");
    show::note("a capability is listed once `collie runners compat --live` has seen it work here");
}

fn describe(probe: &Probe) {
    let basis = if probe.billing_attested { "attested" } else { "not attested" };
    let facts = [
        ("key", Some(probe.key.into())),
        ("phase", Some(probe.phase.to_string())),
        ("installed", Some(yes_or_no(probe.installed))),
        ("path", probe.path.clone()),
        ("version", probe.version.clone()),
        ("needs", probe.minimum_version.map(|oldest| format!("{oldest} or later"))),
        ("login", Some(probe.login.into())),
        ("expires", probe.login_expires.clone()),
        ("route", probe.route.clone()),
        ("billing", Some(format!("{} ({basis})", probe.billing))),
        ("compat", Some(last_result(probe))),
        ("available", Some(capabilities(probe, true))),
        ("unavailable", Some(capabilities(probe, false))),
        ("caveats", Some(probe.caveats.join("; "))),
        ("problem", probe.problem.clone()),
    ];
    for (name, value) in facts {
        value.iter().for_each(|value| show::out(&format!("{name:13}{}", plain(value))));
    }
}

fn matrix(report: &Report) {
    let rows = report.runners.iter().map(|row| {
        let with = |status| {
            let names =
                row.checks.iter().filter(|check| check.status == status).map(|check| check.name.as_str());
            joined(names.collect())
        };
        let version = row.version.clone().unwrap_or_else(|| "-".into());
        [row.key.clone(), version, row.result.into_str().into(), with(Status::Fail), with(Status::Pass)]
    });
    show::table(["KEY", "VERSION", "RESULT", "FAILED", "PASSED"], rows, "No worker was checked.");
    for row in &report.runners {
        for check in row.checks.iter().filter(|check| check.status == Status::Fail) {
            show::out(&plain(&format!("{} {}: {}", row.key, check.name, check.detail)));
        }
    }
}

fn last_result(probe: &Probe) -> String {
    let result = probe.compat.as_ref().map(|last| format!("{} {:.10}", last.result.into_str(), last.date));
    result.unwrap_or_else(|| "-".into())
}

fn capabilities(probe: &Probe, available: bool) -> String {
    joined(probe.capabilities.iter().filter(|(_, is)| **is == available).map(|(name, _)| *name).collect())
}

fn joined(names: Vec<&str>) -> String {
    if names.is_empty() { "-".into() } else { names.join(",") }
}

fn yes_or_no(yes: bool) -> String {
    if yes { "yes" } else { "no" }.into()
}
