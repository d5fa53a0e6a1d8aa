//! The system calls that change files, and where each has its paths.

use libc::{c_int, c_long, seccomp_notif};

use super::Attempt;
use super::filter::{ARCHITECTURE, X32_BIT};
use super::process::{Last, Process, Unreadable};

/// Opening with any of these can change a file.
pub(super) const WRITING: c_int = libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC;
/// `FS_IOC_SETFLAGS` and `FS_IOC_FSSETXATTR`, which `chattr` uses.
pub(super) const ATTRIBUTE_REQUESTS: [u32; 2] = [0x4008_6602, 0x401c_5820];
const SYS_FCHMODAT2: c_long = 452;
const SYS_SETXATTRAT: c_long = 463;
const SYS_REMOVEXATTRAT: c_long = 466;
const SYS_FILE_SETATTR: c_long = 469;

/// Whether a call acts on a link at the end of its path, or on what that leads to.
#[derive(Clone, Copy)]
pub(super) enum Follows {
    Always,
    Never,
    /// Unless this argument has `AT_SYMLINK_NOFOLLOW`.
    ByFlags(usize),
}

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
    MakeFolder,
    /// The file that gets a second name.
    LinkFrom(Name),
    Mode(Follows),
    Attributes(Follows),
    /// `ioctl`, with one of [`ATTRIBUTE_REQUESTS`].
    Control,
    Remove,
    MoveTo(Name),
}

pub(super) const CALLS: &[(c_long, Name, Action)] = &[
    (libc::SYS_openat, Name::At(0), Action::Open(2)),
    (libc::SYS_openat2, Name::At(0), Action::OpenHow),
    (libc::SYS_truncate, Name::Path(0), Action::Write),
    (libc::SYS_mkdirat, Name::At(0), Action::MakeFolder),
    (libc::SYS_mknodat, Name::At(0), Action::Make),
    (libc::SYS_linkat, Name::At(2), Action::LinkFrom(Name::At(0))),
    (libc::SYS_symlinkat, Name::At(1), Action::Make),
    (libc::SYS_fchmod, Name::Descriptor(0), Action::Mode(Follows::Always)),
    (libc::SYS_fchmodat, Name::At(0), Action::Mode(Follows::Always)),
    (SYS_FCHMODAT2, Name::At(0), Action::Mode(Follows::ByFlags(3))),
    (libc::SYS_fchown, Name::Descriptor(0), Action::Attributes(Follows::Always)),
    (libc::SYS_fchownat, Name::At(0), Action::Attributes(Follows::ByFlags(4))),
    (libc::SYS_utimensat, Name::At(0), Action::Attributes(Follows::ByFlags(3))),
    (libc::SYS_setxattr, Name::Path(0), Action::Attributes(Follows::Always)),
    (libc::SYS_lsetxattr, Name::Path(0), Action::Attributes(Follows::Never)),
    (libc::SYS_fsetxattr, Name::Descriptor(0), Action::Attributes(Follows::Always)),
    (libc::SYS_removexattr, Name::Path(0), Action::Attributes(Follows::Always)),
    (libc::SYS_lremovexattr, Name::Path(0), Action::Attributes(Follows::Never)),
    (libc::SYS_fremovexattr, Name::Descriptor(0), Action::Attributes(Follows::Always)),
    (SYS_SETXATTRAT, Name::At(0), Action::Attributes(Follows::ByFlags(2))),
    (SYS_REMOVEXATTRAT, Name::At(0), Action::Attributes(Follows::ByFlags(2))),
    (SYS_FILE_SETATTR, Name::At(0), Action::Attributes(Follows::ByFlags(4))),
    (libc::SYS_ioctl, Name::Descriptor(0), Action::Control),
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
    (libc::SYS_mkdir, Name::Path(0), Action::MakeFolder),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_mknod, Name::Path(0), Action::Make),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_link, Name::Path(1), Action::LinkFrom(Name::Path(0))),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_symlink, Name::Path(1), Action::Make),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_chmod, Name::Path(0), Action::Mode(Follows::Always)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_chown, Name::Path(0), Action::Attributes(Follows::Always)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_lchown, Name::Path(0), Action::Attributes(Follows::Never)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_utime, Name::Path(0), Action::Attributes(Follows::Always)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_utimes, Name::Path(0), Action::Attributes(Follows::Always)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_futimesat, Name::At(0), Action::Attributes(Follows::Always)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_unlink, Name::Path(0), Action::Remove),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_rmdir, Name::Path(0), Action::Remove),
];

