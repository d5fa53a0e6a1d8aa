//! Decides whether an action is allowed, refused or needs a person. It never prompts and changes
//! nothing; it looks at the disk only to see where a path leads.

mod command;
mod domains;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod place;
mod shell;

use crate::shell::Role;
use std::path::{Path, PathBuf};

use collie_host::Dialect;
use collie_protocol::{Effect, Mode};
use collie_sandbox::{Hidden, Hiding, Permit};

use place::PathClass;

#[derive(Debug, Clone)]
pub struct Policy {
    pub mode: Mode,
    pub root: PathBuf,
    pub cwd: PathBuf,
    pub home: PathBuf,
    pub temp: PathBuf,
    pub hidden: Hidden,
    pub writable: Vec<PathBuf>,
    /// A sandbox is in force.
    pub confined: bool,
    /// The user chose to go without one.
    pub sandbox_off: bool,
    pub network: bool,
    /// Word prefixes, such as `git push`, that may run unasked, and unconfined too.
    pub allow_commands: Vec<String>,
    /// Hosts that may be fetched, as `a.test` or `*.a.test`. With none, any may.
    pub allow_domains: Vec<String>,
    /// Targets outside the project that need no asking, as `name` or `prefix*`.
    pub allow_tools: Vec<String>,
}

/// A reason gives the cause and the way forward, for people and for models.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Ruling {
    Allow,
    Ask(String),
    Deny(String),
}

const PLAN_ADVICE: &str = "Describe the step instead; the user can rerun with --mode project";

impl Policy {
    /// Takes a command for bash's.
    pub fn rule(&self, effect: &Effect) -> Ruling {
        self.rule_in(Dialect::Bash, effect)
    }

    /// `dialect` is that of the shell which would run a command.
    pub fn rule_in(&self, dialect: Dialect, effect: &Effect) -> Ruling {
        match effect {
            Effect::Internal => Ruling::Allow,
            Effect::Read { path } => self.read(path),
            Effect::Write { path, .. } => self.write(path),
            Effect::Command { command, unconfined } => command::rule(self, command, *unconfined, dialect),
            Effect::Fetch { url } => domains::rule(self, url),
            Effect::External { target, .. } => match self.mode {
                Mode::Plan => Ruling::Deny(format!("plan mode does not act on {target}. {PLAN_ADVICE}.")),
                Mode::Project if self.allows_tool(target) => Ruling::Allow,
                Mode::Project | Mode::Interactive => {
                    Ruling::Ask(format!("{target} acts outside the project."))
                }
                Mode::Auto => Ruling::Allow,
            },
        }
    }

    /// What the model can do about `effect` when there is nobody to ask. A question's own reason is for the user.
    pub fn advice_without_approval(&self, dialect: Dialect, effect: &Effect) -> Vec<&'static str> {
        match effect {
            Effect::Command { command, .. } => match command::examine(self, command, true, dialect).advice {
                safer if safer.is_empty() => vec!["The user can approve it, or list it in ALLOW_COMMANDS."],
                safer => safer,
            },
            Effect::Write { path, .. }
                if matches!(self.locate(&self.cwd.join(path)).0, PathClass::Outside) =>
            {
                vec!["Write inside it, or have the user add that folder to WRITABLE_DIRS."]
            }
            _ => Vec::new(),
        }
    }

    /// The paths that `command` names as ones that it deletes, moves or writes. They may hold wildcards. A script
    /// or a build can change others.
    pub fn paths_changed_by(&self, dialect: Dialect, command: &str) -> Vec<PathBuf> {
        command::examine(self, command, true, dialect).changed
    }

    /// Whether `command` should leave the sandbox although it did not ask to. That is so if it needs the user's keys
    /// and does nothing else, as `git push` does. The ruling on it then says so in its one question.
    pub fn needs_keys(&self, dialect: Dialect, command: &str) -> bool {
        let may_leave = self.confined && self.network && self.mode != Mode::Plan;
        let only_needs_keys = |bare| {
            command::examine(self, command, bare, dialect).only_needs_keys(&[Role::Filter, Role::Companion])
        };
        may_leave && only_needs_keys(false) && only_needs_keys(true)
    }

    /// The programs that `command` starts by name.
    pub fn programs_in(&self, dialect: Dialect, command: &str) -> Vec<String> {
        let parts = command::examine(self, command, false, dialect).parts;
        parts.into_iter().filter_map(|part| part.words.into_iter().next()).collect()
    }

    /// The first part of `command` that acts outside the project with a login, by its first words.
    pub fn outward_part(&self, dialect: Dialect, command: &str) -> Option<String> {
        let report = command::examine(self, command, false, dialect);
        let outward = report.findings.iter().filter(|finding| finding.concern == shell::Concern::Outward);
        let mut parts = outward.filter_map(|finding| report.parts.get(finding.part?));
        parts.find(|part| !part.starts_with("curl") && !part.starts_with("wget")).map(shell::Part::name)
    }

    /// What the user lets `effect` do to a repository by approving it.
    pub fn permit_for(&self, dialect: Dialect, effect: &Effect) -> Permit {
        match effect {
            Effect::Command { command, .. } => command::examine(self, command, false, dialect).permit,
            Effect::Write { path, .. } => match self.locate(&self.cwd.join(path)) {
                (PathClass::Open, _) if self.mode != Mode::Interactive => Permit::default(),
                (_, real) => Permit { paths: vec![real], ..Permit::default() },
            },
            _ => Permit::default(),
        }
    }

    fn allows_tool(&self, target: &str) -> bool {
        let fits =
            |rule: &String| rule.strip_suffix('*').map_or(rule == target, |start| target.starts_with(start));
        self.allow_tools.iter().any(fits)
    }

    fn read(&self, path: &Path) -> Ruling {
        let (place, real) = self.locate(&self.cwd.join(path));
        self.refusal(place, &real).unwrap_or(Ruling::Allow)
    }

    fn write(&self, path: &Path) -> Ruling {
        let (place, real) = self.locate(&self.cwd.join(path));
        let shown = real.display();
        self.refusal(place, &real).unwrap_or_else(|| match (self.mode, place) {
            (Mode::Plan, _) => Ruling::Deny(format!("plan mode changes no files. {PLAN_ADVICE}.")),
            (_, PathClass::Outside) => {
                Ruling::Ask(format!("{shown} is outside the workspace, {}.", self.root.display()))
            }
            (_, PathClass::Control) => {
                Ruling::Ask(format!("{shown} controls what git or Collie runs later."))
            }
            (Mode::Interactive, _) => Ruling::Ask("interactive mode asks before each change.".into()),
            _ => Ruling::Allow,
        })
    }

    /// The answer for a path that no mode opens.
    fn refusal(&self, place: PathClass, path: &Path) -> Option<Ruling> {
        let why = match place {
            PathClass::Hidden if self.hidden.reason(path) == Some(Hiding::DenyRule) => {
                "matches the user's DENY_PATHS, and no mode opens it. Go on without it"
            }
            PathClass::Hidden => {
                "may hold keys or Collie's own state, and no mode opens it. Go on without it, or have the user add it \
             to READABLE_DIRS"
            }
            PathClass::Unknown if cfg!(windows) => {
                "cannot be followed to a plain file (a device, a stream, another share, a broken link, or no access). \
             Use another path"
            }
            PathClass::Unknown => {
                "cannot be followed to a real place (a loop of links, or no access). Use another path"
            }
            _ => return None,
        };
        Some(Ruling::Deny(format!("{} {why}.", path.display())))
    }
}
