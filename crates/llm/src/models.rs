//! What there is to choose from: the providers that take a key, and the models that a server offers.

use std::time::Duration;

use serde_json::Value;

use crate::setup::{Config, locate};
use crate::vendor::{self, Format};

const MAX_LIST_BYTES: usize = 16 << 20;

#[derive(Debug, Clone, Copy)]
pub struct KeyedProvider {
    pub name: &'static str,
    pub key_variable: &'static str,
    pub default_model: Option<&'static str>,
}

pub fn keyed_providers() -> Vec<KeyedProvider> {
    let keyed = vendor::all().iter().filter_map(|vendor| {
        let (key_variable, default_model) =
            (vendor.key_variable.as_deref()?, vendor.default_model.as_deref());
        Some(KeyedProvider { name: &vendor.name, key_variable, default_model })
    });
    keyed.collect()
}

/// Asks the server that `config` names for its models' ids. The error names the address, and never the key.
pub async fn list_models(
    config: &Config,
    variable: &(dyn Fn(&str) -> Option<String> + Sync),
    patience: Duration,
) -> Result<Vec<String>, String> {
    let (vendor, mut endpoint) = locate(config, variable).map_err(|error| error.to_string())?;
    let root = endpoint.url.path().trim_end_matches(vendor.format.route()).to_owned();
    let (route, list, id) = match vendor.format {
        Format::Ollama => ("/api/tags", "models", "name"),
        _ => ("/models", "data", "id"),
    };
    endpoint.url.set_path(&format!("{root}{route}"));
    if vendor.format == Format::Anthropic {
        endpoint.url.query_pairs_mut().append_pair("limit", "1000");
    }
    let failed = |cause: String| endpoint.redact(&format!("{}: {cause}", endpoint.shown()));
    let unreachable = |error| failed(collie_net::cause_of(&error));
    let client = collie_net::client_for(&endpoint.url).map_err(|error| failed(error.to_string()))?;
    let request = client.get(endpoint.url.clone()).headers(endpoint.headers.clone()).timeout(patience);
    let response = request.send().await.map_err(unreachable)?;
    if !response.status().is_success() {
        return Err(failed(format!("HTTP {}", response.status())));
    }
    let body = collie_net::read_body(response, MAX_LIST_BYTES).await.map_err(unreachable)?;
    let answer: Value = serde_json::from_slice(&body).unwrap_or_default();
    let models =
        answer[list].as_array().ok_or_else(|| failed("the answer is not a list of models".into()))?;
    // Gemini lists `models/NAME`, and the catalogue knows it as `NAME`.
    let prefix = if vendor.name == "gemini" { "models/" } else { "" };
    let ids = models.iter().filter_map(|model| model[id].as_str());
    Ok(ids.map(|id| id.strip_prefix(prefix).unwrap_or(id).to_owned()).collect())
}