/// None if the call names no file that could change, as when it is about to fail.
pub(super) fn read(call: &seccomp_notif, process: Process) -> Option<Attempt> {
    if call.data.arch != ARCHITECTURE || call.data.nr as u32 & X32_BIT != 0 {
        return Some(Attempt::Unknown);
    }
    let &(_, name, action) = CALLS.iter().find(|(number, ..)| *number == c_long::from(call.data.nr))?;
    attempt(process, &call.data.args, name, action).unwrap_or(Some(Attempt::Unknown))
}

fn attempt(
    process: Process,
    arguments: &[u64; 6],
    name: Name,
    action: Action,
) -> Result<Option<Attempt>, Unreadable> {
    let path = |name, last| match name {
        Name::Path(at) => process.path(libc::AT_FDCWD, arguments[at], last),
        Name::At(at) => process.path(arguments[at] as c_int, arguments[at + 1], last),
        Name::Descriptor(at) => process.open_file(arguments[at] as c_int),
    };
    let has_flag = |at: usize, flag: c_int| arguments[at] as c_int & flag != 0;
    let last = |follows| match follows {
        Follows::Never => Last::Itself,
        Follows::ByFlags(at) if has_flag(at, libc::AT_SYMLINK_NOFOLLOW) => Last::Itself,
        _ => Last::Followed,
    };
    let opened = |flags: c_int| {
        // An unnamed file changes nothing until it is linked.
        if flags & libc::O_TMPFILE == libc::O_TMPFILE {
            return Ok(None);
        }
        let is_new = flags & (libc::O_CREAT | libc::O_EXCL) == libc::O_CREAT | libc::O_EXCL;
        let file =
            path(name, if is_new || flags & libc::O_NOFOLLOW != 0 { Last::Itself } else { Last::Followed })?;
        Ok(file.map(if flags & WRITING == 0 { Attempt::Read } else { Attempt::Write }))
    };
    Ok(match action {
        Action::Open(flags) => opened(arguments[flags] as c_int)?,
        Action::OpenHow => opened(process.number(arguments[2])? as c_int)?,
        Action::Write => path(name, Last::Followed)?.map(Attempt::Write),
        Action::Make => path(name, Last::Itself)?.map(Attempt::Write),
        Action::MakeFolder => path(name, Last::Itself)?.map(Attempt::MakeFolder),
        Action::LinkFrom(from) => {
            let is_followed = matches!(from, Name::At(_)) && has_flag(4, libc::AT_SYMLINK_FOLLOW);
            let from = path(from, if is_followed { Last::Followed } else { Last::Itself })?;
            from.zip(path(name, Last::Itself)?).map(|(from, to)| Attempt::Link { from, to })
        }
        Action::Mode(follows) => path(name, last(follows))?.map(Attempt::Mode),
        Action::Attributes(follows) => path(name, last(follows))?.map(Attempt::Attributes),
        Action::Control => path(name, Last::Followed)?.map(Attempt::Attributes),
        Action::Remove => path(name, Last::Itself)?.map(Attempt::Remove),
        Action::MoveTo(to) => {
            let both = path(name, Last::Itself)?.zip(path(to, Last::Itself)?);
            both.map(|(from, to)| Attempt::Move { from, to })
        }
    })
}
