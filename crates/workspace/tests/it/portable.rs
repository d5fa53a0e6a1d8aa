//! What holds on every system, with no shell to set it up.

use std::fs;

use collie_workspace::{Applied, Workspace};

use crate::*;

fn put(root: &Path, path: &str, text: &str) {
    fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
    fs::write(root.join(path), text).unwrap();
}

fn with_files(files: &[&str]) -> Project {
    let project = Project::empty();
    files.iter().for_each(|path| put(&project.root, path, path));
    project
}

#[test]
fn changes_are_seen_by_a_second_user_and_can_be_taken_back() {
    let project = with_files(&["a", "d/文 b", "d/e/c", "node_modules/x"]);
    let (workspace, other) = (project.open(), project.open());
    settle();
    let before = workspace.snapshot().unwrap();
    assert_eq!(paths(&before), ["a", "d/e/c", "d/文 b"]);
    put(&project.root, "a", "A");
    put(&project.root, "new/file", "");
    fs::remove_dir_all(project.root.join("d/e")).unwrap();
    let mut permissions = project.root.join("a").metadata().unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(project.root.join("a"), permissions).unwrap();

    let after = other.snapshot().unwrap();
    let mut changes = changed(&before, &after);
    changes.sort();
    assert_eq!(changes, ["+new/file", "-d/e/c", "a"]);
    assert_eq!(other.apply(&after.diff(&before), &other, "s", "apply").unwrap(), Applied::Done);
    assert!(changed(&before, &workspace.snapshot().unwrap()).is_empty());
    assert!(project.root.join("a").metadata().unwrap().permissions().readonly());
}

#[test]
fn a_copy_is_put_right_and_two_are_never_the_same_folder() {
    let project = with_files(&["a", "d/b"]);
    let workspace = project.open();
    let (tree, mut scratch) =
        (workspace.snapshot().unwrap(), workspace.scratch_in(&project.copies()).unwrap());
    assert_ne!(scratch.root(), workspace.scratch_in(&project.copies()).unwrap().root());
    scratch.checkout(&tree, &[]).unwrap();
    put(scratch.root(), "a", "A");
    put(scratch.root(), "d/stray", "");
    scratch.checkout(&tree, &[]).unwrap();
    let copy = Workspace::open(scratch.root(), &project.home.path().join("other")).unwrap();
    assert!(changed(&tree, &copy.snapshot().unwrap()).is_empty());
}
