//! From the user's settings to a provider.

use std::sync::Arc;
use std::time::Duration;

use collie_protocol::{Billing, Credential, Destination, Effort, KeyOwner, ModelInfo, Price, Provider};

use crate::catalogue;
use crate::effort::Thinks;
use crate::endpoint::{Endpoint, Variables};
use crate::error::SetupError;
use crate::provider::HttpProvider;
use crate::target::Target;
use crate::vendor::{self, Format, Vendor};

const UNKNOWN_MODEL_CONTEXT: u64 = 128_000;
/// Ollama sets memory aside for the whole context, and its own default is too small for a coding task.
const OLLAMA_CONTEXT: u64 = 32_768;
const UNKNOWN_MODEL_OUTPUT: u64 = 16_000;
const OUTPUT: u64 = 32_000;
const OUTPUT_WITH_LONG_THINKING: u64 = 64_000;
const STALL: Duration = Duration::from_secs(300);
/// A local model reading a long prompt sends nothing for minutes, and so can one that thinks hard.
const SLOW_STALL: Duration = Duration::from_secs(900);

const BORROWED_LOGINS: [&str; 7] =
    ["claude-cli", "cli", "anthropic-oauth", "claude-sub", "codex-oauth", "codex", "codex-sub"];

/// Has no `Debug`, so that the key cannot end up in a log.
#[derive(Clone, Default)]
pub struct Config {
    pub provider: Option<String>,
    pub model: Option<String>,
    pub base_url: Option<String>,
    /// The provider that `base_url` was saved for, if it was. It is taken when none is named.
    pub address_owner: Option<String>,
    /// The first that is for this provider and address is sent.
    pub credentials: Vec<Credential>,
    pub effort: Option<Effort>,
    pub temperature: Option<f64>,
    pub max_output_tokens: Option<u64>,
    pub context_tokens: Option<u64>,
    pub price: Option<Price>,
    pub stall_timeout: Option<Duration>,
}

impl Config {
    /// With `key` for this provider and address, and no other key.
    pub fn with_key(self, key: Option<&str>) -> Self {
        let [provider, address] =
            [&self.provider, &self.base_url].map(|value| given(value).map(String::from));
        let key = key.map(str::trim).filter(|key| !key.is_empty());
        let credential = key.map(|key| Credential::new(KeyOwner { provider, address }, key.into()));
        Self { credentials: credential.into_iter().collect(), ..self }
    }

    /// Good for naming the model but not for asking it, since no key is fetched from the keyring.
    pub fn outline(self) -> Self {
        let stand_in =
            |credential: &Credential| Credential::new(credential.owner().clone(), "unfetched".into());
        Self { credentials: self.credentials.iter().map(stand_in).collect(), ..self }
    }
}

/// Makes no request. `variable` is asked for vendors' keys, `OLLAMA_HOST` and `COLLIE_OPENAI_BASE`.
pub fn connect(
    config: &Config,
    variable: &dyn Fn(&str) -> Option<String>,
) -> Result<Arc<dyn Provider>, SetupError> {
    let (vendor, endpoint) = locate(config, variable)?;
    let target = target(vendor, config, endpoint.is_local())?;
    let is_slow = endpoint.is_local() || vendor.format == Format::Ollama || thinks_long(config);
    let stall = config.stall_timeout.filter(|limit| !limit.is_zero());
    Ok(Arc::new(HttpProvider::new(
        target,
        endpoint,
        stall.unwrap_or(if is_slow { SLOW_STALL } else { STALL }),
    )))
}

pub(crate) fn locate(
    config: &Config,
    variable: Variables<'_>,
) -> Result<(&'static Vendor, Endpoint), SetupError> {
    let variable = &|name: &str| given(&variable(name)).map(String::from);
    let vendor = match given(&config.provider).or(given(&config.address_owner)) {
        Some(name) => chosen_vendor(&name.to_lowercase())?,
        None => inferred_vendor(config, variable).ok_or(SetupError::NoProvider)?,
    };
    let (key, key_source) = key_for(vendor, config, variable)?;
    Ok((vendor, Endpoint::new(vendor, given(&config.base_url), key, key_source, variable)?))
}

