use std::fs;

use collie_workspace::{Error, Touched, Workspace, find_root};

use crate::*;

#[test]
fn the_digest_depends_on_content_paths_and_kinds_alone() {
    let script = "put a; put d/b; ln -s a link";
    let (one, other) =
        (Project::new(script), Project::committed(&format!("{script}; mkdir empty; chmod 600 a")));
    let mut seen = vec![one.open().snapshot().unwrap()];
    assert_eq!(seen[0], other.open().snapshot().unwrap());
    for edit in ["chmod +x a", "mv d e", "ln -sf b link", "rm link; put link b", "put a x"] {
        one.sh(edit);
        let tree = one.open().snapshot().unwrap();
        assert!(!seen.contains(&tree), "{edit}");
        seen.push(tree);
    }
}

#[test]
fn an_edit_that_keeps_size_and_time_is_seen() {
    let project = Project::new("put a one; touch -r a ../time");
    for (text, is_cached) in [("two", false), ("six", true)] {
        if is_cached {
            settle();
        }
        let before = project.open().snapshot().unwrap();
        project.sh(&format!("put a {text}; touch -r ../time a"));
        assert_eq!(changed(&before, &project.open().snapshot().unwrap()), ["a"]);
    }
}

#[test]
fn ignore_rules_hold_without_git_and_need_not_name_the_usual_folders() {
    let project = Project::new(
        "put .gitignore '*.log\\n!keep.log\\n/out/\\n*.py\\n'; put d/.gitignore '!b.log\\nx\\n'
         for f in a.log keep.log out/a d/out/a d/b.log d/x x conftest.py node_modules/m/i.js \
             env/pyvenv.cfg env/lib/a t/CACHEDIR.TAG d/__pycache__/a; do put $f; done",
    );
    let tree = project.open().snapshot().unwrap();
    assert_eq!(
        paths(&tree),
        [".gitignore", "conftest.py", "d/.gitignore", "d/b.log", "d/out/a", "keep.log", "x"]
    );
    assert_eq!(tree.ignored(), ["a.log", "d/__pycache__", "d/x", "env", "node_modules", "out", "t"]);
}

#[test]
fn what_git_tracks_is_included_in_every_form_of_index() {
    for form in ["--index-version 2", "--index-version 4", "--split-index", "--skip-worktree out/d/a"] {
        let project = Project::committed("put out/d/a; put out/d/b; put node_modules/m");
        project.sh(&format!("echo out >> .git/info/exclude; put out/d/new; git update-index {form}"));
        let tree = project.open().snapshot().unwrap();
        assert_eq!(paths(&tree), ["node_modules/m", "out/d/a", "out/d/b"], "{form}");
        assert_eq!(tree.ignored(), ["out/d/new"]);
    }
}

#[test]
fn a_cached_scan_always_equals_a_fresh_one() {
    let project =
        Project::committed("put .gitignore 'out\\n'; put a/b/c; put a/b/d.log; put out/x; put out/e/y");
    let edits = [
        "put a/b/new",
        "echo '*.log' >> .gitignore; put a/b/e.log",
        "git add -f out/e/y",
        "put out/e/z; put out/w",
        "put a/CACHEDIR.TAG",
        "git rm -rq --cached a",
        "rm a/CACHEDIR.TAG",
        "put .gitignore ''",
        "echo b >> .git/info/exclude",
        "rm -r out; put out; git init -q nested; put nested/f",
        "rm -rf .git",
    ];
    let held = project.open();
    for (round, edit) in edits.iter().enumerate() {
        project.sh(edit);
        settle();
        let fresh = Workspace::open(&project.root, &project.home.path().join(round.to_string())).unwrap();
        let fresh = fresh.snapshot().unwrap();
        for cached in [held.snapshot().unwrap(), project.open().snapshot().unwrap()] {
            assert_eq!((paths(&cached), cached.ignored()), (paths(&fresh), fresh.ignored()), "{edit}");
            assert_eq!(cached, fresh);
        }
    }
}

#[test]
fn changing_the_rules_in_a_run_neither_hides_nor_adds_files() {
    let project =
        Project::new("put .gitignore '.env\\ndist\\n'; put .env; put dist/a; put src/a; put lib/a; put b");
    let workspace = project.open();
    let start = workspace.snapshot().unwrap();
    project.sh(
        "put .gitignore 'src\\nb\\n'; put lib/CACHEDIR.TAG; put src/a x; put lib/a x; put b x; put src/new",
    );
    let end = workspace.snapshot_after(&start).unwrap();
    assert_eq!(changed(&start, &end), [".gitignore", "b", "lib/a", "src/a"]);
    assert_eq!(end.ignored(), [".env", "dist", "lib/CACHEDIR.TAG", "src/new"]);
}

