//! Splits a script into steps that can be run one by one.

use std::ops::Range;

use tree_sitter::Node;

use crate::options::has_option;
use crate::tree::{self, text_of};

/// The commands that only change the shell that they run in.
const SET_UP: &[&str] = &["cd", "pushd", "popd", "set", "shopt", "source", ".", "umask", "ulimit", "alias"];
/// The commands that decide whether later steps run, or may change what those steps do.
const STEERING: &[&str] = &["exit", "return", "exec", "trap", "eval", "read"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Link<'a> {
    pub text: &'a str,
    /// The next link runs only if this one passes, because of `&&` or `set -e`.
    pub next_needs_success: bool,
    /// It only sets up the shell: `cd`, `export`, `set`, `source` or an assignment.
    pub only_sets_up: bool,
}

/// The top-level statements that are joined by `&&`, `;` or a new line. A pipeline, `a || b` or a subshell is one.
///
/// None if the script does not parse, or if running the links one by one could mean something else: it has `&`, a
/// function, a here-document, `a && b || c`, an early `exit`, or a `$?` that refers to another link.
pub fn chain(script: &str) -> Option<Vec<Link<'_>>> {
    let tree = tree::parse(script)?;
    let root = tree.root_node();
    if root.has_error() || descendants(root, |_| true).iter().any(|node| ties_steps_together(*node)) {
        return None;
    }
    let mut links: Vec<Link> = Vec::new();
    let (mut stops_on_failure, mut must_be_last) = (false, false);
    for statement in root.named_children(&mut root.walk()).filter(|node| node.kind() != "comment") {
        let in_this_shell = descendants(statement, |node| {
            !matches!(node.kind(), "subshell" | "command" | "declaration_command" | "variable_assignment")
        });
        for range in split_at_and(statement)? {
            let text = script.get(range.clone())?;
            if must_be_last || (!links.is_empty() && text.contains("$?")) {
                return None;
            }
            let nodes = || in_this_shell.iter().copied().filter(|node| range.contains(&node.start_byte()));
            let does_work = nodes().any(|node| {
                matches!(node.kind(), "command" | "subshell" | "test_command") && !sets_up(node, script)
            });
            let changes_shell = nodes().any(|node| sets_up(node, script));
            must_be_last =
                (changes_shell && does_work) || nodes().any(|node| STEERING.contains(&name_of(node, script)));
            stops_on_failure = errexit_set_by(text).unwrap_or(stops_on_failure);
            let next_needs_success = range.end < statement.end_byte() || stops_on_failure;
            links.push(Link { text, next_needs_success, only_sets_up: changes_shell && !does_work });
        }
    }
    if let Some(last) = links.last_mut() {
        last.next_needs_success = false;
    }
    Some(links)
}

/// `top` and the nodes below it in the order written, looking only inside those that `opens` accepts.
fn descendants<'tree>(top: Node<'tree>, opens: impl Fn(Node) -> bool) -> Vec<Node<'tree>> {
    let (mut found, mut pending) = (Vec::new(), vec![top]);
    while let Some(node) = pending.pop() {
        found.push(node);
        if opens(node) {
            let children: Vec<Node> = node.children(&mut node.walk()).collect();
            pending.extend(children.into_iter().rev());
        }
    }
    found
}

fn ties_steps_together(node: Node) -> bool {
    matches!(node.kind(), "&" | "function_definition" | "heredoc_redirect")
}

/// The parts of a statement between its `&&`. None if a `||` could catch the failure of an earlier part.
fn split_at_and(statement: Node) -> Option<Vec<Range<usize>>> {
    // The grammar may put a list inside the pipeline or the redirection that belongs to its last command.
    let opens = |node: Node| matches!(node.kind(), "list" | "pipeline" | "redirected_statement");
    let mut parts = Vec::new();
    let mut current: Option<Range<usize>> = None;
    for node in descendants(statement, opens).into_iter().filter(|node| !opens(*node)) {
        match node.kind() {
            "&&" => parts.push(current.take()?),
            "||" if !parts.is_empty() => return None,
            "comment" => {}
            _ => current.get_or_insert(node.byte_range()).end = node.end_byte(),
        }
    }
    parts.extend(current);
    Some(parts)
}

fn name_of<'a>(node: Node, script: &'a str) -> &'a str {
    let name = node.child_by_field_name("name").filter(|_| node.kind() == "command");
    name.map_or("", |name| text_of(name, script))
}

fn sets_up(node: Node, script: &str) -> bool {
    matches!(node.kind(), "variable_assignment" | "declaration_command" | "unset_command")
        || SET_UP.contains(&name_of(node, script))
}

/// Whether the link turns `set -e` on or off, if it does either.
fn errexit_set_by(link: &str) -> Option<bool> {
    let command = crate::commands(link).into_iter().next().filter(|_| link.starts_with("set "))?;
    let args = command.arguments();
    let is_named_after = |flag| command.value_after(flag) == Some("errexit");
    if is_named_after("+o") || args.iter().any(|word| word.text.starts_with('+') && word.text.contains('e')) {
        return Some(false);
    }
    (is_named_after("-o") || has_option(args, &["-e"])).then_some(true)
}
