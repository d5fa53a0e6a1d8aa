//! The languages that can be parsed, and ways to walk their syntax trees.

use collie_protocol::path::extension;
use tree_sitter::{Node, Parser, Tree};

/// Walking up from every token would take too long in a file that nests deeper, or has a longer stretch of nonsense.
const MAX_DEPTH: u32 = 200;
const MAX_ERROR_TOKENS: u32 = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Python,
    JavaScript,
    TypeScript,
    Rust,
    Go,
    Java,
}

impl Language {
    pub fn is_compiled(self) -> bool {
        matches!(self, Self::Rust | Self::Go | Self::Java)
    }
}

/// A parsed file. Its tree may hold errors.
pub struct Code<'a> {
    pub language: Language,
    pub text: &'a str,
    tree: Tree,
}

impl<'a> Code<'a> {
    /// None if `path` is in no language that can be parsed.
    pub fn parse(path: &str, text: &'a str) -> Option<Self> {
        let (language, grammar) = match extension(path) {
            "py" => (Language::Python, tree_sitter_python::LANGUAGE),
            "js" | "mjs" | "cjs" | "jsx" => (Language::JavaScript, tree_sitter_javascript::LANGUAGE),
            "ts" | "mts" | "cts" => (Language::TypeScript, tree_sitter_typescript::LANGUAGE_TYPESCRIPT),
            "tsx" => (Language::TypeScript, tree_sitter_typescript::LANGUAGE_TSX),
            "rs" => (Language::Rust, tree_sitter_rust::LANGUAGE),
            "go" => (Language::Go, tree_sitter_go::LANGUAGE),
            "java" => (Language::Java, tree_sitter_java::LANGUAGE),
            _ => return None,
        };
        let mut parser = Parser::new();
        parser.set_language(&grammar.into()).ok()?;
        let tree = parser.parse(text, None).filter(|tree| !is_unwieldy(tree))?;
        Some(Self { language, text, tree })
    }

    pub fn root(&self) -> Node<'_> {
        self.tree.root_node()
    }

    pub fn text_of(&self, node: Node<'_>) -> &'a str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    pub(crate) fn field(&self, node: Node<'_>, name: &str) -> Option<&'a str> {
        node.child_by_field_name(name).map(|child| self.text_of(child))
    }
}

fn is_unwieldy(tree: &Tree) -> bool {
    let (mut cursor, mut depth) = (tree.walk(), 0);
    while depth <= MAX_DEPTH && !(cursor.node().is_error() && cursor.node().child_count() > MAX_ERROR_TOKENS)
    {
        if cursor.goto_first_child() {
            depth += 1;
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return false;
            }
            depth -= 1;
        }
    }
    true
}

/// `node` and all that is below it, in the order of the text.
pub fn descendants(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    walk(node, |_| true)
}

/// `node` and all that is above it.
pub fn ancestors(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    std::iter::successors(Some(node), Node::parent)
}

/// As [`descendants`], but it only goes into the nodes that `enter` picks.
pub(crate) fn walk<'t>(node: Node<'t>, enter: impl Fn(Node<'t>) -> bool) -> impl Iterator<Item = Node<'t>> {
    let mut pending = vec![node];
    std::iter::from_fn(move || {
        let node = pending.pop()?;
        if enter(node) {
            let first = pending.len();
            pending.extend(node.children(&mut node.walk()));
            pending[first..].reverse();
        }
        Some(node)
    })
}

/// The smallest pieces of `node`'s text, comments among them.
pub(crate) fn tokens(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    walk(node, |node| !is_token(node)).filter(|node| is_token(*node))
}

pub(crate) fn is_token(node: Node<'_>) -> bool {
    let kind = node.kind();
    node.child_count() == 0
        || is_comment(node)
        || kind.ends_with("string_literal")
        || kind == "string_content"
}

pub(crate) fn is_comment(node: Node<'_>) -> bool {
    node.kind().ends_with("comment")
}

pub(crate) fn is_function(node: Node<'_>) -> bool {
    const KINDS: &[&str] = &[
        "function_definition",
        "function_declaration",
        "function_expression",
        "function_item",
        "generator_function",
        "generator_function_declaration",
        "arrow_function",
        "method_definition",
        "method_declaration",
        "constructor_declaration",
        "func_literal",
    ];
    KINDS.contains(&node.kind()) && node.child_by_field_name("body").is_some()
}

/// Whether `node`'s children are statements.
pub(crate) fn is_block(node: Node<'_>) -> bool {
    matches!(node.kind(), "block" | "statement_block" | "statement_list" | "constructor_body")
}
