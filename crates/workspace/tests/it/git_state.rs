//! What git says in a copy of another tree.

use crate::*;

const COMMIT: &str = "git add -A; git commit -qm change";
const FILES: &str = r#"put a old; put gone; put mode; put file; put dir/a; put 'odd "\ name'; ln -s a link"#;
const CHANGE: &str = r"put a new; rm -r gone file dir odd* link; chmod +x mode; put file/a; put dir; put added
    ln -s mode link";

/// What `ask` prints in a copy of the files from before `change`. The user's repository must stay untouched.
fn on_the_start(project: &Project, change: &str, ask: &str) -> String {
    let workspace = project.open();
    let start = workspace.snapshot().unwrap();
    project.sh(change);
    let end = workspace.snapshot().unwrap();
    let list = "find .git -type f | sort | xargs cksum; find .git -newer ~/then";
    let status = project.sh("git --no-optional-locks status -s");
    let before = project.sh(&format!("touch ~/then; {list}"));
    settle();
    let mut scratch = workspace.scratch_in(&project.copies()).unwrap();
    scratch.checkout(&start, &[]).unwrap();
    scratch.checkout(&end, &[]).unwrap();
    assert_eq!(project.sh_in(scratch.root(), "git status -s"), status);
    scratch.checkout(&start, &[]).unwrap();
    assert_eq!(project.sh(list), before);
    project.sh_in(scratch.root(), ask)
}

#[test]
fn a_committed_change_goes_back_to_the_commit_that_has_the_tree() {
    for set_up in ["true", "git update-index --split-index", "rm -r .git; git init -q --object-format=sha256"]
    {
        let project = Project::committed(&format!("{set_up}; {FILES}"));
        let base = project.sh("git rev-parse HEAD");
        let seen =
            on_the_start(&project, &format!("{CHANGE}; {COMMIT}"), "git status -s; git rev-parse HEAD");
        assert_eq!(seen, base);
    }
}

#[test]
fn a_tree_that_no_commit_has_gets_one_like_the_last() {
    let project = Project::committed(FILES);
    project.sh("put a dirty");
    let ask = "git status -s; git fsck --no-dangling; git log -1 --format='%an %s'; git show HEAD:a";
    assert_eq!(on_the_start(&project, &format!("{CHANGE}; {COMMIT}"), ask), "t change\ndirty");
}

#[test]
fn only_differences_that_the_user_has_too_are_reported() {
    for (change, status) in [
        (&*format!("{CHANGE}; git add -A"), ""),
        ("put a new; git add a; touch a", ""),
        ("put added; git add added; put added more", ""),
        ("put added; git add -N added", ""),
        (&format!("put added; {COMMIT}; put added more"), ""),
        (&format!("put a new; {COMMIT}; put a newer"), "M a"),
    ] {
        assert_eq!(on_the_start(&Project::committed(FILES), change, "git status -s"), status, "{change}");
    }
}

#[test]
fn head_follows_even_where_the_index_has_a_third_version() {
    for third in ["git add a", "git commit -qam third; git reset -q --soft HEAD~"] {
        let change = format!("put a new; {COMMIT}; put a third; {third}; put a new");
        assert_eq!(on_the_start(&Project::committed(FILES), &change, "git diff HEAD; git show :a"), "third");
    }
}

#[test]
fn it_works_before_the_first_commit() {
    let project = Project::new("git init -q; put a old; put gone");
    let change = "put a new; rm gone; put added; git add -A";
    assert_eq!(on_the_start(&project, change, "git status -s; git show :a"), "A  a\nold");
}

#[test]
fn line_ends_are_converted_and_no_filter_or_hook_runs() {
    let project = Project::committed(r"put .gitattributes 'a text eol=crlf filter=f'; put a 'old\r\n'");
    let workspace = project.open();
    let start = workspace.snapshot().unwrap();
    project.sh(&format!(
        r#"put a 'new\r\n'; {COMMIT}; touch a; git config filter.f.clean "touch $HOME/ran; cat"
        put .git/hooks/reference-transaction "touch $HOME/ran"; chmod +x .git/hooks/*"#
    ));
    workspace.snapshot().unwrap();
    let mut scratch = workspace.scratch_in(&project.copies()).unwrap();
    scratch.checkout(&start, &[]).unwrap();
    assert_eq!(project.sh_in(scratch.root(), "test ! -e ~/ran; git status -s; git log --format=%s"), "start");
}

#[test]
fn a_submodule_that_the_tree_lacks_is_not_missed() {
    let change = format!("git init -q sub; (cd sub; put a; {COMMIT}); {COMMIT}");
    assert_eq!(on_the_start(&Project::committed("put a"), &change, "git status -s; git ls-files"), "a");
}

#[test]
fn unstaged_changes_leave_the_copys_repository_as_it_was_copied() {
    let project = Project::committed(FILES);
    let ask = "cmp .git/index ~/project/.git/index; ls .git/objects";
    assert_eq!(on_the_start(&project, "put a longer; rm gone; put added", ask), "info");
}