/// The key for `vendor` at the address in `config`, and the setting or variable that it comes from.
fn key_for(
    vendor: &'static Vendor,
    config: &Config,
    variable: Variables<'_>,
) -> Result<(Option<String>, &'static str), SetupError> {
    // A key that names no provider does not follow the choice of a model to another vendor.
    let unnamed = Config { base_url: config.base_url.clone(), ..Config::default() };
    let is_inferred =
        inferred_vendor(&unnamed, variable).is_some_and(|inferred| inferred.name == vendor.name);
    let address = given(&config.base_url);
    let own_key = |credential: &Credential| {
        vendor.names().find_map(|provider| credential.key_for(Destination { provider, address, is_inferred }))
    };
    // Whoever names an address may have put any vendor behind it.
    let other_issuer =
        |key: &str| KeyOwner::issuer_of(key).filter(|issuer| address.is_none() && *issuer != vendor.name);
    let foreign = |variable, issuer| SetupError::ForeignKey { variable, issuer, provider: &vendor.name };
    let mut passed_over = None;
    for key in config.credentials.iter().filter_map(own_key) {
        let key = key.map_err(SetupError::KeyLocked)?;
        match other_issuer(&key) {
            Some(issuer) => passed_over = Some(foreign("API_KEY", issuer)),
            None => return Ok((Some(key), "API_KEY")),
        }
    }
    let Some(name) = vendor.key_variable.as_deref() else { return Ok((None, "API_KEY")) };
    let has_others = !config.credentials.is_empty();
    let missing = SetupError::NoKey { provider: &vendor.name, variable: name, has_others };
    let key = variable(name).ok_or(passed_over.unwrap_or(missing))?;
    let is_moved = vendor.base_variable.as_deref().and_then(variable).is_some();
    match other_issuer(&key).filter(|_| !is_moved) {
        Some(issuer) => Err(foreign(name, issuer)),
        None => Ok((Some(key), name)),
    }
}

/// A blank setting is no setting.
fn given(value: &Option<String>) -> Option<&str> {
    value.as_deref().map(str::trim).filter(|value| !value.is_empty())
}

fn chosen_vendor(name: &str) -> Result<&'static Vendor, SetupError> {
    vendor::named(name).ok_or_else(|| match name {
        "mock" => SetupError::Mock,
        _ if BORROWED_LOGINS.contains(&name) => SetupError::BorrowedLogin(name.into()),
        _ => SetupError::UnknownProvider(name.into()),
    })
}

fn inferred_vendor(config: &Config, variable: Variables<'_>) -> Option<&'static Vendor> {
    let has_key = |vendor: &&Vendor| vendor.key_variable.as_deref().and_then(variable).is_some();
    let mut with_key = vendor::all().iter().filter(has_key);
    let serving = |model| with_key.clone().find(|vendor| catalogue::find(&vendor.name, model).is_some());
    let compatible = || given(&config.base_url).and(vendor::named("openai-compat"));
    given(&config.model).and_then(serving).or_else(|| with_key.next()).or_else(compatible)
}

fn thinks_long(config: &Config) -> bool {
    matches!(config.effort, Some(Effort::High | Effort::Max))
}

fn target(vendor: &'static Vendor, config: &Config, is_local: bool) -> Result<Target, SetupError> {
    let id = given(&config.model).or(vendor.default_model.as_deref());
    let id = id.ok_or(SetupError::NoModel { provider: &vendor.name })?;
    // A keyless server is never in the catalogue, and not searching spares reading it from disk.
    let entry = vendor.key_variable.as_ref().and_then(|_| catalogue::find(&vendor.name, id));
    let is_ollama = vendor.format == Format::Ollama;

    let context =
        config.context_tokens.filter(|tokens| *tokens > 0).or(entry.map(|entry| entry.context_tokens));
    let context = context.unwrap_or(if is_ollama { OLLAMA_CONTEXT } else { UNKNOWN_MODEL_CONTEXT });
    // Some servers take the cap out of the context, so a model's full output size would crowd out the task.
    let room = (context / 4).clamp(1, if thinks_long(config) { OUTPUT_WITH_LONG_THINKING } else { OUTPUT });
    let output_cap = config.max_output_tokens.filter(|tokens| *tokens > 0);
    let output_cap = output_cap.or(entry.map(|entry| entry.output_tokens.min(room)));

    let origin = format!("{}:{id}", vendor.name);
    let info = ModelInfo {
        provider: vendor.name.clone(),
        id: id.into(),
        label: if vendor.format == Format::Anthropic { id.into() } else { origin.clone() },
        context_tokens: context,
        max_output_tokens: output_cap.unwrap_or(UNKNOWN_MODEL_OUTPUT.min(room)),
        price: config.price.or(entry.and_then(|entry| entry.price)).or(is_ollama.then(Price::default)),
        billing: match vendor.key_variable {
            Some(_) => Billing::ApiMetered,
            None if is_ollama || is_local => Billing::Local,
            None => Billing::Unknown,
        },
    };
    Ok(Target {
        vendor,
        info,
        origin,
        sees_images: entry.is_none_or(|entry| entry.sees_images),
        thinks: entry.map_or(Thinks::Perhaps, |entry| entry.thinks),
        effort: config.effort,
        temperature: config.temperature,
        output_cap,
    })
}
