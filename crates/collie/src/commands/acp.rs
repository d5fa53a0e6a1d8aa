use clap::Args;
use collie_protocol::CancellationToken;
use collie_runtime::Task;

use crate::exit::Exit;
use crate::flags::WorkFlags;
use crate::terminal;

#[derive(Args)]
pub struct Acp {
    /// A command that must pass after every prompt. Without it, the project's check decides
    #[arg(long, visible_alias = "verify-command", value_name = "CMD")]
    check: Option<String>,
    /// Let the final tests judge a change, in place of the starting ones
    #[arg(long)]
    allow_test_changes: bool,
    #[command(flatten)]
    work: WorkFlags,
}

impl Acp {
    pub fn run(self) -> anyhow::Result<Exit> {
        anyhow::ensure!(
            self.work.cwd.is_none(),
            "the editor names the folder of each session. Leave out --cwd."
        );
        let template =
            Task { check: self.check, allow_test_changes: self.allow_test_changes, ..Task::default() };
        let cancel = CancellationToken::new();
        terminal::block_on(cancel.clone(), collie_acp::serve(self.work.host()?, template, cancel))?
            .map_err(anyhow::Error::msg)?;
        Ok(Exit::Success)
    }
}
