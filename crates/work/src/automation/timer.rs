//! When a timer is next due. An interval is elapsed time; a time of day follows its zone's clock.

use jiff::Timestamp;
use jiff::civil::Time;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::definition::{Count, yes};
use crate::clock::{MINUTE, SECOND};
use crate::error::refuse;
use crate::job::moment;
use crate::{Result, WorkError};

/// A firing that is later than this was missed, and not just picked up slowly.
const LATE: i64 = 5 * MINUTE;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Timer {
    every_s: Option<Count>,
    at: Option<Value>,
    timezone: Option<String>,
    #[serde(default)]
    fire_immediately: bool,
    #[serde(default = "yes")]
    pub catch_up: bool,
}

enum Schedule {
    Every(i64),
    Once(i64),
    Daily(Time, TimeZone),
}

impl Timer {
    pub fn first(&self, now: i64) -> Result<Option<i64>> {
        match self.schedule()? {
            _ if self.fire_immediately => Ok(Some(now)),
            Schedule::Once(at) => Ok(Some(at)),
            _ => self.after(now, now),
        }
    }

    /// The first time after `now`, however many have been missed since `due`.
    pub fn after(&self, due: i64, now: i64) -> Result<Option<i64>> {
        Ok(match self.schedule()? {
            Schedule::Every(period) => Some(now + period - now.saturating_sub(due).rem_euclid(period)),
            Schedule::Once(at) => (at > now).then_some(at),
            Schedule::Daily(time, zone) => {
                let today = Timestamp::from_millisecond(now).ok().map(|now| zone.to_datetime(now).date());
                // A time that the clocks skip comes as much later as they jumped. One that they repeat comes once.
                let days = std::iter::successors(today, |day| day.tomorrow().ok()).take(3);
                let times = days.filter_map(|day| zone.to_timestamp(day.to_datetime(time)).ok());
                times.map(|at| at.as_millisecond()).find(|at| *at > now)
            }
        })
    }

    /// Whether the firing at `due`, or any since, has only just fallen due.
    pub fn is_on_time(&self, due: i64, now: i64) -> Result<bool> {
        Ok(due >= now - LATE || self.after(due, now - LATE)?.is_some_and(|latest| latest <= now))
    }

    fn schedule(&self) -> Result<Schedule> {
        let time_of_day = self
            .at
            .as_ref()
            .and_then(Value::as_str)
            .map(str::trim)
            .filter(|at| at.len() <= 8 && at.contains(':'));
        match (self.every_s, &self.at, time_of_day) {
            (None, _, Some(typed)) => {
                let padded = if typed.find(':') == Some(1) { format!("0{typed}") } else { typed.into() };
                let time = padded.parse().map_err(|_| {
                    WorkError::Refused(format!("`{typed}` is not a time of day. Write it as 07:30 or 19:30."))
                })?;
                let zone = match &self.timezone {
                    Some(name) => TimeZone::get(name).or_else(|_| TimeZone::posix(name)).map_err(|_| {
                        WorkError::Refused(format!(
                            "`{name}` is not a time zone that this computer knows, such as Europe/Paris."
                        ))
                    })?,
                    None => TimeZone::system(),
                };
                Ok(Schedule::Daily(time, zone))
            }
            _ if self.timezone.is_some() => {
                refuse("trigger.timezone goes with a time of day in trigger.at, such as 07:30.")
            }
            (Some(Count(seconds @ 1..)), None, _) => Ok(Schedule::Every(seconds * SECOND)),
            (None, Some(at), None) => Ok(Schedule::Once(moment(at, "trigger.at")?)),
            _ => refuse("a timer takes one of `every_s`, from 1 up, and `at`."),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::clock::stamp;

    /// New York's rules, so that the test needs no zone database.
    const EASTERN: &str = "EST5EDT,M3.2.0,M11.1.0";

    fn firings(timer: Value, from: &str, count: usize) -> Vec<String> {
        let timer: Timer = serde_json::from_value(timer).unwrap();
        let first = timer.first(moment(&json!(from), "").unwrap()).unwrap();
        std::iter::successors(first, |due| timer.after(*due, *due).unwrap()).take(count).map(stamp).collect()
    }

    #[test]
    fn a_time_that_the_clocks_skip_fires_once_that_day() {
        assert_eq!(
            firings(json!({"at": "2:30", "timezone": EASTERN}), "2027-03-13T00:00Z", 3),
            ["2027-03-13T07:30:00Z", "2027-03-14T07:30:00Z", "2027-03-15T06:30:00Z"]
        );
    }

    #[test]
    fn a_time_that_the_clocks_repeat_fires_once_that_day() {
        assert_eq!(
            firings(json!({"at": "01:30", "timezone": EASTERN}), "2027-11-06T00:00Z", 3),
            ["2027-11-06T05:30:00Z", "2027-11-07T05:30:00Z", "2027-11-08T06:30:00Z"]
        );
    }

    #[test]
    fn an_interval_keeps_its_phase_after_any_number_of_missed_firings() {
        let timer: Timer = serde_json::from_value(json!({"every_s": 60})).unwrap();
        assert_eq!(timer.after(10_000, 10_000 + 500 * 60_000 + 1).unwrap(), Some(10_000 + 501 * 60_000));
    }

    #[test]
    fn a_single_moment_fires_once() {
        assert_eq!(
            firings(json!({"at": "2027-01-01T09:00+01:00"}), "2026-01-01T00:00Z", 3),
            ["2027-01-01T08:00:00Z"]
        );
    }
}
