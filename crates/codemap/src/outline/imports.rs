//! What an import names, in each language.

use tree_sitter::Node;

use super::field;
use crate::language::Language;

/// Nothing, unless `node` is an import. `is_in_module` is whether it is inside a Rust `mod { … }`.
pub(super) fn of(language: Language, node: Node<'_>, text: &str, is_in_module: bool) -> Vec<String> {
    let unquoted = |spelled: &str| spelled.trim_matches(['"', '\'', '`']).to_owned();
    let one = match (language, node.kind()) {
        (Language::Python, "import_statement" | "import_from_statement") => return python(node, text),
        (Language::Rust, "use_declaration") => return rust(node, text, is_in_module),
        (Language::Rust, "mod_item") if node.child_by_field_name("body").is_none() && !is_in_module => {
            field(node, "name", text).map(|name| format!("self::{name}"))
        }
        (Language::Go, "import_spec") => field(node, "path", text).map(unquoted),
        (Language::Java, "import_declaration") => text.get(node.byte_range()).map(|whole| {
            whole
                .split([' ', '\t', '\r', '\n', ';'])
                .filter(|word| !["import", "static"].contains(word))
                .collect()
        }),
        (Language::JavaScript | Language::TypeScript, kind) => match kind {
            "import_statement" | "export_statement" | "import_require_clause" => field(node, "source", text),
            "call_expression" if matches!(field(node, "function", text), Some("require" | "import")) => {
                let first = node.child_by_field_name("arguments").and_then(|list| list.named_child(0));
                first.filter(|first| first.kind() == "string").and_then(|first| text.get(first.byte_range()))
            }
            _ => None,
        }
        .map(unquoted),
        _ => None,
    };
    one.into_iter().collect()
}

/// `from a import b` gives `a.b`, since only the files can say whether `b` is a module.
fn python(node: Node<'_>, text: &str) -> Vec<String> {
    let module = field(node, "module_name", text);
    let mut cursor = node.walk();
    let names = node.children_by_field_name("name", &mut cursor);
    let names = names.filter_map(|name| field(name, "name", text).or(text.get(name.byte_range())));
    let paths: Vec<String> = names
        .map(|name| match module {
            Some(dots) if dots.ends_with('.') => format!("{dots}{name}"),
            Some(module) => format!("{module}.{name}"),
            None => name.into(),
        })
        .collect();
    if paths.is_empty() { module.into_iter().map(str::to_owned).collect() } else { paths }
}

/// `use a::{b, c::d}` gives `a::b` and `a::c::d`.
fn rust(node: Node<'_>, text: &str, is_in_module: bool) -> Vec<String> {
    let mut paths = Vec::new();
    let mut pending = Vec::from_iter(node.child_by_field_name("argument").map(|tree| (String::new(), tree)));
    while let Some((prefix, tree)) = pending.pop() {
        match tree.kind() {
            "use_list" => {
                pending.extend(tree.named_children(&mut tree.walk()).map(|each| (prefix.clone(), each)))
            }
            "scoped_use_list" => {
                let prefix =
                    field(tree, "path", text).map_or(prefix.clone(), |path| format!("{prefix}{path}::"));
                pending.extend(tree.child_by_field_name("list").map(|list| (prefix, list)));
            }
            "use_as_clause" => pending.extend(tree.child_by_field_name("path").map(|path| (prefix, path))),
            "line_comment" | "block_comment" => {}
            _ => paths.extend(text.get(tree.byte_range()).map(|path| format!("{prefix}{path}"))),
        }
    }
    // In a module that is written out in its parent's file, `super` is that file.
    for path in paths.iter_mut().filter(|path| is_in_module && path.starts_with("super::")) {
        path.replace_range(.."super".len(), "self");
    }
    paths
}
