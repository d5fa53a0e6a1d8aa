//! Keeps the keys that Collie knows away from child processes, models and logs.

use std::borrow::Cow;
use std::sync::Arc;

use serde_json::Value;

use crate::environment::same_name;
use crate::{Environment, Settings, settings};

/// Logins of other agents. Collie has no use for them, and neither has a command that a model wrote.
const OTHER_AGENTS: &[&str] = &["ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN", "CODEX_API_KEY"];

/// A shorter value is a placeholder such as `none`, and replacing it would mangle ordinary text.
const SHORTEST_KEY: usize = 8;

#[derive(Clone, Default)]
pub struct Secrets {
    variables: Arc<[String]>,
    values: Arc<[String]>,
}

impl Secrets {
    /// Gathers every secret setting, and the value of each of `key_variables`.
    pub fn gather(settings: &Settings, environment: &Environment, key_variables: &[&str]) -> Self {
        let secret_keys = || settings::ALL.iter().filter(|key| key.is_secret());
        let named = key_variables.iter().chain(OTHER_AGENTS).map(|name| name.to_string());
        let variables: Arc<[String]> = named.chain(secret_keys().map(|key| key.variable())).collect();
        let mut values: Vec<String> = variables
            .iter()
            .filter_map(|name| environment.text(name).map(str::to_owned))
            .chain(secret_keys().filter_map(|key| settings.saved(key)))
            .chain(settings.unlocked_key().map(str::to_owned))
            .map(|value| value.trim().to_owned())
            .filter(|value| value.len() >= SHORTEST_KEY)
            .collect();
        // Longest first, so that a key which contains another goes whole.
        values.sort_by_key(|value| std::cmp::Reverse(value.len()));
        Self { variables, values: values.into() }
    }

    /// `environment` without the key variables, or any other that holds one of the keys.
    pub fn withhold_from(&self, environment: &Environment) -> Environment {
        let harmless = environment.variables.iter().filter(|(name, value)| {
            let value = value.to_string_lossy();
            !self.variables.iter().any(|secret| same_name(name, secret.as_ref()))
                && !self.values.iter().any(|secret| value.contains(secret))
        });
        harmless.cloned().collect()
    }

    pub fn redact(&self, text: &mut String) {
        if let Cow::Owned(clean) = self.redacted(text) {
            *text = clean;
        }
    }

    pub fn redacted<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.values.iter().fold(text.into(), |text: Cow<'a, str>, secret| {
            if text.contains(secret) { text.replace(secret, "[redacted]").into() } else { text }
        })
    }

    pub fn redact_json(&self, value: &mut Value) {
        match value {
            Value::String(text) => self.redact(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.redact_json(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.redact_json(field)),
            _ => {}
        }
    }
}
