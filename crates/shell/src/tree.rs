//! Parses a script, and evens out the oddities of the grammar.

use std::cell::RefCell;

use tree_sitter::{Node, Parser, Tree};

thread_local! {
    /// The policy reads a command six times on its way to being run.
    static LATEST: RefCell<Option<(String, Tree)>> = const { RefCell::new(None) };
}

pub(crate) fn parse(source: &str) -> Option<Tree> {
    LATEST.with_borrow_mut(|latest| {
        if latest.as_ref().is_none_or(|(parsed, _)| parsed != source) {
            let mut parser = Parser::new();
            parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
            *latest = Some((source.into(), parser.parse(source, None)?));
        }
        latest.as_ref().map(|(_, tree)| tree.clone())
    })
}

pub(crate) fn text_of<'a>(node: Node, source: &'a str) -> &'a str {
    source.get(node.byte_range()).unwrap_or_default()
}

/// The word that names a redirection's file, and whether the file is written. `2>&1` names no file.
pub(crate) fn redirected_file<'tree>(redirect: Node<'tree>, source: &str) -> Option<(Node<'tree>, bool)> {
    let destination = redirect.child_by_field_name("destination")?;
    let operator = source.get(redirect.start_byte()..destination.start_byte())?.trim();
    let copies_descriptor = operator.ends_with('&')
        && text_of(destination, source).chars().all(|c| c.is_ascii_digit() || c == '-');
    (!copies_descriptor && destination.kind() != "process_substitution")
        .then(|| (destination, operator.contains('>')))
}

/// The grammar hangs the last command's redirections on the whole list or pipeline that it ends.
pub(crate) fn redirects_of(command: Node) -> Vec<Node> {
    let mut found: Vec<Node> = command.children_by_field_name("redirect", &mut command.walk()).collect();
    let mut inner = command;
    while let Some(outer) = inner.parent() {
        match outer.kind() {
            "redirected_statement" => {
                found.extend(outer.named_children(&mut outer.walk()).filter(|child| *child != inner));
                break;
            }
            "list" | "pipeline" | "negated_command" if outer.end_byte() == inner.end_byte() => inner = outer,
            _ => break,
        }
    }
    found
}

pub(crate) fn child_of_kind<'tree>(node: Node<'tree>, kind: &str) -> Option<Node<'tree>> {
    node.named_children(&mut node.walk()).find(|child| child.kind() == kind)
}
