//! Says a [`Plan`] as a Landlock ruleset.
//!
//! Landlock only grants, and a grant covers everything beneath. So a folder that holds a hidden path
//! is split: its entries are granted one by one, all but the hidden one.

use std::collections::BTreeSet;
use std::fs;
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use landlock::{
    ABI, Access, AccessFs, BitFlags, PathBeneath, Ruleset, RulesetAttr, RulesetCreated, RulesetCreatedAttr,
    RulesetError, Scope, make_bitflags,
};
use rustix::fs::{CWD, FileType, Mode, OFlags, ResolveFlags};

use crate::SandboxError;
use crate::plan::Plan;

type Rights = BitFlags<AccessFs>;

/// Rights that an older kernel does not know are dropped by the `landlock` crate.
const NEWEST: ABI = ABI::V9;
const READ: Rights = make_bitflags!(AccessFs::{Execute | ReadFile});
const DEVICE: Rights = make_bitflags!(AccessFs::{ReadFile | WriteFile | Truncate | IoctlDev});

/// The rest of `/dev` is closed even to reading, since root could read hidden files off the disk itself.
const DEVICES: &[&str] = &[
    "null",
    "zero",
    "full",
    "random",
    "urandom",
    "tty",
    "ptmx",
    "pts",
    "dri",
    "kfd",
    "dxg",
    "nvidiactl",
    "nvidia-uvm",
    "nvidia0",
    "nvidia1",
    "nvidia2",
    "nvidia3",
    "nvidia4",
    "nvidia5",
    "nvidia6",
    "nvidia7",
];
const USER_LOOKUP_SOCKETS: &[&str] = &["/run/systemd/userdb", "/var/lib/sss/pipes/nss"];
const HOST_LOOKUP_SOCKETS: &[&str] = &["/run/systemd/resolve", "/run/nscd", "/run/avahi-daemon"];

#[derive(Debug)]
pub(super) struct Rules {
    pub descriptor: Arc<OwnedFd>,
    split: Vec<(PathBuf, Stamp)>,
}

type Stamp = (i64, i64);

impl Rules {
    pub fn build(plan: &Plan) -> Result<Self, SandboxError> {
        let step = "building the Landlock rules";
        let builder = Builder::for_plan(plan).map_err(|cause| SandboxError::new(step, cause))?;
        let descriptor: Option<OwnedFd> = builder.ruleset.into();
        let descriptor = descriptor.ok_or_else(|| SandboxError::new(step, "the kernel made no ruleset"))?;
        Ok(Self { descriptor: Arc::new(descriptor), split: builder.split })
    }

    /// A new entry in a split folder, such as a freshly saved `~/.gitconfig`, has no rule yet.
    pub fn is_stale(&self) -> bool {
        self.split.iter().any(|(folder, then)| stamp(folder) != Some(*then))
    }
}

/// The paths to leave out. Where the listener can hold a command to the deny rules, they need no hole, which
/// would keep it from adding files beside a denied one.
pub(super) fn holes(plan: &Plan) -> Vec<PathBuf> {
    let denied = if plan.map.denied.is_empty() || crate::can_watch() {
        Vec::new()
    } else {
        plan.map.denied.existing()
    };
    [plan.map.closed(), denied].concat()
}

/// Every writable folder gets the same rights, because a rename may not gain any. They leave out sockets, as
/// ssh-agent and tmux listen in the temp folder.
fn write_rights() -> Rights {
    AccessFs::from_all(NEWEST) & !make_bitflags!(AccessFs::{ResolveUnix | MakeBlock | MakeChar | IoctlDev})
}

/// Those of a writable folder's rights that this version of Landlock knows, as the kernel takes them.
pub(super) fn write_rights_of(abi: libc::c_long) -> u64 {
    (write_rights() & AccessFs::from_all(ABI::from(i32::try_from(abi).unwrap_or(i32::MAX)))).bits()
}

fn stamp(folder: &Path) -> Option<Stamp> {
    fs::metadata(folder).ok().map(|metadata| (metadata.ctime(), metadata.ctime_nsec()))
}

