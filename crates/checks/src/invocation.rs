//! Which test runners a command names outright, as opposed to hiding behind `make` or a script.

use collie_shell::{Command, Word};

use crate::ecosystems::ALL;
use crate::report::TestRunner;

/// One program and its arguments, past wrappers such as `env`, `npx` and `python -m`.
pub(crate) struct Call {
    pub command: Command,
    pub test_runner: Option<TestRunner>,
}

impl Call {
    fn of(command: Command) -> Self {
        let mut call = Self { command, test_runner: None };
        if !call.has(&["--help", "--version"]) {
            call.test_runner = ALL.iter().find_map(|ecosystem| ecosystem.test_runner_of(&call));
        }
        call
    }

    /// Without its folder or version.
    pub fn program(&self) -> &str {
        self.command.program()
    }

    pub fn arguments(&self) -> impl Iterator<Item = &str> {
        self.command.arguments().iter().map(|word| word.text.as_str())
    }

    pub fn has(&self, wanted: &[&str]) -> bool {
        self.arguments().any(|argument| wanted.contains(&argument))
    }

    /// The program, and its first argument that is not an option.
    pub fn start(&self) -> (&str, &str) {
        let subcommand = self.arguments().find(|argument| !argument.starts_with(['-', '+']));
        (self.program(), subcommand.unwrap_or_default())
    }
}

/// Whether one simple command starts a test runner directly, and not a script or a task runner that may
/// do more. Wrappers such as `timeout 5` and `uv run` are looked past.
pub fn is_test_runner(words: &[String]) -> bool {
    let words = words.iter().map(|word| Word::known(word)).collect();
    Call::of(Command { words, ..Command::default() }).test_runner.is_some()
}

pub(crate) struct Invocation {
    pub calls: Vec<Call>,
    /// Some output goes to a pipe, a file or a substitution, where extra lines could change the outcome.
    pub uses_its_output: bool,
}

impl Invocation {
    pub fn of(command: &str) -> Self {
        let commands = collie_shell::commands(command);
        let uses_its_output = commands.iter().any(|command| command.output_is_used);
        Self { calls: commands.into_iter().map(Call::of).collect(), uses_its_output }
    }

    pub fn test_runners(&self) -> impl Iterator<Item = TestRunner> {
        self.calls.iter().filter_map(|call| call.test_runner)
    }

    pub fn names(&self, test_runner: TestRunner) -> bool {
        self.test_runners().any(|named| named == test_runner)
    }

    /// It names `test_runner`, or runs something that could start any.
    pub fn may_run(&self, test_runner: TestRunner) -> bool {
        let is_open = |call: &Call| call.test_runner.is_none() && !["cd", "export"].contains(&call.program());
        self.names(test_runner) || self.calls.iter().any(is_open)
    }
}
