//! Two runs and a user write, move and delete the same files in turn. Then the runs are undone and redone.
//! Every line that is ever written is unique, so a line that is lost cannot hide behind another.
#![allow(clippy::unwrap_used)]

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use collie_protocol::FileChange;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::limits::Limits;
use crate::{CheckpointId, Recording, Undo, Workspace};

const FOLDERS: [&str; 3] = ["app", "server", "lib"];
/// Whatever is in `uploads`, and `.env`, is ignored.
const FILES: [&str; 5] = ["a.py", "b.py", ".env", "uploads/photo", "deep/c.py"];
/// In lines: stored by a snapshot, too large for that, and so large that it counts as ignored.
const SIZES: [usize; 3] = [3, 40, 120];
const USER: usize = 2;

#[derive(Debug, Clone)]
enum Action {
    Write(String, usize),
    Append(String),
    Delete(String),
    Mode(String, u32),
    Move(String, String),
}

/// Who acts, what they do, and for an unwatched command, what the user does before it ends.
type Step = (usize, Action, Option<Option<Action>>);
type Files = BTreeMap<String, (String, u32)>;

fn action() -> impl Strategy<Value = Action> {
    let folder = || prop::sample::select(&FOLDERS[..]).prop_map(String::from);
    let file =
        || (folder(), prop::sample::select(&FILES[..])).prop_map(|(folder, file)| format!("{folder}/{file}"));
    prop_oneof![
        4 => (file(), prop::sample::select(&SIZES[..])).prop_map(|(path, lines)| Action::Write(path, lines)),
        4 => file().prop_map(Action::Append),
        2 => file().prop_map(Action::Delete),
        1 => folder().prop_map(Action::Delete),
        1 => (file(), prop::sample::select(&[0o600, 0o644, 0o755][..])).prop_map(|(path, mode)| Action::Mode(path, mode)),
        2 => (file(), file()).prop_map(|(from, to)| Action::Move(from, to)),
        2 => (folder(), folder()).prop_map(|(from, to)| Action::Move(from, to)),
    ]
}

fn step() -> impl Strategy<Value = Step> {
    (0..=USER, action(), prop::option::weighted(0.25, prop::option::weighted(0.3, action())))
}

struct Folder {
    root: PathBuf,
    lines_written: usize,
}

impl Folder {
    fn files(&self) -> Files {
        let (mut files, mut pending) = (Files::new(), vec![self.root.clone()]);
        while let Some(path) = pending.pop() {
            if path.is_dir() {
                pending.extend(fs::read_dir(path).unwrap().map(|item| item.unwrap().path()));
            } else {
                let name = path.strip_prefix(&self.root).unwrap().to_str().unwrap().to_owned();
                files.insert(
                    name,
                    (fs::read_to_string(&path).unwrap(), path.metadata().unwrap().permissions().mode()),
                );
            }
        }
        files
    }

    /// Announces each step as a watched command would, and then takes it. Many fail, as real ones do.
    fn act(&mut self, author: usize, action: &Action, announce: &mut dyn FnMut(FileChange)) {
        let mut lines = |count: usize| -> String {
            self.lines_written += count;
            (self.lines_written - count..self.lines_written)
                .map(|line| format!("{author} {line:05}\n"))
                .collect()
        };
        let root = self.root.clone();
        let _ = match action {
            Action::Write(path, count) => write(&root.join(path), &lines(*count), announce),
            Action::Append(path) => {
                let old = fs::read_to_string(root.join(path)).unwrap_or_default();
                write(&root.join(path), &(old + &lines(1)), announce)
            }
            Action::Delete(path) => delete(&root.join(path), announce),
            Action::Mode(path, mode) => {
                announce(FileChange::Mode(root.join(path)));
                fs::set_permissions(root.join(path), fs::Permissions::from_mode(*mode))
            }
            Action::Move(from, to) => {
                announce(FileChange::Move { from: root.join(from), to: root.join(to) });
                fs::rename(root.join(from), root.join(to))
            }
        };
    }
}

fn write(path: &Path, text: &str, announce: &mut dyn FnMut(FileChange)) -> std::io::Result<()> {
    let missing: Vec<&Path> = path.ancestors().skip(1).take_while(|folder| !folder.exists()).collect();
    for folder in missing.into_iter().rev() {
        announce(FileChange::Write(folder.into()));
        fs::create_dir(folder)?;
    }
    announce(FileChange::Write(path.into()));
    fs::write(path, text)
}

fn delete(path: &Path, announce: &mut dyn FnMut(FileChange)) -> std::io::Result<()> {
    for item in fs::read_dir(path).into_iter().flatten() {
        delete(&item?.path(), announce)?;
    }
    announce(FileChange::Remove(path.into()));
    fs::remove_dir(path).or_else(|_| fs::remove_file(path))
}

fn lines_of(files: &Files) -> BTreeSet<String> {
    files.values().flat_map(|(text, _)| text.lines()).map(String::from).collect()
}

fn differing(one: &Files, other: &Files) -> BTreeSet<String> {
    one.keys().chain(other.keys()).filter(|path| one.get(*path) != other.get(*path)).cloned().collect()
}

/// What the test itself saw one author do.
#[derive(Default)]
struct Seen {
    changed: BTreeSet<String>,
    /// Paths that the user changed during one of this run's unwatched commands.
    mixed_up: BTreeSet<String>,
    /// Other people's lines that it removed from the folder.
    destroyed: BTreeSet<String>,
}

