//! File names as text. A byte that is not UTF-8 becomes one of the last 128 private-use characters,
//! so that every name has exactly one spelling and can be turned back.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use collie_host::disk::is_ordinary_name;
pub(crate) use collie_protocol::path::split;

const ESCAPE_BASE: u32 = 0x10_FF00;
/// Every escape starts with this byte, which next to no real name holds.
const ESCAPE_LEAD: u8 = 0xF4;

/// Marks a one-off copy, and says which of its paths are the tree's and which are lent.
pub(crate) const COPY_MARKER: &str = ".collie-copy";
/// A file on its way into place, where it cannot be renamed there straight from the state folder.
pub(crate) const STAGING: &str = ".collie-staging";

fn escaped_byte(c: char) -> Option<u8> {
    u8::try_from(u32::from(c).checked_sub(ESCAPE_BASE)?).ok().filter(|byte| !byte.is_ascii())
}

pub(crate) fn from_bytes(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes)
        && !bytes.contains(&ESCAPE_LEAD)
    {
        return text.into();
    }
    let escape = |byte: &u8| char::from_u32(ESCAPE_BASE + u32::from(*byte));
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            match escaped_byte(c) {
                Some(_) => text.extend(c.to_string().as_bytes().iter().filter_map(escape)),
                None => text.push(c),
            }
        }
        text.extend(chunk.invalid().iter().filter_map(escape));
    }
    text.into()
}

pub(crate) fn from_os(name: &OsStr) -> Cow<'_, str> {
    from_bytes(name.as_encoded_bytes())
}

pub(crate) fn to_os(name: &str) -> Cow<'_, OsStr> {
    match to_bytes(name) {
        Cow::Borrowed(_) => OsStr::new(name).into(),
        #[cfg(unix)]
        Cow::Owned(bytes) => <OsString as std::os::unix::ffi::OsStringExt>::from_vec(bytes).into(),
        #[cfg(windows)]
        Cow::Owned(bytes) => OsString::from(&*String::from_utf8_lossy(&bytes)).into(),
    }
}

pub(crate) fn to_bytes(name: &str) -> Cow<'_, [u8]> {
    if !name.as_bytes().contains(&ESCAPE_LEAD) {
        return name.as_bytes().into();
    }
    let mut bytes = Vec::new();
    for c in name.chars() {
        match escaped_byte(c) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(c.to_string().bytes()),
        }
    }
    bytes.into()
}

/// A relative path as a tree spells it.
pub(crate) fn of_path(path: &Path) -> String {
    path.iter().map(from_os).collect::<Vec<_>>().join("/")
}

pub(crate) fn under(root: &Path, path: &str) -> PathBuf {
    match path {
        "" => root.into(),
        _ if cfg!(windows) => root.join(to_os(&path.replace('/', "\\"))),
        _ => root.join(to_os(path)),
    }
}

pub(crate) fn join(dir: &str, name: &str) -> String {
    if dir.is_empty() { name.into() } else { [dir, "/", name].concat() }
}

/// The folders that lead to `path`, outermost first.
pub(crate) fn parents(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end])
}

/// Whether `path` is `dir` or lies below it.
pub(crate) fn is_within(path: &str, dir: &str) -> bool {
    path.strip_prefix(dir).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Where version control systems other than git keep their records.
pub(crate) const OTHER_HISTORIES: [&str; 3] = [".hg", ".svn", ".jj"];

/// Names that no tree holds, at any depth.
pub(crate) fn is_reserved(name: &str) -> bool {
    name.eq_ignore_ascii_case(".git")
        || OTHER_HISTORIES.contains(&name)
        || matches!(name, COPY_MARKER | STAGING)
}

pub(crate) fn is_valid(path: &str) -> bool {
    // On Windows `GIT~1` is another name for `.git`.
    let is_alias =
        |name: &str| !is_ordinary_name(name) || (cfg!(windows) && name.eq_ignore_ascii_case("git~1"));
    let is_plain = |name| !matches!(name, "" | "." | "..") && !is_reserved(name) && !is_alias(name);
    !path.contains('\0') && path.split('/').all(is_plain)
}
