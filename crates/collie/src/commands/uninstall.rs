use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use clap::Args;
use collie_guard::{Scope, Site, State, Status, ToolName};
use collie_host::{Environment, FileError, Paths, Settings};
use collie_ops::autostart::Autostart;
use collie_protocol::text::plain;
use collie_update::{Installation, Residents, Wish};
use collie_worktree::Worktrees;
use serde_json::json;

use crate::exit::Exit;
use crate::{flags, show, terminal};

const SERVICES: [&str; 3] = ["collie-supervisor", "collie-bridge", "collie-wallpaper"];

#[derive(Args)]
pub struct Uninstall {
    /// Also delete your settings, sessions, memory and missions. A worktree that holds work stays
    #[arg(long)]
    purge: bool,
    /// Do not ask first
    #[arg(long)]
    yes: bool,
    #[command(flatten)]
    format: flags::Format,
}

impl Uninstall {
    pub fn run(self) -> anyhow::Result<Exit> {
        // No settings are needed, so that a damaged file of them cannot keep Collie installed.
        let environment = Environment::of_this_process();
        let (paths, installation) = (Paths::resolve(&environment)?, Installation::of_this_process()?);
        let (state, purges) = (&paths.state, self.purge && paths.state.exists());
        if purges && !is_only_ours(&paths) {
            bail!(
                "{} may hold more than Collie's data, so nothing was done. Leave --purge out, and delete it yourself.",
                state.display()
            );
        }
        let residents = Residents::of(&paths);
        if let Some(other) = residents.others(&installation.program).first().filter(|_| purges) {
            bail!(
                "another copy of Collie is using that data, as `collie {}` (process {}). End it, and try again.",
                other.command,
                other.pid
            );
        }
        let site = Site::new(environment.clone(), Path::new("."), Scope::User)?;
        for tool in ToolName::ALL.iter().filter(|tool| Status::of(&site, **tool).state != State::Off) {
            show::note(&format!(
                "{tool} would go on calling Collie. To stop that: collie guard uninstall {tool}"
            ));
        }
        let and_data = if purges { format!(", and delete {}", state.display()) } else { String::new() };
        let question = format!("Stop what Collie has running, remove its autostarts{and_data}?");
        if !self.yes && !terminal::confirm(&question) {
            bail!("nothing was done. Pass --yes to go ahead.");
        }

        // First, or a service manager would start again whatever is stopped.
        let (autostart, mut removed) = (Autostart::detect(&paths.home, &environment), Vec::new());
        let running = residents.list(&installation.program);
        let program = std::env::current_exe()?;
        for service in SERVICES {
            if !purges && autostart.starts_another(service, &program) {
                show::note(&format!("The autostart {service} is for another copy of Collie, so it stays."));
                continue;
            }
            removed.extend(autostart.uninstall(service)?.then_some(service));
        }
        let asked = residents.ask(Wish::Stop, &installation.program)?;
        let left = terminal::unless_stopped(residents.stragglers(Wish::Stop, &asked))?;
        if let Some(resident) = left.first() {
            bail!(
                "`collie {}` (process {}) did not stop. End it, and try again.",
                resident.command,
                resident.pid
            );
        }
        let kept = if purges { drop_spare_worktrees(&paths) } else { Vec::new() };
        if purges {
            if let Ok(settings) = Settings::load(&paths.settings, &environment) {
                settings.discard_keys();
            }
            collie_ops::clean::remove_empty_folders_in_the_home(&paths);
            collie_host::disk::remove(state).map_err(|error| FileError::new(state, error))?;
        }
        if self.purge {
            collie_ops::clean::remove_stray_copies(&paths.home)
                .context("cannot remove Collie's copies of projects")?;
        }

        let stopped: Vec<&str> = running.iter().map(|resident| resident.command.as_str()).collect();
        if self.format.json {
            show::json(&json!({"stopped": stopped, "autostarts": removed, "purged": purges, "data": state,
                               "kept_worktrees": kept}));
        } else {
            let list = |names: &[&str]| if names.is_empty() { "none".into() } else { names.join(", ") };
            show::out(&plain(&format!(
                "Stopped: {}. Autostarts removed: {}.",
                list(&stopped),
                list(&removed)
            )));
            let fate = if purges { "was deleted" } else { "stays" };
            show::out(&plain(&format!("Your data in {} {fate}.", state.display())));
            for folder in &kept {
                show::out(&plain(&format!(
                    "{} holds work, so it stays as a plain git worktree.",
                    folder.display()
                )));
            }
            show::out(&plain(&last_step(&installation)));
        }
        Ok(Exit::Success)
    }
}

/// Gives the folders of those that stay. Worktrees lie outside the state folder, so a purge takes only their records.
fn drop_spare_worktrees(paths: &Paths) -> Vec<PathBuf> {
    let mut worktrees = Worktrees::new(paths).all().unwrap_or_default();
    worktrees.retain(|worktree| worktree.clone().remove(false).is_err() && worktree.folder().exists());
    worktrees.iter().map(|worktree| worktree.folder().into()).collect()
}

/// `COLLIE_STATE_DIR` may name a folder that its owner keeps other things in.
fn is_only_ours(Paths { state, home, .. }: &Paths) -> bool {
    state.ends_with(".collie") && !home.starts_with(state) && !state.join(".git").exists()
}

fn last_step(installation: &Installation) -> String {
    let folder = installation.program.parent().unwrap_or(Path::new("."));
    if installation.is_from_deb() {
        "`sudo apt remove collie` removes the program.".into()
    } else if folder.join("uninstall.exe").exists() {
        "Installed apps, in Windows' settings, removes the program.".into()
    } else {
        format!(
            "To remove the program, delete collie, collie-window and .collie-update from {}.",
            folder.display()
        )
    }
}
