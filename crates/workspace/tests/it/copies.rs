use collie_workspace::{Packages, Workspace, isolate, remove_orphaned_copies};

use crate::*;

#[test]
fn a_checkout_repairs_whatever_a_check_did_and_writes_nothing_else() {
    let project = Project::new(
        "for f in same edited gone mode d/a e/a; do put $f; done; mkdir empty; put ../outside/a x",
    );
    let workspace = project.open();
    let tree = workspace.snapshot().unwrap();
    let mut scratch = workspace.scratch_in(&project.copies()).unwrap();
    scratch.checkout(&tree, &[]).unwrap();
    let root = scratch.root().to_path_buf();
    let modified = || root.join("same").metadata().unwrap().modified().unwrap();
    let first_written = modified();
    settle();
    scratch.checkout(&tree, &[]).unwrap();
    drop(scratch);
    project.sh_in(
        &root,
        "touch -r edited ~/time; put edited EDITED; touch -r ~/time edited; rm gone; mkdir gone; chmod +x mode
         rm -r d; ln -s ~/outside d; put e/stray; put locked/a; chmod 500 locked e; put empty/stray; put target/kept",
    );
    workspace.scratch_in(&project.copies()).unwrap().checkout(&tree, &[]).unwrap();
    let copy = Workspace::open(&root, &project.home.path().join("other")).unwrap().snapshot().unwrap();
    assert_eq!(changed(&tree, &copy), ["+target/kept"]);
    assert_eq!(modified(), first_written);
    assert_eq!(project.sh_in(&root, "test -d empty; cat ~/outside/a"), "x");
}

#[test]
fn one_tree_leaves_nothing_behind_for_the_next_even_after_a_kill() {
    let project = Project::new("put a; put build/script");
    let workspace = project.open();
    let with = workspace.snapshot().unwrap();
    let without = with.with([("build/script".into(), None)]);
    for was_killed in [false, true] {
        workspace.scratch_in(&project.copies()).unwrap().checkout(&with, &[]).unwrap();
        if was_killed {
            project.sh("rm ../copies/*/contents");
        }
        let mut scratch = workspace.scratch_in(&project.copies()).unwrap();
        scratch.checkout(&without, &[]).unwrap();
        assert_eq!(project.sh_in(scratch.root(), "ls"), "a");
    }
}

#[test]
fn a_second_user_gets_another_copy() {
    let project = Project::new("put a");
    let (first, second) = (
        project.open().scratch_in(&project.copies()).unwrap(),
        project.open().scratch_in(&project.copies()).unwrap(),
    );
    assert!(first.root() != second.root() && first.root().ends_with("project"));
    let root = first.root().to_path_buf();
    drop(first);
    assert_eq!(project.open().scratch_in(&project.copies()).unwrap().root(), root);
}

const WITH_IGNORED: &str = "put .gitignore '.env\\ndist/\\ntarget/\\n.venv/\\ngen/\\n*.o\\nnode_modules\\n'
    put .env mine; put dist/a; put target/a; put a.o; put .venv/pyvenv.cfg; put only/gen/a; put packages/p/i.js old
    put node_modules/dep/cli.js dep; put node_modules/.cache/a; mkdir node_modules/.bin node_modules/@s
    ln -s ../dep/cli.js node_modules/.bin/dep; ln -s ../../packages/p node_modules/@s/p";

#[test]
fn ignored_things_are_lent_and_links_into_the_project_lead_to_the_copy() {
    let project = Project::new(WITH_IGNORED);
    let workspace = project.open();
    let start = workspace.snapshot().unwrap();
    project.sh("put packages/p/i.js new");
    let mut scratch = workspace.scratch_in(&project.copies()).unwrap();
    for _ in 0..2 {
        scratch.checkout(&start, &[]).unwrap();
        project.sh_in(
            scratch.root(),
            "test -L .venv; test ! -e target; test ! -e a.o; test ! -e node_modules/.cache",
        );
        let seen = project
            .sh_in(scratch.root(), "cat .env dist/a only/gen/a node_modules/.bin/dep node_modules/@s/p/i.js");
        assert_eq!(seen, "minedist/aonly/gen/adepold");
        project.sh_in(
            scratch.root(),
            "test .env -ot .gitignore; put .env spoilt; rm only/gen/a; put node_modules/.cache/b",
        );
    }
    assert_eq!(project.sh("cat .env only/gen/a"), "mineonly/gen/a");
    scratch.checkout(&start, &[".env".into(), "dist".into(), "only/gen".into()]).unwrap();
    project.sh_in(scratch.root(), "test ! -e .env; test ! -e dist; test ! -e only");
}

#[test]
fn git_works_in_a_copy_and_cannot_reach_the_users_repository() {
    let project = Project::committed("put a 1");
    project.sh("git tag -am v1 v1; git remote add origin ../nowhere; git worktree add -q ../linked; put ../linked/a 2");
    let workspace =
        Workspace::open(&project.root.with_file_name("linked"), &project.home.path().join("state")).unwrap();
    let list = "find .git -type f | sort | xargs cksum";
    let before = project.sh(list);
    let mut scratch = workspace.scratch_in(&project.copies()).unwrap();
    for _ in 0..2 {
        scratch.checkout(&workspace.snapshot().unwrap(), &[]).unwrap();
        assert_eq!(project.sh_in(scratch.root(), "git describe; git diff --name-only; git remote"), "v1\na");
        project.sh_in(scratch.root(), "git commit -qam mine; git tag -d v1");
    }
    assert_eq!(project.sh(list), before);
}

