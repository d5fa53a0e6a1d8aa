//! Reads a shell command for what each of its parts would do.
//!
//! This catches mistakes and makes the user's rules mean what they say. It cannot see inside a script
//! or a program, so it is no wall against a hostile command: the sandbox is.

mod files;
mod git;
mod outward;
pub(crate) mod powershell;
mod programs;
mod syntax;
mod windows;
mod words;
mod wrappers;

use std::collections::HashMap;
use std::path::PathBuf;

use crate::Policy;
use crate::place::Map;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Concern {
    /// Matters only where no sandbox would contain it.
    Risky,
    /// Harms what a sandbox does not protect, such as uncommitted work.
    Destructive,
    /// Acts on something other than the project.
    Outward,
    Forbidden,
}

#[derive(Debug)]
pub(crate) struct Finding {
    pub concern: Concern,
    pub reason: String,
    /// The part for which a rule of the user's would settle it, if any would.
    pub part: Option<usize>,
}

/// One simple command, as far as its words are known for certain.
#[derive(Debug, Default)]
pub(crate) struct Part(Vec<String>);

impl Part {
    pub fn starts_with(&self, rule: &str) -> bool {
        let rule: Vec<&str> = rule.split_whitespace().collect();
        !rule.is_empty() && self.0.get(..rule.len()).is_some_and(|start| *start == rule)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Report {
    pub parts: Vec<Part>,
    pub findings: Vec<Finding>,
}

/// `bare` says that no sandbox will confine the command.
pub(crate) fn examine(policy: &Policy, command: &str, bare: bool) -> Report {
    read(policy, command, bare, false)
}

fn read(policy: &Policy, command: &str, bare: bool, is_powershell: bool) -> Report {
    let text = |path: &PathBuf| path.to_str().map(String::from);
    let variables = [("HOME".into(), text(&policy.home)), ("TMPDIR".into(), text(&policy.temp))];
    let mut reader = Reader {
        policy,
        map: Map::of(policy),
        bare,
        is_powershell,
        scope: Scope { cwd: Some(policy.cwd.clone()), variables: variables.into() },
        depth: 0,
        budget: syntax::MAX_SCRIPTS,
        lists_processes: false,
        report: Report::default(),
    };
    reader.script(command);
    reader.report
}

/// What a subshell inherits, and cannot change for its parent. `None` is a value that is not known.
#[derive(Clone)]
struct Scope {
    cwd: Option<PathBuf>,
    variables: HashMap<String, Option<String>>,
}

/// Follows a command in the order that the shell would run it.
struct Reader<'a> {
    policy: &'a Policy,
    map: Map<'a>,
    bare: bool,
    is_powershell: bool,
    scope: Scope,
    depth: usize,
    /// How many more nested scripts and loop rounds will be read.
    budget: usize,
    /// An earlier part searched for processes, so a later `kill` may be fed by it.
    lists_processes: bool,
    report: Report,
}

impl Reader<'_> {
    /// Records something about the current part's program, which a rule for that program settles.
    fn flag(&mut self, concern: Concern, reason: String) {
        let part = self.report.parts.len().checked_sub(1);
        self.report.findings.push(Finding { concern, reason, part });
    }

    /// Records something that no rule settles.
    fn flag_always(&mut self, concern: Concern, reason: String) {
        self.report.findings.push(Finding { concern, reason, part: None });
    }

    fn in_subshell(&mut self, read: impl FnOnce(&mut Self)) {
        let outer = self.scope.clone();
        read(self);
        self.scope = outer;
    }
}
