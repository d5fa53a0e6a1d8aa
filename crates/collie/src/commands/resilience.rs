use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, anyhow};
use clap::builder::PossibleValuesParser;
use clap::{Args, Subcommand};
use collie_ops::resilience::{self, Outcome, SCENARIOS, Soak, SoakReport};
use collie_protocol::CancellationToken;
use serde_json::json;

use crate::exit::Exit;
use crate::{flags, show, terminal};

#[derive(Args)]
pub struct Resilience {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    format: flags::Format,
}

#[derive(Subcommand)]
enum Action {
    /// List the faults that are injected
    Scenarios,
    /// Inject each fault once
    Matrix {
        /// Save the result here, as JSON
        #[arg(long, value_name = "PATH")]
        report: Option<PathBuf>,
        #[command(flatten)]
        choice: Choice,
    },
    /// Repeat the matrix, saving after each cycle; run it again to resume
    Soak {
        /// For how long in all
        #[arg(long, value_name = "TIME", default_value = "12h", value_parser = flags::duration)]
        duration: Duration,
        /// Time between the starts of cycles
        #[arg(long, value_name = "TIME", default_value = "5m", value_parser = flags::duration)]
        interval: Duration,
        /// The checkpoint, and in the end the report
        #[arg(long, value_name = "PATH")]
        report: PathBuf,
        #[command(flatten)]
        choice: Choice,
    },
    /// Show how far a soak has got
    Status {
        /// Its checkpoint
        #[arg(long, value_name = "PATH")]
        report: PathBuf,
    },
}

#[derive(Args)]
struct Choice {
    /// Only this scenario; may be repeated
    #[arg(long, value_name = "NAME", hide_possible_values = true, value_parser = PossibleValuesParser::new(SCENARIOS.map(|(name, _)| name)))]
    only: Vec<String>,
}

impl Resilience {
    pub fn run(self) -> anyhow::Result<Exit> {
        let (host, program) = (flags::host()?, std::env::current_exe()?);
        match &self.action {
            Action::Scenarios if self.format.json => {
                show::json(
                    &json!({"scenarios": SCENARIOS.map(|(name, fault)| json!({"name": name, "fault": fault}))}),
                );
            }
            Action::Scenarios => show::table(
                ["SCENARIO", "FAULT"],
                SCENARIOS.into_iter().map(|(name, fault)| [name.into(), fault.into()]),
                "",
            ),
            Action::Matrix { report: path, choice } => {
                let report = terminal::unless_stopped(resilience::matrix(&host, &program, &choice.only))?;
                if let Some(path) = path {
                    collie_host::write_private(path, &serde_json::to_vec_pretty(&report)?)
                        .map_err(|error| unusable(path, &error))?;
                }
                self.format.show(&report, || outcomes(&report.scenarios));
                return Ok(Exit::unless(!report.passed));
            }
            Action::Soak { duration, interval, report, choice } => {
                let (soak, stop) = (
                    Soak { duration: *duration, interval: *interval, report, only: &choice.only },
                    CancellationToken::new(),
                );
                let on_cycle = |so_far: &SoakReport| show::note(&progress(so_far));
                let ran = terminal::block_on(stop.clone(), soak.run(&host, &program, &stop, on_cycle))?;
                let ran = ran.map_err(|error| unusable(report, &error))?;
                self.soak(&ran);
                return Ok(if ran.complete { Exit::unless(!ran.passed) } else { Exit::Cancelled });
            }
            Action::Status { report } => {
                let so_far = SoakReport::read(report)?
                    .with_context(|| format!("there is no soak at {}.", report.display()))?;
                self.soak(&so_far);
                return Ok(Exit::unless(so_far.failed_cycles > 0));
            }
        }
        Ok(Exit::Success)
    }

    fn soak(&self, report: &SoakReport) {
        if self.format.json {
            return show::json(report);
        }
        outcomes(if report.failures.is_empty() { &report.scenarios } else { &report.failures });
        let verdict = if report.passed {
            "PASS"
        } else if report.failed_cycles > 0 {
            "FAIL"
        } else {
            "Unfinished"
        };
        show::out(&format!(
            "{verdict}: {}; restarts: {}, sleeps: {}.",
            progress(report),
            report.restarts,
            report.sleeps
        ));
    }
}

fn progress(report: &SoakReport) -> String {
    format!(
        "{:.0} of {:.0} s, {} of {} cycles failed",
        report.elapsed_s, report.duration_s, report.failed_cycles, report.cycles
    )
}

fn outcomes(outcomes: &[Outcome]) {
    let rows = outcomes
        .iter()
        .map(|it| [it.name.clone(), it.status.clone(), format!("{} ms", it.duration_ms), it.detail.clone()]);
    show::table(["SCENARIO", "RESULT", "TIME", "DETAIL"], rows, "No cycle has finished.");
}

fn unusable(path: &Path, error: &std::io::Error) -> anyhow::Error {
    anyhow!("cannot save the report at {}: {error}", path.display())
}
