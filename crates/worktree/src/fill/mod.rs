//! Copies a checkout into a worktree. The project's files are copied byte for byte. Ignored ones are copied and
//! never linked, unless they are huge, so that nothing that is installed or written there reaches the checkout.

mod moves;
mod neighbours;

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use collie_checks::Env;
use collie_host::disk::is_real_dir;
use collie_host::disk::paths_in;
use collie_host::{RealPath, disk};
use collie_workspace::{IoContext, Purpose, Repository, Result, Tree, Workspace, repoint_package_map};

use self::moves::{Moves, is_written_by_an_installer};
use crate::git::Git;
use crate::record::Worktree;

/// Other tools' records of the checkout.
const LEFT_BEHIND: &[&str] = &[".hg", ".svn", ".jj", ".collie-copy", ".collie-staging"];
/// The most that is copied of ignored things that are not dependencies, such as data sets.
const BUDGET: Size = Size { files: 100_000, bytes: 1 << 30 };

/// Gives the ignored entries that were too large to copy.
pub(crate) fn fill(
    worktree: &Worktree,
    source: &Workspace,
    seen: &Tree,
    variables: &Env,
) -> Result<Vec<String>> {
    let (from, to) = (source.root(), worktree.folder());
    let mut environments = worktree.record.environments.clone();
    let mut lent = Vec::new();
    for path in seen.ignored() {
        let original = source.path_of(path);
        let copy = to.join(original.strip_prefix(from).unwrap_or(Path::new(path)));
        match (Purpose::of(&original), original.real_path()) {
            (Purpose::Cache | Purpose::Build, _) => {}
            // An install through a copy of this link would change what the checkout uses.
            (purpose, Ok(real)) if is_dependencies(purpose) && !real.starts_with(from) => {
                environments.push((real, copy));
            }
            (purpose, _) if is_dependencies(purpose) => lent.push((Size::default(), path, original, copy)),
            _ => lent.push((Size::of(&original), path, original, copy)),
        }
    }
    let copier = Copier {
        moves: Moves::new(from, to, &environments, variables),
        ignored: seen.ignored().iter().map(|path| source.path_of(path)).collect(),
        worktree,
        from,
    };
    copier.project_folder(from, to)?;
    for (original, copy) in &environments {
        let real = original.real_path().doing("read", original)?;
        copier.ignored_item(&real, copy, Purpose::of(original))?;
    }
    link_environments(worktree, variables)?;

    lent.sort_by_key(|(size, ..)| size.bytes);
    let (mut budget, mut shared) = (BUDGET, Vec::new());
    for (size, path, original, copy) in lent {
        if budget.spend(size) {
            copier.ignored_item(&original, &copy, Purpose::Other)?;
        } else {
            copier.share(&original, &copy)?;
            shared.push(path.clone());
        }
    }
    neighbours::link(source, seen, to);
    Ok(shared)
}

/// The copies are ignored whatever the project's rules are, and each tool finds its own where it will look.
fn link_environments(worktree: &Worktree, variables: &Env) -> Result<()> {
    for environment in collie_checks::outside_environments(variables, worktree.checkout(), worktree.folder())
    {
        let rules = environment.copy.join(".gitignore");
        fs::write(&rules, "*\n").doing("write", &rules)?;
        if let Some(link) = environment.link {
            // Without the link the tool makes a new environment, which is slower but not wrong.
            let _ = disk::link(&environment.copy, &link);
        }
    }
    Ok(())
}

/// Gives a worktree the checkout's index, so that what is staged, or tracked although ignored, is so there too.
pub(crate) fn copy_index(from: &Path, to: &Path) -> Result<()> {
    let is_index =
        |path: &PathBuf| path.ends_with("index") || path.file_stem().is_some_and(|it| it == "sharedindex");
    paths_in(from).filter(is_index).try_for_each(|part| copy_file(&part, &same_name(&part, to)))
}

struct Copier<'a> {
    worktree: &'a Worktree,
    from: &'a Path,
    moves: Moves,
    ignored: HashSet<PathBuf>,
}

