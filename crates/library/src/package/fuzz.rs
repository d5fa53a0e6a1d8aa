//! The fuzz target for packages' manifests and skills. See CONTRIBUTING.md.

use super::files::{File, Files};
use super::{MANIFEST_FILE, Package};
use crate::skills::Document;

const SKILL: &[u8] = b"---\ndescription: Ships.\n---\n";

/// Reads `bytes` as the manifest of a package of two files, and as a `SKILL.md`. True if it is either.
pub fn library_manifest(bytes: &[u8]) -> bool {
    let files = [(MANIFEST_FILE, bytes), ("skills/ship/SKILL.md", SKILL), ("hooks.json", b"{}")];
    let files: Files = files.map(|(path, bytes)| (path.into(), File::new(bytes.into(), false))).into();
    let package = Package::of(files).inspect(|package| {
        let may_run_hooks = package.manifest.scopes().contains(&"host_hooks".into());
        assert!(may_run_hooks || package.hook_files().count() == 0, "it has hooks that it did not ask for");
    });
    Document::parse(bytes, "ship").is_ok() || package.is_ok()
}

#[test]
fn the_seeds_are_read() {
    collie_testkit::assert_seeds_are_read("library_manifest", library_manifest);
}
