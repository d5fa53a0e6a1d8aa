//! Spreads a recursive walk over the cores, starting threads only where there is enough to do.

use std::sync::LazyLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicIsize, AtomicUsize};
use std::{panic, thread};

use crate::other_core::beside;

/// Reading fewer files than this takes about as long as starting a thread.
const WORTH_A_THREAD: usize = 256;

static SPARE_CORES: LazyLock<isize> =
    LazyLock::new(|| thread::available_parallelism().map_or(0, |cores| cores.get().min(8) as isize - 1));

#[derive(Default)]
pub(crate) struct Parallel {
    busy_helpers: AtomicIsize,
}

impl Parallel {
    /// `work` on each of `0..count`, in order. `files` is roughly how many files that covers.
    pub fn map<R: Send>(&self, count: usize, files: usize, work: impl Fn(usize) -> R + Sync) -> Vec<R> {
        if files < WORTH_A_THREAD || count < 2 {
            return (0..count).map(work).collect();
        }
        let next = AtomicUsize::new(0);
        let claim = || Some(next.fetch_add(1, Relaxed)).filter(|index| *index < count);
        let help = || {
            let done: Vec<_> = std::iter::from_fn(claim).map(|index| (index, work(index))).collect();
            self.busy_helpers.fetch_sub(1, Relaxed);
            done
        };
        let mut done = Vec::with_capacity(count);
        thread::scope(|scope| {
            let mut helpers = Vec::new();
            while let Some(index) = claim() {
                if index + 1 < count && self.take_core() {
                    helpers.extend(beside(|parent| {
                        thread::Builder::new().spawn_scoped(scope, move || parent.leave_and(help))
                    }));
                }
                done.push((index, work(index)));
            }
            // While this thread only waits, its core is free for a helper further down.
            self.busy_helpers.fetch_sub(1, Relaxed);
            for helper in helpers {
                done.extend(helper.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
            }
            self.busy_helpers.fetch_add(1, Relaxed);
        });
        done.sort_by_key(|(index, _)| *index);
        done.into_iter().map(|(_, result)| result).collect()
    }

    fn take_core(&self) -> bool {
        self.busy_helpers
            .fetch_update(Relaxed, Relaxed, |busy| (busy < *SPARE_CORES).then_some(busy + 1))
            .is_ok()
    }
}
