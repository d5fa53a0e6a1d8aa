//! The other places where git keeps what a harness must not read.

use std::fs;
use std::path::{Path, PathBuf};

use collie_host::RealPath;

/// `secret`, the history of each repository that it is in, and its copies in that repository's other worktrees.
pub(crate) fn with_copies(secret: &Path) -> Vec<PathBuf> {
    let mut places = vec![secret.to_owned()];
    for (top, inside) in secret.ancestors().filter_map(|top| Some((top, secret.strip_prefix(top).ok()?))) {
        let own = named_in(top, ".git").unwrap_or_else(|| top.join(".git"));
        let history = named_in(&own, "commondir").unwrap_or(own);
        let linked = fs::read_dir(history.join("worktrees")).into_iter().flatten().flatten();
        let marks = linked.filter_map(|entry| named_in(&entry.path(), "gitdir")).chain([history.clone()]);
        places.extend(marks.filter(|mark| mark.ends_with(".git")).map(|mark| mark.with_file_name(inside)));
        places.push(history);
    }
    places.retain(|place| place.exists());
    places
}

/// The path that one of git's pointer files holds.
fn named_in(folder: &Path, file: &str) -> Option<PathBuf> {
    let text = fs::read_to_string(folder.join(file)).ok()?;
    folder.join(text.trim().trim_start_matches("gitdir: ")).real_path().ok()
}