struct Builder {
    ruleset: RulesetCreated,
    split: Vec<(PathBuf, Stamp)>,
}

impl Builder {
    fn for_plan(plan: &Plan) -> Result<Self, RulesetError> {
        let handled = Ruleset::default().handle_access(AccessFs::from_all(NEWEST))?;
        let mut builder =
            Self { ruleset: handled.scope(Scope::from_all(NEWEST))?.create()?, split: Vec::new() };
        let holes = holes(plan);
        let hidden: Vec<&Path> = holes.iter().map(PathBuf::as_path).collect();
        let is_denied = |path: &Path| plan.map.denied.matches(path);

        // Many tools list every folder above their own, so names cannot be hidden, only contents.
        builder.grant(Path::new("/"), AccessFs::ReadDir.into())?;
        // This splits the home folder even while it has no dot file, so that a later one is not granted.
        let (devices, any_dot_file) = (Path::new("/dev"), plan.map.home.join(".collie"));
        builder.grant_around(
            Path::new("/"),
            READ,
            &[hidden.as_slice(), &[devices, &any_dot_file]].concat(),
        )?;
        for path in plan.map.opened().iter().filter(|path| !is_denied(path)) {
            builder.grant_around(path, READ, &hidden)?;
        }
        for name in DEVICES {
            builder.grant(&Path::new("/dev").join(name), DEVICE)?;
        }

        let write = write_rights();
        let shared_memory = Some(Path::new("/dev/shm")).filter(|folder| !plan.holds_protected(folder));
        for folder in shared_memory.into_iter().chain([plan.temp.as_path()]) {
            builder.grant(folder, write)?;
        }
        for path in plan.writable.iter().filter(|path| !is_denied(path)) {
            let is_special =
                fs::metadata(path).is_ok_and(|metadata| !metadata.is_dir() && !metadata.is_file());
            builder.grant_around(
                path,
                if is_special { DEVICE | AccessFs::ResolveUnix } else { write },
                &hidden,
            )?;
        }

        let host_lookups = if plan.network { HOST_LOOKUP_SOCKETS } else { &[] };
        for path in USER_LOOKUP_SOCKETS.iter().chain(host_lookups) {
            builder.grant(Path::new(path), AccessFs::ResolveUnix.into())?;
        }
        Ok(builder)
    }

    /// Grants `rights` beneath `path`, except beneath the `holes` that lie inside it.
    fn grant_around(&mut self, path: &Path, rights: Rights, holes: &[&Path]) -> Result<(), RulesetError> {
        let holes: Vec<&Path> = holes.iter().copied().filter(|hole| hole.starts_with(path)).collect();
        let ways: BTreeSet<_> =
            holes.iter().filter_map(|hole| hole.strip_prefix(path).ok()?.iter().next()).collect();
        if ways.is_empty() {
            return self.grant(path, rights);
        }
        // A missing folder needs no watching: its coming changes the folder above.
        let Some(now) = stamp(path) else { return Ok(()) };
        self.split.push((path.into(), now));
        for entry in fs::read_dir(path).into_iter().flatten().flatten() {
            if !ways.contains(entry.file_name().as_os_str()) {
                self.grant(&entry.path(), rights)?;
            }
        }
        for way in ways.into_iter().map(|name| path.join(name)) {
            if !holes.contains(&way.as_path()) {
                self.grant_around(&way, rights, &holes)?;
            }
        }
        Ok(())
    }

    /// Skips a path that is missing or leads through a link: a command may have planted that link.
    fn grant(&mut self, path: &Path, rights: Rights) -> Result<(), RulesetError> {
        let flags = OFlags::PATH | OFlags::CLOEXEC;
        let opened = rustix::fs::openat2(CWD, path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS);
        let Ok(target) = opened else { return Ok(()) };
        let is_folder =
            rustix::fs::fstat(&target).is_ok_and(|stat| FileType::from_raw_mode(stat.st_mode).is_dir());
        let rights = if is_folder { rights } else { rights & AccessFs::from_file(NEWEST) };
        (&mut self.ruleset).add_rule(PathBeneath::new(target, rights)).map(drop)
    }
}
