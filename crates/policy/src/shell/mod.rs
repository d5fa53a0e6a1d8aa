//! Reads a shell command for what each of its parts would do.
//!
//! This catches mistakes and makes the user's rules mean what they say. It cannot see inside a script
//! or a program, so it is no wall against a hostile command: the sandbox is.

mod files;
mod git;
mod keys;
mod outward;
pub(crate) mod powershell;
mod programs;
mod windows;

use std::path::PathBuf;

use collie_sandbox::Permit;
use collie_shell::{Doubt, Scope, Visitor, Word};

use crate::Policy;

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

/// One simple command.
#[derive(Debug, Default)]
pub(crate) struct Part {
    /// As far as they are known for certain.
    pub words: Vec<String>,
    pub role: Role,
}

/// What a part is to a command line that acts outside the project.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Role {
    NeedsKeys,
    /// It only prints text or the repository's state, or shortens another part's text.
    Filter,
    /// Everyday git, such as the commit before a push.
    Companion,
    #[default]
    Unrelated,
}

impl Part {
    pub fn name(&self) -> String {
        self.words.iter().take(2).cloned().collect::<Vec<_>>().join(" ")
    }

    pub fn starts_with(&self, rule: &str) -> bool {
        let rule: Vec<&str> = rule.split_whitespace().collect();
        !rule.is_empty() && self.words.get(..rule.len()).is_some_and(|start| *start == rule)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Report {
    pub parts: Vec<Part>,
    pub findings: Vec<Finding>,
    /// Safer ways for the model to do the same.
    pub advice: Vec<&'static str>,
    /// The paths that it says it deletes, moves or writes. They may hold wildcards.
    pub changed: Vec<PathBuf>,
    /// What a question about it shows that it would do to a repository.
    pub permit: Permit,
    pub redirects_a_file: bool,
}

/// `bare` says that no sandbox will confine the command.
pub(crate) fn examine(policy: &Policy, command: &str, bare: bool, is_powershell: bool) -> Report {
    let text = |path: &PathBuf| path.to_str().map(String::from);
    let variables = [("HOME".into(), text(&policy.home)), ("TMPDIR".into(), text(&policy.temp))];
    let mut reader =
        Reader { policy, bare, is_powershell, lists_processes: false, report: Report::default() };
    let scope = Scope { cwd: Some(policy.cwd.clone()), variables: variables.into() };
    collie_shell::walk(command, scope, &mut reader);
    reader.report
}

/// Judges each thing that the walk over a command comes to.
struct Reader<'a> {
    policy: &'a Policy,
    bare: bool,
    is_powershell: bool,
    /// An earlier part searched for processes, so a later `kill` may be fed by it.
    lists_processes: bool,
    report: Report,
}

impl Reader<'_> {
    fn follows_windows(&self) -> bool {
        cfg!(windows) || self.is_powershell
    }

    /// Records something about the current part's program, which a rule for that program settles.
    fn flag(&mut self, concern: Concern, reason: String) {
        let part = self.report.parts.len().checked_sub(1);
        self.report.findings.push(Finding { concern, reason, part });
    }

    /// Records something that no rule settles.
    fn flag_always(&mut self, concern: Concern, reason: String) {
        self.report.findings.push(Finding { concern, reason, part: None });
    }
}

impl Visitor for Reader<'_> {
    fn command(&mut self, words: &[Word]) {
        let certain = words.iter().take_while(|word| !word.has_unknown).map(|word| word.text.clone());
        if words.first().is_none_or(|name| name.text != "cd") {
            self.report.parts.push(Part { words: certain.collect(), role: keys::role_of(words) });
        }
    }

    fn name_of(&self, program: &Word) -> String {
        match self.follows_windows().then(|| windows::program_name(&program.text)) {
            Some(name) if self.is_powershell && powershell::DELETES.contains(&name.as_str()) => "rm".into(),
            Some(name) => name,
            None => program.text.rsplit('/').next().unwrap_or_default().into(),
        }
    }

    fn program(&mut self, name: &str, program: &Word, args: &[Word], scope: &Scope) {
        self.judge_program(name, program, args, scope);
    }

    fn enter(&mut self, target: Option<&Word>, scope: &Scope) -> Option<PathBuf> {
        self.change_folder(target, scope)
    }

    fn redirection(&mut self, target: &Word, writes: bool, scope: &Scope) {
        if files::is_stream(target) {
            return;
        }
        self.report.redirects_a_file = true;
        self.mentions(target, scope);
        if writes {
            self.shell_changes();
            self.writes(target, scope);
        }
    }

    fn find_deletes(&mut self, found: &Word, scope: &Scope) {
        self.deletes(found, scope);
    }

    /// `PATH=.` changes what a later, listed command is, so it counts as a part that no rule lists.
    fn shell_changes(&mut self) {
        self.report.parts.push(Part::default());
    }

    fn doubt(&mut self, doubt: Doubt) {
        let (concern, reason) = match doubt {
            Doubt::Unparsed => (Concern::Risky, "the command could not be parsed in full.".into()),
            Doubt::TooDeep => (
                Concern::Destructive,
                "the command is nested too deeply to be judged. Split it into simpler ones.".into(),
            ),
            Doubt::HereDocumentRunsCommands => {
                (Concern::Risky, "a here-document in the command runs other commands.".into())
            }
            Doubt::UnseenCode { runner } => {
                (Concern::Risky, format!("{runner} would run code that is not known until it runs."))
            }
        };
        self.flag_always(concern, reason);
    }
}
