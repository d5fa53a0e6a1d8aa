use anyhow::bail;
use clap::Args;
use collie_host::settings;
use collie_runtime::{SessionChoice, Task};
use collie_tui::{Ending, Face, setup};

use crate::exit::Exit;
use crate::flags::{StrictFlag, WorkFlags};
use crate::worktree_flag::WorktreeFlag;

#[derive(Args, Default)]
pub struct Chat {
    /// The first message
    task: Option<String>,
    /// The check that judges each turn that changes files, or `off`
    #[arg(long, value_name = "CMD")]
    check: Option<String>,
    /// Let the final tests judge each change, in place of the starting ones
    #[arg(long)]
    allow_test_changes: bool,
    #[command(flatten)]
    strict: StrictFlag,
    /// Go on with this project's latest session
    #[arg(short = 'c', long = "continue", conflicts_with = "resume")]
    latest: bool,
    /// Go on with this session
    #[arg(long, value_name = "ID")]
    resume: Option<String>,
    /// Take extra instructions and limits from this persona
    #[arg(long, value_name = "NAME")]
    persona: Option<String>,
    /// Pin a goal for the rest of the session
    #[arg(long, value_name = "TEXT")]
    goal: Option<String>,
    #[command(flatten)]
    worktree: WorktreeFlag,
    #[command(flatten)]
    work: WorkFlags,
}

impl Chat {
    pub fn run(mut self, face: Face) -> anyhow::Result<Exit> {
        if face == Face::Inline && !collie_tui::is_attended() {
            bail!(
                "the chat needs a terminal. For one task use `collie -p TASK`, and for a piped conversation \
                 `collie repl`. `collie --help` lists the commands."
            );
        }
        let mut host = self.strict.applied_to(self.work.host()?);
        if let Some(check) = &self.check {
            host.settings.set_flag(settings::CHECK, "--check", check);
        }
        host.settings.validate()?;
        if collie_tui::is_attended() && setup::is_needed(&host) {
            setup::run(&mut host)?;
        }
        let session = match self.resume {
            Some(id) => SessionChoice::Id(id),
            None if self.latest => SessionChoice::Latest,
            None => SessionChoice::New,
        };
        // A chat needs no task, so one word is a name, unless it is in a script that has no spaces.
        if self.task.is_none() && self.worktree.plain_word().is_some_and(|word| !word.is_ascii()) {
            self.task = self.worktree.take_plain_word();
        }
        let mut task = Task {
            text: self.task.unwrap_or_default(),
            cwd: self.work.cwd,
            allow_test_changes: self.allow_test_changes,
            goal: self.goal,
            persona: self.persona,
            session,
            ..Task::default()
        };
        let place = self.worktree.enter(&host, &mut task)?;
        Ok(match place.leave(collie_tui::chat(host, task, face).map_err(Into::into))? {
            Ending::Left => Exit::Success,
            Ending::Interrupted => Exit::Cancelled,
        })
    }
}
