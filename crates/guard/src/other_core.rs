//! Gets a new thread running beside the one that started it.

use std::thread::JoinHandle;

/// Linux may queue a new thread behind its parent, and a hook is over before the kernel spreads them out. The thread is
/// moved only once, and may then run anywhere. A failure costs nothing but time.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
pub(crate) fn move_to_another_core<T>(thread: &JoinHandle<T>) {
    use std::os::unix::thread::JoinHandleExt;

    let (thread, size) = (thread.as_pthread_t() as libc::pthread_t, size_of::<libc::cpu_set_t>());
    // SAFETY: zeros are an empty set, each set is `size` bytes long, and the handle keeps the thread's id valid.
    unsafe {
        let (mut allowed, here): (libc::cpu_set_t, _) = (std::mem::zeroed(), libc::sched_getcpu());
        if libc::sched_getaffinity(0, size, &mut allowed) == 0 && (0..size * 8).contains(&(here as usize)) {
            let mut others = allowed;
            libc::CPU_CLR(here as usize, &mut others);
            libc::pthread_setaffinity_np(thread, size, &others);
            libc::pthread_setaffinity_np(thread, size, &allowed);
        }
    }
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn move_to_another_core<T>(_: &JoinHandle<T>) {}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::sync::mpsc;
    use std::thread;

    #[test]
    fn a_moved_thread_may_still_use_every_core() {
        let (moved, is_moved) = mpsc::channel();
        let other = thread::spawn(move || is_moved.recv().map(|()| thread::available_parallelism().unwrap()));
        super::move_to_another_core(&other);
        moved.send(()).unwrap();
        assert_eq!(other.join().unwrap(), Ok(thread::available_parallelism().unwrap()));
    }
}
