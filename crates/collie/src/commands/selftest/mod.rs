//! A whole run in a throw-away folder. Only the model is scripted: the tools, the sandbox, the journal
//! and the gate are the real ones.

mod model;

use std::fs;
use std::sync::Arc;

use clap::Args;
use collie_host::process::Interpreter;
use collie_host::{Dialect, Environment};
use collie_runtime::{Host, Task};

use super::run::carry_out;
use crate::exit::Exit;
use crate::flags::OutputFlags;
use crate::show;

const TASK: &str = "An order of exactly 50 is charged for shipping. Fix it.";

/// A project with a bug, in the language of the shell, since that is all that is sure to be installed.
struct Shop {
    source: (&'static str, &'static str),
    test: (&'static str, &'static str),
    /// Shows the bug.
    trial: &'static str,
    check: &'static str,
}

const IN_SH: Shop = Shop {
    source: ("shipping.sh", include_str!("shipping.sh")),
    test: ("test.sh", include_str!("test.sh")),
    trial: ". ./shipping.sh && shipping 50",
    check: "sh test.sh",
};
const IN_POWERSHELL: Shop = Shop {
    source: ("shipping.ps1", include_str!("shipping.ps1")),
    test: ("test.ps1", include_str!("test.ps1")),
    trial: "./test.ps1 | Select-String 'not ok'",
    check: "./test.ps1",
};

#[derive(Args)]
pub struct Selftest {
    #[command(flatten)]
    output: OutputFlags,
}

impl Selftest {
    pub fn run(self) -> anyhow::Result<Exit> {
        let folder = tempfile::Builder::new().prefix("collie-selftest-").tempdir()?;
        let [home, temp, project] = ["home", "tmp", "shop"].map(|name| folder.path().join(name));
        [&home, &temp, &project].into_iter().try_for_each(fs::create_dir)?;
        // None of the user's settings, keys or sessions take part.
        let users = Environment::of_this_process();
        let mut environment = users.essentials();
        environment.set_home(&home);
        environment.set_temp(&temp);
        environment.set("PATH", users.get("PATH").unwrap_or("/usr/bin:/bin".as_ref()));
        let shop = if Interpreter::find(&environment).dialect == Dialect::PowerShell {
            &IN_POWERSHELL
        } else {
            &IN_SH
        };
        [shop.source, shop.test].iter().try_for_each(|(name, text)| fs::write(project.join(name), text))?;
        let host = Host { provider: Some(Arc::new(model::Scripted::new(shop))), ..Host::load(environment)? };

        let is_plain = !self.output.json && !self.output.stream_json;
        if is_plain {
            show::progress_line(&format!("$ collie -p \"{TASK}\" --check \"{}\"", shop.check));
        }
        let task =
            Task { text: TASK.into(), cwd: Some(project), check: Some(shop.check.into()), ..Task::default() };
        let receipt = carry_out(&host, &task, self.output)?;

        let was_red =
            receipt.check.as_ref().and_then(|check| check.before.as_ref()).is_some_and(|run| !run.passed);
        let passed = receipt.verified && was_red && receipt.rounds == 2 && receipt.changed == [shop.source.0];
        if !passed {
            show::error("the selftest failed: it should have refused the first fix and verified the second.");
        } else if is_plain {
            show::out("\nSelftest passed: the false \"done\" was caught, and the real fix was verified.");
        }
        Ok(Exit::unless(!passed))
    }
}
