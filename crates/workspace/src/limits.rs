const MIB: u64 = 1 << 20;
/// Walks recurse, and hold a descriptor for each level.
pub(crate) const MAX_DEPTH: usize = 100;

#[derive(Clone, Copy)]
pub(crate) struct Limits {
    /// A larger file is digested, and saved only when a run is about to change it.
    pub stored_file: u64,
    /// What one run may save of larger files, however much space is free.
    pub saved_bytes: u64,
    /// What is saved of ignored and large files before an unwatched command that does not name them.
    pub saved_in_advance: u64,
    /// A larger file counts as ignored, unless it is tracked.
    pub untracked_file: u64,
    /// A scan stops after this many files and folders.
    pub files: usize,
    /// A scan stops after files of this total size.
    pub bytes: u64,
    pub checkpoints: usize,
    /// What older checkpoints may take up, beyond the present files and the two newest.
    pub history_bytes: u64,
    /// The store is collected once it has grown by this much.
    pub growth_bytes: u64,
}

impl Limits {
    /// A folder that is no repository may be a whole home, so a scan gives up on it sooner.
    pub fn new(is_repository: bool) -> Self {
        Self {
            stored_file: 8 * MIB,
            saved_bytes: u64::MAX,
            saved_in_advance: 256 * MIB,
            untracked_file: 64 * MIB,
            files: if is_repository { 500_000 } else { 100_000 },
            bytes: if is_repository { 8192 * MIB } else { 1024 * MIB },
            checkpoints: 100,
            history_bytes: 256 * MIB,
            growth_bytes: 256 * MIB,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::Workspace;

    #[test]
    fn a_scan_stops_at_its_cap_and_what_it_missed_never_shows_as_a_change() {
        let (root, state) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        for number in 0..100 {
            let folder = root.path().join((number / 10).to_string());
            fs::create_dir_all(&folder).unwrap();
            fs::write(folder.join(number.to_string()), "x").unwrap();
        }
        let workspace =
            Workspace::open_with(root.path(), state.path(), Limits { files: 35, ..Limits::new(false) })
                .unwrap();
        let start = workspace.snapshot().unwrap();
        assert!(!start.complete() && (20..=35).contains(&start.files().count()));
        fs::remove_dir_all(root.path().join("0")).unwrap();
        let changes = start.diff(&workspace.snapshot_after(&start).unwrap());
        assert!(changes.len() == 10 && changes.iter().all(|change| change.after.is_none()));
    }

    #[test]
    fn a_change_to_a_file_that_there_is_no_room_to_save_is_refused_or_reported() {
        let (root, state) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        fs::write(root.path().join("big"), [1; 500]).unwrap();
        let limits = Limits { stored_file: 100, saved_bytes: 400, ..Limits::new(false) };
        let workspace = Workspace::open_with(root.path(), state.path(), limits).unwrap();
        let (run, big) =
            (workspace.record("s", "run", workspace.snapshot().unwrap()), workspace.path_of("big"));
        let removal = collie_protocol::FileChange::Remove(big.clone());
        assert!(matches!(run.writer().announce(&removal), Err(crate::Error::NoRoom(_))));

        run.name(std::slice::from_ref(&big));
        let command = run.unwatched().unwrap();
        assert_eq!(command.at_risk, ["big"]);
        fs::remove_file(big).unwrap();
        drop(command);
        run.finish().unwrap();
        assert_eq!(
            workspace.plan_undo(workspace.checkpoints().unwrap().remove(0)).unwrap().not_kept,
            ["big"]
        );
    }

    #[test]
    fn old_history_is_collected_but_only_when_nobody_has_the_workspace_open() {
        let (root, state) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let limits = Limits { checkpoints: 5, history_bytes: 15_000, growth_bytes: 0, ..Limits::new(false) };
        let open = || Workspace::open_with(root.path(), state.path(), limits).unwrap();
        let user = open();
        let trees = (0..8).map(|round| {
            fs::write(root.path().join("a"), [round; 10_000]).unwrap();
            let tree = user.snapshot().unwrap();
            user.begin_checkpoint("s", "run", &tree, None).unwrap();
            tree
        });
        let trees: Vec<_> = trees.collect();
        assert_eq!((open().checkpoints().unwrap().len(), open().load(&trees[0].digest()).is_ok()), (5, true));
        drop(user);

        let alone = open();
        assert_eq!(alone.checkpoints().unwrap().len(), 4);
        assert!(alone.0.data.store.size() < 41_000 && alone.load(&trees[3].digest()).is_err());
        assert_eq!(
            alone.read(&alone.load(&trees[5].digest()).unwrap().get("a").unwrap()).unwrap(),
            [5; 10_000]
        );
    }
}
