//! What a walk over a script tells its caller.

use std::collections::HashMap;
use std::path::PathBuf;

use crate::Word;

/// What a subshell inherits, and cannot change for its parent. `None` is a value that is not known.
#[derive(Debug, Clone, Default)]
pub struct Scope {
    pub cwd: Option<PathBuf>,
    pub variables: HashMap<String, Option<String>>,
}

/// A reason why the script may run more than the walk has seen.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Doubt<'a> {
    Unparsed,
    /// The rest of this part was skipped.
    TooDeep,
    HereDocumentRunsCommands,
    /// `runner` gets its code from a pipe, or from a word whose value is not known.
    UnseenCode {
        runner: &'a str,
    },
}

pub trait Visitor {
    /// A simple command as it is written. Calls of [`Visitor::program`] follow.
    fn command(&mut self, _words: &[Word]) {}

    /// The name under which the walk knows the program that this word starts.
    fn name_of(&self, program: &Word) -> String {
        crate::program_name(&program.text).into()
    }

    /// Each program that a command starts, from the outside in: `nice rm x` gives `nice`, then `rm`.
    fn program(&mut self, _name: &str, _program: &Word, _args: &[Word], _scope: &Scope) {}

    /// The folder that `cd target` leads to, if that is known.
    fn enter(&mut self, _target: Option<&Word>, _scope: &Scope) -> Option<PathBuf> {
        None
    }

    fn redirection(&mut self, _target: &Word, _writes: bool, _scope: &Scope) {}

    /// `find -delete` removes what `found` stands for.
    fn find_deletes(&mut self, _found: &Word, _scope: &Scope) {}

    /// A variable or a function is set, which may change what later commands do.
    fn shell_changes(&mut self) {}

    fn doubt(&mut self, _doubt: Doubt) {}
}
