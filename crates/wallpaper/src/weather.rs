//! Open-Meteo: the weather now at a place that the user chose, and the search by which they chose it.

use std::time::Duration;

use collie_host::Environment;
use collie_net::{Url, cause_of};
use collie_protocol::text::{one_line, plain};
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use serde_json::Value;
use tokio::sync::Mutex;

use crate::{Error, Result};

/// Stands in for both of Open-Meteo's hosts, on loopback.
const STAND_IN: &str = "COLLIE_OPEN_METEO_BASE_URL";
/// Open-Meteo's current conditions change no more often than this.
const FRESH: SignedDuration = SignedDuration::from_mins(15);
const RETRY: SignedDuration = SignedDuration::from_mins(2);
/// While it cannot be reached, the last answer is shown for this long.
const USABLE: SignedDuration = SignedDuration::from_hours(2);
const TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Place {
    pub name: String,
    /// What tells it from others of that name.
    pub region: String,
    pub latitude: f64,
    pub longitude: f64,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Weather {
    pub temperature: f64,
    /// The WMO's.
    pub code: u64,
    pub is_day: bool,
}

/// Remembers the last answer, so that however many pages ask, Open-Meteo is asked four times an hour.
#[derive(Default)]
pub struct Forecaster(Mutex<Option<Asked>>);

struct Asked {
    url: Url,
    next: Timestamp,
    answer: Result<(Weather, Timestamp)>,
}

impl Forecaster {
    pub async fn current(&self, environment: &Environment, place: &Place, unit: &str) -> Result<Weather> {
        // Two decimals are about a kilometre, which is all that a forecast needs to know of where someone is.
        let query = [
            ("latitude", format!("{:.2}", place.latitude)),
            ("longitude", format!("{:.2}", place.longitude)),
            ("current", "temperature_2m,weather_code,is_day".into()),
            ("temperature_unit", unit.into()),
        ];
        let url = address(environment, "https://api.open-meteo.com", "/v1/forecast", &query)?;
        let (mut last, now) = (self.0.lock().await, Timestamp::now());
        let asked = match last.take().filter(|asked| asked.url == url) {
            Some(asked) if now < asked.next && asked.next.duration_since(now) <= FRESH => asked,
            earlier => {
                let answer = fetch(&url).await.and_then(|reply| read_weather(&reply["current"]));
                let next = now.checked_add(if answer.is_ok() { FRESH } else { RETRY }).unwrap_or(now);
                let kept = earlier.and_then(|asked| asked.answer.ok());
                let kept = kept.filter(|(_, since)| now.duration_since(*since) < USABLE);
                Asked { url, next, answer: answer.map(|it| (it, now)).or_else(|cause| kept.ok_or(cause)) }
            }
        };
        last.insert(asked).answer.clone().map(|(weather, _)| weather)
    }

    /// The places that go by `name`, the best match first. `language` is a code such as `en`.
    pub async fn search(environment: &Environment, name: &str, language: &str) -> Result<Vec<Place>> {
        let query = [("name", name.into()), ("count", "6".into()), ("language", language.into())];
        let url = address(environment, "https://geocoding-api.open-meteo.com", "/v1/search", &query)?;
        Ok(fetch(&url).await?["results"].as_array().into_iter().flatten().filter_map(read_place).collect())
    }
}

fn address(environment: &Environment, usual: &str, path: &str, query: &[(&str, String)]) -> Result<Url> {
    let stand_in = environment.text(STAND_IN);
    let url = Url::parse(stand_in.unwrap_or(usual)).ok();
    let mut url = (url.filter(|url| stand_in.is_none() || collie_net::is_loopback(url)))
        .ok_or_else(|| Error::Refused(format!("{STAND_IN} must be an address on this computer.")))?;
    url.set_path(path);
    url.query_pairs_mut().extend_pairs(query);
    Ok(url)
}

async fn fetch(url: &Url) -> Result<Value> {
    let unreachable = |cause| Error::Failed(format!("cannot reach Open-Meteo: {}.", cause_of(&cause)));
    let client = collie_net::client_for(url).map_err(|cause| Error::Failed(cause.to_string()))?;
    let response = client.get(url.clone()).timeout(TIMEOUT).send().await.map_err(unreachable)?;
    let (status, body) = (response.status(), response.bytes().await.map_err(unreachable)?);
    match serde_json::from_slice::<Value>(&body) {
        Ok(reply) if status.is_success() => Ok(reply),
        reply => {
            let reason = reply.ok().and_then(|reply| reply["reason"].as_str().map(words));
            let reason = reason.unwrap_or_else(|| "its answer cannot be read".into());
            Err(Error::Failed(format!("Open-Meteo answered {status}: {}.", reason.trim_end_matches('.'))))
        }
    }
}

fn words(text: &str) -> String {
    one_line(&plain(text), 120)
}

fn read_weather(current: &Value) -> Result<Weather> {
    let read = || {
        let (temperature, code) = (current["temperature_2m"].as_f64()?, current["weather_code"].as_u64()?);
        Some(Weather { temperature, code, is_day: current["is_day"].as_u64()? != 0 })
    };
    read().ok_or_else(|| Error::Failed("Open-Meteo has no weather for that place now.".into()))
}

fn read_place(found: &Value) -> Option<Place> {
    let name = words(found["name"].as_str()?);
    let around = ["admin1", "country"].into_iter().filter_map(|key| found[key].as_str().map(words));
    let region = around.filter(|part| *part != name).collect::<Vec<_>>().join(", ");
    Some(Place {
        name,
        region,
        latitude: found["latitude"].as_f64()?,
        longitude: found["longitude"].as_f64()?,
    })
}
