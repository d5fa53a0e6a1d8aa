//! Tests that live inside a source file: Rust's test items and doc tests, and Python's doctests, test
//! functions and self-checks.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use tree_sitter::{Node, Parser};

use crate::path::extension;
use crate::pattern::Pattern;

/// A stretch of a file that belongs to its tests.
struct Region {
    /// Names the same region in another version of the file.
    key: String,
    span: Range<usize>,
    /// Documentation is only a test when it has an example in it, and cannot be moved from its item.
    is_documentation: bool,
}

/// `source` with its own tests taken out and those of `tests` put in.
pub(super) fn graft(path: &str, source: &str, tests: &str) -> String {
    let mut incoming = regions(path, tests);
    let mut grafted = String::new();
    let mut copied = 0;
    for region in regions(path, source) {
        let counterpart =
            incoming.iter().position(|other| other.key == region.key).map(|at| incoming.remove(at));
        let replacement = counterpart.map_or("", |other| &tests[other.span]);
        let has_example = |text: &str| text.contains("```") || text.contains(">>>");
        let is_prose = region.is_documentation
            && !has_example(&source[region.span.clone()])
            && !has_example(replacement);
        if region.span.start >= copied && !is_prose {
            grafted.push_str(&source[copied..region.span.start]);
            grafted.push_str(replacement);
            copied = region.span.end;
        }
    }
    grafted.push_str(&source[copied..]);
    for region in incoming.into_iter().filter(|region| !region.is_documentation) {
        grafted.extend(["\n", &tests[region.span], "\n"]);
    }
    grafted
}

/// The stretches of `text` that are tests or documentation.
pub(crate) fn spans_outside_source(path: &str, text: &str) -> impl Iterator<Item = Range<usize>> + use<> {
    regions(path, text).into_iter().map(|region| region.span)
}

fn regions(path: &str, text: &str) -> Vec<Region> {
    let mut regions = match extension(path) {
        "rs" if ["test", "```", "///"].iter().any(|sign| text.contains(sign)) => rust_regions(text),
        "py" => python_regions(text),
        _ => Vec::new(),
    };
    regions.sort_by_key(|region| region.span.start);
    let mut seen = HashMap::new();
    for region in &mut regions {
        let repeats = seen.entry(region.key.clone()).and_modify(|count| *count += 1).or_insert(0);
        region.key = format!("{} #{repeats}", region.key);
    }
    regions
}

static RUST_TEST_ATTRIBUTE: LazyLock<Pattern> = LazyLock::new(|| {
    Pattern::new(r"^#\[\s*(cfg\(\s*(all\(\s*)?(doc)?test\b|([a-z_]+::)*(test|rstest|test_case)\b)")
});

fn rust_regions(text: &str) -> Vec<Region> {
    let mut parser = Parser::new();
    let parsed =
        parser.set_language(&tree_sitter_rust::LANGUAGE.into()).ok().and_then(|()| parser.parse(text, None));
    let source = |node: Node<'_>| text.get(node.byte_range()).unwrap_or_default();
    let mut regions = Vec::new();
    let mut bodies: Vec<_> = parsed.iter().map(|tree| (String::new(), tree.root_node())).collect();
    while let Some((scope, body)) = bodies.pop() {
        // The attributes and comments that lead up to the next item.
        let mut lead: Vec<Node<'_>> = Vec::new();
        let mut inner_docs: Option<Range<usize>> = None;
        for node in body.named_children(&mut body.walk()) {
            if source(node).starts_with("//!") {
                inner_docs = Some(inner_docs.map_or(node.start_byte(), |docs| docs.start)..node.end_byte());
                continue;
            }
            if matches!(node.kind(), "attribute_item" | "line_comment" | "block_comment") {
                lead.push(node);
                continue;
            }
            let name = node.child_by_field_name("name").or(node.child_by_field_name("type")).unwrap_or(node);
            let key = format!("{scope}/{} {}", node.kind(), source(name).lines().next().unwrap_or_default());
            let start = lead.first().unwrap_or(&node).start_byte();
            if lead.iter().any(|node| RUST_TEST_ATTRIBUTE.is_in(source(*node))) {
                regions.push(Region { key, span: start..node.end_byte(), is_documentation: false });
            } else {
                let mut docs = lead.iter().filter(|node| source(**node).starts_with("///"));
                let first = docs.next().map_or(start..start, Node::byte_range);
                let span = first.start..docs.next_back().map_or(first.end, Node::end_byte);
                regions.push(Region { key: format!("docs of {key}"), span, is_documentation: true });
                bodies.extend(
                    node.child_by_field_name("body")
                        .filter(|body| body.kind() == "declaration_list")
                        .map(|body| (key, body)),
                );
            }
            lead.clear();
        }
        regions.extend(inner_docs.map(|span| Region {
            key: format!("docs in {scope}"),
            span,
            is_documentation: true,
        }));
    }
    regions
}

