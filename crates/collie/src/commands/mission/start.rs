use std::path::PathBuf;

use anyhow::Context;
use clap::Args;
use collie_host::settings;
use collie_runtime::Task;
use collie_runtime::worktrees::record_of;
use collie_work::Work;
use collie_work::mission::Mission;

use crate::exit::Exit;
use crate::worktree_flag::WorktreeFlag;
use crate::{flags, show, terminal};

#[derive(Args)]
pub struct Start {
    /// What to achieve
    #[arg(required_unless_present = "worktree")]
    goal: Option<String>,
    /// Drive it now, here, as well as saving it
    #[arg(long)]
    run: bool,
    /// Work on a project, and judge the result against the project as it is now
    #[arg(long)]
    code: bool,
    /// The folder to work in [default: this one with --code, else a new one]
    #[arg(long, value_name = "PATH")]
    workspace: Option<PathBuf>,
    #[command(flatten)]
    worktree: WorktreeFlag,
    /// A command that must pass; only Collie's own run of it verifies the mission
    #[arg(long, visible_alias = "check", value_name = "CMD")]
    verify_command: Option<String>,
    /// Work for up to 12 active hours on a Claude subscription, with no shell
    #[arg(long)]
    overnight: bool,
    /// Your word that paid usage beyond the plan is off; refuses any metered route
    #[arg(long)]
    no_paid_overage: bool,
    /// Ask before each irreversible action
    #[arg(long, conflicts_with = "auto")]
    review: bool,
    /// Take irreversible actions without asking, at the set pace
    #[arg(long)]
    auto: bool,
    /// The only hosts that it may reach, such as example.com,*.example.org
    #[arg(long, value_name = "HOSTS", value_delimiter = ',')]
    domains: Vec<String>,
    /// Tools that only look, and so may repeat freely, such as mcp__docs__*
    #[arg(long, value_name = "TOOLS", value_delimiter = ',')]
    repeatable: Vec<String>,
    /// Irreversible actions in any one hour [default: 12]
    #[arg(long, value_name = "N")]
    actions_per_hour: Option<u32>,
    /// Irreversible actions in all [default: 100]
    #[arg(long, value_name = "N")]
    max_actions: Option<u32>,
    /// Replies from the model in all [default: 1000]
    #[arg(long, value_name = "N")]
    max_steps: Option<u32>,
    /// Stop at this cost in all
    #[arg(long, value_name = "DOLLARS")]
    max_cost: Option<String>,
    /// Stop at this many tokens in all
    #[arg(long, value_name = "N")]
    max_total_tokens: Option<String>,
    /// Who serves the model, for the whole mission
    #[arg(long, value_name = "NAME")]
    provider: Option<String>,
    /// The model's id, for the whole mission
    #[arg(long, value_name = "ID")]
    model: Option<String>,
}

impl Start {
    pub fn run(mut self, format: flags::Format) -> anyhow::Result<Exit> {
        let mut host = flags::host()?;
        self.provider.iter().for_each(|provider| host.settings.set_provider_flag(provider));
        for (key, flag, value) in [
            (settings::MODEL, "--model", &self.model),
            (settings::MAX_COST, "--max-cost", &self.max_cost),
            (settings::MAX_TOTAL_TOKENS, "--max-total-tokens", &self.max_total_tokens),
        ] {
            value.iter().for_each(|value| host.settings.set_flag(key, flag, value));
        }
        let text =
            self.goal.or_else(|| self.worktree.take_plain_word()).context("give the mission a goal.")?;
        let mut task = Task { text, cwd: self.workspace, ..Task::default() };
        let place = match self.code || task.cwd.is_some() {
            true => self.worktree.enter_or_offer(&host, &mut task)?,
            false => self.worktree.enter(&host, &mut task)?,
        };
        let mission = Mission {
            goal: task.text,
            code: self.code || self.worktree.is_given(),
            workspace: task.cwd,
            check: self.verify_command,
            overnight: self.overnight,
            no_paid_overage: self.no_paid_overage,
            review: (self.review || self.auto).then_some(self.review),
            domains: self.domains,
            repeatable: self.repeatable,
            actions_per_hour: self.actions_per_hour,
            max_actions: self.max_actions,
            max_steps: self.max_steps,
        };

        let (work, worktree) = (Work::open(&host)?, place.worktree().map(record_of));
        let started = terminal::until_stopped(work.start_mission(&mission))?.transpose();
        let Some(id) = place.leave(started.map_err(Into::into))? else {
            return Ok(Exit::Cancelled);
        };
        if !format.json {
            show::out(&id);
        }
        if self.run {
            return super::drive(&work, &id, format);
        }
        if format.json {
            let mut status = serde_json::json!(work.status(&id)?);
            status["worktree"] = serde_json::json!(worktree);
            show::json(&status)
        } else {
            super::say_who_drives(&work, &id)?
        }
        Ok(Exit::Success)
    }
}
