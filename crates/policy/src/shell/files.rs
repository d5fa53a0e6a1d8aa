//! The paths that a command deletes, writes or names.

use std::path::{Path, PathBuf};

use collie_sandbox::repositories_at;
use collie_shell::options::{has_option, operands, option_value};
use collie_shell::{Scope, Word};

use super::{Concern, Reader};
use crate::Policy;
use crate::place::PathClass;

const MAX_BRACE_FORMS: usize = 64;

impl Reader<'_> {
    pub(super) fn files(&mut self, name: &str, args: &[Word], scope: &Scope) {
        let all = operands(args, &[]);
        let given = |options: &[&str]| option_value(args, options).map(Word::known);
        let destination = || given(&["-t", "--target-directory"]).or_else(|| all.last().copied().cloned());
        let written: Vec<Word> = match name {
            "rm" | "rmdir" | "unlink" | "shred" | "rimraf" => {
                return all.iter().for_each(|word| self.deletes(word, scope));
            }
            "rsync" if has_option(args, &["--delete"]) => {
                let emptied =
                    all.last().map(|word| Word { text: format!("{}/…", word.text), ..(*word).clone() });
                return emptied.iter().for_each(|word| self.deletes(word, scope));
            }
            "mv" | "tee" | "touch" | "mkdir" | "truncate" | "chmod" | "chown" | "chgrp" => {
                all.iter().copied().cloned().collect()
            }
            "sed" | "perl" if has_option(args, &["-i", "--in-place"]) => {
                all.iter().skip(1).copied().cloned().collect()
            }
            "cp" | "ln" | "install" => destination().into_iter().collect(),
            "rsync" => all.last().copied().cloned().into_iter().collect(),
            "dd" => all.iter().filter_map(|word| word.text.strip_prefix("of=")).map(Word::known).collect(),
            "git" if args.first().is_some_and(|verb| matches!(verb.text.as_str(), "mv" | "rm")) => {
                let paths = all.iter().skip(1).filter_map(|word| self.path_of(word, &word.text, scope));
                let paths: Vec<PathBuf> = paths.map(|path| self.policy.locate_entry(&path).1).collect();
                return self.report.changed.extend(paths);
            }
            "curl" => given(&["-o", "--output"]).into_iter().collect(),
            "wget" => given(&["-O", "--output-document", "-P"]).into_iter().collect(),
            "tar" => given(&["-C", "--directory"]).into_iter().collect(),
            "unzip" => given(&["-d"]).into_iter().collect(),
            _ => return,
        };
        written.iter().filter(|word| !is_stream(word)).for_each(|word| self.writes(word, scope));
    }

    pub(super) fn change_folder(&mut self, target: Option<&Word>, scope: &Scope) -> Option<PathBuf> {
        let path = match target {
            None => Some(self.policy.home.clone()),
            Some(word) if word.text == "-" || word.has_unknown => None,
            Some(word) => self.path_of(word, &word.text, scope),
        };
        let located = path.map(|path| self.policy.locate(&path));
        // Relative to another project, a listed command such as `make` is a different command.
        if !located.as_ref().is_some_and(|(_, real)| real.starts_with(&self.policy.root)) {
            self.report.parts.push(super::Part::default());
        }
        located.map(|(_, real)| real)
    }

    pub(super) fn deletes(&mut self, word: &Word, scope: &Scope) {
        if word.starts_unset && word.text.contains('/') {
            let reason = format!(
                "`{}` deletes from the top of the disk if its variable is empty. Write the path out.",
                word.text
            );
            return self.flag_always(Concern::Destructive, reason);
        }
        for form in brace_forms(&word.text).iter().filter(|form| !form.is_empty()) {
            let Some(path) = self.path_of(word, form, scope) else {
                let reason =
                    format!("what `{}` would delete is not known until the command runs.", word.text);
                return self.flag_always(Concern::Risky, reason);
            };
            let follows_link = form.ends_with('/') || form.ends_with("/.");
            let (place, real) =
                if follows_link { self.policy.locate(&path) } else { self.policy.locate_entry(&path) };
            let is_everything = real.file_name().is_some_and(|name| name == "*" || name == ".*");
            let whole = real.parent().filter(|_| is_everything).unwrap_or(&real);
            let shown = real.display();
            self.report.changed.extend([real.join("**"), real.clone()]);
            if !matches!(place, PathClass::Open | PathClass::Control)
                || self.policy.holds_shared_folder(whole)
            {
                let reason = format!(
                    "the command deletes {shown}, which reaches outside the project. No mode allows that: if it \
                     must go, the user can delete it."
                );
                self.flag_always(Concern::Forbidden, reason);
                continue;
            }
            if whole == self.policy.root {
                let reason = format!("deleting {shown} wipes the workspace. Name the files that should go.");
                self.flag_always(Concern::Destructive, reason);
            } else if place == PathClass::Control && real.starts_with(&self.policy.root) && !is_a_lock(&real)
            {
                self.report.permit.paths.push(before_any_wildcard(&real));
                self.flag_always(
                    Concern::Destructive,
                    format!("{shown} is part of git's or Collie's own records."),
                );
            } else if real.iter().any(|name| [".hg", ".svn", ".jj"].iter().any(|records| name == *records)) {
                self.flag_always(Concern::Destructive, format!("{shown} holds the project's history."));
            } else if place == PathClass::Open {
                self.deletes_repositories(&real);
            }
        }
    }

    fn deletes_repositories(&mut self, real: &Path) {
        let Policy { root, writable, .. } = self.policy;
        let Some(top) = [root].into_iter().chain(writable).find(|top| real.starts_with(top)) else { return };
        for dot_git in matches_of(real).iter().flat_map(|path| repositories_at(top, path)) {
            let folder = dot_git.parent().unwrap_or(&dot_git);
            let reason = format!(
                "{} is a git repository, and deleting it loses any commit that is not pushed.",
                folder.display()
            );
            self.flag_always(Concern::Destructive, reason);
            self.report.permit.paths.push(folder.into());
        }
    }

    pub(super) fn writes(&mut self, word: &Word, scope: &Scope) {
        let located = self.path_of(word, &word.text, scope).map(|path| self.policy.locate(&path));
        self.report.changed.extend(located.iter().map(|(_, real)| real.clone()));
        let (concern, why) = match located {
            Some((PathClass::Open, _)) => return,
            Some((PathClass::Control, real)) => {
                self.report.permit.paths.push(before_any_wildcard(&real));
                (Concern::Destructive, "controls what git or Collie runs later")
            }
            Some(_) => (Concern::Risky, "is outside the project"),
            None => (Concern::Risky, "could be anywhere"),
        };
        self.flag_always(concern, format!("the command writes to {}, which {why}.", word.text));
    }

    /// With no sandbox to keep hidden paths shut, naming one takes the user's approval.
    pub(super) fn mentions(&mut self, word: &Word, scope: &Scope) {
        if !self.bare || is_stream(word) {
            return;
        }
        let text = word.text.rsplit(['=', '@']).next().unwrap_or_default();
        let names_environment = text.starts_with("/proc/") && text.ends_with("/environ");
        let path = self.path_of(word, text, scope).filter(|_| !text.starts_with("/proc/"));
        if names_environment || path.is_some_and(|path| self.policy.locate(&path).0 == PathClass::Hidden) {
            let reason = format!("the command names {text}, which is private or matches a deny rule.");
            self.flag_always(Concern::Destructive, reason);
        }
    }

    fn path_of(&self, word: &Word, text: &str, scope: &Scope) -> Option<PathBuf> {
        let is_git_bash = cfg!(windows) && !self.is_powershell;
        let meant = is_git_bash.then(|| super::windows::from_git_bash(text, &self.policy.temp)).flatten();
        let text = meant.as_deref().unwrap_or(text);
        match &scope.cwd {
            _ if word.starts_unknown => None,
            _ if Path::new(text).is_absolute() => Some(text.into()),
            cwd => Some(cwd.as_ref()?.join(text)),
        }
    }
}

