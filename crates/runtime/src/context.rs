//! What the parts of a run share: its configuration, its folders, and the limits on what may be done in them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use collie_gate::{CHECKS_FILE, Check, ChecksFile, Conditions, Gate, GateError, Setup};
use collie_host::disk::slashed;
use collie_host::{Processes, RealPath};
use collie_policy::Policy;
use collie_protocol::{CancellationToken, CheckSource, EventKind, Mode};
use collie_sandbox::{DenyRules, Hidden, Reach, Repositories};
use collie_workspace::{Recorder, Tree, Workspace};

use crate::extensions::{Extensions, RunScope};
use crate::guard::RepositoryGuard;
use crate::oversight::{Overseer, Terms};
use crate::run::log::Log;
use crate::worktrees::HeldWorktree;
use crate::{ChatHandle, Host, ProjectCheck, RunConfig, StartError};

#[derive(Clone)]
pub(crate) struct RunContext {
    pub host: Host,
    pub config: Arc<RunConfig>,
    pub root: PathBuf,
    /// The user's own workspace, where `root` is a copy or a worktree of it.
    pub origin: PathBuf,
    pub inside: Option<HeldWorktree>,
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

impl RunContext {
    pub fn new(host: &Host, config: &RunConfig, cwd: &Path) -> Result<Self, StartError> {
        let (root, cwd) = host.locate(cwd)?;
        let mut environment = host.secrets().withhold_from(&host.environment);
        let inside = HeldWorktree::of(host, &root)?;
        inside.iter().try_for_each(|inside| inside.redirect(&mut environment))?;
        let origin = inside.as_ref().map_or(&*root, |inside| inside.worktree.checkout()).to_owned();
        let mut limits = Reach { variables: environment.variables.clone(), ..limits(host, config, &root)? };
        limits.protected.denied = limits.protected.denied.also_in(&origin);
        let reach = config.limits.sandbox.then(|| limits.clone());
        let (data, conditions) = (host.paths.state.clone(), Conditions { environment, reach });
        Ok(Self {
            host: host.clone(),
            config: Arc::new(config.clone()),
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
            extensions: Arc::default(),
            chat: None,
            oversight: None,
        })
    }

    pub fn set_mode(&mut self, mode: Mode) {
        self.mode = mode;
        self.conditions.reach.iter_mut().for_each(|reach| reach.read_only = mode == Mode::Plan);
    }

