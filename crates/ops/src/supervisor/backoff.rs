//! How long to wait before starting a worker again.

use std::time::Duration;

/// A worker that lasted this long was not failing at start.
const STABLE: Duration = Duration::from_secs(120);
const LONGEST: Duration = Duration::from_secs(300);
const RAPID_FAILURES: u32 = 8;
const REST: Duration = Duration::from_secs(600);

#[derive(Default)]
pub(super) struct Backoff {
    failures: u32,
}

impl Backoff {
    pub fn after(&mut self, lasted: Duration) -> Duration {
        self.failures = if lasted >= STABLE { 1 } else { self.failures + 1 };
        if self.is_resting() {
            REST
        } else {
            Duration::from_secs(1 << (self.failures - 1).min(16)).min(LONGEST)
        }
    }

    pub fn is_resting(&self) -> bool {
        self.failures > 0 && self.failures.is_multiple_of(RAPID_FAILURES)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_double_to_a_cap_rest_after_eight_failures_and_start_afresh_after_a_stable_run() {
        let mut backoff = Backoff::default();
        let waits: Vec<u64> = (0..10).map(|_| backoff.after(Duration::ZERO).as_secs()).collect();
        assert_eq!(waits, [1, 2, 4, 8, 16, 32, 64, 600, 256, 300]);
        assert_eq!(backoff.after(STABLE).as_secs(), 1);
    }
}
