//! The form of `collie-extension.json`.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::signature::Claim;

const SCHEMA_VERSION: u64 = 1;

#[derive(Debug, Clone)]
pub struct Manifest {
    pub id: String,
    pub name: String,
    pub version: String,
    pub publisher: String,
    pub description: String,
    pub(super) collie: Range,
    pub(super) platforms: Vec<String>,
    pub(super) files: Vec<String>,
    pub(super) components: Components,
    pub(super) permissions: Permissions,
    pub(super) publisher_signature: Option<Claim>,
}

#[derive(Debug, Clone, Deserialize)]
pub(super) struct Range {
    pub min_version: String,
    pub max_version: Option<String>,
}

// A kind of component or authority that is not known cannot be reviewed, so it is refused.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Components {
    pub skills: Vec<String>,
    pub hooks: Vec<String>,
    pub connections: Vec<Connection>,
    pub templates: Vec<String>,
    pub assets: Vec<String>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Permissions {
    pub network: Vec<String>,
    pub credentials: Vec<String>,
    pub host_hooks: bool,
    filesystem: Value,
    browser: Value,
    desktop: Value,
    external_actions: Value,
}

/// An MCP server that is reached over HTTPS.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Connection {
    pub name: String,
    pub url: String,
    #[serde(default)]
    pub description: String,
    #[serde(default)]
    pub auth: Auth,
    /// The variable that holds the key.
    pub secret_ref: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Auth {
    #[default]
    None,
    Oauth,
    ApiKeyEnv,
}

impl Manifest {
    pub(super) fn from_fields(fields: &Map<String, Value>) -> Result<Self, String> {
        let version: u64 = field(fields, "schema_version")?;
        if version != SCHEMA_VERSION {
            return Err(format!("`schema_version` is {version}, and this Collie reads {SCHEMA_VERSION}"));
        }
        // These are claims for people to read. Nothing acts on them, but they have to be made.
        field::<String>(fields, "license")?;
        field::<Value>(fields, "verification")?;
        let data: Map<String, Value> = field(fields, "data")?;
        if let Some(key) = ["retention", "export", "uninstall"].iter().find(|key| !data.contains_key(**key)) {
            return Err(format!("`data.{key}` is missing"));
        }
        let is_signed = fields.contains_key("publisher_signature");
        Ok(Self {
            id: field(fields, "id")?,
            name: field(fields, "name")?,
            version: field(fields, "version")?,
            publisher: field(fields, "publisher")?,
            description: field(fields, "description")?,
            collie: field(fields, "collie")?,
            platforms: field(fields, "platforms")?,
            files: field(fields, "files")?,
            components: field(fields, "components")?,
            permissions: field(fields, "permissions")?,
            publisher_signature: if is_signed { field(fields, "publisher_signature")? } else { None },
        })
    }

    pub fn connections(&self) -> &[Connection] {
        &self.components.connections
    }

    /// All the authority that it asks for, one line to a grant.
    pub fn scopes(&self) -> Vec<String> {
        let Permissions { network, credentials, host_hooks, filesystem, browser, desktop, external_actions } =
            self.permissions.clone();
        let kinds = [
            ("filesystem", filesystem),
            ("network", network.into()),
            ("credentials", credentials.into()),
            ("browser", browser),
            ("desktop", desktop),
            ("external_actions", external_actions),
            ("host_hooks", host_hooks.into()),
        ];
        kinds.iter().flat_map(|(kind, value)| grants(kind, value)).collect()
    }
}

fn grants(kind: &str, value: &Value) -> Vec<String> {
    match value {
        Value::Null | Value::Bool(false) => Vec::new(),
        Value::Bool(true) => vec![kind.into()],
        Value::String(text) => vec![format!("{kind}: {text}")],
        Value::Number(number) => vec![format!("{kind}: {number}")],
        Value::Array(items) => items.iter().flat_map(|item| grants(kind, item)).collect(),
        Value::Object(parts) => {
            parts.iter().flat_map(|(key, part)| grants(&format!("{kind}.{key}"), part)).collect()
        }
    }
}

/// One field at a time, so that an error can name it.
fn field<T: DeserializeOwned>(fields: &Map<String, Value>, name: &str) -> Result<T, String> {
    let value = fields.get(name).ok_or_else(|| format!("`{name}` is missing"))?;
    T::deserialize(value).map_err(|error| format!("`{name}` is wrong: {error}"))
}
