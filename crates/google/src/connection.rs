//! `google.json`: the user's OAuth client, and the grant made with it.

use std::path::Path;

use collie_host::{Environment, FileError, JsonFile, Paths};
use collie_net::Url;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// Stands in for all of Google's hosts. It must be on loopback, since tokens go there.
const STAND_IN: &str = "COLLIE_GOOGLE_BASE_URL";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Client {
    pub(crate) client_id: String,
    #[serde(default)]
    pub(crate) client_secret: String,
}

impl Client {
    /// From the file that Google's console downloads.
    pub fn from_file(path: &Path) -> Result<Self> {
        Self::from_bytes(
            path,
            &collie_host::input::read_document(path).map_err(|cause| FileError::new(path, cause))?,
        )
    }

    /// From that file's content. `path` only names it in an error.
    pub fn from_bytes(path: &Path, bytes: &[u8]) -> Result<Self> {
        let unusable = |cause: &str| Error::from(FileError::new(path, cause));
        let file = collie_host::json_object(bytes).map_err(|cause| unusable(&cause))?;
        if file.contains_key("web") {
            return Err(unusable("it is for a web application. Make a client of the type \"Desktop app\""));
        }
        let client = file.get("installed").and_then(|installed| Self::deserialize(installed).ok());
        let client = client.filter(|client| !client.client_id.trim().is_empty());
        client.ok_or_else(|| unusable("it is not an OAuth client's file"))
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Saved {
    pub client: Option<Client>,
    pub grant: Option<Grant>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Grant {
    pub refresh_token: String,
    /// A space apart, as Google gives them.
    pub scopes: String,
    pub account: Option<String>,
}

#[derive(Clone)]
pub struct Connection {
    pub(crate) file: JsonFile,
    stand_in: Option<Url>,
}

impl Connection {
    pub fn of(paths: &Paths, environment: &Environment) -> Result<Self> {
        let on_loopback = |given: &str| Url::parse(given).ok().filter(collie_net::is_loopback);
        let refusal = || Error::Other(format!("{STAND_IN} must be an address on this computer."));
        let stand_in =
            environment.text(STAND_IN).map(|given| on_loopback(given).ok_or_else(refusal)).transpose()?;
        Ok(Self { file: JsonFile { path: paths.state.join("google.json") }, stand_in })
    }

    pub(crate) fn saved(&self) -> Result<Saved> {
        Ok(self.file.read()?)
    }

    /// Each part of `path` is escaped, so an id cannot lead to another method.
    pub(crate) fn url(&self, host: &str, path: &[&str]) -> Result<Url> {
        let unusable = || Error::Other(format!("cannot make an address on {host}."));
        let mut url = self
            .stand_in
            .clone()
            .or_else(|| Url::parse(&format!("https://{host}")).ok())
            .ok_or_else(unusable)?;
        url.path_segments_mut().map_err(|()| unusable())?.clear().extend(path);
        Ok(url)
    }
}
