//! One simple command: what it runs, and whether its exit status or its output is what counts.

use tree_sitter::Node;

use crate::options::{after_options, has_option};
use crate::tree::{redirected_file, text_of};
use crate::wrappers::{self, INTERPRETERS, SHELLS};
use crate::{Scope, Visitor, Word};

/// Every simple command of `script` in the order written, with those in substitutions.
///
/// The commands inside `sh -c '…'` or `eval` stand in place of the shell itself. The body of a `for` loop over
/// known values is listed once for each value, with the same spans.
pub fn commands(script: &str) -> Vec<Command> {
    struct Silent;
    impl Visitor for Silent {}
    crate::walk(script, Scope::default(), &mut Silent)
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Command {
    /// From the wrappers on, without leading assignments and without redirections.
    pub words: Vec<Word>,
    /// Its output goes to another command or a file, to be judged there.
    pub output_is_used: bool,
    /// It is the last stage of a pipeline.
    pub ends_pipeline: bool,
    /// It runs only when what is before it failed.
    pub follows_or: bool,
}

impl Command {
    pub(crate) fn new(words: Vec<Word>, position: Position) -> Self {
        let Position { output_is_used, ends_pipeline, follows_or } = position;
        Self { words, output_is_used, ends_pipeline, follows_or }
    }

    /// The words from the real program on, past all wrappers.
    pub fn unwrapped(&self) -> &[Word] {
        &self.words[wrappers::preamble_length(&self.words)..]
    }

    /// The real program, as [`crate::program_name`] gives it. For `python -m pytest` it is `pytest`.
    pub fn program(&self) -> &str {
        self.unwrapped().first().map_or("", |word| wrappers::program_name(&word.text))
    }

    pub fn arguments(&self) -> &[Word] {
        self.unwrapped().get(1..).unwrap_or_default()
    }

    pub fn value_after(&self, flag: &str) -> Option<&str> {
        self.arguments().iter().skip_while(|word| word.text != flag).nth(1).map(|word| word.text.as_str())
    }

    /// Whether the program is a shell, or `source`.
    pub fn is_shell(&self) -> bool {
        SHELLS.contains(&self.program()) || matches!(self.program(), "source" | ".")
    }

    /// The file that is executed, directly or by a shell or an interpreter. `python -m a.b` gives `a/b.py`.
    pub fn script(&self) -> Option<String> {
        let (preamble, words) = self.words.split_at(wrappers::preamble_length(&self.words));
        let (program, args) = words.split_first()?;
        if wrappers::ends_with_module_option(preamble) {
            return Some(format!("{}.py", program.text.replace('.', "/")));
        }
        if self.is_shell() {
            let operands = wrappers::after_shell_options(args);
            let runs_no_file = has_option(&args[..args.len() - operands.len()], &["-c", "-n"]);
            return operands.first().filter(|_| !runs_no_file).map(|word| word.text.clone());
        }
        // The options that take a value, and those with which no file is run.
        let (valued, runs_no_file): (&[&str], &[&str]) = match self.program() {
            "python" | "pypy" | "py" => (&["-W", "-X"], &["-c"]),
            "ruby" | "perl" | "lua" => (&["-I", "-r"], &["-e", "-c"]),
            "php" => (&["-d", "-c"], &["-r", "-l"]),
            name if INTERPRETERS.contains(&name) => {
                (&["-r", "--require", "--import", "--loader"], &["-e", "--eval", "-p", "--print", "--check"])
            }
            _ => {
                let is_file = program.text.contains(['/', '$']) || program.text.ends_with(".py");
                return is_file.then(|| program.text.clone());
            }
        };
        let mut operands = after_options(args, valued);
        let options = &args[..args.len() - operands.len()];
        let is_given = |option: &&str| options.iter().any(|word| word.text == *option);
        if runs_no_file.iter().any(is_given) {
            return None;
        }
        if matches!(self.program(), "deno" | "bun") && operands.first()?.text == "run" {
            operands = after_options(&operands[1..], valued);
        }
        operands.first().map(|word| word.text.clone())
    }
}

/// How a command is joined to its neighbours. The fields are those of [`Command`].
#[derive(Clone, Copy, Default)]
pub(crate) struct Position {
    output_is_used: bool,
    ends_pipeline: bool,
    follows_or: bool,
}

const PIPES: &[&str] = &["|", "|&"];

impl Position {
    pub fn of(command: Node, source: &str) -> Self {
        let statement =
            command.parent().filter(|parent| parent.kind() == "redirected_statement").unwrap_or(command);
        Self {
            output_is_used: output_is_used(command, source),
            ends_pipeline: is_one_of(statement.prev_sibling(), PIPES)
                && !is_one_of(statement.next_sibling(), PIPES),
            follows_or: is_one_of(statement.prev_sibling(), &["||"]),
        }
    }

    /// A command in a nested script shares the position of the shell that runs it.
    pub fn within(self, host: Self) -> Self {
        Self {
            output_is_used: self.output_is_used || host.output_is_used,
            ends_pipeline: self.ends_pipeline || host.ends_pipeline,
            follows_or: self.follows_or || host.follows_or,
        }
    }
}

fn is_one_of(node: Option<Node>, kinds: &[&str]) -> bool {
    node.is_some_and(|node| kinds.contains(&node.kind()))
}

fn output_is_used(command: Node, source: &str) -> bool {
    let saves_output = |node: Node| {
        node.children_by_field_name("redirect", &mut node.walk())
            .filter_map(|redirect| redirected_file(redirect, source))
            .any(|(file, writes)| writes && text_of(file, source) != "/dev/null")
    };
    // The grammar hangs a pipe or a redirection on a whole list, though it is only that of the list's last command.
    let mut is_affected = true;
    for node in std::iter::successors(Some(command), Node::parent) {
        is_affected |= !matches!(node.kind(), "list" | "pipeline" | "redirected_statement");
        let is_taken = is_one_of(node.next_sibling(), PIPES) || saves_output(node);
        if node.kind().ends_with("substitution") || (is_affected && is_taken) {
            return true;
        }
        is_affected &= !is_one_of(node.next_sibling(), &["&&", "||"]);
    }
    false
}
