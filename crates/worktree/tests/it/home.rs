use collie_workspace::Workspace;

use crate::*;

#[track_caller]
fn bring(worktree: &mut Worktree) -> Vec<String> {
    let done = worktree.bring_home().unwrap();
    assert_eq!(done.conflicts, [""; 0]);
    done.files.into_iter().map(|file| file.path).collect()
}

#[test]
fn committed_and_uncommitted_work_merges_by_lines_with_the_users_and_other_worktrees() {
    let project = Project::new();
    let (mut first, mut second) = (project.worktree("first"), project.worktree("second"));
    project.edit(first.folder(), "a.txt", "1", "first");
    project.sh_in(first.folder(), "git commit -qam one; git rm -q b.txt; mkdir new; echo x > new/file");
    project.edit(second.folder(), "a.txt", "5", "second");
    project.sh_in(second.folder(), "chmod +x a.txt");
    project.edit(&project.project(), "a.txt", "9", "user");

    assert_eq!(bring(&mut first), ["a.txt", "b.txt", "new/file"]);
    assert_eq!(bring(&mut second), ["a.txt"]);
    assert_eq!(project.read("a.txt"), "first\n2\n3\n4\nsecond\n6\n7\n8\nuser\n");
    assert_eq!(project.sh("test -x a.txt; git status --short"), " M a.txt\n D b.txt\n?? new/\n");
    assert!(first.unsaved().is_empty() && second.unsaved().is_empty());
}

#[test]
fn it_can_be_repeated_and_keeps_what_the_user_has_since_made_of_the_first_part() {
    let project = Project::new();
    let mut worktree = project.worktree("w");
    project.edit(worktree.folder(), "a.txt", "1", "one");
    project.sh_in(worktree.folder(), "echo junk > junk; echo good > good");
    bring(&mut worktree);
    assert_eq!(bring(&mut worktree), [""; 0]);

    project.edit(&project.project(), "a.txt", "one", "ONE");
    project.sh("rm junk");
    project.edit(worktree.folder(), "a.txt", "9", "nine");
    assert_eq!(bring(&mut worktree), ["a.txt"]);
    assert_eq!(project.read("a.txt"), "ONE\n2\n3\n4\n5\n6\n7\n8\nnine\n");
    assert!(!project.project().join("junk").exists());
}

#[test]
fn a_conflict_changes_nothing_and_is_resolved_in_the_worktree() {
    let project = Project::new();
    let mut worktree = project.worktree("w");
    project.edit(worktree.folder(), "a.txt", "5", "theirs");
    project.edit(worktree.folder(), "b.txt", "5", "clean");
    project.edit(&project.project(), "a.txt", "5", "ours");
    let before = project.sh("cat a.txt b.txt");
    assert_eq!(worktree.bring_home().unwrap().conflicts, ["a.txt"]);

    assert_eq!(worktree.update().unwrap().marked, ["a.txt"]);
    let marked = project.read(worktree.folder().join("a.txt"));
    assert!(
        marked.contains("<<<<<<< worktree\ntheirs\n") && marked.contains("ours\n>>>>>>> checkout"),
        "{marked}"
    );
    assert_eq!(worktree.bring_home().unwrap().conflicts, ["a.txt"]);
    assert_eq!(project.sh("cat a.txt b.txt"), before);

    project.write(worktree.folder().join("a.txt"), LINES.replace('5', "both"));
    assert_eq!(bring(&mut worktree), ["a.txt", "b.txt"]);
    assert_eq!(project.read("a.txt"), LINES.replace('5', "both"));
}

#[test]
fn nothing_of_the_users_is_deleted_or_written_over() {
    for (in_worktree, in_checkout) in [
        ("rm a.txt", "echo mine >> a.txt"),
        ("echo theirs > new", "echo mine > new"),
        ("echo theirs > new", "mkdir new; echo mine > new/file"),
        ("printf 'a\\0' > a.txt", "printf 'mine\\0' > a.txt"),
        ("echo theirs > x.log; git add -f x.log", "echo mine > x.log"),
    ] {
        let project = Project::new();
        let mut worktree = project.worktree("w");
        project.sh_in(worktree.folder(), in_worktree);
        project.sh(in_checkout);
        assert_eq!(worktree.bring_home().unwrap().conflicts.len(), 1, "{in_worktree}");
        project.sh("grep -rq mine --exclude-dir=.git .");
    }
}

