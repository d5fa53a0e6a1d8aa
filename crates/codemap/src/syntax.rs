//! Notices an edit that breaks a file.

use collie_protocol::text::one_line;
use tree_sitter::Node;

use crate::language::{Language, parse};
use crate::source::MAX_BYTES;

/// What to tell the model if `after` has a syntax error and `before` had none. A file that did not parse
/// before may use syntax that is newer than the grammar, so nothing is said of it.
pub fn newly_broken(path: &str, before: &str, after: &str) -> Option<String> {
    if before.len().max(after.len()) > MAX_BYTES {
        return None;
    }
    let tree = parse(path, after).filter(|tree| tree.root_node().has_error())?;
    parse(path, before).filter(|tree| !tree.root_node().has_error())?;
    let fault = first_fault(tree.root_node());
    let row = fault.start_position().row;
    let missing =
        if fault.is_missing() { format!(", where `{}` is missing", fault.kind()) } else { String::new() };
    Some(format!(
        "Warning: this broke the {} syntax, at or after line {}{missing}: {}",
        Language::of(path)?.into_str(),
        row + 1,
        one_line(after.lines().nth(row).unwrap_or("(the end of the file)"), 160),
    ))
}

fn first_fault(mut node: Node<'_>) -> Node<'_> {
    let mut cursor = node.walk();
    while let Some(inner) = node.children(&mut cursor).find(Node::has_error) {
        node = inner;
    }
    node
}
