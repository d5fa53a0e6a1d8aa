//! Which test runners a command names outright, as opposed to hiding behind `make` or a script.

use std::ops::Range;

use crate::ecosystems::ALL;
use crate::report::Runner;
use crate::shell::Script;

/// One program and its arguments, past wrappers such as `env` and `npx`.
pub(crate) struct Call {
    /// Without its folder.
    pub program: String,
    pub arguments: Vec<String>,
    /// Where each argument stands in the command.
    pub spans: Vec<Range<usize>>,
    pub runner: Option<Runner>,
}

impl Call {
    fn of(words: &[String], spans: &[Range<usize>]) -> Option<Self> {
        let all: Vec<&str> = words.iter().map(String::as_str).collect();
        let words = &words[words.len() - without_wrappers(&all).len()..];
        let (program, arguments) = words.split_first()?;
        let mut call = Self {
            program: base_name(program).into(),
            arguments: arguments.to_vec(),
            spans: spans[spans.len().saturating_sub(arguments.len())..].to_vec(),
            runner: None,
        };
        if !call.has(&["--help", "--version"]) {
            call.runner = ALL.iter().find_map(|ecosystem| ecosystem.runner_of(&call));
        }
        Some(call)
    }

    pub fn has(&self, wanted: &[&str]) -> bool {
        self.arguments.iter().any(|argument| wanted.contains(&argument.as_str()))
    }

    /// The program, and its first argument that is not an option.
    pub fn start(&self) -> (&str, &str) {
        let subcommand = self.arguments.iter().find(|argument| !argument.starts_with(['-', '+']));
        (&self.program, subcommand.map_or("", String::as_str))
    }
}

/// Whether one simple command starts a test runner directly, and not a script or a task runner that may
/// do more. Wrappers such as `timeout 5` and `uv run` are looked past.
pub fn is_test_runner(words: &[String]) -> bool {
    Call::of(words, &[]).is_some_and(|call| call.runner.is_some())
}

pub(crate) struct Invocation {
    pub calls: Vec<Call>,
    /// Some output goes to a pipe, a file or a substitution, where extra lines could change the outcome.
    pub uses_its_output: bool,
}

impl Invocation {
    pub fn of(command: &str) -> Self {
        let script = Script::parse(command);
        let calls = script.commands.iter().filter_map(|words| {
            let (words, spans): (Vec<_>, Vec<_>) =
                words.iter().map(|word| (word.text.clone(), word.span.clone())).unzip();
            Call::of(&words, &spans)
        });
        Self { calls: calls.collect(), uses_its_output: script.uses_its_output }
    }

    pub fn runners(&self) -> impl Iterator<Item = Runner> {
        self.calls.iter().filter_map(|call| call.runner)
    }

    pub fn names(&self, runner: Runner) -> bool {
        self.runners().any(|named| named == runner)
    }

    /// It names `runner`, or runs something that could start any.
    pub fn may_run(&self, runner: Runner) -> bool {
        let is_open =
            |call: &Call| call.runner.is_none() && !["cd", "export"].contains(&call.program.as_str());
        self.names(runner) || self.calls.iter().any(is_open)
    }
}

fn base_name(program: &str) -> &str {
    let name = program.rsplit(['/', '\\']).next().unwrap_or(program);
    [".exe", ".cmd", ".bat"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name)
}

fn without_wrappers<'a>(mut words: &'a [&'a str]) -> &'a [&'a str] {
    while let Some((first, rest)) = words.split_first() {
        words = match (base_name(first), rest) {
            _ if first.contains('=') || first.starts_with(|c: char| c == '-' || c.is_ascii_digit()) => rest,
            ("uv" | "poetry" | "pdm" | "pipenv" | "hatch" | "yarn", ["run", rest @ ..]) => rest,
            ("npm" | "pnpm" | "yarn", ["exec", rest @ ..]) => rest,
            ("env" | "exec" | "time" | "timeout" | "nice" | "npx" | "pnpm" | "yarn", _) => rest,
            _ => break,
        };
    }
    words
}