#[test]
fn edits_that_the_worktree_started_with_and_stashed_stay_in_the_checkout() {
    let project = Project::new();
    project.edit(&project.project(), "a.txt", "1", "mine");
    let mut worktree = project.worktree("w");
    project.sh_in(worktree.folder(), "git stash -q; echo more >> b.txt");
    let done = worktree.bring_home().unwrap();
    assert_eq!((done.files.len(), done.left), (1, vec!["a.txt".to_owned()]));
    assert!(project.read("a.txt").starts_with("mine\n"));
}

#[test]
fn work_that_was_taken_back_is_no_longer_home_and_comes_again() {
    let project = Project::new();
    let mut worktree = project.worktree("w");
    project.edit(worktree.folder(), "a.txt", "1", "one");
    bring(&mut worktree);
    project.edit(worktree.folder(), "b.txt", "1", "one");
    bring(&mut worktree);
    let checkpoints =
        Workspace::open(&project.project(), &project.paths().state).unwrap().checkpoints().unwrap();
    assert_eq!(checkpoints.iter().map(|it| &*it.label).collect::<Vec<_>>(), ["worktree w brought home"; 2]);

    project.sh("git checkout -q a.txt; echo later >> a.txt");
    assert_eq!(worktree.unsaved().files, ["a.txt"]);
    project.sh("git checkout -q b.txt");
    assert_eq!(bring(&mut worktree), ["a.txt", "b.txt"]);
    assert_eq!(project.read("a.txt"), LINES.replace('1', "one") + "later\n");
}

#[test]
fn a_branch_that_the_user_merged_with_git_is_home() {
    let project = Project::new();
    let worktree = project.worktree("w");
    project.edit(worktree.folder(), "a.txt", "1", "one");
    project.sh_in(worktree.folder(), "git commit -qam one");
    let patches = worktree.compare().unwrap().patches().unwrap();
    assert!(String::from_utf8_lossy(&patches[0].1).contains("-1\n+one\n"));
    project.sh("git merge -q collie/w; echo later >> a.txt");
    assert_eq!(worktree.remove(false).unwrap().kept_branch, None);
}

#[test]
fn a_large_file_comes_home() {
    let project = Project::new();
    project.write("big", vec![b'a'; 9 << 20]).commit();
    let mut worktree = project.worktree("w");
    project.sh_in(worktree.folder(), "echo more >> big");
    assert_eq!(bring(&mut worktree), ["big"]);
    assert!(project.read("big").ends_with("amore\n") && worktree.unsaved().is_empty());
}

#[test]
fn a_stash_followed_by_an_edit_to_the_same_file_costs_the_user_nothing() {
    let project = Project::new();
    project.edit(&project.project(), "a.txt", "1", "mine");
    project.sh("echo draft > draft");
    let mut worktree = project.worktree("w");
    project.sh_in(worktree.folder(), "git stash -q -u");
    assert_eq!(worktree.unsaved().files, ["a.txt", "draft"]);
    for (line, new) in [("9", "nine"), ("5", "five")] {
        project.edit(worktree.folder(), "a.txt", line, new);
        assert_eq!(bring(&mut worktree), ["a.txt"]);
    }
    assert_eq!(project.sh("cat a.txt draft"), "mine\n2\n3\n4\nfive\n6\n7\n8\nnine\ndraft\n");
}

#[test]
fn work_that_a_hard_reset_took_back_is_not_home_though_its_new_files_are() {
    let project = Project::new();
    let mut worktree = project.worktree("w");
    project.edit(worktree.folder(), "a.txt", "1", "one");
    project.sh_in(worktree.folder(), "echo key > new; chmod 600 new");
    bring(&mut worktree);
    assert_eq!(project.sh("git reset -q --hard; ls -l new | cut -c1-10"), "-rw-------\n");
    assert_eq!(worktree.unsaved().files, ["a.txt"]);
    assert_eq!(bring(&mut worktree), ["a.txt"]);
}

#[test]
fn ignored_files_that_are_only_named_like_a_tools_own_count_as_work() {
    let project = Project::new();
    project.sh("printf '*.obj\\n*.o\\n.cache\\n' >> .git/info/exclude");
    let worktree = project.worktree("w");
    project.sh_in(worktree.folder(), "mkdir .cache; touch model.obj main.o .cache/results.csv");
    assert_eq!(worktree.unsaved().ignored, [".cache", "model.obj"]);
}
