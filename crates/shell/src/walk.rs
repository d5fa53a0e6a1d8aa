//! Walks the syntax tree down to its simple commands, assignments and redirections.

use tree_sitter::Node;

use crate::command::{Command, Position};
use crate::tree::{self, child_of_kind, redirects_of, text_of};
use crate::{Doubt, Scope, Visitor, Word};

const MAX_DEPTH: usize = 150;
const MAX_SCRIPTS: usize = 200;

/// Follows `script` in the order that the shell would run it, and returns what [`crate::commands`] describes.
pub fn walk(script: &str, scope: Scope, visitor: &mut dyn Visitor) -> Vec<Command> {
    let mut walker =
        Walker { visitor, scope, depth: 0, budget: MAX_SCRIPTS, host: None, commands: Vec::new() };
    walker.script(script);
    walker.commands
}

pub(crate) struct Walker<'a> {
    pub visitor: &'a mut dyn Visitor,
    pub scope: Scope,
    depth: usize,
    /// How many more nested scripts and loop rounds will be read.
    budget: usize,
    /// Inside a nested script, the position of the command that runs that script.
    host: Option<Position>,
    commands: Vec<Command>,
}

/// What a command is given on standard input.
#[derive(Clone, Default)]
pub(crate) enum Input {
    #[default]
    Nothing,
    Text(String),
    Pipe,
}

