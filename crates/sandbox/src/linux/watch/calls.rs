//! The system calls that change files, and where each has its paths.

use collie_protocol::FileChange;
use libc::{c_int, c_long, seccomp_notif};

use super::process::{Last, Process, Unreadable};

/// Opening with any of these can change a file.
pub(super) const WRITING: c_int = libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC;
const SYS_FCHMODAT2: c_long = 452;

/// Which arguments name a file.
#[derive(Clone, Copy)]
pub(super) enum Name {
    Path(usize),
    /// A folder's descriptor, and after it a path from there.
    At(usize),
    Descriptor(usize),
}

#[derive(Clone, Copy)]
pub(super) enum Action {
    /// Its flags are in this argument.
    Open(usize),
    /// `openat2`, whose flags start the structure that its third argument points to.
    OpenHow,
    Write,
    Make,
    Mode,
    Remove,
    MoveTo(Name),
}

pub(super) const CALLS: &[(c_long, Name, Action)] = &[
    (libc::SYS_openat, Name::At(0), Action::Open(2)),
    (libc::SYS_openat2, Name::At(0), Action::OpenHow),
    (libc::SYS_truncate, Name::Path(0), Action::Write),
    (libc::SYS_mkdirat, Name::At(0), Action::Make),
    (libc::SYS_mknodat, Name::At(0), Action::Make),
    (libc::SYS_linkat, Name::At(2), Action::Make),
    (libc::SYS_symlinkat, Name::At(1), Action::Make),
    (libc::SYS_fchmod, Name::Descriptor(0), Action::Mode),
    (libc::SYS_fchmodat, Name::At(0), Action::Mode),
    (SYS_FCHMODAT2, Name::At(0), Action::Mode),
    (libc::SYS_unlinkat, Name::At(0), Action::Remove),
    (libc::SYS_renameat2, Name::At(0), Action::MoveTo(Name::At(2))),
    #[cfg(target_arch = "aarch64")]
    (38, Name::At(0), Action::MoveTo(Name::At(2))), // renameat
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_renameat, Name::At(0), Action::MoveTo(Name::At(2))),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_rename, Name::Path(0), Action::MoveTo(Name::Path(1))),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_open, Name::Path(0), Action::Open(1)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_creat, Name::Path(0), Action::Write),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_mkdir, Name::Path(0), Action::Make),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_mknod, Name::Path(0), Action::Make),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_link, Name::Path(1), Action::Make),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_symlink, Name::Path(1), Action::Make),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_chmod, Name::Path(0), Action::Mode),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_unlink, Name::Path(0), Action::Remove),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_rmdir, Name::Path(0), Action::Remove),
];

/// None if the call names no file that could change, as when it is about to fail.
pub(super) fn read(call: &seccomp_notif) -> Option<FileChange> {
    let &(_, name, action) = CALLS.iter().find(|(number, ..)| *number == c_long::from(call.data.nr))?;
    change(Process(call.pid), &call.data.args, name, action).unwrap_or(Some(FileChange::Unknown))
}

fn change(
    process: Process,
    arguments: &[u64; 6],
    name: Name,
    action: Action,
) -> Result<Option<FileChange>, Unreadable> {
    let path = |name, last| match name {
        Name::Path(at) => process.path(libc::AT_FDCWD, arguments[at], last),
        Name::At(at) => process.path(arguments[at] as c_int, arguments[at + 1], last),
        Name::Descriptor(at) => process.open_file(arguments[at] as c_int),
    };
    let opened = |flags: c_int| {
        // An unnamed file changes nothing until it is linked.
        if flags & WRITING == 0 || flags & libc::O_TMPFILE == libc::O_TMPFILE {
            return Ok(None);
        }
        path(name, if flags & (libc::O_NOFOLLOW | libc::O_EXCL) == 0 { Last::Followed } else { Last::Itself })
    };
    Ok(match action {
        Action::Open(flags) => opened(arguments[flags] as c_int)?.map(FileChange::Write),
        Action::OpenHow => opened(process.number(arguments[2])? as c_int)?.map(FileChange::Write),
        Action::Write => path(name, Last::Followed)?.map(FileChange::Write),
        Action::Make => path(name, Last::Itself)?.map(FileChange::Write),
        Action::Mode => path(name, Last::Followed)?.map(FileChange::Mode),
        Action::Remove => path(name, Last::Itself)?.map(FileChange::Remove),
        Action::MoveTo(to) => {
            let both = path(name, Last::Itself)?.zip(path(to, Last::Itself)?);
            both.map(|(from, to)| FileChange::Move { from, to })
        }
    })
}
