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
    assert!(Moved::to(&project.root.with_file_name("copy"), &state).is_none());
    project.root.set_file_name("renamed");
    Moved::to(&project.root, &state).unwrap().follow();
    project.undo();
    assert_eq!(project.sh("cat a"), "1");
}
