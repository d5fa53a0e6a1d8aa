//! Which tests an edit to one file of tests can affect. In doubt, the answer is that it could be any.

use std::collections::{BTreeSet, HashSet};

use tree_sitter::Node;

use crate::language::{Code, Language, descendants, tokens};
use crate::test_items::{Item, Kind, items};

/// Each of these can change what other files' tests see.
const FAR_REACHING: &[&str] = &[
    "setattr",
    "delattr",
    "del",
    "delete",
    "global",
    "exec",
    "eval",
    "unsafe",
    "defineProperty",
    "setPrototypeOf",
    "stub",
    "start",
    "modules",
    "environ",
    "Setenv",
    "set_var",
    "chdir",
    "Chdir",
    "set_current_dir",
    "exit",
    "_exit",
    "Exit",
    "only",
    "autouse",
];
/// A runner calls or reads a definition whose name starts like this, though nothing in the file names it.
const KNOWN_TO_RUNNERS: &[&str] = &[
    "setup",
    "teardown",
    "asyncsetup",
    "pytest",
    "load_tests",
    "init",
    "testmain",
    "run",
    "assert",
    "fail",
    "__",
];
const ASSIGNMENTS: &[&str] = &[
    "assignment",
    "augmented_assignment",
    "assignment_expression",
    "augmented_assignment_expression",
    "assignment_statement",
];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TestEdit {
    /// The tests that may fare differently, by their functions' names or in JavaScript by their titles.
    pub tests: BTreeSet<String>,
    /// Those tests are all new, and every old test is as it was.
    pub only_adds: bool,
}

impl TestEdit {
    /// None if the edit may affect the tests of other files too.
    pub fn of(path: &str, old: &str, new: &str) -> Option<Self> {
        let (old_code, new_code) = (Code::parse(path, old)?, Code::parse(path, new)?);
        if new_code.language == Language::Java || old_code.root().has_error() || new_code.root().has_error() {
            return None;
        }
        let (old, new) = (items(&old_code), items(&new_code));
        let (removed, added) = (not_in(&old, &new), not_in(&new, &old));
        let shares_helpers = matches!(new_code.language, Language::Go | Language::Rust);
        let is_shared = |item: &&Item<'_>| match item.kind {
            Kind::Other => {
                item.groups.is_empty() && item.node.child(0).is_none_or(|it| it.kind() != "string")
            }
            Kind::Definition => shares_helpers && (is_known_to_runners(item.name) || has_like(&old, item)),
            _ => false,
        };
        let locals = local_names(&new_code);
        let is_opening = |item: &&Item<'_>| old.is_empty() && item.node.kind() == "package_clause";
        if removed.iter().chain(&added).any(|item| is_shared(item) && !is_opening(item))
            || added.iter().any(|item| reaches_far(&new_code, item, &locals))
        {
            return None;
        }

        let old_words: HashSet<&str> =
            old.iter().filter(|item| item.kind != Kind::Import).flat_map(|item| item.words.clone()).collect();
        let is_in_new_group = |item: &Item<'_>| !old.iter().any(|other| other.groups == item.groups);
        let is_harmless = |item: &&Item<'_>| match item.kind {
            Kind::Test | Kind::Group => !has_like(&old, item),
            _ if is_in_new_group(item) => true,
            Kind::Import => !newly_bound(item, &removed).any(|name| name == "*" || old_words.contains(name)),
            Kind::Definition => !old_words.contains(item.name) && !is_known_to_runners(item.name),
            Kind::Other => false,
        };
        let is_extended =
            |item: &&Item<'_>| item.kind == Kind::Import && added.iter().any(|it| extends(it, item));
        let only_adds = removed.iter().all(is_extended) && added.iter().all(is_harmless);
        let only_tests_differ = removed.iter().all(|item| item.kind == Kind::Test || is_extended(item))
            && added.iter().all(|item| item.kind == Kind::Test || is_harmless(item));
        let affected = match only_tests_differ {
            true => [removed, added].concat(),
            false => old.iter().chain(&new).collect(),
        };
        let tests = affected.iter().filter(|item| item.kind == Kind::Test).map(|item| item.name.to_owned());
        Some(Self { tests: tests.collect(), only_adds })
    }
}

