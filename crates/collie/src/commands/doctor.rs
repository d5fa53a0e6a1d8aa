use clap::Args;
use collie_host::Environment;
use collie_ops::doctor::{Level, examine};
use collie_protocol::text::plain;
use collie_tui::words::{DIM, GREEN, RED, YELLOW, paint};
use serde_json::json;

use crate::exit::Exit;
use crate::show;

#[derive(Args)]
pub struct Doctor {
    /// Run no other program to ask for its version or login
    #[arg(long)]
    no_probe: bool,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
}

impl Doctor {
    pub fn run(self) -> anyhow::Result<Exit> {
        let findings = examine(Environment::of_this_process(), !self.no_probe)?;
        let has_failed = findings.iter().any(|finding| finding.status == Level::Fail);
        if self.json {
            show::json(&json!({"ok": !has_failed, "findings": findings}));
        }
        for finding in findings.iter().filter(|_| !self.json) {
            let mark = match finding.status {
                Level::Ok => paint(GREEN, "ok  "),
                Level::Warn => paint(YELLOW, "warn"),
                Level::Fail => paint(RED, "FAIL"),
            };
            show::out(&format!("{mark}  {:13}  {}", finding.check, plain(&finding.detail)));
            finding.fix.iter().for_each(|fix| show::out(&paint(DIM, format!("{:21}{}", "", plain(fix)))));
        }
        Ok(Exit::unless(has_failed))
    }
}
