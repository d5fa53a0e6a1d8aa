//! Where work happens: the folders, and the limits on what may be done in them.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use collie_gate::{CHECKS_FILE, Check, ChecksFile, Conditions, Gate, GateError, Setup};
use collie_host::disk::slashed;
use collie_host::settings::{self, Key};
use collie_host::{Processes, RealPath};
use collie_policy::Policy;
use collie_protocol::{CancellationToken, CheckSource, EventKind, Mode};
use collie_sandbox::{DenyRules, Hidden, Reach, Repositories};
use collie_workspace::{Recorder, Workspace};

use crate::extensions::Extensions;
use crate::guard::Guard;
use crate::oversight::{Overseer, Terms};
use crate::run::log::Log;
use crate::worktrees::Inside;
use crate::{ChatHandle, Host, StartError};

#[derive(Clone)]
pub(crate) struct Site {
    pub host: Host,
    pub root: PathBuf,
    /// The user's own workspace, where `root` is a copy or a worktree of it.
    pub origin: PathBuf,
    pub inside: Option<Inside>,
    pub cwd: PathBuf,
    /// Holds the journal, the checkpoints and the gate's copies.
    pub data: PathBuf,
    pub mode: Mode,
    pub conditions: Conditions,
    /// Takes what confined commands announce to the run's recording, once it has one.
    pub recorder: Recorder,
    /// What the user's settings open and close, which binds the file tools even where the sandbox is off.
    pub limits: Reach,
    /// None until [`Self::guard_repositories`], and where commands can write nothing.
    pub repositories: Option<Repositories>,
    /// Empty until a run is assembled.
    pub extensions: Arc<Extensions>,
    /// The chat that this run is a turn of.
    pub chat: Option<ChatHandle>,
    pub oversight: Option<(Arc<dyn Overseer>, Arc<Terms>)>,
}

impl Site {
    pub fn new(host: &Host, cwd: &Path) -> Result<Self, StartError> {
        host.settings.validate()?;
        let (root, cwd) = host.locate(cwd)?;
        let mut environment = host.secrets().withhold_from(&host.environment);
        let inside = Inside::of(host, &root)?;
        inside.iter().try_for_each(|inside| inside.redirect(&mut environment))?;
        let origin = inside.as_ref().map_or(&*root, |inside| inside.worktree.checkout()).to_owned();
        let mut limits = Reach { variables: environment.variables.clone(), ..limits(host, &root)? };
        limits.protected.denied = limits.protected.denied.also_in(&origin);
        let reach = host.settings.is_on(settings::SANDBOX).then(|| limits.clone());
        let (data, conditions) = (host.paths.state.clone(), Conditions { environment, reach });
        let extensions = Arc::default();
        Ok(Self {
            host: host.clone(),
            root,
            origin,
            inside,
            cwd,
            data,
            mode: Mode::Project,
            conditions,
            recorder: Recorder::default(),
            limits,
            repositories: None,
            extensions,
            chat: None,
            oversight: None,
        })
    }

    pub fn set_mode(&mut self, mode: Mode) {
        self.mode = mode;
        self.conditions.reach.iter_mut().for_each(|reach| reach.read_only = mode == Mode::Plan);
    }

    /// Gives the site a recorder and a guard of its own, which hear from each sandbox that is prepared from now on.
    pub fn watch_commands(&mut self) {
        self.recorder = Recorder::default();
        if let Some(reach) = &mut self.conditions.reach {
            reach.watcher = Some(Arc::new(self.recorder.clone()));
        }
        self.guard_repositories();
    }

    pub fn guard_repositories(&mut self) {
        let limits = Reach { root: self.root.clone(), ..self.limits.clone() };
        self.repositories =
            (self.mode != Mode::Plan).then(|| Repositories::new(&limits, self.conditions.reach.is_some()));
        if let Some(reach) = &mut self.conditions.reach {
            reach.protected.repositories.clone_from(&self.repositories);
        }
    }

    /// `processes` are those that may go on running between calls.
    pub fn guard(&self, log: &Arc<Log>, processes: &Processes) -> Guard {
        Guard { repositories: self.repositories.clone(), log: log.clone(), processes: processes.clone() }
    }

    /// The working folder, from the top of the workspace.
    pub fn dir(&self) -> String {
        self.cwd.strip_prefix(&self.root).map(slashed).unwrap_or_default()
    }