/// The tests in a file that use the name `word`, or that are named after it.
pub fn tests_mentioning(path: &str, text: &str, word: &str) -> BTreeSet<String> {
    let Some(code) = Code::parse(path, text) else { return BTreeSet::new() };
    let lower = word.trim_matches('_').to_lowercase();
    let mentions = |item: &Item<'_>| item.words.contains(&word) || item.name.to_lowercase().contains(&lower);
    let tests = items(&code).into_iter().filter(|item| item.kind == Kind::Test && mentions(item));
    tests.map(|item| item.name.to_owned()).collect()
}

fn not_in<'i, 'a>(these: &'i [Item<'a>], others: &[Item<'_>]) -> Vec<&'i Item<'a>> {
    let mut unmatched: Vec<&Item<'_>> = others.iter().collect();
    let is_missing = |item: &&Item<'_>| match unmatched.iter().position(|other| other.is_same_as(item)) {
        Some(at) => {
            unmatched.remove(at);
            false
        }
        None => true,
    };
    these.iter().filter(is_missing).collect()
}

/// Whether `items` has one of the same name in the same group, which `item` changes or takes the place of.
fn has_like(items: &[Item<'_>], item: &Item<'_>) -> bool {
    items.iter().any(|other| other.name == item.name && other.groups == item.groups)
}

fn is_known_to_runners(name: &str) -> bool {
    KNOWN_TO_RUNNERS.iter().any(|start| name.to_lowercase().starts_with(start))
}

fn extends(import: &Item<'_>, old: &Item<'_>) -> bool {
    let mut words = import.words.iter();
    import.kind == Kind::Import && old.words.iter().all(|word| words.any(|other| other == word))
}

/// The names that `import` brings in, beyond those of the old import that it extends.
fn newly_bound<'i>(import: &'i Item<'_>, removed: &[&'i Item<'_>]) -> impl Iterator<Item = &'i str> {
    let before = removed.iter().find(|old| extends(import, old)).map_or(&[][..], |old| &old.words[..]);
    let names =
        tokens(import.node).map(|token| token.kind().ends_with("identifier") || token.kind().contains('*'));
    let names: Vec<bool> = names.collect();
    let words = &import.words[import.words.len() - names.len()..];
    let is_module =
        |at: usize| words.get(at + 1).is_some_and(|next| ["::", ".", "import", "("].contains(next));
    let bound = (0..words.len()).filter(move |at| names[*at] && !is_module(*at)).map(|at| words[at]);
    bound.filter(move |name| !before.contains(name))
}

/// Whether `item` may leave something changed behind it, by assigning to what is not the file's own or otherwise.
fn reaches_far(code: &Code<'_>, item: &Item<'_>, locals: &HashSet<&str>) -> bool {
    let is_patch = item.words.contains(&"patch");
    // pytest takes back whatever is done through `monkeypatch`.
    let is_far = |at: usize| {
        let (word, receiver) = (item.words[at], at.checked_sub(2).map(|at| item.words[at]));
        let is_method = at > 0 && item.words[at - 1] == ".";
        let is_ordinary =
            (word == "start" && !is_patch) || (is_method && ["delete", "del", "exec"].contains(&word));
        FAR_REACHING.contains(&word) && receiver != Some("monkeypatch") && !is_ordinary
    };
    let assignments = descendants(item.node).filter(|node| ASSIGNMENTS.contains(&node.kind()));
    let mut targets =
        assignments.filter_map(|node| tokens(node.child_by_field_name("left")?).find(Node::is_named));
    (0..item.words.len()).any(is_far)
        || (item.kind != Kind::Group && targets.any(|root| !locals.contains(code.text_of(root))))
}

/// The names that the file itself declares, other than by importing them.
fn local_names<'a>(code: &'a Code<'a>) -> HashSet<&'a str> {
    let declared_by = |node: Node<'a>| match node.kind() {
        "parameters" | "formal_parameters" | "parameter_list" | "as_pattern_target" | "var_spec" => {
            Some(node)
        }
        "variable_declarator" if code.text_of(node).contains("= require(") => None,
        "variable_declarator" | "class_definition" | "function_declaration" => {
            node.child_by_field_name("name")
        }
        "short_var_declaration" | "range_clause" | "for_statement" | "for_in_statement" => {
            node.child_by_field_name("left")
        }
        "let_declaration" => node.child_by_field_name("pattern"),
        "arrow_function" => node.child_by_field_name("parameter"),
        "assignment" => {
            node.child_by_field_name("left").filter(|left| !["attribute", "subscript"].contains(&left.kind()))
        }
        _ => None,
    };
    let declared = descendants(code.root()).filter_map(declared_by).flat_map(tokens);
    declared.map(|token| code.text_of(token)).chain(["this", "_"]).collect()
}
