//! Gives a copy the ignored things that a check needs: dependencies, local settings and generated inputs.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use collie_host::disk::normalize;

use super::packages::{PackageCopier, Packages};
use super::plug_n_play;
use crate::codec::{Reader, mix, put_u64};
use crate::disk::{self, Stamp, copy_file};
use crate::error::Result;
use crate::ignored::{self, Purpose};
use crate::parallel::Parallel;
use crate::{Tree, Workspace, name};

/// The year 2000: older than any source, and late enough for a zip archive.
const LONG_AGO: Duration = Duration::from_secs(946_684_800);

/// Where commands will see a copy.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Layout {
    /// At the workspace's own path, as the upper folder of an overlay.
    Overlay,
    /// At its own path.
    Apart(Packages),
}

/// The most that is copied of one entry.
#[derive(Clone, Copy)]
pub(super) struct Budget {
    files: usize,
    bytes: u64,
}

impl Budget {
    const PLAIN: Self = Self { files: 1000, bytes: 32 << 20 };
    const OUTPUT: Self = Self { files: 5000, bytes: 128 << 20 };
    pub const UNLIMITED: Self = Self { files: usize::MAX, bytes: u64::MAX };
}

/// Fingerprints of an original and of its copy, from when the copy was made.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Fingerprints {
    pub original: u64,
    pub copy: u64,
}

impl Fingerprints {
    pub fn encode(&self, out: &mut Vec<u8>) {
        put_u64(out, self.original);
        put_u64(out, self.copy);
    }

    pub fn decode(reader: &mut Reader) -> Option<Self> {
        Some(Self { original: reader.u64()?, copy: reader.u64()? })
    }
}

pub(super) enum Offer {
    /// Copied again when either side changes. Holds the original's fingerprint.
    Copy(u64),
    /// Copied again only when the original changes, since the copy's own builds go there.
    Seed(u64),
    /// Too large to copy, or tied to its path.
    Link,
    NodeModules,
    EmptyFolder,
}

/// What the workspace shares with a copy of `tree`, by path.
pub(super) fn offers(
    workspace: &Workspace,
    tree: &Tree,
    leave_out: &[String],
) -> Result<BTreeMap<String, Offer>> {
    let outside = workspace.latest_or_scan()?.tree.outside;
    let has_room = |path: &&String| {
        !tree.holds(path)
            && !name::parents(path).any(|parent| tree.get(parent).is_some())
            && !leave_out.iter().any(|left_out| name::is_within(path, left_out))
            && !workspace.0.excluded.as_ref().is_some_and(|own| name::is_within(own, path))
    };
    let ignored = outside.ignored.iter().filter(has_room);
    let ignored = ignored.filter_map(|path| Some((path.clone(), Offer::of(&workspace.path_of(path))?)));
    let empty = outside.empty_folders.iter().filter(has_room).map(|path| (path.clone(), Offer::EmptyFolder));
    Ok(ignored.chain(empty).collect())
}

impl Offer {
    fn of(original: &Path) -> Option<Self> {
        let metadata = original.symlink_metadata().ok()?;
        match Purpose::of(original) {
            Purpose::Cache | Purpose::Build => None,
            Purpose::NodeModules if metadata.is_dir() => Some(Self::NodeModules),
            Purpose::Environment => Some(Self::Link),
            Purpose::Output if original.is_dir() => {
                fingerprint(original, Budget::OUTPUT).filter(|_| metadata.is_dir()).map(Self::Seed)
            }
            _ if plug_n_play::is_map(original) => fingerprint(original, Budget::UNLIMITED).map(Self::Copy),
            _ => Some(fingerprint(original, Budget::PLAIN).map_or(Self::Link, Self::Copy)),
        }
    }

    /// Whether an overlay shows the workspace's own, so that the copy holds only what commands write there.
    pub fn shows_through(&self) -> bool {
        matches!(self, Self::Link | Self::NodeModules)
    }

