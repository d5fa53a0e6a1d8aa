//! Gets a new thread running beside the one that started it.
//!
//! Linux may queue a new thread behind its parent, and a short walk is over before the kernel spreads them out.

/// The core of the thread that starts another.
#[derive(Clone, Copy)]
pub struct ParentCore(Option<usize>);

/// Calls `spawn`, whose thread has to do its work through [`ParentCore::leave_and`], and lets that thread begin.
pub fn beside<T>(spawn: impl FnOnce(ParentCore) -> T) -> T {
    let handle = spawn(ParentCore(current()));
    std::thread::yield_now();
    handle
}

impl ParentCore {
    /// Moves this thread off its parent's core, once, and does `work`. A failure to move costs nothing but time.
    pub fn leave_and<T>(self, work: impl FnOnce() -> T) -> T {
        if let Some(core) = self.0.filter(|core| Some(*core) == current()) {
            leave(core);
        }
        work()
    }
}

#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn current() -> Option<usize> {
    // SAFETY: it takes no arguments.
    usize::try_from(unsafe { libc::sched_getcpu() }).ok()
}

#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn leave(core: usize) {
    let size = size_of::<libc::cpu_set_t>();
    // SAFETY: zeros are an empty set, each set is `size` bytes long, and `core` is within one.
    unsafe {
        let mut allowed: libc::cpu_set_t = std::mem::zeroed();
        if core < size * 8 && libc::sched_getaffinity(0, size, &mut allowed) == 0 {
            let mut others = allowed;
            libc::CPU_CLR(core, &mut others);
            libc::sched_setaffinity(0, size, &others);
            libc::sched_setaffinity(0, size, &allowed);
        }
    }
}

#[cfg(not(target_os = "linux"))]
fn current() -> Option<usize> {
    None
}

#[cfg(not(target_os = "linux"))]
fn leave(_: usize) {}

#[cfg(test)]
mod tests {
    use std::thread::available_parallelism;

    use super::*;

    #[test]
    fn a_moved_thread_may_still_use_every_core() {
        let before = available_parallelism().unwrap();
        assert_eq!(ParentCore(current()).leave_and(available_parallelism).unwrap(), before);
    }
}
