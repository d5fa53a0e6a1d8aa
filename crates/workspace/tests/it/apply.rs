use std::fs;

use collie_workspace::{Applied, Error};

use crate::*;

const START: &str = r"put text '1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n12'; put bin 'a\0\377\nb'; put run; put gone/deep/f
    put 'sp ace' 'a\r\n'; put '文'; ln -s text link; put becomes-link; put becomes-dir; put becomes-file/a; put empty ''";
const EDIT: &str = r"put text '0\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n12\n'; put bin '\0\376'; chmod +x run; rm -r gone empty
    put 'sp ace' 'b\r\n'; put '文' x; ln -sf bin link; ln -sf run becomes-link; rm -r becomes-dir becomes-file
    put becomes-dir/a; put becomes-file; put new/empty ''; put 'q\uote'\''' x";

fn edited() -> (Project, Tree, Tree) {
    let project = Project::new(START);
    let start = project.open().snapshot().unwrap();
    project.sh(EDIT);
    if cfg!(target_os = "linux") {
        project.sh(r#"put "$(printf 'latin\351')" x; put "$(printf 'private\364\217\277\251')" y"#);
    }
    let end = project.open().snapshot().unwrap();
    (project, start, end)
}

#[test]
fn every_kind_of_change_is_undone_and_redone() {
    let (project, start, end) = edited();
    let workspace = project.open();
    for (from, to) in [(&end, &start), (&end, &start), (&start, &end), (&end, &start)] {
        assert_eq!(workspace.apply(&from.diff(to), &workspace, "s", "apply").unwrap(), Applied::Done);
        assert_eq!(changed(to, &workspace.snapshot().unwrap()), [""; 0]);
    }
    project.sh("test ! -e new; test ! -e .collie-staging");
}

#[test]
fn git_applies_the_patch_exactly() {
    let (project, start, end) = edited();
    let patch = project.open().patch(&start.diff(&end)).unwrap();
    for other in [Project::new(START), Project::committed(START)] {
        fs::write(other.home.path().join("patch"), &patch).unwrap();
        other.sh("git apply ../patch");
        assert_eq!(changed(&end, &other.open().snapshot().unwrap()), [""; 0]);
    }
}

#[test]
fn the_diffstat_counts_lines_of_text_only() {
    let (project, start, end) = edited();
    let stats = project.open().diffstat(&start.diff(&end)).unwrap();
    let of = |path| {
        stats.iter().find(|stat| stat.path == path).map(|stat| (stat.added, stat.removed, stat.binary))
    };
    assert_eq!([of("text"), of("bin"), of("run")], [(2, 2, false), (0, 0, true), (0, 0, false)].map(Some));
}

#[test]
fn a_later_edit_stops_everything_and_a_replaced_file_keeps_its_mode() {
    let project = Project::new("put a 1; put b 1; chmod 600 a");
    let workspace = project.open();
    let start = workspace.snapshot().unwrap();
    project.sh("put a 2; put b 2");
    let undo = workspace.snapshot().unwrap().diff(&start);
    project.sh("put b mine");
    assert_eq!(
        workspace.apply(&undo, &workspace, "s", "apply").unwrap(),
        Applied::Conflicts(vec!["b".into()])
    );
    assert_eq!(project.sh("cat a b"), "2mine");
    project.sh("put b 2");
    assert_eq!(workspace.apply(&undo, &workspace, "s", "apply").unwrap(), Applied::Done);
    assert_eq!(project.sh("cat a b; ls -l a | cut -c1-10"), "11-rw-------");
}

#[test]
fn nothing_is_written_or_deleted_through_a_link_or_outside_the_root() {
    let project = Project::new("put d/a 1; put d/b 1");
    let workspace = project.open();
    let start = workspace.snapshot().unwrap();
    let changes = start.diff(&start.with([("d/a".into(), None), ("d/new".into(), start.get("d/a"))]));
    project.sh("mv d ../outside; ln -s ../outside d");
    assert_eq!(
        workspace.apply(&changes, &workspace, "s", "apply").unwrap(),
        Applied::Conflicts(vec!["d/new".into()])
    );
    assert_eq!(workspace.apply(&changes[..1], &workspace, "s", "apply").unwrap(), Applied::Done);
    assert_eq!(project.sh("echo $(ls ../outside)"), "a b");
    let escape = Change { path: "../x".into(), before: None, after: start.get("d/a") };
    assert!(matches!(workspace.apply(&[escape], &workspace, "s", "apply"), Err(Error::BadPath(_))));
}

#[test]
fn a_large_file_is_copied_while_it_lasts_and_named_once_it_is_lost() {
    let project = Project::new("head -c 9000000 /dev/zero > big; put a 1");
    let workspace = project.open();
    let start = workspace.snapshot().unwrap();
    let mut scratch = workspace.scratch_in(&project.copies()).unwrap();
    scratch.checkout(&start, &[]).unwrap();
    assert_eq!(scratch.root().join("big").metadata().unwrap().len(), 9_000_000);
    project.sh("rm big; put a 2");
    let undo = workspace.snapshot().unwrap().diff(&start);
    assert!(
        matches!(workspace.apply(&undo, &workspace, "s", "apply"), Err(Error::NotKept(paths)) if paths == ["big"])
    );
    assert_eq!(project.sh("cat a"), "2");
}
