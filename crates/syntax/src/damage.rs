//! Small faults to put into a hunk. Each is meant to still compile, so that only a test can notice it.

use std::collections::HashSet;
use std::ops::Range;

use tree_sitter::Node;

use crate::language::{Code, Language, ancestors, is_block, is_function};

pub(crate) const MAX_FAULTS: usize = 4;

const OPPOSITES: &[(&str, &str)] = &[
    ("==", "!="),
    ("===", "!=="),
    ("<", ">="),
    (">", "<="),
    ("&&", "||"),
    ("and", "or"),
    ("+", "-"),
    ("+=", "-="),
    ("*", "/"),
    ("true", "false"),
    ("True", "False"),
];

/// The bytes to replace, and what to put there.
type Fault = (Range<usize>, String);

/// The faults for the hunk that has `tokens`. The kinds take turns, and those that tests notice most come first.
pub(crate) fn faults(code: &Code<'_>, tokens: &[Node<'_>]) -> Vec<Fault> {
    let mut seen = HashSet::new();
    let mut nodes = Vec::new();
    for token in tokens {
        nodes.extend(ancestors(*token).take_while(|node| seen.insert(node.id())));
    }
    nodes.sort_by_key(|node| (node.start_byte(), std::cmp::Reverse(node.end_byte())));
    let starts: HashSet<usize> = tokens.iter().map(Node::start_byte).collect();
    let kinds: [fn(&Code<'_>, Node<'_>) -> Option<String>; 5] =
        [negated, emptied, dropped, opposite, altered];
    let mut by_kind = kinds.map(|kind| {
        let fault = move |node: &Node<'_>| Some((node.byte_range(), kind(code, *node)?));
        // A statement that begins outside the hunk is mostly not the hunk's.
        nodes.iter().filter(|node| starts.contains(&node.start_byte())).filter_map(fault)
    });
    let mut faults = Vec::new();
    for _ in 0..MAX_FAULTS {
        faults.extend(by_kind.iter_mut().filter_map(Iterator::next));
    }
    faults
}

/// A loop's condition is left alone, because negating it would often hang.
fn negated(code: &Code<'_>, node: Node<'_>) -> Option<String> {
    let parent = node.parent()?;
    let is_branch =
        matches!(parent.kind(), "if_statement" | "if_expression" | "elif_clause" | "ternary_expression");
    if !is_branch || parent.child_by_field_name("condition") != Some(node) || node.kind().starts_with("let_")
    {
        return None;
    }
    let text = code.text_of(node);
    Some(match code.language {
        Language::Python => format!("not ({text})"),
        Language::Rust | Language::Go => format!("!({text})"),
        _ => format!("(!({text}))"),
    })
}

/// A function's result, or a variable's first value, gives way to an empty one.
fn emptied(code: &Code<'_>, node: Node<'_>) -> Option<String> {
    let parent = node.parent()?;
    let is_last = || parent.kind() == "block" && node.next_sibling().is_some_and(|next| next.kind() == "}");
    let is_tail = code.language == Language::Rust
        && node.kind().ends_with("_expression")
        && is_last()
        && parent.parent().is_some_and(is_function);
    let is_returned = node.is_named() && matches!(parent.kind(), "return_statement" | "return_expression");
    let is_bound = matches!(parent.kind(), "variable_declarator" | "let_declaration")
        && parent.child_by_field_name("value") == Some(node)
        && !is_function(node);
    let empty = match code.language {
        Language::Python => "None",
        Language::JavaScript => "undefined",
        Language::TypeScript => "(undefined as any)",
        Language::Rust => "Default::default()",
        Language::Go | Language::Java => return None,
    };
    ((is_returned || is_tail || is_bound) && !empty.contains(code.text_of(node))).then(|| empty.into())
}

/// A statement that acts, or that leaves early, is not run.
fn dropped(code: &Code<'_>, node: Node<'_>) -> Option<String> {
    const ACTS: &[&str] = &[
        "expression_statement",
        "assignment_statement",
        "inc_statement",
        "dec_statement",
        "raise_statement",
        "throw_statement",
        "break_statement",
        "continue_statement",
    ];
    let is_statement = node.parent().is_some_and(is_block) && ACTS.contains(&node.kind());
    let text = code.text_of(node);
    is_statement.then(|| match code.language {
        Language::Python => "pass".into(),
        // The statement stays in the text, because Go refuses a variable or an import that nothing uses.
        Language::Go | Language::Rust => format!("if false {{ {text} }}"),
        _ => ";".into(),
    })
}

fn opposite(code: &Code<'_>, node: Node<'_>) -> Option<String> {
    let (text, parent) = (code.text_of(node), node.parent()?);
    let is_operator = ["binary", "boolean", "comparison", "augmented", "compound", "assignment_statement"]
        .iter()
        .any(|kind| parent.kind().starts_with(kind));
    if node.child_count() > 0 || !(is_operator || matches!(node.kind(), "true" | "false")) {
        return None;
    }
    let other =
        OPPOSITES.iter().find_map(|(a, b)| [(a, b), (b, a)].into_iter().find(|pair| *pair.0 == text))?;
    Some((*other.1).into())
}

fn altered(code: &Code<'_>, node: Node<'_>) -> Option<String> {
    let text = code.text_of(node);
    // A wrong type, attribute or module's name only keeps the file from loading.
    let is_declared = |node: Node<'_>| {
        ["type", "import", "export_clause", "attribute_item"].iter().any(|kind| node.kind().starts_with(kind))
    };
    match node.kind() {
        _ if ancestors(node).any(is_declared) => None,
        "integer" | "number" | "integer_literal" | "int_literal" | "decimal_integer_literal" => {
            Some(text.parse::<u64>().ok()?.checked_add(1)?.to_string())
        }
        "string" | "string_literal" | "interpreted_string_literal" | "template_string" => {
            let inside = text.find(['"', '\'', '`'])? + 1;
            Some(format!("{}~{}", &text[..inside], &text[inside..]))
        }
        _ => None,
    }
}
