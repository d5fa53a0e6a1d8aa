//! A command that the user runs from a conversation. It is theirs, so it is not confined.

use std::path::Path;
use std::time::Duration;

use collie_host::{Ending, Processes, Script, Shell};
use collie_protocol::text::plain;
use collie_protocol::{CancellationToken, EventKind, ShellRun};
use collie_runtime::worktrees::HeldWorktree;
use collie_runtime::{Host, StartError};

use crate::{OnChange, Session};

const TIMEOUT: Duration = Duration::from_secs(24 * 3600);
const MAX_OUTPUT: usize = 30_000;

impl Session {
    pub async fn run_shell(
        &self,
        host: &Host,
        command: &str,
        cwd: &Path,
        cancel: &CancellationToken,
        on_change: OnChange,
    ) -> Result<(), StartError> {
        let (secrets, processes) = (host.secrets_in(cwd), Processes::default());
        let mut environment = secrets.refresh().withhold_from(&host.environment);
        if let Some(inside) = HeldWorktree::of(host, &host.locate(cwd)?.0)? {
            inside.redirect(&mut environment)?;
        }
        let show = self.item_maker(host, on_change)?;
        let masked = |text: &str| secrets.redacted(text).into_owned();
        let begun =
            ShellRun { command: masked(command), output: String::new(), is_running: true, exit: None };
        show(EventKind::Shell(begun.clone()));
        self.store(host, EventKind::Shell(begun.clone()))?;

        let shell = Shell::new(environment, None, processes.clone());
        let script = Script { command, cwd, unconfined: true, pipefail: false, max_output: MAX_OUTPUT };
        let progress =
            |text: &str| show(EventKind::Progress { id: EventKind::SHELL_ID.into(), text: masked(text) });
        let finished = shell.run(script, TIMEOUT, cancel, &progress).await;
        processes.end_all().await;
        let finished = finished?;

        // The command may have written a file of secrets, and then printed it.
        secrets.refresh();
        let exit = if let Ending::Exited(exit) = finished.ending { Some(exit) } else { None };
        let output = plain(masked(&finished.output).trim_end()).into();
        let ended = EventKind::Shell(ShellRun { output, is_running: false, exit, ..begun });
        show(ended.clone());
        self.store(host, ended)
    }
}
