//! A key, and the one place that it may be sent to.

use std::sync::Arc;

/// Where a request is about to go.
#[derive(Debug, Clone, Copy)]
pub struct Destination<'a> {
    pub provider: &'a str,
    /// None for the provider's own address.
    pub address: Option<&'a str>,
    /// Whether this is the provider that is taken when none is named.
    pub is_inferred: bool,
}

/// The route that a key was given for.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct KeyOwner {
    /// With none, the key is for whatever serves `address`, or failing that for the inferred provider.
    pub provider: Option<String>,
    pub address: Option<String>,
}

impl KeyOwner {
    /// The rule that keeps a key from another vendor or address. Nothing else decides this.
    pub fn is(&self, destination: Destination<'_>) -> bool {
        let is_same_provider = match &self.provider {
            Some(provider) => provider.eq_ignore_ascii_case(destination.provider),
            None => self.address.is_some() || destination.is_inferred,
        };
        is_same_provider && self.address.as_deref().map(bare) == destination.address.map(bare)
    }

    /// The provider that issued `key`, if the key itself says so.
    pub fn issuer_of(key: &str) -> Option<&'static str> {
        KEY_STARTS.iter().find(|(start, _)| key.starts_with(start)).map(|(_, provider)| *provider)
    }
}

fn bare(address: &str) -> &str {
    address.trim().trim_end_matches('/')
}

/// A key that can be read only by naming a destination, and only for the one that owns it.
#[derive(Clone)]
pub struct Credential {
    owner: KeyOwner,
    fetch: Arc<dyn Fn() -> Result<String, String> + Send + Sync>,
}

impl Credential {
    pub fn new(owner: KeyOwner, key: String) -> Self {
        Self::kept_elsewhere(owner, move || Ok(key.clone()))
    }

    /// For a key in the system's keyring, which is asked only once the key is needed.
    pub fn kept_elsewhere(
        owner: KeyOwner,
        fetch: impl Fn() -> Result<String, String> + Send + Sync + 'static,
    ) -> Self {
        Self { owner, fetch: Arc::new(fetch) }
    }

    pub fn owner(&self) -> &KeyOwner {
        &self.owner
    }

    /// None if the key is not for `destination`. The error says why it cannot be fetched.
    pub fn key_for(&self, destination: Destination<'_>) -> Option<Result<String, String>> {
        self.owner.is(destination).then(|| (self.fetch)())
    }
}

/// How the keys start that only one provider issues.
const KEY_STARTS: [(&str, &str); 7] = [
    ("sk-ant-", "anthropic"),
    ("sk-proj-", "openai"),
    ("sk-svcacct-", "openai"),
    ("sk-admin-", "openai"),
    ("sk-or-", "openrouter"),
    ("gsk_", "groq"),
    ("AIza", "gemini"),
];
