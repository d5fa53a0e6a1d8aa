//! The providers that can be named, read from `data/vendors.json`.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;

/// The wire format that a vendor speaks.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Format {
    Anthropic,
    Responses,
    #[default]
    Chat,
    Ollama,
}

impl Format {
    pub fn route(self) -> &'static str {
        match self {
            Self::Anthropic => "/messages",
            Self::Responses => "/responses",
            Self::Chat => "/chat/completions",
            Self::Ollama => "/api/chat",
        }
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Vendor {
    pub name: String,
    pub aliases: Vec<String>,
    pub format: Format,
    pub base_url: Option<String>,
    /// A variable that moves `base_url`.
    pub base_variable: Option<String>,
    /// None if a key is optional.
    pub key_variable: Option<String>,
    pub default_model: Option<String>,
    pub effort_field: EffortField,
    /// A message with calls is refused unless it has `reasoning_content`, even an empty one.
    pub calls_need_reasoning: bool,
    /// Stands in for the signature on a call that another model made.
    pub unsigned_call_extra: Option<Value>,
    /// Models whose id holds this are cached only on request.
    pub cache_control_for: Option<String>,
}

/// Where a Chat Completions vendor takes the effort.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum EffortField {
    #[default]
    ReasoningEffort,
    Reasoning,
    Thinking,
    EnableThinking,
}

/// In the order in which a provider is inferred from the keys.
pub(crate) fn all() -> &'static [Vendor] {
    static VENDORS: LazyLock<Vec<Vendor>> =
        LazyLock::new(|| serde_json::from_str(include_str!("../data/vendors.json")).unwrap_or_default());
    &VENDORS
}

pub(crate) fn named(name: &str) -> Option<&'static Vendor> {
    all().iter().find(|vendor| vendor.names().any(|known| known == name))
}

impl Vendor {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        [&self.name].into_iter().chain(&self.aliases).map(String::as_str)
    }
}

/// Every name that `PROVIDER` takes, aliases included.
pub fn provider_names() -> Vec<&'static str> {
    all().iter().flat_map(Vendor::names).collect()
}

/// The variables that hold vendors' keys.
pub fn key_variables() -> Vec<&'static str> {
    all().iter().filter_map(|vendor| vendor.key_variable.as_deref()).collect()
}
