use collie_worktree::{Error, Unsaved};

use crate::*;

#[test]
fn each_kind_of_work_keeps_a_worktree_from_being_dropped() {
    let names = |name: &str| vec![name.to_owned()];
    let project = Project::new();
    project.write(".env", "A=1\n").write("node_modules/p/index.js", "1\n");
    for (script, expected) in [
        ("echo x > new", Unsaved { files: names("new"), ..Unsaved::default() }),
        ("git commit -qm x --allow-empty", Unsaved { commits: 1, ..Unsaved::default() }),
        ("git switch -qd; git commit -qm y --allow-empty", Unsaved { commits: 1, ..Unsaved::default() }),
        ("echo B=2 >> .env", Unsaved { ignored: names(".env"), ..Unsaved::default() }),
        ("echo x > run.log", Unsaved { ignored: names("run.log"), ..Unsaved::default() }),
        (
            "echo 2 > node_modules/p/index.js",
            Unsaved { ignored: names("node_modules"), ..Unsaved::default() },
        ),
        (
            "cp a.txt ../old; echo x > a.txt; git add a.txt; mv ../old a.txt",
            Unsaved { staged: names("a.txt"), ..Unsaved::default() },
        ),
    ] {
        let worktree = project.worktree("w");
        project.sh_in(worktree.folder(), script);
        match worktree.clone().remove(false) {
            Err(Error::Unsaved(unsaved)) => assert_eq!(*unsaved, expected, "{script}"),
            other => panic!("{script}: {other:?}"),
        }
        assert!(worktree.folder().join("a.txt").exists());
        worktree.remove(true).unwrap();
    }
}

#[test]
fn caches_and_builds_are_no_work_and_nothing_is_left_behind() {
    let project = Project::new();
    let worktree = project.worktree("w");
    project.sh_in(
        worktree.folder(),
        "mkdir -p target/locked __pycache__; touch target/CACHEDIR.TAG target/locked/x __pycache__/x
        chmod 555 target/locked",
    );
    assert_eq!(worktree.remove(false).unwrap().kept_branch, None);
    assert_eq!(
        project.sh("git worktree list | wc -l; git branch").split_whitespace().collect::<Vec<_>>(),
        ["1", "*", "main"]
    );
    assert!(
        !project.home().join("collie-worktrees").exists() && project.worktrees().all().unwrap().is_empty()
    );
}

#[test]
fn commits_whose_change_is_home_stay_on_their_branch() {
    let project = Project::new();
    let mut worktree = project.worktree("w");
    project.sh_in(worktree.folder(), "echo x >> a.txt; git commit -qam why");
    worktree.bring_home().unwrap();
    assert_eq!(worktree.remove(false).unwrap().kept_branch.as_deref(), Some("collie/w"));
    assert_eq!(project.sh("git log -1 --format=%s collie/w"), "why\n");
}

#[test]
fn a_worktree_with_a_run_at_work_is_never_dropped() {
    let project = Project::new();
    let worktree = project.worktree("w");
    let hold = worktree.hold().unwrap();
    assert!(worktree.is_at_work() && matches!(worktree.clone().remove(true), Err(Error::AtWork(_))));
    drop(hold);
    worktree.remove(false).unwrap();
}

#[test]
fn a_submodule_works_there_and_its_new_commits_count_as_work() {
    let project = Project::new();
    project
        .sh("git init -q ../lib; cd ../lib; echo 1 > lib.txt; git add .; git commit -qm lib; cd ../project
        git -c protocol.file.allow=always submodule -q add ../lib deps/lib; git commit -qm sub");
    let mut worktree = project.worktree("w");
    assert_eq!(
        project.sh_in(worktree.folder(), "git status --short; git -C deps/lib log --format=%s"),
        "lib\n"
    );
    assert_eq!(worktree.unsaved(), Unsaved::default());

    project.sh_in(&worktree.folder().join("deps/lib"), "echo 2 > lib.txt; git commit -qam two");
    assert_eq!(project.sh("git -C deps/lib log --all --format=%s; git status --short"), "lib\n");
    worktree.bring_home().unwrap();
    assert_eq!(project.read("deps/lib/lib.txt"), "2\n");
    assert_eq!(worktree.unsaved(), Unsaved { repositories: vec!["deps/lib".into()], ..Unsaved::default() });
}