impl Walker<'_> {
    pub(crate) fn script(&mut self, source: &str) {
        if self.budget == 0 {
            return self.visitor.doubt(Doubt::TooDeep);
        }
        self.budget -= 1;
        let tree = tree::parse(source);
        if tree.as_ref().is_none_or(|tree| tree.root_node().has_error()) {
            self.visitor.doubt(Doubt::Unparsed);
        }
        if let Some(tree) = tree {
            self.node(tree.root_node(), source);
        }
    }

    /// Runs `read` one level down, unless that is too deep to be safe for the stack.
    pub(crate) fn deeper(&mut self, read: impl FnOnce(&mut Self)) {
        if self.depth >= MAX_DEPTH {
            return self.visitor.doubt(Doubt::TooDeep);
        }
        self.depth += 1;
        read(self);
        self.depth -= 1;
    }

    pub(crate) fn in_subshell(&mut self, read: impl FnOnce(&mut Self)) {
        let outer = self.scope.clone();
        read(self);
        self.scope = outer;
    }

    fn word(&self, node: Node, source: &str) -> Word {
        let span = self.host.is_none().then(|| node.byte_range());
        Word { span, ..Word::read(node, source, &self.scope) }
    }

    fn node(&mut self, node: Node, source: &str) {
        self.deeper(|walker| match node.kind() {
            "command" => walker.command(node, source),
            "variable_assignment" => walker.assignment(node, source),
            "file_redirect" => walker.redirection(node, source),
            "for_statement" => walker.for_loop(node, source),
            "subshell" | "command_substitution" | "process_substitution" => {
                walker.in_subshell(|walker| walker.children(node, source));
            }
            "heredoc_body" => walker.heredoc(node, source),
            kind => {
                let assigns = kind == "expansion" && text_of(node, source).contains('=');
                if assigns || matches!(kind, "declaration_command" | "unset_command" | "function_definition")
                {
                    walker.visitor.shell_changes();
                }
                walker.children(node, source);
            }
        });
    }

    fn children(&mut self, node: Node, source: &str) {
        for child in node.named_children(&mut node.walk()) {
            self.node(child, source);
        }
    }

    fn assignment(&mut self, node: Node, source: &str) {
        self.children(node, source);
        self.visitor.shell_changes();
        let value = node.child_by_field_name("value").map(|value| Word::read(value, source, &self.scope));
        if let Some(name) = node.child_by_field_name("name") {
            let appends = name.next_sibling().is_some_and(|operator| operator.kind() == "+=");
            let value = value.unwrap_or_default().value().filter(|_| !appends);
            self.scope.variables.insert(text_of(name, source).into(), value);
        }
    }

    fn for_loop(&mut self, node: Node, source: &str) {
        self.visitor.shell_changes();
        let mut values = Vec::new();
        for value in node.children_by_field_name("value", &mut node.walk()) {
            self.node(value, source);
            values.push(Word::read(value, source, &self.scope).value());
        }
        // Short lists are followed value by value, while that leaves room for nested scripts.
        if values.is_empty() || values.len() + MAX_SCRIPTS / 2 > self.budget {
            values = vec![None];
        } else {
            self.budget -= values.len();
        }
        let name = node.child_by_field_name("variable").map(|name| text_of(name, source)).unwrap_or_default();
        for value in values {
            self.scope.variables.insert(name.into(), value);
            node.child_by_field_name("body").into_iter().for_each(|body| self.node(body, source));
        }
    }

    fn heredoc(&mut self, node: Node, source: &str) {
        let start = node.parent().and_then(|redirect| child_of_kind(redirect, "heredoc_start"));
        let is_quoted = start.is_some_and(|start| text_of(start, source).contains(['\'', '"', '\\']));
        let body = text_of(node, source);
        // The grammar misses backticks here, and substitutions in indented lines.
        if !is_quoted && (body.contains('`') || body.contains("$(")) {
            self.visitor.doubt(Doubt::HereDocumentRunsCommands);
        }
        self.children(node, source);
    }

    fn redirection(&mut self, node: Node, source: &str) {
        self.children(node, source);
        if let Some((destination, writes)) = tree::redirected_file(node, source) {
            let target = self.word(destination, source);
            self.visitor.redirection(&target, writes, &self.scope);
        }
    }

    fn command(&mut self, node: Node, source: &str) {
        let slot = self.commands.len();
        // An assignment in front of a command lasts only for that command.
        let has_prefix = child_of_kind(node, "variable_assignment").is_some();
        if has_prefix {
            self.in_subshell(|walker| walker.children(node, source));
        } else {
            self.children(node, source);
        }
        let redirects = redirects_of(node);
        let mut nodes: Vec<Node> = node.child_by_field_name("name").into_iter().collect();
        nodes.extend(node.children_by_field_name("argument", &mut node.walk()));
        // The grammar files the words that follow a redirection under it: `rm 2>/dev/null -r x`.
        for redirect in &redirects {
            nodes.extend(redirect.children_by_field_name("destination", &mut redirect.walk()).skip(1));
            nodes.extend(redirect.children_by_field_name("argument", &mut redirect.walk()));
        }
        let words: Vec<Word> = nodes.iter().map(|word| self.word(*word, source)).collect();
        self.visitor.command(&words);

        let input = self.input_of(node, &redirects, source);
        let position = Position::of(node, source).within(self.host.unwrap_or_default());
        let outer = self.host.replace(position);
        let before = self.commands.len();
        self.program(&words, &input);
        self.host = outer;

        let command = Command::new(words, position);
        // The `-c` in `sh run.sh -c x` was followed in case it is the shell's, but it belongs to the script.
        if command.is_shell() && command.script().is_some() {
            self.commands.truncate(before);
        }
        let is_only_a_host =
            self.commands.len() > before && (command.is_shell() || command.program() == "eval");
        if !is_only_a_host {
            self.commands.insert(slot, command);
        }
    }

    fn input_of(&self, command: Node, redirects: &[Node], source: &str) -> Input {
        let text = redirects.iter().find_map(|redirect| match redirect.kind() {
            "heredoc_redirect" => Some(text_of(child_of_kind(*redirect, "heredoc_body")?, source).into()),
            "herestring_redirect" => Some(Word::read(redirect.named_child(0)?, source, &self.scope).text),
            _ => None,
        });
        let is_piped = || command.prev_sibling().is_some_and(|before| matches!(before.kind(), "|" | "|&"));
        text.map(Input::Text).unwrap_or_else(|| if is_piped() { Input::Pipe } else { Input::Nothing })
    }
}
