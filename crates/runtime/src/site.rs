//! Where work happens: the folders, and the limits on what may be done in them.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use collie_gate::{CHECKS_FILE, Check, ChecksFile, Conditions, Gate, GateError, Setup};
use collie_host::RealPath;
use collie_host::disk::slashed;
use collie_host::settings::{self, Key};
use collie_policy::Policy;
use collie_protocol::{CancellationToken, CheckSource, EventKind, Mode};
use collie_sandbox::Reach;
use collie_workspace::{Recorder, Workspace};

use crate::extensions::Extensions;
use crate::oversight::{Overseer, Terms};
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
        let reach = || Reach { variables: environment.variables.clone(), ..host.reach(root.clone()) };
        let reach = host.settings.is_on(settings::SANDBOX).then(reach);
        let (data, conditions) = (host.paths.state.clone(), Conditions { environment, reach });
        let origin = inside.as_ref().map_or(&*root, |inside| inside.worktree.checkout()).to_owned();
        let extensions = Arc::default();
        let mut site = Self {
            host: host.clone(),
            root,
            origin,
            inside,
            cwd,
            data,
            mode: Mode::Project,
            conditions,
            recorder: Recorder::default(),
            extensions,
            chat: None,
            oversight: None,
        };
        let writable = site.folders(settings::WRITABLE_DIRS);
        site.conditions.reach.iter_mut().for_each(|reach| reach.writable.clone_from(&writable));
        Ok(site)
    }

    pub fn set_mode(&mut self, mode: Mode) {
        self.mode = mode;
        self.conditions.reach.iter_mut().for_each(|reach| reach.read_only = mode == Mode::Plan);
    }

    /// Gives the site a recorder of its own, which hears from each sandbox that is prepared from now on.
    pub fn watch_commands(&mut self) {
        self.recorder = Recorder::default();
        self.conditions
            .reach
            .iter_mut()
            .for_each(|reach| reach.watcher = Some(Arc::new(self.recorder.clone())));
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

    pub fn hidden(&self) -> Vec<PathBuf> {
        let mut hidden = collie_sandbox::hidden_paths(&self.host.paths.home, &self.host.paths.state);
        hidden.push(self.host.paths.settings.clone());
        hidden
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
            writable: self.folders(settings::WRITABLE_DIRS),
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

    fn folders(&self, key: &Key) -> Vec<PathBuf> {
        let named = self
            .host
            .settings
            .list(key)
            .into_iter()
            .map(|folder| self.root.join(self.host.paths.expand(&folder)));
        named.map(|folder| folder.real_path().unwrap_or(folder)).collect()
    }
}
