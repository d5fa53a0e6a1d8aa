use std::collections::HashSet;

use collie_google::{Event, Google};
use jiff::{ToSpan, ZonedDateTime};

use super::{Found, MOST_SIGNALS};
use crate::{Kind, Signal};

pub(super) async fn read(google: &Google, now: &ZonedDateTime) -> Result<Found, String> {
    let today = now.start_of_day().map_err(|cause| cause.to_string())?;
    let until = today.checked_add(8.days()).map_err(|cause| cause.to_string())?;
    let (events, has_more) =
        google.events(&today, until.timestamp(), MOST_SIGNALS).await.map_err(|cause| cause.to_string())?;
    // An event that repeats is one invitation, however often it comes in the week.
    let mut invitations = HashSet::new();
    let signals = events
        .iter()
        .flat_map(|event| signals(event, &today, event.awaits_answer && invitations.insert(&event.series)))
        .collect();
    Ok(Found { signals, gap: has_more.then(|| format!("only the next {MOST_SIGNALS} events were read.")) })
}

fn signals(event: &Event, today: &ZonedDateTime, is_invitation: bool) -> Vec<Signal> {
    let start = event.start.to_zoned_datetime(today.time_zone().clone());
    let day =
        if start.date() > today.date() { start.strftime("%a %-d %b, ").to_string() } else { String::new() };
    let is_under_way = start.date() < today.date();
    let time = match (event.is_all_day, is_under_way) {
        (true, _) => "all day".into(),
        (false, true) => start.strftime("since %a %H:%M").to_string(),
        (false, false) => start.strftime("%H:%M").to_string(),
    };
    let detail = format!("{day}{time}{}{}", if event.place.is_empty() { "" } else { ", " }, event.place);
    let signal = |key: &str, kind, title: &str| {
        Signal::new("calendar", key, kind, title, &detail)
            .linked(&event.link)
            .at(event.start.as_millisecond())
    };
    let mut signals = vec![signal(&event.id, Kind::Event, &event.title)];
    if is_invitation {
        let title = format!("Answer the invitation: {}", event.title);
        signals.push(signal(&format!("{}/answer", event.id), Kind::NeedsYou, &title));
    }
    signals
}
