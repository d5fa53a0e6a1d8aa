//! The model that the settings name, for showing and for choosing. Runs make their own connection.

use std::sync::Arc;
use std::time::Duration;

use collie_host::settings;
use collie_llm::{Config, SetupError};
use collie_protocol::Provider;
use collie_runtime::Host;

pub(crate) const LIST_PATIENCE: Duration = Duration::from_secs(10);

/// The name of the external worker or SDK that stands in place of a provider, if one does.
pub(crate) fn other_worker(host: &Host) -> Option<&str> {
    let sdk = host
        .settings
        .text(settings::PROVIDER)
        .filter(|name| name.eq_ignore_ascii_case(collie_runners::AGENT_SDK));
    host.settings.text(settings::RUNNER).filter(|runner| !runner.eq_ignore_ascii_case("collie")).or(sdk)
}

pub(crate) fn config(host: &Host) -> Config {
    Config { api_key: host.settings.get(settings::API_KEY), ..outline(host) }
}

/// Good for naming the model but not for asking it, since a key in the keyring is left there.
pub(crate) fn outline(host: &Host) -> Config {
    let settings = &host.settings;
    Config {
        provider: settings.get(settings::PROVIDER),
        model: settings.get(settings::MODEL),
        base_url: settings.get(settings::BASE_URL),
        api_key: settings.as_given(settings::API_KEY).map(str::to_owned),
        context_tokens: settings.get(settings::CONTEXT_TOKENS),
        ..Config::default()
    }
}

pub(crate) fn connect(host: &Host, config: &Config) -> Result<Arc<dyn Provider>, SetupError> {
    match &host.provider {
        Some(provider) => Ok(provider.clone()),
        None => collie_llm::connect(config, &|name| host.environment.text(name).map(str::to_owned)),
    }
}

pub(crate) async fn list(host: &Host, config: &Config, patience: Duration) -> Result<Vec<String>, String> {
    collie_llm::list_models(config, &|name| host.environment.text(name).map(str::to_owned), patience).await
}