    /// `handed_over` is when commands were last free to write to the copy.
    pub fn lend(
        &self,
        roots: Roots,
        path: &str,
        last: Option<Fingerprints>,
        handed_over: u64,
    ) -> io::Result<Fingerprints> {
        let (original, copy) = (name::under(roots.from, path), name::under(roots.to, path));
        let copy_now = || fingerprint(&copy, Budget::UNLIMITED).unwrap_or_default();
        match (self, last) {
            (Self::Copy(now), Some(last)) if last == (Fingerprints { original: *now, copy: copy_now() }) => {
                return Ok(last);
            }
            (Self::Seed(now), Some(last)) if last.original == *now && disk::is_real_dir(&copy) => {
                return Ok(last);
            }
            (Self::Copy(now) | Self::Seed(now), _) => {
                disk::remove(&copy)?;
                roots.copy(&original, &copy)?;
                return Ok(Fingerprints { original: *now, copy: copy_now() });
            }
            (Self::Link | Self::NodeModules, _) => match roots.layout {
                Layout::Overlay => disk::remove(&copy)?,
                Layout::Apart(packages) if matches!(self, Self::NodeModules) => {
                    PackageCopier { roots, packages, handed_over, parallel: Parallel::default() }
                        .folder(&original, &copy)?;
                }
                Layout::Apart(_) => ensure_link(&original, &copy)?,
            },
            (Self::EmptyFolder, _) => {
                if !disk::is_real_dir(&copy)
                    || !fs::read_dir(&copy).is_ok_and(|mut items| items.next().is_none())
                {
                    disk::remove(&copy)?;
                    fs::create_dir(&copy)?;
                }
            }
        }
        Ok(Fingerprints::default())
    }
}

/// A number that changes when anything at or below `top` does, caches aside. `None` past the budget.
pub(super) fn fingerprint(top: &Path, mut budget: Budget) -> Option<u64> {
    let mut sum = 0_u64;
    let mut pending = vec![top.to_path_buf()];
    while let Some(path) = pending.pop() {
        budget.files = budget.files.checked_sub(1)?;
        let mut part = mix(0, path.as_os_str().as_encoded_bytes());
        if disk::is_real_dir(&path) {
            pending.extend(children(&path).take(budget.files.saturating_add(1)).map(|item| item.path()));
        } else {
            let stamp = Stamp::at(&path);
            budget.bytes = budget.bytes.checked_sub(stamp.size)?;
            part = mix(part, &stamp.to_bytes());
        }
        sum = sum.wrapping_add(part);
    }
    Some(sum)
}

pub(super) fn children(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    let items = fs::read_dir(folder).into_iter().flatten().flatten();
    items.filter(|item| !ignored::is_cache(&name::from_os(&item.file_name())))
}

pub(super) fn ensure_link(target: &Path, link: &Path) -> io::Result<()> {
    if fs::read_link(link).is_ok_and(|now| now == target) {
        return Ok(());
    }
    disk::remove(link)?;
    symlink(target, link)
}

/// On Windows most users may link only to folders, so a file is copied.
fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    match collie_host::disk::link(target, link) {
        Err(_) if cfg!(windows) && target.is_file() => copy_file(target, link, None),
        linked => linked,
    }
}

/// The tops of the user's workspace and of its copy.
#[derive(Clone, Copy)]
pub(super) struct Roots<'a> {
    pub from: &'a Path,
    pub to: &'a Path,
    pub layout: Layout,
}

impl Roots<'_> {
    pub fn copy(self, original: &Path, copy: &Path) -> io::Result<()> {
        if let Some(target) = self.target_in_copy(original) {
            symlink(&target, copy)
        } else if original.is_dir() {
            fs::create_dir(copy)?;
            // A nested repository's `.git` may be a pointer to the user's own.
            let mut items = children(original).filter(|item| item.file_name() != ".git");
            items.try_for_each(|item| self.copy(&item.path(), &copy.join(item.file_name())))
        } else {
            copy_file(original, copy, Some(UNIX_EPOCH + LONG_AGO))?;
            if self.layout != Layout::Overlay {
                plug_n_play::repoint_package_map(original, copy, self.from)?;
            }
            Ok(())
        }
    }

    /// Where the copy of `link` should point: into the copy if it leads into the project, and else to the
    /// same place. `None` if it is no link.
    pub fn target_in_copy(self, link: &Path) -> Option<PathBuf> {
        let target = fs::read_link(link).ok()?;
        if self.layout == Layout::Overlay {
            return Some(target);
        }
        let resolved = normalize(&link.parent()?.join(&target));
        Some(
            resolved.strip_prefix(self.from).map_or_else(|_| resolved.clone(), |inside| self.to.join(inside)),
        )
    }
}
