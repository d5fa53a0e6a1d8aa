//! The user's other running servers, found by their beacons.

use std::time::Duration;

use collie_host::Paths;
use collie_morning::Question;
use collie_net::Url;
use serde_json::Value;

use crate::app::App;

const TIMEOUT: Duration = Duration::from_secs(5);

pub(crate) enum Silence {
    /// Nothing of Collie's is there any more.
    Gone,
    Unanswered,
}

pub(crate) async fn ask(paths: &Paths, port: u16, path: &str, is_post: bool) -> Result<Value, Silence> {
    let beacon = std::fs::read(paths.state.join(format!("web/{port}.json"))).map_err(|_| Silence::Gone)?;
    let beacon = collie_host::json_object(&beacon).map_err(|_| Silence::Gone)?;
    let token = beacon.get("token").and_then(Value::as_str).ok_or(Silence::Gone)?;
    let url = Url::parse(&format!("http://127.0.0.1:{port}{path}")).map_err(|_| Silence::Gone)?;
    let client = collie_net::client_for(&url).map_err(|_| Silence::Unanswered)?;
    let request = if is_post { client.post(url) } else { client.get(url) };
    let silence = |cause: collie_net::HttpError| {
        let is_in_trouble = cause.is_timeout() || cause.status().is_some_and(|it| it.is_server_error());
        if is_in_trouble { Silence::Unanswered } else { Silence::Gone }
    };
    let response = request.bearer_auth(token).timeout(TIMEOUT).send().await.map_err(silence)?;
    let body = response.error_for_status().map_err(silence)?.bytes().await.map_err(silence)?;
    serde_json::from_slice(&body).map_err(|_| Silence::Gone)
}

/// The questions that runs are waiting on, here and in every other server, and whether that is all of them.
pub(crate) async fn questions(app: &App) -> (Vec<Question>, bool) {
    let mut runs: Vec<Value> = app.runs.under_way().iter().map(|run| run.summary()).collect();
    let beacons = std::fs::read_dir(app.paths().state.join("web")).into_iter().flatten().flatten();
    let ports = beacons.filter_map(|file| file.file_name().to_str()?.strip_suffix(".json")?.parse().ok());
    let mut is_whole = true;
    for port in ports.filter(|port| *port != app.port).collect::<Vec<u16>>() {
        match ask(app.paths(), port, "/api/pulse", false).await {
            Ok(pulse) => runs.extend(pulse["runs"].as_array().into_iter().flatten().cloned()),
            Err(Silence::Gone) => {}
            Err(Silence::Unanswered) => is_whole = false,
        }
    }
    let question = |run: &Value| {
        let title = || Some(app.journal().ok()?.find(run["session"].as_str()?).ok()?.title);
        Some(Question { run: run["run"].as_str()?.into(), about: title().unwrap_or_default() })
    };
    (runs.iter().filter(|run| run["asking"] == true).filter_map(question).collect(), is_whole)
}
