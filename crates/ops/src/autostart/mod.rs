//! Starts a command when its user signs in. Nothing here needs an administrator.

mod render;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fs, io};

use collie_host::Environment;
use collie_host::process::user_id;
use collie_protocol::text::one_line;
use serde::Serialize;

/// A command to start at sign-in.
#[derive(Debug, Clone)]
pub struct Service {
    /// Letters, digits and `-`, such as `collie-bridge`. It names the unit, the agent or the task.
    pub name: String,
    pub description: String,
    /// An absolute path.
    pub program: PathBuf,
    pub args: Vec<String>,
    /// Written to a file in clear, so never a key. A Windows task takes the user's own variables instead.
    pub environment: Vec<(String, String)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Manager {
    Systemd,
    /// A desktop entry, for where there is no systemd user session.
    XdgAutostart,
    Launchd,
    TaskScheduler,
}

#[derive(Debug, Clone, Serialize)]
pub struct Status {
    pub manager: Manager,
    pub installed: bool,
    /// The unit, entry, agent or task definition.
    pub file: PathBuf,
}

/// One user's service manager.
#[derive(Debug, Clone)]
pub struct Autostart {
    pub manager: Manager,
    home: PathBuf,
    environment: Environment,
}

impl Service {
    /// This program with `args`, in the same state folder and with the same `PATH` as now.
    pub fn of_collie(
        name: &str,
        description: &str,
        args: &[&str],
        environment: &Environment,
    ) -> io::Result<Self> {
        let kept = ["PATH", "COLLIE_STATE_DIR", "COLLIE_SETTINGS_PATH"].into_iter().filter_map(|name| {
            let value = environment.text(name)?;
            let value = if name == "PATH" { value.into() } else { std::path::absolute(value).ok()? };
            Some((name.to_owned(), value.display().to_string()))
        });
        Ok(Self {
            name: name.into(),
            description: description.into(),
            program: std::env::current_exe()?,
            args: args.iter().map(|arg| arg.to_string()).collect(),
            environment: kept.collect(),
        })
    }

    fn words(&self) -> impl Iterator<Item = String> {
        std::iter::once(self.program.display().to_string()).chain(self.args.clone())
    }
}

impl Manager {
    /// Whether installing also starts the command. A desktop entry waits for the next sign-in.
    pub fn starts_at_once(self) -> bool {
        self != Self::XdgAutostart
    }
}

impl Autostart {
    pub fn detect(home: impl Into<PathBuf>, environment: &Environment) -> Self {
        let has_session =
            environment.get("XDG_RUNTIME_DIR").is_some_and(|run| PathBuf::from(run).join("systemd").is_dir());
        let manager = match std::env::consts::OS {
            "macos" => Manager::Launchd,
            "windows" => Manager::TaskScheduler,
            _ if has_session && environment.find_program("systemctl").is_some() => Manager::Systemd,
            _ => Manager::XdgAutostart,
        };
        Self { manager, home: home.into(), environment: environment.clone() }
    }

    /// Replaces any earlier service of that name. If the manager refuses it, nothing stays installed.
    pub fn install(&self, service: &Service) -> io::Result<Status> {
        let Service { name, description, environment, .. } = service;
        let mut texts = service
            .words()
            .chain([description.clone()])
            .chain(environment.iter().map(|(name, value)| format!("{name}={value}")));
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') {
            return Err(io::Error::other(format!(
                "`{name}` cannot name a service. Use letters, digits and -."
            )));
        }
        if texts.any(|text| text.contains(char::is_control)) {
            return Err(io::Error::other(
                "a service's command and variables cannot hold a control character.",
            ));
        }
        // One that was installed from another kind of session would start the command a second time.
        let earlier = self.status(name);
        if earlier.installed && earlier.manager != self.manager {
            self.uninstall(name)?;
        }
        let file = self.file(self.manager, name);
        let user = self.environment.text("USERNAME").unwrap_or_default();
        collie_host::write_private(&file, &render::definition(self.manager, service, user))?;
        let started =
            self.perform(render::on_install(self.manager, name, &file, user_id().unwrap_or_default()));
        if started.is_err() {
            let _ = self.uninstall(name);
        }
        started.map(|()| self.status(name))
    }

    /// Looks at files only.
    pub fn status(&self, name: &str) -> Status {
        let managers = [self.manager, Manager::Systemd, Manager::XdgAutostart];
        let found = managers.into_iter().find(|manager| self.file(*manager, name).exists());
        let manager = found.unwrap_or(self.manager);
        Status { manager, installed: found.is_some(), file: self.file(manager, name) }
    }

    /// Whether it is installed, but for another program than this one.
    pub fn starts_another(&self, name: &str, program: &Path) -> bool {
        let Status { manager, file, .. } = self.status(name);
        let word = render::word(manager, &program.display().to_string()).to_lowercase();
        fs::read(file).is_ok_and(|bytes| {
            collie_host::decode_text(&bytes).is_some_and(|text| !text.to_lowercase().contains(&word))
        })
    }

    /// Stops the command, where the manager can. False if it was not installed.
    pub fn uninstall(&self, name: &str) -> io::Result<bool> {
        let Status { manager, installed, file } = self.status(name);
        if installed {
            // With no session to talk to, nothing is running, and the file is all that there is to remove.
            let _ = self.perform(render::on_uninstall(manager, name, user_id().unwrap_or_default()));
            fs::remove_file(&file)?;
            file.parent().into_iter().for_each(|folder| crate::clean::remove_while_empty(folder, &self.home));
        }
        Ok(installed)
    }

    fn file(&self, manager: Manager, name: &str) -> PathBuf {
        let config =
            self.environment.get("XDG_CONFIG_HOME").map_or_else(|| self.home.join(".config"), PathBuf::from);
        match manager {
            Manager::Systemd => config.join(format!("systemd/user/{name}.service")),
            Manager::XdgAutostart => config.join(format!("autostart/{name}.desktop")),
            Manager::Launchd => self.home.join(format!("Library/LaunchAgents/{name}.plist")),
            Manager::TaskScheduler => self.home.join(format!("AppData/Local/Collie/{name}.xml")),
        }
    }

    fn perform(&self, steps: Vec<render::Step>) -> io::Result<()> {
        for render::Step { program, args, may_fail } in steps {
            let path = self.environment.find_program(program);
            let path = path.ok_or_else(|| io::Error::other(format!("{program} is not on PATH.")))?;
            // Not a pipe, which whatever the manager starts could hold open for ever.
            let complaints = tempfile::NamedTempFile::new()?;
            let status = Command::new(path)
                .args(&args)
                .env_clear()
                .envs(self.environment.variables.clone())
                .stdin(Stdio::null())
                .stdout(Stdio::null())
                .stderr(complaints.reopen()?)
                .status()?;
            if !status.success() && !may_fail {
                let said = one_line(&String::from_utf8_lossy(&fs::read(&complaints)?), 300);
                return Err(io::Error::other(format!("`{program} {}` failed: {said}", args.join(" "))));
            }
        }
        Ok(())
    }
}
