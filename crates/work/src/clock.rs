//! Time as a value, so that a night can be tested in a second.

use std::sync::LazyLock;
use std::time::Instant;

pub(crate) const SECOND: i64 = 1000;
pub(crate) const MINUTE: i64 = 60 * SECOND;
pub(crate) const HOUR: i64 = 60 * MINUTE;
pub(crate) const DAY: i64 = 24 * HOUR;

pub trait Clock: Send + Sync {
    /// Milliseconds since 1970.
    fn now(&self) -> i64;

    /// Milliseconds since any fixed moment, leaving out the time that the computer has slept.
    fn awake(&self) -> i64;
}

pub struct SystemClock;

impl Clock for SystemClock {
    fn now(&self) -> i64 {
        jiff::Timestamp::now().as_millisecond()
    }

    fn awake(&self) -> i64 {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        i64::try_from(START.elapsed().as_millis()).unwrap_or(i64::MAX)
    }
}

/// To the second, in UTC.
pub(crate) fn stamp(millis: i64) -> String {
    jiff::Timestamp::from_second(millis / SECOND).unwrap_or_default().to_string()
}
