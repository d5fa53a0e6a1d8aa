use collie_protocol::FileChange;
use collie_workspace::{Checkpoint, Moved, Recording, Undo};

use crate::*;

impl Project {
    fn latest(&self) -> Checkpoint {
        self.open().checkpoints().unwrap().remove(0)
    }

    /// Undoes the newest checkpoint, whatever that overwrites.
    fn undo(&self) -> Undo {
        let workspace = self.open();
        let undo = workspace.plan_undo(self.latest()).unwrap();
        workspace.undo(&undo).unwrap().unwrap();
        undo
    }

    fn watched(&self, run: &Recording, changes: impl IntoIterator<Item = FileChange>, script: &str) {
        let mut writer = run.writer();
        changes.into_iter().for_each(|change| writer.announce(&change).unwrap());
        self.sh(script);
    }

    fn listing(&self) -> String {
        self.sh("find . | sort | while read -r f; do ls -ld \"$f\" | cut -c1-10; echo $f; test -d $f || cksum < $f; done")
    }
}

#[test]
fn a_moved_folder_goes_back_with_its_uploads_packages_and_repository() {
    for is_watched in [true, false] {
        let project = Project::new(
            r"put .gitignore 'app/uploads\n'; put app/main; put app/uploads/photo; put app/node_modules/m/index.js
              put app/inner/.git/HEAD; mkdir -m 700 app/empty",
        );
        let (before, run) = (project.listing(), project.record("s"));
        let moved = FileChange::Move { from: project.root.join("app"), to: project.root.join("server") };
        if is_watched {
            project.watched(&run, [moved], "mv app server")
        } else {
            project.unwatched(&run, "mv app server")
        }
        run.finish().unwrap();
        let after = project.listing();
        project.undo();
        assert_eq!(project.listing(), before);
        project.undo();
        assert_eq!(project.listing(), after);
    }
}

#[test]
fn modes_and_large_files_come_back_and_closed_folders_are_no_obstacle() {
    let project = Project::new("put key; chmod 600 key; head -c 9000000 /dev/urandom > big; put d/f 1");
    let (before, run) = (project.listing(), project.record("s"));
    project.unwatched(&run, "rm key; put big small; put d/f 2; put new/deep/f; chmod 555 d new/deep new");
    run.finish().unwrap();
    drop(run);
    assert_eq!(project.undo().not_kept, [""; 0]);
    assert_eq!(project.listing(), before);
}

#[test]
fn a_patched_package_is_put_back_and_a_whole_install_is_left() {
    for (files, left) in [(3, "old"), (400, "new")] {
        let project = Project::new("put node_modules/m/0 old; put a");
        let run = project.record("s");
        let writes =
            (0..files).map(|file| FileChange::Write(project.root.join(format!("node_modules/m/{file}"))));
        project.watched(&run, writes, "put node_modules/m/0 new");
        project.edit(&run, "a", "put a own");
        run.finish().unwrap();
        assert_eq!(project.undo().reinstalled.is_empty(), left == "old");
        assert_eq!(project.sh("cat node_modules/m/0"), left);
    }
}

#[test]
fn a_folder_that_only_has_a_build_folders_name_is_saved() {
    let project = Project::new(r"put .gitignore 'target\nout\n'; put target/labels; put out/results");
    let (before, run) = (project.listing(), project.record("s"));
    let removals = ["target/labels", "out/results"].map(|path| FileChange::Remove(project.root.join(path)));
    project.watched(&run, removals, "rm target/labels out/results");
    run.finish().unwrap();
    project.undo();
    assert_eq!(project.listing(), before);
}

#[test]
fn after_a_kill_only_what_the_run_announced_is_undone() {
    let project = Project::new("put a 1; put b 1");
    let run = project.record("s");
    project.edit(&run, "a", "put a 2");
    drop(run);
    project.sh("put b mine");
    assert_eq!((project.latest().end, project.undo().unsure.len()), (None, 0));
    assert_eq!(project.sh("cat a b"), "1mine");
}

