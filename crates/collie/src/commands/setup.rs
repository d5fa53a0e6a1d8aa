use anyhow::bail;
use clap::Args;
use collie_tui::setup;
use collie_words::{DIM, GREEN, paint};
use serde_json::json;

use crate::exit::Exit;
use crate::{flags, show};

#[derive(Args)]
pub struct Setup {
    /// Only report what is found, and whether the model in force answers
    #[arg(long)]
    check: bool,
    /// Print that report as one JSON object
    #[arg(long, requires = "check")]
    json: bool,
    /// Install the Python SDK for codex-sdk or claude-agent-sdk instead
    #[arg(long, value_name = "KEY", conflicts_with = "check")]
    install: Option<String>,
}

impl Setup {
    pub fn run(self) -> anyhow::Result<Exit> {
        let mut host = flags::host()?;
        if let Some(key) = &self.install {
            super::runners::install(&host.machine(), key, flags::Format::default())?;
            return Ok(Exit::Success);
        }
        if self.check {
            host.settings.validate()?;
            let diagnosis = setup::diagnose(&host)?;
            let model = collie_extensions::memory::model(&host);
            if self.json {
                let mut report = serde_json::to_value(&diagnosis)?;
                report["memory_model"] =
                    json!({"installed": model.is_installed(), "folder": model.folder.to_string_lossy()});
                show::json(&report);
            } else {
                show::out(&match model.is_installed() {
                    true => paint(GREEN, format!("✓ Memory model: in {}", model.folder.display())),
                    false => paint(
                        DIM,
                        "· Memory model: not here, so notes are found by keyword; `collie mem reembed` gets it",
                    ),
                });
                diagnosis.lines().iter().for_each(|line| show::out(line));
            }
            return Ok(Exit::unless(!diagnosis.trial.ok));
        }
        if !collie_tui::is_attended() {
            bail!(
                "set-up asks questions, so it needs a terminal. Use `collie config`, then `collie setup --check`."
            );
        }
        setup::run(&mut host)?;
        show::out(collie_words::word("setup-farewell"));
        Ok(Exit::Success)
    }
}
