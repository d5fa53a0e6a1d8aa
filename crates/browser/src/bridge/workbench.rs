//! Finds a running `collie web` of this version, by the files that each keeps in `web/`.

use std::path::Path;
use std::time::Duration;

use collie_net::{Response, Url, cause_of, header};
use serde::Deserialize;
use serde_json::Value;

use crate::extension::VERSION;

#[derive(Clone, Deserialize)]
pub(super) struct Workbench {
    port: u16,
    token: String,
}

fn listed(state: &Path) -> Vec<Workbench> {
    let files = std::fs::read_dir(state.join("web")).into_iter().flatten().flatten();
    let mut all: Vec<Workbench> =
        files.filter_map(|file| serde_json::from_slice(&std::fs::read(file.path()).ok()?).ok()).collect();
    all.sort_by_key(|workbench| workbench.port);
    all
}

pub(crate) fn ports(state: &Path) -> Vec<u16> {
    listed(state).iter().map(|workbench| workbench.port).collect()
}

impl Workbench {
    /// A file outlives a crash, and an older Collie may still be serving, so each is asked.
    pub async fn find(state: &Path) -> Option<Self> {
        for workbench in listed(state) {
            let health = async { json_of(workbench.request("/health", None).await.ok()?).await.ok() };
            let health = tokio::time::timeout(Duration::from_secs(5), health).await.ok().flatten();
            if health.is_some_and(|health| health["app"] == "collie-web" && health["version"] == VERSION) {
                return Some(workbench);
            }
        }
        None
    }

    /// With a body it is a POST. The error is the workbench's own words, where it gave any.
    pub async fn request(&self, path: &str, body: Option<&Value>) -> Result<Response, String> {
        let url = Url::parse(&format!("http://127.0.0.1:{}{path}", self.port))
            .map_err(|cause| cause.to_string())?;
        let client = collie_net::client_for(&url).map_err(|cause| cause.to_string())?;
        let request = match body {
            Some(body) => {
                client.post(url).header(header::CONTENT_TYPE, "application/json").body(body.to_string())
            }
            None => client.get(url),
        };
        let response = request.bearer_auth(&self.token).send().await;
        let response =
            response.map_err(|cause| format!("the workbench does not answer: {}.", cause_of(&cause)))?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let complaint =
            json_of(response).await.ok().and_then(|body| body["error"].as_str().map(String::from));
        Err(complaint.unwrap_or_else(|| format!("the workbench answered {status}.")))
    }
}

pub(super) async fn json_of(response: Response) -> Result<Value, String> {
    let body = response.bytes().await.map_err(|cause| cause_of(&cause))?;
    serde_json::from_slice(&body).map_err(|cause| format!("cannot read the workbench's answer: {cause}."))
}
