//! Paths in a tree, which have `/` between their parts on every system.

use collie_checks::{FileKind, kind_of};
pub(crate) use collie_protocol::path::{extension, file_name, folder, stem};

/// `word` as a path from the top of the tree, when it is given in the folder `dir`. None if it leads out.
pub(crate) fn tree_path(dir: &str, word: &str) -> Option<String> {
    // A test may be named as `file::test`.
    collie_protocol::path::join(dir, word.split("::").next()?)
}

pub(crate) fn is_named_as_test(path: &str) -> bool {
    kind_of(path) == FileKind::Test
}

pub(crate) fn is_prose(path: &str) -> bool {
    kind_of(path) == FileKind::Prose
}

pub(crate) fn is_shell_script(path: &str, text: &str) -> bool {
    matches!(extension(path), "sh" | "bash")
        || text.lines().next().is_some_and(|line| line.starts_with("#!") && line.contains("sh"))
}