#[test]
fn odd_files_do_not_fail_a_scan() {
    let project = Project::new(
        "mkfifo pipe; ln -s loop loop; put '文 a.txt'; put 'new\nline'; put locked/a; chmod 0 locked",
    );
    let tree = project.open().snapshot().unwrap();
    project.sh("chmod 700 locked");
    assert!(["loop", "文 a.txt", "new\nline"].iter().all(|path| tree.get(path).is_some()));
    assert!(tree.get("pipe").is_none() && tree.complete());
}

#[test]
fn the_state_folder_is_never_part_of_a_tree() {
    let project = Project::new("put a");
    let workspace = Workspace::open(&project.root, &project.root.join("tmp/state")).unwrap();
    let tree = workspace.snapshot().unwrap();
    workspace.scratch_in(&project.copies()).unwrap().checkout(&tree, &[]).unwrap();
    assert_eq!(paths(&workspace.snapshot().unwrap()), ["a"]);
}

#[test]
fn scans_in_parallel_agree_while_sharing_one_store() {
    let project =
        Project::new("for d in 1 2 3 4; do mkdir $d; for f in $(seq 300); do echo $d$f > $d/$f; done; done");
    let scan = || project.open().snapshot().unwrap();
    let trees =
        std::thread::scope(|scope| [(); 3].map(|()| scope.spawn(scan)).map(|scan| scan.join().unwrap()));
    let workspace = project.open();
    assert!(trees.iter().all(|tree| *tree == workspace.load(&trees[0].digest()).unwrap()));
    assert_eq!(trees[0].files().count(), 1200);
    for (path, entry) in trees[0].files() {
        assert_eq!(workspace.read(&entry).unwrap(), format!("{}\n", path.replace('/', "")).as_bytes());
    }
}

#[test]
fn a_damaged_store_heals_and_a_newer_one_is_refused() {
    let project = Project::new("put a content");
    settle();
    let tree = project.open().snapshot().unwrap();
    for damage in ["printf x >> index", ": > index", ": > objects", "echo junk > scan"] {
        project.sh(&format!("cd ../state/workspaces/*/store; {damage}"));
        let _ = project.open().load(&tree.digest());
        let _ = project.open().read(&tree.get("a").unwrap());
        assert_eq!(project.open().snapshot().unwrap(), tree);
        assert_eq!(project.open().load(&tree.digest()).unwrap(), tree, "{damage}");
    }
    project.sh("cd ../state/workspaces/*; printf '3\\n' > format");
    assert!(matches!(
        Workspace::open(&project.root, &project.home.path().join("state")),
        Err(Error::Newer(_))
    ));
}

#[test]
fn edited_trees_equal_scanned_ones() {
    let project = Project::new("put a x; put d/e/f x; put g x");
    let start = project.open().snapshot().unwrap();
    let entry = start.get("a");
    let edits = [("a/b", entry), ("d/e/f", None), ("../out", entry), (".git/config", entry)];
    let edited = start.with(edits.map(|(path, entry)| (path.to_string(), entry)));
    project.sh("rm -r a d; put a/b x");
    assert_eq!(edited, project.open().snapshot().unwrap());
    assert_eq!(edited.list(""), [("a".to_string(), true), ("g".to_string(), false)]);
}

#[test]
fn touched_ignored_entries_are_sorted_by_purpose_and_caches_never_count() {
    let project = Project::new(
        "put .gitignore '.env*\\ndist\\n'; put .env; put .env.old; put dist/a; put node_modules/m/a; put v/pyvenv.cfg",
    );
    let workspace = project.open();
    let since = workspace.now().unwrap();
    project.sh("put v/lib/__pycache__/a.pyc; put node_modules/.cache/a; put __pycache__/b.pyc");
    assert_eq!(workspace.touched_ignored(&workspace.snapshot().unwrap(), since), Touched::default());
    project.sh("put .env x; touch -t 202001010000 .env; put dist/b; put node_modules/m/a x");
    let Touched { files, dependencies, builds } =
        workspace.touched_ignored(&workspace.snapshot().unwrap(), since);
    assert_eq!([files, dependencies, builds], [[".env"], ["node_modules"], ["dist"]]);
}

#[test]
fn the_root_is_the_repository_unless_that_is_home_or_ignores_the_folder() {
    let project = Project::committed("put .gitignore 'tmp\\n'; put src/deep/a; put tmp/try/a");
    project.sh("git worktree add -q ../linked");
    let (root, home) = (&project.root, &fs::canonicalize(project.home.path()).unwrap());
    assert_eq!(find_root(&root.join("src/deep"), home), *root);
    assert_eq!(find_root(&home.join("linked/src"), home), home.join("linked"));
    assert_eq!(find_root(&root.join("tmp/try"), home), root.join("tmp/try"));
    assert_eq!(find_root(&root.join("src"), root), root.join("src"));
}
