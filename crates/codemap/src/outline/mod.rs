//! What one file defines and imports. The tree is walked by hand, since compiling a query takes longer than
//! parsing most files.

mod imports;

use serde::{Deserialize, Serialize};
use tree_sitter::Node;

use crate::language::{Language, parse};

const MAX_NAME_BYTES: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// A method too.
    Function,
    /// A class, struct, enum, trait, interface or alias.
    Type,
    /// A constant or variable at the top of a file.
    Value,
    Module,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Symbol {
    pub name: String,
    pub kind: Kind,
    /// From 1.
    pub line: usize,
    /// The type or module that it is part of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Outline {
    pub lines: usize,
    pub symbols: Vec<Symbol>,
    /// As the source spells them.
    pub imports: Vec<String>,
    pub has_errors: bool,
}

/// A definition that the walk is inside.
struct Scope {
    end: usize,
    /// None for a function, whose own definitions are of no use outside it.
    name: Option<String>,
    is_module: bool,
}

impl Outline {
    pub fn of(path: &str, text: &str) -> Self {
        let mut outline = Self { lines: text.lines().count(), ..Self::default() };
        let (Some(language), Some(tree)) = (Language::of(path), parse(path, text)) else { return outline };
        outline.has_errors = tree.root_node().has_error();
        let (mut cursor, mut scopes) = (tree.walk(), Vec::<Scope>::new());
        loop {
            let node = cursor.node();
            if node.is_named() && node.child_count() > 0 {
                while scopes.pop_if(|scope| scope.end <= node.start_byte()).is_some() {}
                outline.visit(language, node, text, &mut scopes);
            }
            if !cursor.goto_first_child() {
                while !cursor.goto_next_sibling() {
                    if !cursor.goto_parent() {
                        return outline;
                    }
                }
            }
        }
    }

    fn visit(&mut self, language: Language, node: Node<'_>, text: &str, scopes: &mut Vec<Scope>) {
        let is_in_module = scopes.iter().any(|scope| scope.is_module);
        self.imports.extend(imports::of(language, node, text, is_in_module));
        if scopes.last().is_some_and(|scope| scope.name.is_none()) {
            return;
        }
        if node.kind() == "impl_item" {
            let name = field(node, "type", text).map(bare_type);
            return scopes.push(Scope { end: node.end_byte(), name, is_module: false });
        }
        let Some((kind, name)) = definition(node, scopes.is_empty()) else { return };
        let line = name.start_position().row + 1;
        let Some(name) = text.get(name.byte_range()).filter(|name| name.len() <= MAX_NAME_BYTES) else {
            return;
        };
        let receiver = node.child_by_field_name("receiver").and_then(|list| list.named_child(0));
        let owner = receiver.and_then(|receiver| field(receiver, "type", text)).map(bare_type);
        let owner = owner.or_else(|| scopes.last()?.name.clone());
        self.symbols.push(Symbol { name: name.into(), kind, line, owner });
        let name = (kind != Kind::Function).then(|| name.into());
        scopes.push(Scope { end: node.end_byte(), name, is_module: kind == Kind::Module });
    }
}

/// The grammars name their nodes so much alike that one table serves them all.
fn definition(node: Node<'_>, is_at_top: bool) -> Option<(Kind, Node<'_>)> {
    let child = |name| node.child_by_field_name(name);
    let is_function = |value: Option<Node<'_>>| {
        value.is_some_and(|value| matches!(value.kind(), "arrow_function" | "function_expression"))
    };
    let kind = match node.kind() {
        "function_item"
        | "function_signature_item"
        | "macro_definition"
        | "function_definition"
        | "function_declaration"
        | "generator_function_declaration"
        | "function_signature"
        | "method_definition"
        | "method_declaration"
        | "method_signature"
        | "abstract_method_signature"
        | "method_elem"
        | "constructor_declaration" => Kind::Function,
        "struct_item"
        | "enum_item"
        | "union_item"
        | "trait_item"
        | "type_item"
        | "class_definition"
        | "class_declaration"
        | "abstract_class_declaration"
        | "interface_declaration"
        | "enum_declaration"
        | "type_alias_declaration"
        | "record_declaration"
        | "annotation_type_declaration"
        | "type_spec"
        | "type_alias" => Kind::Type,
        "mod_item" | "internal_module" if child("body").is_some() => Kind::Module,
        "const_item" | "static_item" | "const_spec" | "var_spec" => Kind::Value,
        "variable_declarator" | "public_field_definition" if is_function(child("value")) => Kind::Function,
        "variable_declarator" if is_at_top && is_exported(node) => Kind::Value,
        // Python's constants, and JavaScript's `exports.name = function …`.
        "assignment" if is_at_top => {
            return Some((Kind::Value, child("left").filter(|left| left.kind() == "identifier")?));
        }
        "assignment_expression" if is_function(child("right")) => {
            return Some((Kind::Function, child("left")?.child_by_field_name("property")?));
        }
        _ => return None,
    };
    Some((kind, child("name").filter(|name| name.kind().ends_with("identifier"))?))
}

fn is_exported(declarator: Node<'_>) -> bool {
    declarator
        .parent()
        .and_then(|parent| parent.parent())
        .is_some_and(|above| above.kind() == "export_statement")
}

fn field<'a>(node: Node<'_>, name: &str, text: &'a str) -> Option<&'a str> {
    text.get(node.child_by_field_name(name)?.byte_range())
}

/// `Stack` for `*Stack[T]` or `&'a mut list::Stack<T>`.
fn bare_type(spelled: &str) -> String {
    let path = spelled.split(['<', '[']).next().unwrap_or_default();
    collie_protocol::text::head(path.rsplit([' ', ':', '*', '&']).next().unwrap_or_default(), MAX_NAME_BYTES)
        .into()
}
