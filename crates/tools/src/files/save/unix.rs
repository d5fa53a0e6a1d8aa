//! A file is replaced by a twin that has its owner, its mode and its attributes.

use std::fs::{File, Metadata, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::Path;

use rustix::fs::{Access, XattrFlags, fgetxattr, flistxattr, fsetxattr};
use tempfile::NamedTempFile;

use super::{fill, folder_of, overwrite};
use crate::files::disk;

/// The most that Linux allows for a list of extended attributes, or for one value.
const MAX_ATTRIBUTE_BYTES: usize = 64 << 10;

/// `real` must not be a link: that would be replaced rather than followed.
pub(crate) fn replace(real: &Path, old: &[u8], new: &[u8]) -> io::Result<()> {
    let original = disk::open(real)?;
    let metadata = original.metadata()?;
    // A rename would get round the file's own mode.
    if metadata.permissions().readonly() || rustix::fs::access(real, Access::WRITE_OK).is_err() {
        return Err(io::Error::new(ErrorKind::PermissionDenied, "it is read-only"));
    }
    if metadata.nlink() > 1 {
        return overwrite(real, old, new);
    }
    let renamed = twin(real, &metadata).and_then(|mut draft| {
        fill(&mut draft, new)?;
        draft.as_file().set_permissions(metadata.permissions())?;
        copy_attributes(&original, draft.as_file());
        draft.persist(real).map(drop).map_err(|failure| failure.error)
    });
    match renamed {
        // The owner cannot be kept, the folder is closed, or the file is a mount point.
        Err(cause) if matches!(cause.kind(), ErrorKind::PermissionDenied | ErrorKind::ResourceBusy) => {
            overwrite(real, old, new)
        }
        other => other,
    }
}

fn twin(real: &Path, metadata: &Metadata) -> io::Result<NamedTempFile> {
    let draft = spare_file(folder_of(real), ".collie-", 0o600)?;
    let own = draft.as_file().metadata()?;
    if (own.uid(), own.gid()) != (metadata.uid(), metadata.gid()) {
        fchown(draft.as_file(), Some(metadata.uid()), Some(metadata.gid()))?;
    }
    Ok(draft)
}

pub(super) fn spare_file(folder: &Path, prefix: &str, mode: u32) -> io::Result<NamedTempFile> {
    tempfile::Builder::new().prefix(prefix).permissions(Permissions::from_mode(mode)).tempfile_in(folder)
}

/// Access lists and labels live here. One that cannot be copied is no reason to lose the edit.
fn copy_attributes(from: &File, to: &File) {
    let mut names = vec![0u8; MAX_ATTRIBUTE_BYTES];
    let length = flistxattr(from, &mut names[..]).unwrap_or(0);
    for name in names[..length].split(|byte| *byte == 0).filter(|name| !name.is_empty()) {
        let mut value = vec![0u8; MAX_ATTRIBUTE_BYTES];
        if let Ok(length) = fgetxattr(from, name, &mut value[..]) {
            let _ = fsetxattr(to, name, &value[..length], XattrFlags::empty());
        }
    }
}
