//! The way to a model, for a program that passes other programs' requests on to it.

use std::sync::Arc;

use collie_net::Url;
use collie_net::header::HeaderMap;
use collie_protocol::ModelInfo;

use crate::endpoint::Endpoint;
use crate::error::SetupError;
use crate::setup::{self, Config};
use crate::vendor::Format;

/// The APIs that agents speak. One server may have several.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wire {
    Chat,
    Responses,
    Messages,
}

/// Has no `Debug`, so that the key cannot end up in a log.
#[derive(Clone)]
pub struct Route {
    pub model: ModelInfo,
    /// The one that the provider is known to have.
    pub wire: Wire,
    root: String,
    endpoint: Arc<Endpoint>,
}

impl Wire {
    pub const ALL: [Self; 3] = [Self::Chat, Self::Responses, Self::Messages];

    /// What follows `/v1`.
    pub fn route(self) -> &'static str {
        self.format().route()
    }

    pub(crate) fn format(self) -> Format {
        match self {
            Self::Chat => Format::Chat,
            Self::Responses => Format::Responses,
            Self::Messages => Format::Anthropic,
        }
    }
}

impl Route {
    /// Takes what `connect` does, and makes no request.
    pub fn find(config: &Config, variable: &dyn Fn(&str) -> Option<String>) -> Result<Self, SetupError> {
        let (vendor, endpoint) = setup::locate(config, variable)?;
        let root = endpoint.url.path().trim_end_matches(vendor.format.route());
        Ok(Self {
            model: setup::connect(config, variable)?.model().clone(),
            wire: Wire::ALL.into_iter().find(|wire| wire.format() == vendor.format).unwrap_or(Wire::Chat),
            root: if vendor.format == Format::Ollama { format!("{root}/v1") } else { root.into() },
            endpoint: Arc::new(endpoint),
        })
    }

    pub fn url(&self, wire: Wire) -> Url {
        let mut url = self.endpoint.url.clone();
        url.set_path(&format!("{}{}", self.root, wire.route()));
        url
    }

    /// With the key both as the provider takes it and as that API usually does.
    pub fn headers(&self, wire: Wire) -> HeaderMap {
        let mut headers = self.endpoint.headers_for(wire.format());
        headers.extend(self.endpoint.headers.clone());
        headers
    }

    /// `text` without the key.
    pub fn redact(&self, text: &str) -> String {
        self.endpoint.redact(text)
    }
}
