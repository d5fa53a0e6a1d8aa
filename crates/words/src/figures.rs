//! Numbers, as people read them.

use collie_protocol::{RunRecord, TestCounts};

use crate::{phrase, word};

pub fn duration(millis: u64) -> String {
    match millis {
        ..1000 => format!("{millis} ms"),
        1000..60_000 => format!("{:.1} s", millis as f64 / 1000.0),
        _ => format!("{} min {} s", millis / 60_000, millis / 1000 % 60),
    }
}

pub fn tokens(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        1000..1_000_000 => format!("{:.1}k", count as f64 / 1e3),
        _ => format!("{:.2}M", count as f64 / 1e6),
    }
}

/// In the local time zone.
pub fn time(epoch_millis: i64) -> String {
    let moment = jiff::Timestamp::from_millisecond(epoch_millis).unwrap_or_default();
    jiff::tz::TimeZone::system().to_datetime(moment).strftime("%Y-%m-%d %H:%M").to_string()
}

/// How long something has been going on, in whole seconds.
pub fn elapsed(time: std::time::Duration) -> String {
    match time.as_secs() {
        seconds @ ..60 => format!("{seconds} s"),
        seconds => format!("{} min {} s", seconds / 60, seconds % 60),
    }
}

/// How one run of a check came out. A partial run says so, or the suite would seem to have shrunk.
pub fn check_result(run: &RunRecord) -> String {
    let result = counts_or_exit(run.exit, run.timed_out, run.tests.as_ref());
    if run.partial { phrase!("check-partial", result = result) } else { result }
}

fn counts_or_exit(exit: i32, timed_out: bool, tests: Option<&TestCounts>) -> String {
    let counts = tests.iter().flat_map(|tests| {
        [
            (tests.unloadable, "tests-unloadable"),
            (tests.failed, "tests-failed"),
            (tests.passed, "tests-passed"),
            (tests.skipped, "tests-skipped"),
        ]
    });
    let counts: Vec<String> = counts
        .filter(|(count, _)| *count > 0)
        .map(|(count, message)| phrase!(message, count = count))
        .collect();
    match (counts.is_empty(), tests) {
        _ if timed_out => word("check-timed-out").into(),
        (true, Some(_)) => phrase!("check-no-tests", exit = exit),
        (true, None) => phrase!("check-exit", exit = exit),
        // Its tests do not account for its failure.
        (false, Some(tests)) if exit != 0 && tests.failed == 0 && tests.unloadable == 0 => {
            format!("{}, {}", counts.join(", "), phrase!("check-exit", exit = exit))
        }
        (false, _) => counts.join(", "),
    }
}