impl Copier<'_> {
    fn project_folder(&self, original: &Path, copy: &Path) -> Result<()> {
        for item in
            paths_in(original).filter(|item| !self.ignored.contains(item) && !self.is_left_behind(item))
        {
            let target = same_name(&item, copy);
            if item.ends_with(".git") {
                if original != self.from {
                    copy_repository(original, &target)?;
                }
            } else if is_real_dir(&item) {
                copy_folder(&item, &target)?;
                self.project_folder(&item, &target)?;
            } else {
                copy_exactly(&item, &target)?;
            }
        }
        Ok(())
    }

    /// `within` is the kind of dependencies that `original` is part of, if any.
    fn ignored_item(&self, original: &Path, copy: &Path, within: Purpose) -> Result<()> {
        if let Ok(target) = fs::read_link(original) {
            return link(&self.moves.link_target(original, &target, copy), original, copy);
        }
        if !original.is_dir() {
            copy_file(original, copy)?;
            if is_written_by_an_installer(original, within) {
                self.moves.rewrite(copy).doing("write", copy)?;
            }
            return repoint_package_map(original, copy, self.from).doing("write", copy);
        }
        if self.is_left_behind(original) {
            return Ok(());
        }
        let within = if is_dependencies(within) { within } else { Purpose::of(original) };
        // Deeper inside a package, a cache is the package's own, and still good.
        let has_stale_caches = !is_dependencies(within)
            || original.ends_with("node_modules")
            || original.ends_with("site-packages");
        copy_folder(original, copy)?;
        for item in paths_in(original).filter(|item| !has_stale_caches || Purpose::of(item) != Purpose::Cache)
        {
            match item.ends_with(".git") {
                true => copy_repository(original, &copy.join(".git"))?,
                false => self.ignored_item(&item, &same_name(&item, copy), within)?,
            }
        }
        Ok(())
    }

    /// A folder stays a real one, since an ignore rule such as `data/` matches no link.
    fn share(&self, original: &Path, copy: &Path) -> Result<()> {
        if !is_real_dir(original) {
            return link(original, original, copy);
        }
        copy_folder(original, copy)?;
        for item in paths_in(original).filter(|item| !item.ends_with(".git") && !self.is_left_behind(item)) {
            match Purpose::of(&item) {
                purpose if is_dependencies(purpose) => {
                    self.ignored_item(&item, &same_name(&item, copy), purpose)?
                }
                _ => link(&item, &item, &same_name(&item, copy))?,
            }
        }
        Ok(())
    }

    /// Collie's own data, and other worktrees of this repository that are kept inside the checkout.
    fn is_left_behind(&self, path: &Path) -> bool {
        let is_other_worktree = || {
            let common_dir = Repository::at(path).and_then(|found| found.common_dir.real_path().ok());
            common_dir.is_some_and(|folder| folder == self.worktree.record.repository)
        };
        LEFT_BEHIND.iter().any(|name| path.ends_with(name))
            || path == self.worktree.worktrees.paths.state
            || (path.join(".git").is_file() && is_other_worktree())
    }
}

/// Gives a submodule, or another nested repository, a whole git folder of its own.
fn copy_repository(top: &Path, copy: &Path) -> Result<()> {
    let Some(Repository { git_dir, common_dir, .. }) = Repository::at(top) else { return Ok(()) };
    copy_folder(&common_dir, copy)?;
    let is_of_other_checkouts = |item: &PathBuf| {
        ["modules", "worktrees", "index", "index.lock", "HEAD"].iter().any(|name| item.ends_with(name))
    };
    for item in paths_in(&common_dir).filter(|item| !is_of_other_checkouts(item)) {
        copy_exactly(&item, &same_name(&item, copy))?;
    }
    copy_file(&git_dir.join("HEAD"), &copy.join("HEAD"))?;
    copy_index(&git_dir, copy)?;
    Git::new(copy).unset("core.worktree");
    Ok(())
}

fn copy_exactly(original: &Path, copy: &Path) -> Result<()> {
    if let Ok(target) = fs::read_link(original) {
        link(&target, original, copy)
    } else if original.is_dir() {
        copy_folder(original, copy)?;
        paths_in(original).try_for_each(|item| copy_exactly(&item, &same_name(&item, copy)))
    } else {
        copy_file(original, copy)
    }
}

/// Keeps the mode and the time, which build tools and package managers go by.
fn copy_file(original: &Path, copy: &Path) -> Result<()> {
    // Parts of a split index are copied twice.
    let _ = fs::remove_file(copy);
    collie_workspace::copy_file(original, copy, None).doing("write", copy)
}

/// Makes an empty folder with the original's mode, but which its owner can fill.
fn copy_folder(original: &Path, copy: &Path) -> Result<()> {
    fs::create_dir_all(copy).doing("create", copy)?;
    let Ok(metadata) = original.metadata() else { return Ok(()) };
    fs::set_permissions(copy, metadata.permissions())
        .and_then(|()| disk::make_writable(copy))
        .doing("create", copy)
}

/// On Windows most users may link only to folders, so a file is copied.
fn link(target: &Path, original: &Path, copy: &Path) -> Result<()> {
    match disk::link(target, copy) {
        Err(_) if cfg!(windows) && original.is_file() => copy_file(original, copy),
        linked => linked.doing("link", copy),
    }
}

fn is_dependencies(purpose: Purpose) -> bool {
    matches!(purpose, Purpose::NodeModules | Purpose::Environment | Purpose::Vendored)
}

fn same_name(item: &Path, folder: &Path) -> PathBuf {
    folder.join(item.file_name().unwrap_or_default())
}

#[derive(Clone, Copy, Default)]
struct Size {
    files: u64,
    bytes: u64,
}

impl Size {
    /// It stops counting once it is past the budget.
    fn of(top: &Path) -> Self {
        let (mut size, mut pending) = (Self::default(), vec![top.to_path_buf()]);
        while let Some(path) =
            pending.pop().filter(|_| size.files <= BUDGET.files && size.bytes <= BUDGET.bytes)
        {
            let Ok(found) = path.symlink_metadata() else { continue };
            size.files += 1;
            match found.is_dir() {
                true => pending.extend(paths_in(&path)),
                false => size.bytes += found.len(),
            }
        }
        size
    }

    fn spend(&mut self, size: Self) -> bool {
        let fits = size.files <= self.files && size.bytes <= self.bytes;
        if fits {
            *self = Self { files: self.files - size.files, bytes: self.bytes - size.bytes };
        }
        fits
    }
}