    /// Makes a new recorder and repository guard. Each sandbox prepared from now on reports to them.
    pub fn watch_commands(&mut self) {
        self.recorder = Recorder::default();
        if let Some(reach) = &mut self.conditions.reach {
            let recorder = Arc::new(self.recorder.clone());
            reach.watcher = Some(match &self.chat {
                Some(chat) => chat.separation.watcher_for_checks(recorder),
                None => recorder,
            });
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
    pub fn guard(&self, log: &Arc<Log>, processes: &Processes) -> RepositoryGuard {
        RepositoryGuard {
            repositories: self.repositories.clone(),
            log: log.clone(),
            processes: processes.clone(),
        }
    }

    /// The working folder, from the top of the workspace.
    pub fn dir(&self) -> String {
        self.cwd.strip_prefix(&self.root).map(slashed).unwrap_or_default()
    }

    pub fn check(&self, command: &str, source: CheckSource) -> Check {
        Check { command: self.redirected(command), dir: self.dir(), source }
    }

    fn redirected(&self, command: &str) -> String {
        let worktree = self.inside.as_ref().map(|inside| &inside.worktree);
        worktree.map_or(command.into(), |it| it.redirect_paths(command, &self.host.environment.variables))
    }

    /// The check that the user named, which must not be blank: an empty command passes. `off` names none, and
    /// turns the project's off too.
    pub fn choose_check(&mut self, command: Option<&str>) -> Result<Option<Check>, StartError> {
        if command.is_some_and(|command| command.trim().is_empty()) {
            return Err(StartError::Usage(
                "the check is empty. Give a command that exits 0 when all is well.".into(),
            ));
        }
        if command.map(ProjectCheck::from) == Some(ProjectCheck::Off) {
            Arc::make_mut(&mut self.config).check = ProjectCheck::Off;
        }
        Ok(ProjectCheck::command_in(command).map(|command| self.check(command, CheckSource::User)))
    }

    /// The checks to run where the task names none.
    pub fn project_checks(&self, gate: &Gate) -> Result<Vec<Check>, GateError> {
        match &self.config.check {
            ProjectCheck::Off => Ok(Vec::new()),
            ProjectCheck::Command(command) => {
                let nearest = gate.detect(&self.dir(), &[]).into_iter().next();
                let dir = nearest.map_or_else(|| self.dir(), |detected| detected.dir);
                Ok(vec![Check { command: self.redirected(command), dir, source: CheckSource::Project }])
            }
            ProjectCheck::Detect => gate.project_checks(&self.dir()),
        }
    }

    /// Refuses an invalid checks file now, before any tokens are spent on work that could not be judged.
    pub fn validate_checks_file(&self) -> Result<(), GateError> {
        let Ok(bytes) = collie_host::input::read_document(self.root.join(CHECKS_FILE)) else { return Ok(()) };
        Ok(ChecksFile::parse(&bytes)?.with_folders(|dir| self.root.join(dir).is_dir()).map(drop)?)
    }

    /// The receipt's name for the sandbox: the one that was `found`, or else why there is none.
    pub fn name_sandbox(&self, found: Option<&'static str>) -> &'static str {
        found.unwrap_or(if self.conditions.reach.is_some() { "none" } else { "off" })
    }

    pub fn secrets(&self) -> collie_host::Secrets {
        self.host.secrets().in_project(&self.root)
    }

    pub fn hidden(&self) -> Hidden {
        Hidden::of(Reach { root: self.root.clone(), ..self.limits.clone() })
    }

    pub fn scope(&self) -> RunScope<'_> {
        let Self { root, origin, cwd, mode, .. } = self;
        let (limits, environment) = (&self.config.limits, &self.conditions.environment);
        RunScope {
            mode: *mode,
            limits,
            root,
            origin,
            cwd,
            environment,
            hidden: self.hidden(),
            chat: self.chat.as_ref(),
        }
    }

    pub fn policy(&self, confined: bool) -> Policy {
        let (paths, limits) = (&self.host.paths, &self.config.limits);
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
            network: limits.network,
            allow_commands: limits.allow_commands.clone(),
            allow_domains: limits.allow_domains.clone(),
            allow_tools: limits.allow_tools.clone(),
        }
    }

    pub fn gate_setup(
        &self,
        workspace: Arc<Workspace>,
        cancel: CancellationToken,
        emit: Arc<dyn Fn(EventKind) + Send + Sync>,
    ) -> Setup {
        Setup {
            workspace,
            conditions: self.conditions.clone(),
            support_dir: self.support_dir(),
            timeout: self.config.check_timeout,
            cancel,
            emit,
        }
    }

    /// A gate that only finds checks, for a workspace that no run is recorded in. `tree` is its latest snapshot.
    pub fn gate_for_looking(&self, workspace: Arc<Workspace>, tree: Tree) -> Gate {
        let recording = workspace.record("", "", tree);
        Gate::new(self.gate_setup(workspace, Default::default(), Arc::new(drop)), recording)
    }

    pub fn support_dir(&self) -> PathBuf {
        self.data.join("checks")
    }
}

fn limits(host: &Host, RunConfig { limits, .. }: &RunConfig, root: &Path) -> Result<Reach, StartError> {
    let real = |folders: &[PathBuf]| {
        let named = folders.iter().map(|folder| root.join(folder));
        named.map(|folder| folder.real_path().unwrap_or(folder)).collect()
    };
    let mut reach = host.reach(root.into(), limits.network);
    (reach.writable, reach.readable) = (real(&limits.writable_dirs), real(&limits.readable_dirs));
    reach.protected.denied = DenyRules::new(&limits.deny_paths, root, &host.paths.home)
        .map_err(|error| StartError::Usage(format!("{error}.")))?;
    Ok(reach)
}
