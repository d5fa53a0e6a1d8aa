//! Finds the nested repositories that git's index records, which are those that git enters by itself.

use std::path::{Path, PathBuf};

use super::config;

const GITLINK: u32 = 0o160_000;
/// The times, the device, the inode, the mode, the owner, the group and the size.
const STAT_BYTES: usize = 40;
const MODE_AT: usize = 24;
const HAS_MORE_FLAGS: u8 = 0x40;

/// From the top of the working tree.
pub(crate) fn gitlinks(git_dir: &Path) -> Vec<PathBuf> {
    let index = git_dir.join("index");
    let Some(bytes) = index.is_file().then(|| std::fs::read(index).ok()).flatten() else { return Vec::new() };
    let settings = config::read(&super::shared_folder(git_dir).join("config"));
    let hash_bytes =
        if config::last(&settings, "extensions", "objectformat") == Some("sha256") { 32 } else { 20 };
    let mut found = Vec::new();
    read(&bytes, hash_bytes, &mut found);
    found
}

/// Stops at the first entry that is cut short.
fn read(bytes: &[u8], hash_bytes: usize, found: &mut Vec<PathBuf>) -> Option<()> {
    let number = |at: usize| Some(u32::from_be_bytes(bytes.get(at..at + 4)?.try_into().ok()?));
    let shares_prefixes = number(4)? == 4;
    let (mut start, mut name) = (12, Vec::new());
    for _ in 0..number(8)? {
        let flags = start + STAT_BYTES + hash_bytes;
        let mut at = flags + if bytes.get(flags)? & HAS_MORE_FLAGS == 0 { 2 } else { 4 };
        let dropped = if shares_prefixes { varint(bytes, &mut at)? } else { name.len() };
        name.truncate(name.len().checked_sub(dropped)?);
        let end = at + bytes.get(at..)?.iter().position(|byte| *byte == 0)?;
        name.extend(&bytes[at..end]);
        if number(start + MODE_AT)? == GITLINK {
            found.push(String::from_utf8_lossy(&name).as_ref().into());
        }
        start = if shares_prefixes { end + 1 } else { start + (end + 1 - start).next_multiple_of(8) };
    }
    Some(())
}

fn varint(bytes: &[u8], at: &mut usize) -> Option<usize> {
    let mut value = 0_usize;
    loop {
        let byte = *bytes.get(*at)?;
        *at += 1;
        value |= usize::from(byte & 0x7f);
        if byte & 0x80 == 0 {
            return Some(value);
        }
        value = value.checked_add(1)?.checked_mul(128)?;
    }
}