    pub fn check(&self, command: &str, source: CheckSource) -> Check {
        Check { command: self.redirected(command), dir: self.dir(), source }
    }

    fn redirected(&self, command: &str) -> String {
        let inside = self.inside.as_ref();
        inside.map_or(command.into(), |inside| inside.redirect_check(command, &self.host.environment))
    }

    /// The check that the user named, which must not be blank: an empty command passes.
    pub fn user_check(&self, command: Option<&str>) -> Result<Option<Check>, StartError> {
        if command.is_some_and(|command| command.trim().is_empty()) {
            return Err(StartError::Usage(
                "the check is empty. Give a command that exits 0 when all is well.".into(),
            ));
        }
        Ok(command.map(|command| self.check(command, CheckSource::User)))
    }

    /// The `CHECK` setting, or else the checks that the project declares or its files suggest.
    pub fn project_checks(&self, gate: &Gate) -> Result<Vec<Check>, GateError> {
        match self.host.settings.text(settings::CHECK) {
            Some(off) if off.eq_ignore_ascii_case("off") => Ok(Vec::new()),
            Some(command) => {
                let nearest = gate.detect(&self.dir(), &[]).into_iter().next();
                let dir = nearest.map_or_else(|| self.dir(), |detected| detected.dir);
                Ok(vec![Check { command: self.redirected(command), dir, source: CheckSource::Project }])
            }
            None => gate.project_checks(&self.dir()),
        }
    }

    /// Refuses a checks file that cannot be read, before any work is spent that it could not judge.
    pub fn validate_checks_file(&self) -> Result<(), GateError> {
        let Ok(bytes) = collie_host::input::read_document(self.root.join(CHECKS_FILE)) else { return Ok(()) };
        Ok(ChecksFile::parse(&bytes)?.with_folders(|dir| self.root.join(dir).is_dir()).map(drop)?)
    }

    /// What a receipt says confined the commands, given the sandbox that was found.
    pub fn name_sandbox(&self, found: Option<&'static str>) -> &'static str {
        found.unwrap_or(if self.conditions.reach.is_some() { "none" } else { "off" })
    }

    pub fn secrets(&self) -> collie_host::Secrets {
        self.host.secrets().in_project(&self.root)
    }

    pub fn hidden(&self) -> Hidden {
        Hidden::of(Reach { root: self.root.clone(), ..self.limits.clone() })
    }

    pub fn policy(&self, confined: bool) -> Policy {
        let Host { paths, settings, .. } = &self.host;
        Policy {
            mode: self.mode,
            root: self.root.clone(),
            cwd: self.cwd.clone(),
            home: paths.home.clone(),
            temp: paths.temp.clone(),
            hidden: self.hidden(),
            writable: self.limits.writable.clone(),
            confined,
            sandbox_off: self.conditions.reach.is_none(),
            network: settings.is_on(settings::NETWORK),
            allow_commands: settings.list(settings::ALLOW_COMMANDS),
            allow_domains: settings.list(settings::ALLOW_DOMAINS),
            allow_tools: settings.list(settings::ALLOW_TOOLS),
        }
    }

    pub fn gate_setup(
        &self,
        workspace: Arc<Workspace>,
        cancel: CancellationToken,
        emit: Arc<dyn Fn(EventKind) + Send + Sync>,
    ) -> Setup {
        let timeout =
            Duration::from_secs(self.host.settings.get(settings::CHECK_TIMEOUT).unwrap_or_default());
        Setup {
            workspace,
            conditions: self.conditions.clone(),
            support_dir: self.support_dir(),
            timeout,
            cancel,
            emit,
        }
    }

    pub fn support_dir(&self) -> PathBuf {
        self.data.join("checks")
    }
}

fn limits(host: &Host, root: &Path) -> Result<Reach, StartError> {
    let folders = |key: &Key| {
        let named = host.settings.list(key).into_iter().map(|folder| root.join(host.paths.expand(&folder)));
        named.map(|folder| folder.real_path().unwrap_or(folder)).collect()
    };
    let mut reach = host.reach(root.into());
    (reach.writable, reach.readable) = (folders(settings::WRITABLE_DIRS), folders(settings::READABLE_DIRS));
    reach.protected.denied =
        DenyRules::new(&host.settings.list(settings::DENY_PATHS), root, &host.paths.home)
            .map_err(|error| StartError::Usage(format!("{error}.")))?;
    Ok(reach)
}