#[test]
fn an_isolated_copy_has_the_same_digest_and_a_scratch_of_its_own() {
    for (project, packages) in
        [(Project::new(WITH_IGNORED), Packages::Linked), (Project::committed(WITH_IGNORED), Packages::Copied)]
    {
        let source = project.open();
        let tree = source.snapshot().unwrap();
        let tree = tree.with([("forced.o".into(), tree.get(".gitignore"))]);
        let into = project.home.path().join("attempt");
        isolate(&source, &tree, &into, packages).unwrap();
        assert!(isolate(&source, &tree, &into, packages).is_err());

        let attempt = Workspace::open(&into, &project.home.path().join("state")).unwrap();
        assert_eq!(changed(&tree, &attempt.snapshot().unwrap()), [""; 0]);
        project.sh_in(
            &into,
            "put packages/p/i.js new; if [ -e .git ]; then test $(git status -s | wc -l) = 1; fi",
        );
        let mut scratch = attempt.scratch_in(&project.copies()).unwrap();
        scratch.checkout(&attempt.snapshot().unwrap(), &[]).unwrap();
        let seen = project
            .sh_in(scratch.root(), "cat .env .venv/pyvenv.cfg node_modules/.bin/dep node_modules/@s/p/i.js");
        assert_eq!(seen, "mine.venv/pyvenv.cfgdepnew");
    }
}

#[test]
fn copies_go_with_their_workspaces_data_and_the_first_releases_are_cleared() {
    let project = Project::new("put a");
    let make = || {
        let workspace = project.open();
        workspace
            .scratch_in(&project.copies())
            .unwrap()
            .checkout(&workspace.snapshot().unwrap(), &[])
            .unwrap();
        assert_eq!(project.sh("find ../copies -type f -name a | wc -l"), "1");
        workspace
    };
    make().discard().unwrap();
    assert_eq!(project.sh("ls ../copies"), "");

    make();
    project.sh("cd ../state/workspaces/*; put scratch/0/copy/project/a");
    project.open();
    remove_orphaned_copies(&project.copies());
    project.sh("test -d ../copies/*/top; cd ../state/workspaces/*; test ! -e scratch");
    project.sh("rm -r ../state");
    remove_orphaned_copies(&project.copies());
    assert_eq!(project.sh("ls ..; cat a"), "project\na");
}

#[test]
fn a_large_file_that_was_not_stored_is_recovered_or_else_taken_as_it_is() {
    let project = Project::committed("big() { head -c 9500000 /dev/zero > $1; echo $1 >> $1; }; big tracked");
    project.sh("for f in log rewritten deleted; do cp tracked $f; echo $f >> $f; done");
    let sums = project.sh("cksum log tracked");
    let workspace = project.open();
    let start = workspace.snapshot().unwrap();
    project.sh("echo more >> log; put tracked new; put rewritten new; rm deleted");
    workspace.snapshot().unwrap();
    let mut scratch = workspace.scratch_in(&project.copies()).unwrap();
    for _ in 0..2 {
        scratch.checkout(&start, &[]).unwrap();
        assert_eq!(scratch.inexact(), ["deleted", "rewritten"]);
        assert_eq!(project.sh_in(scratch.root(), "cksum log tracked"), sums);
        assert_eq!(project.sh_in(scratch.root(), "test ! -e deleted; cat rewritten"), "new");
        settle();
    }
}

#[test]
fn a_plug_n_play_map_leads_to_the_real_cache_and_to_the_copys_own_packages() {
    let project = Project::new("put .gitignore .pnp.cjs; put lib/a; put ../cache/dep.zip/a");
    let locations = ["./lib/", "../cache/dep.zip/", "./.yarn/__virtual__/dep-virtual-1/2/cache/dep.zip/"];
    let map = locations.map(|location| format!("\"packageLocation\": \"{location}\",\\\n")).concat();
    fs::write(project.root.join(".pnp.cjs"), map).unwrap();
    let workspace = project.open();
    let mut scratch = workspace.scratch_in(&project.copies()).unwrap();
    scratch.checkout(&workspace.snapshot().unwrap(), &[]).unwrap();

    let map = fs::read_to_string(scratch.root().join(".pnp.cjs")).unwrap();
    let depth = scratch.root().strip_prefix(project.root.parent().unwrap()).unwrap().iter().count();
    let expected = [
        "./lib/".into(),
        format!("{}cache/dep.zip/", "../".repeat(depth)),
        format!("./.yarn/__virtual__/dep-virtual-1/{}/cache/dep.zip/", depth + 1),
    ];
    assert_eq!(map.lines().map(|line| line.split('"').nth(3).unwrap()).collect::<Vec<_>>(), expected);
}
