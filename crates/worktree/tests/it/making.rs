use std::collections::HashSet;

use collie_worktree::Wanted;

use crate::*;

#[test]
fn it_starts_from_what_the_user_sees_and_leaves_their_checkout_and_index_alone() {
    let project = Project::new();
    project.sh("echo tracked > kept.log; git add -f kept.log; git commit -qm log; mkdir empty
        echo staged >> a.txt; git add a.txt; echo unstaged >> a.txt; rm b.txt; echo new > new.txt; ln -s a.txt link
        echo KEY=1 > .env; chmod 600 .env; mkdir target; echo x > target/built");
    let look = "git status --short; git diff; git diff --cached; git rev-parse HEAD; ls -d empty";
    let (before, index) = (project.sh(look), project.sh("cksum .git/index"));
    let worktree = project.worktree("fix/one");

    assert_eq!(project.sh("cksum .git/index"), index);
    assert_eq!((project.sh(look), project.sh_in(worktree.folder(), look)), (before.clone(), before));
    assert_eq!(project.sh_in(worktree.folder(), "git branch --show-current"), "collie/fix/one\n");
    assert!(project.sh_in(worktree.folder(), "ls -l .env").starts_with("-rw-------"));
    assert!(worktree.folder().starts_with(project.home().join("collie-worktrees")));
    assert!(!worktree.folder().join("target").exists());
    assert_eq!(worktree.unsaved(), Default::default());
}

#[test]
fn no_hook_or_filter_of_the_repository_is_run() {
    let project = Project::new();
    project.write(".gitattributes", "* filter=spy merge=spy diff=spy\n").commit();
    let script = format!("#!/bin/sh\ntouch {}/ran\ncat\n", project.root().display());
    project.write(project.root().join("spy"), script);
    project.sh("chmod +x ../spy; spy=$PWD/../spy
        for hook in post-checkout reference-transaction post-index-change; do cp $spy .git/hooks/$hook; done
        for key in filter.spy.smudge filter.spy.clean merge.spy.driver diff.spy.textconv core.fsmonitor; do
            git config $key $spy
        done");
    let mut worktree = project.worktree("w");
    project.edit(worktree.folder(), "a.txt", "1", "theirs");
    project.edit(&project.project(), "a.txt", "1", "ours");
    assert_eq!(worktree.update().unwrap().marked, ["a.txt"]);
    project.write(worktree.folder().join("a.txt"), "both\n");
    assert_eq!(worktree.bring_home().unwrap().files.len(), 1);
    worktree.remove(false).unwrap();
    assert!(!project.root().join("ran").exists());
}

#[test]
fn eight_that_start_at_once_get_a_folder_each_and_those_that_share_a_name_share_it_whole() {
    let project = Project::new();
    let enter = |wanted| {
        let entered = project.worktrees().enter(&project.project(), wanted, &project.variables()).unwrap();
        assert_eq!(project.read(entered.worktree.folder().join("b.txt")), LINES);
        (entered.worktree.name().to_owned(), entered.is_new)
    };
    let wishes = [[Wanted::For("Fix it."); 8], [Wanted::Named("same"); 8]].concat();
    let made: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = wishes.iter().map(|wanted| scope.spawn(|| enter(*wanted))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    assert_eq!(made.iter().map(|(name, _)| name).collect::<HashSet<_>>().len(), 9);
    assert_eq!(made.iter().filter(|(_, is_new)| *is_new).count(), 9);
    assert_eq!(project.sh("git worktree list").lines().count(), 10);
}

#[test]
fn a_branch_that_is_in_the_way_is_left_alone() {
    let project = Project::new();
    project.sh("git branch collie/a");
    assert_eq!(project.worktree("a").branch(), "collie/a-2");
    let other = Project::new();
    other.sh("git branch collie");
    assert_eq!(other.worktree("a").branch(), "collie-a");
}

#[test]
fn without_a_repository_a_commit_or_a_fit_name_the_error_says_what_to_do() {
    let project = Project(Home::new());
    let refusal =
        |name| project.worktrees().enter(&project.project(), Wanted::Named(name), &Vec::new()).unwrap_err();
    assert!(refusal("a").to_string().contains("Run `git init`"));
    project.sh("git init -q");
    assert!(refusal("a").to_string().contains("has none yet"));
    assert!(refusal("../a").to_string().contains("cannot name a worktree"));
    assert!(!project.home().join("collie-worktrees").exists());
}

#[test]
fn a_home_beneath_a_dot_folder_is_passed_over() {
    let project = Project::new();
    let paths = Paths { home: project.root().join(".hidden/home"), ..project.paths() };
    let entered = Worktrees::new(&paths).enter(&project.project(), Wanted::Named("a"), &Vec::new()).unwrap();
    assert!(entered.worktree.folder().starts_with(project.root().join("collie-worktrees")));
}

#[test]
fn worktrees_follow_a_checkout_that_was_renamed() {
    let project = Project::new();
    project.edit(project.worktree("a").folder(), "a.txt", "1", "one");
    project.sh("mv ../project ../moved; mkdir ../project");
    let moved = project.root().join("moved");
    std::fs::remove_dir(project.project()).unwrap();
    let mut worktree = project.worktrees().find(&moved, Some("a")).unwrap();
    assert_eq!(project.sh_in(worktree.folder(), "git status --short"), " M a.txt\n");
    worktree.bring_home().unwrap();
    assert!(project.read(moved.join("a.txt")).starts_with("one\n"));
}

#[test]
fn one_whose_folder_was_deleted_is_made_again_and_its_commits_stay() {
    let project = Project::new();
    let first = project.worktree("a");
    project.sh_in(first.folder(), "git commit -qm mine --allow-empty; rm -rf \"$PWD\"");
    assert_eq!(project.read(project.worktree("a").folder().join("a.txt")), LINES);
    assert_eq!(project.sh("git log -1 --format=%s collie/a"), "mine\n");
}
