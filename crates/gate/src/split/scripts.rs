//! Follows a check through the starting tree: into make, npm and each script that those run.

use std::collections::{BTreeMap, HashSet};

use collie_shell::{Command, commands};

use crate::Check;
use crate::path::{extension, folder, is_shell_script, stem, tree_path};
use crate::reproduction::only_inspects;
use crate::tasks::make::{self, Makefile};
use crate::tasks::package;
use crate::view::View;

const MAX_FOLLOWED: usize = 200;
const COMPARERS: &[&str] = &["grep", "egrep", "diff", "cmp", "test"];

#[derive(Default)]
pub(crate) struct Scripts {
    /// The scripts whose exit status becomes the check's, with their text.
    pub executed: BTreeMap<String, String>,
    /// Every path that the check or one of those scripts names, whether or not it exists.
    pub named: HashSet<String>,
    /// The check's command, and every command that it leads to.
    pub commands: String,
    /// Each folder that a relative path might start from.
    folders: Vec<String>,
    followed: HashSet<String>,
    pending: Vec<String>,
}

impl Scripts {
    pub fn of(check: &Check, start: View<'_>) -> Self {
        let (folders, pending) = (vec![check.dir.clone()], vec![check.command.clone()]);
        let mut scripts = Self { folders, pending, ..Self::default() };
        while let Some(text) = scripts.pending.pop().filter(|_| scripts.followed.len() < MAX_FOLLOWED) {
            let parts = commands(&text);
            let compares =
                text.contains("$(") || parts.iter().any(|part| COMPARERS.contains(&part.program()));
            parts.iter().for_each(|part| scripts.follow(part, &text, compares, start));
            scripts.commands.extend([&text, "\n"]);
        }
        scripts
    }

    fn follow(&mut self, command: &Command, context: &str, compares: bool, start: View<'_>) {
        let program = command.program();
        let entered = match program {
            "cd" => command.arguments().first().map(|word| word.text.as_str()),
            _ if program == "make" || package::MANAGERS.contains(&program) => {
                ["-C", "--prefix", "--cwd", "--dir"].iter().find_map(|flag| command.value_after(flag))
            }
            _ => None,
        };
        let entered = entered.map(|word| self.paths(word, start)).unwrap_or_default();
        self.folders.extend(entered.into_iter().take(MAX_FOLLOWED.saturating_sub(self.folders.len())));
        for word in &command.words {
            self.named.extend(self.paths(word.text.rsplit('=').next().unwrap_or(&word.text), start));
        }
        if program == "make" {
            let names = command.value_after("-f").map_or(make::NAMES.to_vec(), |name| vec![name]);
            for path in names.into_iter().flat_map(|name| self.paths(name, start)).collect::<Vec<_>>() {
                if let Some(text) = self.read_once(&path, "", start) {
                    self.pending.push(Makefile::new(&text).all_commands());
                    self.executed.insert(path, text);
                }
            }
        } else if package::MANAGERS.contains(&program) {
            for path in self.paths("package.json", start) {
                for name in command.arguments().iter().map(|word| &word.text) {
                    let manifest = self.read_once(&path, name, start).unwrap_or_default();
                    self.pending
                        .extend(package::scripts(&manifest, name).into_iter().map(|(_, script)| script));
                }
            }
        }

        // What is loaded, or run for its output to be compared, is the thing under test.
        let is_subject = (command.output_is_used && compares) || matches!(program, "." | "source");
        let Some(script) = script_of(command).filter(|script| !is_subject || is_named_as_check(script))
        else {
            return;
        };
        let is_computed = script.starts_with('$') && !script.contains('/');
        let patterns = if is_computed { self.candidates(context, start) } else { self.paths(&script, start) };
        for path in patterns.into_iter().flat_map(|pattern| matching(pattern, start)) {
            self.named.insert(path.clone());
            if let Some(text) = self.read_once(&path, "", start) {
                self.pending.extend(is_shell_script(&path, &text).then(|| text.clone()));
                self.executed.insert(path, text);
            }
        }
    }

    /// What a variable might name: each file that `context` assigns or loops over.
    fn candidates(&self, context: &str, start: View<'_>) -> Vec<String> {
        let lists =
            context.split(['\n', ';']).filter_map(|line| line.split_once(" in ").or(line.split_once('=')));
        let words = lists.flat_map(|(_, list)| list.split([' ', '"', '\'', '(', ')']));
        let patterns =
            words.filter(|word| word.contains(['.', '*'])).flat_map(|word| self.paths(word, start));
        patterns.filter(|path| extension(path) != "json").collect()
    }

    fn read_once(&mut self, path: &str, purpose: &str, start: View<'_>) -> Option<String> {
        start.text(path).filter(|_| self.followed.insert(format!("{path} {purpose}")))
    }

    fn paths(&self, word: &str, start: View<'_>) -> Vec<String> {
        self.folders.iter().flat_map(|dir| tree_path(dir, start.relative(word))).collect()
    }
}

/// The files that `pattern` names, which may have one `*` in its last part.
fn matching(pattern: String, start: View<'_>) -> Vec<String> {
    let Some((opening, ending)) = pattern.split_once('*') else { return vec![pattern] };
    let dir = folder(&pattern);
    let listed = start.tree.list(dir).into_iter().flat_map(|(name, _)| tree_path(dir, &name));
    listed.filter(|path| path.starts_with(opening) && path.ends_with(ending)).collect()
}

/// The file that `command` executes. A program that is not known as a wrapper may still be one, so an
/// interpreter among its arguments counts too.
fn script_of(command: &Command) -> Option<String> {
    let from = |at: usize| {
        let inner = Command { words: command.words[at..].to_vec(), ..Command::default() };
        inner.script().filter(|script| *script != command.words[at].text)
    };
    let behind_a_stranger = || (1..command.words.len()).find_map(from);
    command.script().or_else(behind_a_stranger).filter(|_| !only_inspects(command))
}

pub(super) fn is_named_as_check(path: &str) -> bool {
    let mut words = stem(path).split(['_', '-', '.']);
    words.any(|word| ["check", "checks", "verify", "grade", "smoke", "ci"].contains(&word))
}