fn play(folder: &mut Folder, runs: &[Recording; 2], steps: &[Step]) -> [Seen; 3] {
    let mut seen = <[Seen; 3]>::default();
    for (author, action, unwatched) in steps {
        let (before, run) = (folder.files(), runs.get(*author));
        let window = run.filter(|_| unwatched.is_some()).map(|run| run.unwatched().unwrap());
        let mut writer = run.filter(|_| window.is_none()).map(Recording::writer);
        folder.act(*author, action, &mut |change| {
            writer.iter_mut().for_each(|it| it.announce(&change).unwrap())
        });
        let after = folder.files();
        seen[*author].changed.extend(differing(&before, &after));
        let gone = &lines_of(&before) - &lines_of(&after);
        seen[*author]
            .destroyed
            .extend(gone.into_iter().filter(|line| !line.starts_with(&author.to_string())));
        if let (Some(_), Some(Some(meanwhile))) = (&window, unwatched) {
            folder.act(USER, meanwhile, &mut drop);
            let changed = differing(&after, &folder.files());
            seen[USER].changed.extend(changed.clone());
            seen[*author].mixed_up.extend(changed);
        }
    }
    seen
}

fn plan(workspace: &Workspace, id: CheckpointId) -> Undo {
    let checkpoint = workspace.checkpoints().unwrap().into_iter().find(|each| each.id == id).unwrap();
    workspace.plan_undo(checkpoint).unwrap()
}

fn check(steps: &[Step]) {
    let (root, state) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let mut folder = Folder { root: root.path().canonicalize().unwrap(), lines_written: 0 };
    fs::write(folder.root.join(".gitignore"), "uploads/\n.env\n").unwrap();
    for (index, file) in FILES.iter().enumerate() {
        folder.act(USER, &Action::Write(format!("app/{file}"), SIZES[index % 2]), &mut drop);
        folder.act(USER, &Action::Write(format!("lib/{file}"), SIZES[index % 3]), &mut drop);
    }
    // Each run has its own view of the store, as two processes would, and garbage goes at every chance.
    let limits = Limits { stored_file: 200, untracked_file: 700, growth_bytes: 0, ..Limits::new(false) };
    let open = || Workspace::open_with(root.path(), state.path(), limits).unwrap();
    let start = folder.files();
    let runs = ["first", "second"].map(|session| (open(), session));
    let runs =
        runs.map(|(workspace, session)| workspace.record(session, session, workspace.snapshot().unwrap()));
    let seen = play(&mut folder, &runs, steps);
    let end = folder.files();

    let by_others = |run: usize| &seen[1 - run].changed | &seen[USER].changed;
    for (run, recording) in runs.iter().enumerate() {
        let account = recording.account().unwrap();
        let own: BTreeSet<_> =
            account.start.diff(&account.end).into_iter().map(|change| change.path).collect();
        assert!(own.is_subset(&(&seen[run].changed | &seen[run].mixed_up)), "{own:?} is not all its own");
        assert!(account.others.iter().chain(&account.shared).all(|path| by_others(run).contains(path)));
        let only_its_own = &seen[run].changed - &by_others(run);
        assert!(only_its_own.iter().all(|path| account.end.get(path) == account.on_disk.get(path)));
    }
    let checkpoints = runs.map(|recording| recording.finish().unwrap());

    for (run, id) in checkpoints.into_iter().enumerate() {
        let Some(id) = id else {
            assert_eq!(seen[run].destroyed, BTreeSet::new());
            continue;
        };
        let workspace = open();
        let undo = plan(&workspace, id);
        let asked: BTreeSet<_> = undo.edited_later.iter().chain(&undo.unsure).cloned().collect();
        assert_eq!(undo.not_kept, [""; 0]);
        let undone = workspace.undo(&undo).unwrap().unwrap();
        drop(workspace);
        let now = folder.files();
        for path in differing(&end, &now) {
            let may_be_its_own = seen[run].mixed_up.contains(&path) && asked.contains(&path);
            assert!(seen[run].changed.contains(&path) || may_be_its_own, "{path} is someone else's");
        }
        for path in &(&seen[run].changed - &by_others(run)) {
            assert_eq!(now.get(path), start.get(path), "{path} is not as it was");
            assert!(!undo.edited_later.contains(path));
        }
        let mut kept = lines_of(&now);
        for (_, file) in &undone.versions {
            kept.extend(fs::read_to_string(file).unwrap().lines().map(String::from));
        }
        assert_eq!(&seen[run].destroyed - &kept, BTreeSet::new(), "the run's undo did not bring these back");

        if let Some(redo) = undone.redo {
            let workspace = open();
            let redo = plan(&workspace, redo);
            assert!(redo.edited_later.is_empty() && redo.unsure.is_empty() && redo.not_kept.is_empty());
            workspace.undo(&redo).unwrap().unwrap();
        }
        assert_eq!(differing(&end, &folder.files()), BTreeSet::new(), "redo did not bring these back");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: std::env::var("PROPTEST_CASES").map_or(40, |cases| cases.parse().unwrap()),
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn undo_loses_nothing_and_leaves_others_files_alone(steps in prop::collection::vec(step(), 1..24)) {
        check(&steps);
    }
}
