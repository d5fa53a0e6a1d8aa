use clap::builder::PossibleValuesParser;
use clap::{Args, Subcommand};
use collie_ops::supervisor::{self, WORKERS};
use collie_protocol::CancellationToken;
use collie_work::Work;
use serde_json::json;

use crate::exit::Exit;
use crate::{flags, resident, show, terminal};

#[derive(Args)]
pub struct Supervisor {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    format: flags::Format,
}

#[derive(Subcommand)]
enum Action {
    /// Start it at each sign-in, as you and with no administrator
    Install {
        /// Leave this worker out; may be repeated
        #[arg(long, value_name = "NAME", value_parser = PossibleValuesParser::new(WORKERS))]
        disable_worker: Vec<String>,
        /// Only write supervisor.json
        #[arg(long)]
        no_boot: bool,
    },
    /// Show whether it is installed, and how each worker is (the default)
    Status,
    /// Stop it, and no longer start it
    Uninstall,
    /// Be the supervisor, in the foreground
    Run,
}

impl Supervisor {
    pub fn run(self) -> anyhow::Result<Exit> {
        let host = flags::host()?;
        let supervisor = supervisor::Supervisor(&host);
        let status = match self.action.unwrap_or(Action::Status) {
            Action::Install { disable_worker, no_boot } => {
                supervisor.install(Some(disable_worker).filter(|names| !names.is_empty()), !no_boot)?
            }
            Action::Status => supervisor.status()?,
            Action::Uninstall => supervisor.uninstall()?,
            Action::Run => {
                let stop = CancellationToken::new();
                let program = collie_host::this_program()?;
                let running =
                    resident::stay(&host.paths, "supervisor run", &stop, supervisor.run(&program, &stop));
                terminal::block_on(stop.clone(), running)??;
                return Ok(Exit::Success);
            }
        };
        let health = Work::open(&host)?.health()?;
        if self.format.json {
            let mut report = json!(status);
            report["workers"] = json!(health.workers);
            show::json(&report);
            return Ok(Exit::Success);
        }
        let autostart = &status.autostart;
        let installed = if autostart.installed {
            format!("Installed in {}", autostart.file.display())
        } else {
            "Not installed".into()
        };
        let running = status.pid.map_or("not running".into(), |pid| format!("running as process {pid}"));
        show::out(&format!("{installed}; {running}."));
        if status.running {
            show::work::health(&health);
            show::note(&format!("logs are in {}", status.logs.display()));
        } else if autostart.installed && !autostart.manager.starts_at_once() {
            show::note(
                "it starts at your next desktop sign-in; to start it now, run `collie supervisor run`",
            );
        }
        Ok(Exit::Success)
    }
}