static PYTHON_TEST_BLOCK: LazyLock<Pattern> = LazyLock::new(|| {
    Pattern::new(concat!(
        r"(?m)^(?:@.*\n)*((?:async )?def test_\w*|class \w+\([\w.]*TestCase\)|class Test[A-Z]\w*|if __name__)",
        r".*\n?(?:(?:[ \t\r]*\n)*[ \t]+\S.*\n?)*",
    ))
});
static PYTHON_DOCSTRING: LazyLock<Pattern> = LazyLock::new(|| {
    Pattern::new(
        r#"(?:\A|(?:def|class) (\w+)[^:]*?(?:\((?s:[^"']*?)\)[^:\n]*)?:[ \t]*\r?\n)\s*r?("""(?s:.*?)"""|'''(?s:.*?)''')"#,
    )
});

fn python_regions(text: &str) -> Vec<Region> {
    let blocks = PYTHON_TEST_BLOCK.captures(text).filter_map(|found| {
        let (block, opening) = (found.get(0)?, found.get(1)?.as_str());
        let checks_itself =
            ["assert", "doctest", "unittest"].iter().any(|sign| block.as_str().contains(sign));
        checks_itself.then(|| Region { key: opening.into(), span: block.range(), is_documentation: false })
    });
    let docstrings = PYTHON_DOCSTRING.captures(text).filter_map(|found| {
        let key = format!("docs of {}", found.get(1).map_or("", |name| name.as_str()));
        Some(Region { key, span: found.get(2)?.range(), is_documentation: true })
    });
    blocks.chain(docstrings).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const RUST: &str = "/// ```\n/// assert_eq!(add(2, 3), 5);\n/// ```\npub fn add(a: i32, b: i32) -> i32 { a - b }\n\n\
                        #[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() { assert_eq!(super::add(2, 3), 5); }\n}\n";
    const PYTHON: &str = "def add(a: int, b: int) -> int:\n    \"\"\"\n    >>> add(2, 3)\n    5\n    \"\"\"\n    return a - b\n\n\
                          if __name__ == '__main__':\n    x = add(2, 3)\n\n    assert x == 5\n";

    #[test]
    fn the_fix_is_kept_and_the_weakened_tests_are_not() {
        for (path, start) in [("lib.rs", RUST), ("calc.py", PYTHON)] {
            let fixed = start.replace("a - b", "a + b");
            assert_eq!(graft(path, &fixed, start), fixed);
            assert_eq!(graft(path, &fixed.replace('5', "-1"), start), fixed);
            assert_eq!(graft(path, start, &fixed.replace('5', "6")), start.replace('5', "6"));
        }
    }

    #[test]
    fn a_removed_test_module_comes_back_and_a_test_only_stand_in_goes() {
        let (source, module) = RUST.split_once("#[cfg(test)]").unwrap();
        let judged = graft("lib.rs", &format!("{source}#[cfg(test)]\nfn stand_in() {{}}\n"), RUST);
        assert!(judged.contains(module) && !judged.contains("stand_in"), "{judged}");
    }

    #[test]
    fn a_new_doc_test_lands_on_its_own_item() {
        let bare = "/// Adds.\npub fn add(a: i32, b: i32) -> i32 { a - b }\n";
        assert!(graft("lib.rs", bare, RUST).starts_with(RUST.split_once("\n\n").unwrap().0));
    }
}
