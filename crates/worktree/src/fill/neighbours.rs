//! A project may depend on a folder beside it, as in `path = "../shared"`, or on packages that are installed
//! above it. Links beside the worktree make those lead where they did.

use std::path::Path;

use collie_host::disk::normalize;
use collie_workspace::{Tree, Workspace};

/// The files that can declare such a dependency.
const EXTENSIONS: &[&str] =
    &["toml", "json", "yaml", "yml", "mod", "work", "txt", "cfg", "gradle", "kts", "xml"];
const MAX_DEPTH: usize = 3;
const MAX_BYTES: u64 = 256 << 10;

/// A link that cannot be made leaves the worktree no worse off than one that git made.
pub(super) fn link(source: &Workspace, tree: &Tree, worktree: &Path) {
    let (root, Some(above)) = (source.root(), source.root().parent()) else { return };
    let packages = above.ancestors().map(|folder| folder.join("node_modules")).find(|folder| folder.is_dir());
    let mut wanted: Vec<_> = packages.into_iter().collect();
    for (path, entry) in tree.files() {
        let may_declare = path.rsplit_once('.').is_some_and(|(_, extension)| EXTENSIONS.contains(&extension));
        if !may_declare || path.split('/').count() > MAX_DEPTH || entry.size > MAX_BYTES {
            continue;
        }
        let content = source.read(&entry).unwrap_or_default();
        let text = String::from_utf8_lossy(&content);
        let words = text.split(|c: char| !c.is_alphanumeric() && !"./-_@".contains(c));
        for word in words.filter(|word| word.starts_with("../")) {
            let named = normalize(&source.path_of(&path).with_file_name(word));
            let beside = named.ancestors().find(|folder| folder.parent() == Some(above));
            wanted.extend(beside.filter(|folder| *folder != root && folder.exists()).map(Path::to_owned));
        }
    }
    for original in wanted {
        let _ = collie_host::disk::link(
            &original,
            &worktree.with_file_name(original.file_name().unwrap_or_default()),
        );
    }
}
