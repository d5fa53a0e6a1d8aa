//! Events in the user's own calendar.

use collie_net::Url;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use serde_json::Value;

use crate::{Access, Google, Result};

#[derive(Debug, Clone, PartialEq)]
pub struct Event {
    pub id: String,
    /// The same for every occurrence of an event that repeats, and otherwise its `id`.
    pub series: String,
    pub title: String,
    pub place: String,
    pub link: String,
    /// An all-day event has dates and no zone, so it is given the midnights of the zone that was asked in.
    pub start: Timestamp,
    /// The first moment after it.
    pub end: Timestamp,
    pub is_all_day: bool,
    pub awaits_answer: bool,
}

impl Google {
    pub(crate) fn events_url(&self, query: &[(&str, &str)]) -> Result<Url> {
        let mut url = self
            .connection
            .url("www.googleapis.com", &["calendar", "v3", "calendars", "primary", "events"])?;
        url.query_pairs_mut().extend_pairs(query);
        Ok(url)
    }

    /// The first `most` that overlap the span, without those that the user declined; and whether there are more.
    pub async fn events(
        &self,
        from: &ZonedDateTime,
        until: Timestamp,
        most: usize,
    ) -> Result<(Vec<Event>, bool)> {
        let (start, end) = (from.timestamp(), until);
        let span = [start, end].map(|moment| moment.strftime("%Y-%m-%dT%H:%M:%SZ").to_string());
        let query = [
            ("timeMin", &*span[0]),
            ("timeMax", &span[1]),
            ("singleEvents", "true"),
            ("orderBy", "startTime"),
        ];
        let listing = self.list(Access::ReadEvents, self.events_url(&query)?, "items", most).await?;
        let events = listing.entries.iter().filter_map(|entry| Event::of(entry, from.time_zone()));
        // Google places an all-day event by the calendar's zone, which need not be this computer's.
        Ok((events.filter(|event| event.end > start && event.start < end).collect(), listing.has_more))
    }
}

impl Event {
    fn of(entry: &Value, zone: &TimeZone) -> Option<Self> {
        let text = |name: &str| entry[name].as_str().unwrap_or_default().to_owned();
        let moment = |name: &str| match entry[name]["date"].as_str() {
            Some(date) => Some(date.parse::<Date>().ok()?.to_zoned_datetime(zone.clone()).ok()?.timestamp()),
            None => entry[name]["dateTime"].as_str()?.parse().ok(),
        };
        let own = entry["attendees"]
            .as_array()
            .and_then(|all| all.iter().find(|attendee| attendee["self"] == true));
        let answer = own.and_then(|own| own["responseStatus"].as_str());
        if entry["status"] == "cancelled"
            || entry["eventType"] == "workingLocation"
            || answer == Some("declined")
        {
            return None;
        }
        Some(Self {
            id: text("id"),
            series: entry["recurringEventId"].as_str().map_or_else(|| text("id"), String::from),
            title: entry["summary"].as_str().unwrap_or("(no title)").into(),
            place: text("location"),
            link: text("htmlLink"),
            start: moment("start")?,
            end: moment("end")?,
            is_all_day: entry["start"]["date"].is_string(),
            awaits_answer: answer == Some("needsAction"),
        })
    }
}