pub(super) fn is_stream(word: &Word) -> bool {
    let name = word.text.strip_prefix("/dev/").unwrap_or_default();
    matches!(name, "null" | "stdin" | "stdout" | "stderr" | "tty") || name.starts_with("fd/")
}

/// A git that was killed leaves its lock behind.
fn is_a_lock(real: &Path) -> bool {
    real.extension().is_some_and(|ending| ending == "lock") && real.iter().any(|name| name == ".git")
}

fn has_wildcard(name: &std::ffi::OsStr) -> bool {
    name.to_string_lossy().contains(['*', '?', '[', '…'])
}

fn before_any_wildcard(path: &Path) -> PathBuf {
    path.iter().take_while(|name| !has_wildcard(name)).collect()
}

/// The paths that the shell would put in place of `path`.
fn matches_of(path: &Path) -> Vec<PathBuf> {
    let mut found = vec![PathBuf::new()];
    for name in path {
        let glob = has_wildcard(name).then(|| globset::Glob::new(&name.to_string_lossy()).ok()).flatten();
        let Some(glob) = glob.map(|glob| glob.compile_matcher()) else {
            found.iter_mut().for_each(|start| start.push(name));
            continue;
        };
        let entries = found.iter().flat_map(|folder| folder.read_dir().into_iter().flatten().flatten());
        let folders = entries.filter(|entry| glob.is_match(entry.file_name()) && entry.path().is_dir());
        found = folders.map(|entry| entry.path()).collect();
    }
    found
}

/// `a/{b,c}` as `a/b` and `a/c`.
fn brace_forms(text: &str) -> Vec<String> {
    let (mut open, mut forms) = (vec![text.to_string()], Vec::new());
    while let Some(form) = open.pop() {
        let group = form.split_once('}').and_then(|(start, after)| Some((start.rsplit_once('{')?, after)));
        match group {
            Some(((before, choices), after))
                if choices.contains(',') && open.len() + forms.len() < MAX_BRACE_FORMS =>
            {
                open.extend(choices.split(',').map(|choice| format!("{before}{choice}{after}")));
            }
            _ => forms.push(form),
        }
    }
    forms
}