/// Rewrites what is stored as version 1 has it: a marker, and a record with two trees and nothing else.
fn as_version_1(project: &Project) {
    project
        .sh(r#"cd ../state/workspaces/*; rm -rf place large checkpoints/*.edits; sed -i.bak 1s/2/1/ format
           sed -i.bak 's/,"held_by":null//' checkpoints/*.json; rm format.bak checkpoints/*.bak"#);
}

#[test]
fn a_checkpoint_of_version_1_is_undone_with_gits_copy_of_a_large_file() {
    let project = Project::committed("head -c 9000000 /dev/zero > big; put a");
    let run = project.record("s");
    project.unwatched(&run, "put big small; rm a; put new/file");
    run.finish().unwrap();
    as_version_1(&project);
    project.undo();
    assert_eq!(project.sh("test ! -e new; git status --short"), "");
}

#[test]
fn a_killed_run_of_version_1_is_undone_without_deleting_what_was_ignored() {
    let project = Project::new(r"put .gitignore '.env\n'; put .env secret; put a 1");
    project.record("s").begin().unwrap();
    project.sh("rm .gitignore; put a 2; put new");
    as_version_1(&project);
    assert_eq!(project.undo().unsure, [".gitignore", "a", "new"]);
    assert_eq!(project.sh("test ! -e new; cat .env a"), "secret1");
}

#[test]
fn a_checks_writes_are_put_back_but_not_its_new_build_outputs_or_anothers_edit() {
    let project = Project::new(r"put .gitignore '*.db\n*.o\n'; put dev.db data; put draft; put notes");
    let check = project.record("verify");
    let writes =
        ["dev.db", "draft", "report", "main.o"].map(|path| FileChange::Write(project.root.join(path)));
    project.watched(&check, writes, "put dev.db empty; rm draft; put report; put main.o; put notes theirs");
    assert_eq!(check.put_back().unwrap().restored, ["dev.db", "draft", "report"]);
    assert_eq!(project.sh("echo *; cat dev.db notes"), "dev.db draft main.o notes\ndatatheirs");
}

#[test]
fn what_is_stored_follows_a_renamed_folder_and_not_a_copy() {
    let mut project = Project::new("put a 1");
    let (run, state) = (project.record("s"), project.home.path().join("state"));
    project.edit(&run, "a", "put a 2");
    run.finish().unwrap();
    project.sh("cp -R ../project ../copy; mv ../project ../renamed; mkdir ../project");
    assert!(Moved::find(&project.root.with_file_name("copy"), &state).is_none());
    let [old, new] = ["project", "renamed"].map(|name| project.root.with_file_name(name));
    for looked_at in [&old, &new] {
        let moved = Moved::find(looked_at, &state).unwrap();
        assert_eq!((&moved.from, &moved.to), (&old, &new));
    }
    Moved::find(&old, &state).unwrap().follow();
    assert_eq!(project.open().checkpoints().unwrap(), []);
    project.root = new;
    project.undo();
    assert_eq!(project.sh("cat a"), "1");
}

#[test]
fn a_write_through_one_name_of_a_file_is_undone_under_all_of_them() {
    let project = Project::new("put a one; put b two; ln b old-link");
    let (run, at) = (project.record("s"), |path: &str| project.root.join(path));
    project.watched(
        &run,
        [FileChange::Link { from: at("a"), to: project.root.with_file_name("outside") }],
        "ln a ../outside",
    );
    let writes = ["../outside", "old-link"].map(|path| FileChange::Write(at(path).real_path().unwrap()));
    project.watched(&run, writes, "put ../outside gone; put old-link gone");
    run.finish().unwrap();
    project.undo();
    assert_eq!(project.sh("cat a b old-link"), "onetwotwo");
}

#[test]
fn the_records_of_another_version_control_system_come_back_only_if_they_were_lost_whole() {
    for (removed, script, left) in
        [(&[".hg/x", ".hg"][..], "rm -r .hg", ".hg/x"), (&[".hg/x"], "rm .hg/x", "")]
    {
        let project = Project::new("put .hg/x; put a");
        let run = project.record("s");
        let removals = removed.iter().map(|path| FileChange::Remove(project.root.join(path)));
        project.watched(&run, removals, script);
        project.edit(&run, "a", "put a own");
        run.finish().unwrap();
        project.undo();
        assert_eq!(project.sh("find .hg -type f"), left);
    }
}

#[test]
fn a_folder_that_is_only_named_like_a_cache_keeps_the_runs_new_folder_from_being_removed() {
    let project = Project::new(":");
    let run = project.record("s");
    ["kept/a", "gone/a"].iter().for_each(|path| project.edit(&run, path, &format!("put {path}")));
    run.finish().unwrap();
    project.sh("put kept/.api_cache/paid; put gone/__pycache__/a.pyc");
    project.undo();
    assert_eq!(project.sh("find . -type f"), "./kept/.api_cache/paid");
}

#[test]
fn a_submodule_that_git_moved_works_again_once_it_is_moved_back() {
    let project = Project::committed(
        "git init -q ../sub; git -C ../sub commit -q --allow-empty -m x
         git -c protocol.file.allow=always submodule add -q ../sub lib/s",
    );
    let run = project.record("s");
    project.sh("mkdir deeper");
    let (from, to) = (project.root.join("lib"), project.root.join("deeper/lib"));
    project.watched(&run, [FileChange::Move { from, to }], "git mv lib deeper/lib");
    run.finish().unwrap();
    project.undo();
    assert_eq!(
        project.sh("git -C lib/s rev-parse --show-toplevel"),
        project.root.join("lib/s").to_str().unwrap()
    );
}

#[test]
#[cfg(target_os = "linux")]
fn what_someone_else_writes_to_a_file_that_a_command_has_open_is_not_surely_the_runs() {
    for theirs in ["echo row >> db", "put new row; mv new db"] {
        let project = Project::new("put db");
        let (run, db) = (project.record("s"), project.root.join("db"));
        let mut command = run.writer();
        command.announce(&FileChange::Write(db.clone())).unwrap();
        let open = fs::File::options().write(true).open(&db).unwrap();
        project.sh(theirs);
        command.has_paused().unwrap();
        drop((open, command));
        assert_eq!(run.put_back().unwrap().left, ["db"], "{theirs}");
        assert!(project.sh("cat db").ends_with("row"));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_that_a_command_opened_in_vain_is_anyones_again_once_it_has_paused() {
    let project = Project::new("put notes");
    let run = project.record("s");
    let mut command = run.writer();
    command.announce(&FileChange::Write(project.root.join("notes"))).unwrap();
    command.announce(&FileChange::Remove(project.root.join("todo"))).unwrap();
    command.has_paused().unwrap();
    project.sh("put notes mine; put todo");
    assert_eq!(run.account().unwrap().others, ["notes", "todo"]);
}
