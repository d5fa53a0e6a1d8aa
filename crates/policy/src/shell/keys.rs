//! Tells whether a command line does nothing but act outside the project, so that it may be given the user's keys.

use collie_shell::options::operands;
use collie_shell::{Scope, Word};

use super::{Concern, Reader, Report, Role};
use crate::place::PathClass;

/// Git's commands that often share a line with a push, and run nothing but the repository's hooks.
const BESIDE_A_PUSH: &[&str] =
    &["add", "commit", "status", "branch", "rev-parse", "tag", "fetch", "switch", "checkout"];

/// What a command is, before anything is known of whether it acts outside the project.
pub(super) fn role_of(words: &[Word]) -> Role {
    let Some((program, args)) = words.split_first() else { return Role::Unrelated };
    let reads_no_file = || operands(args, &["-n", "-c"]).is_empty();
    let runs_nothing =
        || !args.iter().any(|word| word.text.starts_with("--u") || word.has_unknown && word.is_option());
    match program.text.as_str() {
        "echo" | "true" => Role::Filter,
        "cat" | "head" | "tail" if reads_no_file() => Role::Filter,
        "git" if only_shows_state(args) => Role::Filter,
        "git"
            if args.first().is_some_and(|verb| BESIDE_A_PUSH.contains(&verb.text.as_str()))
                && runs_nothing() =>
        {
            Role::Companion
        }
        _ => Role::Unrelated,
    }
}

fn only_shows_state(args: &[Word]) -> bool {
    let Some((verb, rest)) = args.split_first() else { return false };
    let has_only = |options: &[&str]| rest.iter().all(|word| options.contains(&word.text.as_str()));
    !args.iter().any(|word| word.has_unknown)
        && match verb.text.as_str() {
            "status" | "rev-parse" => true,
            "symbolic-ref" => has_only(&["--short", "-q", "HEAD"]),
            "branch" => has_only(&["--show-current", "-v", "-vv", "-a", "-r"]),
            "remote" => has_only(&["-v"]),
            "log" => !rest.iter().any(|word| word.text.starts_with("--ou")),
            _ => false,
        }
}

impl Reader<'_> {
    /// The current part acts outside the project. It gets keys only if it is the installed program itself, and not
    /// a wrapper such as `npx`, a file of the project's, or a client that keeps no login.
    pub(super) fn note_outward(&mut self, name: &str, args: &[Word], scope: &Scope) {
        let runs_more = match name {
            "curl" | "wget" => true,
            "git" => self.pushes_through_other_code(args, scope),
            "npm" | "pnpm" | "yarn" | "bun" => args.iter().any(|word| word.text == "run"),
            _ => false,
        };
        if let Some(part) =
            self.report.parts.last_mut().filter(|part| part.words.first().is_some_and(|it| it == name))
        {
            part.role = if runs_more { Role::Unrelated } else { Role::NeedsKeys };
        }
    }

    /// Git can be told which program to push with, and runs the hooks of a folder that it pushes to.
    fn pushes_through_other_code(&self, args: &[Word], scope: &Scope) -> bool {
        let (options, after) =
            args.split_at(args.iter().position(|word| word.text == "push").unwrap_or(args.len()));
        let is_a_program =
            |word: &Word| ["--e", "--rece", "--repo"].iter().any(|start| word.text.starts_with(start));
        let is_in_reach = |text: &str| {
            let folder = scope.cwd.as_ref().map(|cwd| cwd.join(text.trim_start_matches("file://")));
            folder.is_none_or(|folder| {
                let is_there = folder.exists() || folder.with_added_extension("git").exists();
                is_there && matches!(self.policy.locate(&folder).0, PathClass::Open | PathClass::Control)
            })
        };
        let remote = operands(after, &["-o", "--push-option"]).get(1).copied();
        let is_in_the_workspace = |folder: &Word| {
            let folder = scope.cwd.as_ref().filter(|_| !folder.has_unknown).map(|cwd| cwd.join(&folder.text));
            folder.is_some_and(|folder| self.policy.locate(&folder).1.starts_with(&self.policy.root))
        };
        let has_settings = match options {
            [flag, folder] if flag.text == "-C" => !is_in_the_workspace(folder),
            options => options.iter().any(Word::is_option),
        };
        has_settings
            || after.iter().any(is_a_program)
            || remote.is_some_and(|remote| {
                remote.has_unknown || remote.text.contains("::") || is_in_reach(&remote.text)
            })
    }
}

impl Report {
    /// Whether some part needs keys, and all the others have one of `roles`.
    pub fn only_needs_keys(&self, roles: &[Role]) -> bool {
        self.parts.iter().any(|part| part.role == Role::NeedsKeys)
            && self.parts.iter().all(|part| part.role == Role::NeedsKeys || roles.contains(&part.role))
            && self.findings.iter().all(|finding| finding.concern == Concern::Outward)
            && !self.redirects_a_file
    }
}
