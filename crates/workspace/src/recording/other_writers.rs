//! Notices someone else writing a file while a command has it open, as happens to a database or a log. Nothing
//! says who wrote what, but each writer closes the file once, so more closings than announced openings mean a second.

use std::path::Path;

use crate::state::PathStatus;

/// One file that a command has opened in place.
pub(super) struct Opened {
    watch: Option<i32>,
    inode: u64,
    /// How many openings have been announced.
    pub count: usize,
    had_a_writer: bool,
}

#[derive(Default)]
pub(super) struct OtherWriters(system::Closings);

impl OtherWriters {
    /// None unless `status` is of a file.
    pub fn watch(&mut self, path: &Path, status: PathStatus) -> Option<Opened> {
        let PathStatus::File { stamp, .. } = status else { return None };
        let had_a_writer = crate::disk::is_open_for_writing(path) == Some(true);
        Some(Opened { watch: self.0.watch(path), inode: stamp.inode, count: 0, had_a_writer })
    }

    /// The system counts closings that follow each other as one until they are read, so call this often.
    pub fn catch_up(&mut self) {
        self.0.catch_up();
    }

    /// Whether someone else wrote the file too, or put another in its place. It is no longer watched afterwards.
    pub fn had_another_writer(&mut self, opened: &Opened, now: PathStatus) -> bool {
        let closings = opened.watch.map_or(0, |watch| self.0.take(watch));
        let is_replaced = !matches!(now, PathStatus::File { stamp, .. } if stamp.inode == opened.inode);
        opened.had_a_writer || is_replaced || closings > opened.count
    }
}

#[cfg(target_os = "linux")]
mod system {
    use std::collections::HashMap;
    use std::mem::MaybeUninit;
    use std::os::fd::OwnedFd;

    use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};

    #[derive(Default)]
    pub struct Closings {
        inotify: Option<OwnedFd>,
        counts: HashMap<i32, usize>,
    }

    impl Closings {
        pub fn watch(&mut self, path: &super::Path) -> Option<i32> {
            if self.inotify.is_none() {
                self.inotify = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok();
            }
            let flags = WatchFlags::CLOSE_WRITE | WatchFlags::DONT_FOLLOW;
            inotify::add_watch(self.inotify.as_ref()?, path, flags).ok()
        }

        pub fn catch_up(&mut self) {
            let (Some(inotify), mut buffer) = (&self.inotify, [MaybeUninit::uninit(); 4096]) else { return };
            let mut events = inotify::Reader::new(inotify, &mut buffer);
            while let Ok(event) = events.next() {
                if event.events().contains(ReadFlags::CLOSE_WRITE) {
                    *self.counts.entry(event.wd()).or_default() += 1;
                }
            }
        }

        pub fn take(&mut self, watch: i32) -> usize {
            self.catch_up();
            let _ = self.inotify.as_ref().map(|inotify| inotify::remove_watch(inotify, watch));
            self.counts.remove(&watch).unwrap_or_default()
        }
    }
}

/// No command is watched here, so none announces that it opens a file.
#[cfg(not(target_os = "linux"))]
mod system {
    #[derive(Default)]
    pub struct Closings(());

    impl Closings {
        pub fn watch(&mut self, _: &super::Path) -> Option<i32> {
            None
        }

        pub fn catch_up(&mut self) {}

        pub fn take(&mut self, _: i32) -> usize {
            0
        }
    }
}
