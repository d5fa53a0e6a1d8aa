//! Where a path really leads, and what kind of place that is.

use std::path::{Path, PathBuf};

#[cfg(windows)]
use collie_host::disk::destination as resolve;
use collie_host::disk::is_ordinary_path;

use crate::Policy;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum PathClass {
    /// The workspace, the temp folder, or a folder that the user made writable.
    Open,
    /// Inside an open folder, but under `.git` or `.collie`.
    Control,
    Outside,
    Hidden,
    Unknown,
}

/// The links in a policy's folders are resolved only when asked, since most commands name no path.
impl Policy {
    /// The place that the absolute `path` leads to, and its real name.
    pub(crate) fn locate(&self, path: &Path) -> (PathClass, PathBuf) {
        let Some(real) = self.follow(path) else { return (PathClass::Unknown, path.into()) };
        let place = match self.classify(&real) {
            // `.git/hooks` may be a link to an ordinary folder, and git runs what is there all the same.
            PathClass::Open if path.strip_prefix(&self.root).is_ok_and(is_control) => PathClass::Control,
            place => place,
        };
        (place, real)
    }

    /// Like [`Self::locate`], for an act on the last name itself, which is not followed if it is a link.
    pub(crate) fn locate_entry(&self, path: &Path) -> (PathClass, PathBuf) {
        match (path.parent().and_then(|folder| self.follow(folder)), path.file_name()) {
            // On Windows the last name may be another in a different case, or a short one.
            (Some(folder), Some(name)) if cfg!(unix) || path.is_symlink() => {
                (self.classify(&folder.join(name)), folder.join(name))
            }
            _ => self.locate(path),
        }
    }

    /// Whether deleting `real` takes with it a folder that holds more than this project's files.
    pub(crate) fn holds_shared_folder(&self, real: &Path) -> bool {
        let mut shared = self.temp_folders().chain([settled(&self.home)]);
        shared.any(|folder| folder.starts_with(real) && (folder == real || !real.starts_with(&self.root)))
            || self.root.parent().is_some_and(|above| above.starts_with(real))
    }

    fn follow(&self, path: &Path) -> Option<PathBuf> {
        let is_ordinary = |path: &Path| is_ordinary_path(path, &self.root);
        is_ordinary(path).then(|| resolve(path)).flatten().filter(|real| is_ordinary(real))
    }

    fn classify(&self, real: &Path) -> PathClass {
        let Policy { root, home, hidden, writable, .. } = self;
        if is_process_file(real) || hidden.covers(real) {
            return PathClass::Hidden;
        }
        let outside_home = |temp: &PathBuf| {
            let home = settled(home);
            !(home.starts_with(temp) && real.starts_with(home))
        };
        let open = [root.clone()].into_iter().chain(writable.iter().map(|path| settled(path)));
        let mut open = open.chain(self.temp_folders().filter(outside_home));
        match open.find_map(|folder| real.strip_prefix(folder).ok()) {
            Some(inner) if is_control(inner) => PathClass::Control,
            Some(_) => PathClass::Open,
            None => PathClass::Outside,
        }
    }

    fn temp_folders(&self) -> impl Iterator<Item = PathBuf> {
        // macOS gives each user a temp folder, and programs use `/tmp` all the same.
        let common = cfg!(target_os = "macos").then_some(Path::new("/tmp"));
        [self.temp.as_path()].into_iter().chain(common).map(settled)
    }
}

fn is_control(inner: &Path) -> bool {
    inner.iter().any(|name| name.eq_ignore_ascii_case(".git") || name.eq_ignore_ascii_case(".collie"))
}

/// File tools run inside Collie, so these would show them its environment and memory.
fn is_process_file(real: &Path) -> bool {
    let first = real.strip_prefix("/proc").ok().and_then(|inner| inner.iter().next()?.to_str());
    first.is_some_and(|name| name == "kcore" || name.bytes().all(|byte| byte.is_ascii_digit()))
}

fn settled(path: &Path) -> PathBuf {
    resolve(path).unwrap_or_else(|| path.into())
}

/// `path` as the kernel would follow it, even through dangling links and folders yet to be made.
#[cfg(unix)]
fn resolve(path: &Path) -> Option<PathBuf> {
    use std::ffi::OsString;
    use std::io::ErrorKind;

    /// As many as Linux follows in one path.
    const MAX_LINKS: usize = 40;

    let mut ahead: Vec<OsString> = path.iter().rev().map(Into::into).collect();
    let mut real = PathBuf::new();
    let mut links = 0;
    while let Some(name) = ahead.pop() {
        if name == ".." {
            real.pop();
            continue;
        }
        if name == "." {
            continue;
        }
        real.push(name);
        match real.symlink_metadata() {
            Ok(metadata) if metadata.is_symlink() => {
                links += 1;
                ahead.extend(
                    real.read_link().ok().filter(|_| links <= MAX_LINKS)?.iter().rev().map(Into::into),
                );
                real.pop();
            }
            // Where names ignore case, only the disk knows that `.SSH` is `.ssh`.
            Ok(_) if !cfg!(target_os = "linux") => real = real.canonicalize().ok()?,
            Ok(_) => {}
            Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {}
            Err(_) => return None,
        }
    }
    Some(real)
}
