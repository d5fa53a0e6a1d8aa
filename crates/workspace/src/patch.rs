//! Changes as line counts and as a patch.

use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, DiffTag};

pub use collie_protocol::FileStat;

use crate::Error;
use crate::error::Result;
use crate::{Change, Entry, Kind, Workspace, name};

/// Past this, a diff is still right but no longer the shortest.
const DIFF_TIME: Duration = Duration::from_millis(500);

impl Workspace {
    pub fn diffstat(&self, changes: &[Change]) -> Result<Vec<FileStat>> {
        let text = |entry: Option<Entry>| {
            let Some(entry) = entry else { return Some(Vec::new()) };
            (!self.is_large(entry.size)).then(|| self.read(&entry).ok())?.filter(|content| is_text(content))
        };
        let stat = |change: &Change| {
            let mut stat = FileStat { path: change.path.clone(), added: 0, removed: 0, binary: true };
            if let (Some(before), Some(after)) = (text(change.before), text(change.after)) {
                stat.binary = false;
                for op in diff(&lines(&before), &lines(&after)).iter().filter(|op| op.tag() != DiffTag::Equal)
                {
                    stat.removed += op.old_range().len();
                    stat.added += op.new_range().len();
                }
            }
            stat
        };
        Ok(changes.iter().map(stat).collect())
    }

    /// A patch that `git apply` takes, in or out of a repository. Binary files go in as raw lines, as with
    /// `git diff --text`, so the result is for a file and not for a terminal.
    pub fn patch(&self, changes: &[Change]) -> Result<Vec<u8>> {
        let mut out = Vec::new();
        for Change { path, before, after } in changes.iter().filter(|change| change.before != change.after) {
            let is_link = |entry: &Entry| entry.kind == Kind::Symlink;
            if before.zip(*after).is_some_and(|(before, after)| is_link(&before) != is_link(&after)) {
                self.write_file_patch(&mut out, path, *before, None)?;
                self.write_file_patch(&mut out, path, None, *after)?;
            } else {
                self.write_file_patch(&mut out, path, *before, *after)?;
            }
        }
        Ok(out)
    }

    fn write_file_patch(
        &self,
        out: &mut Vec<u8>,
        path: &str,
        before: Option<Entry>,
        after: Option<Entry>,
    ) -> Result<()> {
        let (old_name, new_name) = (quote("a/", path), quote("b/", path));
        let modes = match (before.map(mode), after.map(mode)) {
            (None, Some(new)) => format!("new file mode {new}\n"),
            (Some(old), None) => format!("deleted file mode {old}\n"),
            (Some(old), Some(new)) if old != new => format!("old mode {old}\nnew mode {new}\n"),
            _ => String::new(),
        };
        out.extend(format!("diff --git {old_name} {new_name}\n{modes}").bytes());
        let read = |entry: Entry| self.read(&entry).map_err(|_| Error::NotKept(vec![path.into()]));
        let content = |entry: Option<Entry>| entry.map_or(Ok(Vec::new()), read);
        let (old, new) = (content(before)?, content(after)?);
        if old != new {
            let old_name = if before.is_some() { &old_name } else { "/dev/null" };
            let new_name = if after.is_some() { &new_name } else { "/dev/null" };
            out.extend(format!("--- {old_name}\n+++ {new_name}\n").bytes());
            write_hunks(out, &lines(&old), &lines(&new));
        }
        Ok(())
    }
}

fn mode(entry: Entry) -> &'static str {
    match entry.kind {
        Kind::File => "100644",
        Kind::Executable => "100755",
        Kind::Symlink => "120000",
    }
}

/// The path as git writes it: in quotes with octal escapes, unless it is plain.
fn quote(prefix: &str, path: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_graphic() && byte != b'"' && byte != b'\\';
    if path.bytes().all(is_plain) {
        return format!("{prefix}{path}");
    }
    let escape = |byte: &u8| match *byte {
        byte if is_plain(byte) || byte == b' ' => char::from(byte).to_string(),
        byte => format!("\\{byte:03o}"),
    };
    format!("\"{prefix}{}\"", name::to_bytes(path).iter().map(escape).collect::<String>())
}

pub(crate) fn is_text(content: &[u8]) -> bool {
    !content.iter().take(8000).any(|byte| *byte == 0)
}

pub(crate) fn lines(content: &[u8]) -> Vec<&[u8]> {
    content.split_inclusive(|byte| *byte == b'\n').collect()
}

pub(crate) fn diff(old: &[&[u8]], new: &[&[u8]]) -> Vec<DiffOp> {
    similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, Some(Instant::now() + DIFF_TIME))
}

fn write_hunks(out: &mut Vec<u8>, old: &[&[u8]], new: &[&[u8]]) {
    for hunk in similar::group_diff_ops(diff(old, new), 3) {
        out.extend(format!("{}\n", similar::udiff::UnifiedHunkHeader::new(&hunk)).bytes());
        for op in hunk {
            let (old, new) = (&old[op.old_range()], &new[op.new_range()]);
            let sides = if op.tag() == DiffTag::Equal {
                [(b' ', old), (b' ', &[])]
            } else {
                [(b'-', old), (b'+', new)]
            };
            for (sign, line) in
                sides.iter().flat_map(|(sign, lines)| lines.iter().map(move |line| (sign, line)))
            {
                out.push(*sign);
                out.extend_from_slice(line);
                if !line.ends_with(b"\n") {
                    out.extend_from_slice(b"\n\\ No newline at end of file\n");
                }
            }
        }
    }
}
