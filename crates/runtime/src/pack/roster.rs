//! Who makes each attempt.

use collie_host::settings::{self, Key};

use crate::workers::{Choice, runner_names};
use crate::{Host, StartError};

/// One entry of a roster, as the settings that it stands for.
#[derive(Clone)]
pub(super) struct Entrant {
    pub host: Host,
    pub provider: String,
}

/// Reads `provider[:model]` and `worker[:model]` entries. With none, the settings as they are make every attempt. Each has to
/// be able to run, so that a slip is found before anything is spent.
pub(super) fn entrants(host: &Host, roster: &[String]) -> Result<Vec<Entrant>, StartError> {
    let hosts = match roster {
        [] => vec![host.clone()],
        entries => entries.iter().map(|entry| with_entry(host, entry.trim())).collect::<Result<_, _>>()?,
    };
    let entrant =
        |host: Host| Ok(Entrant { provider: Choice::from_settings(&host)?.provider().into(), host });
    hosts.into_iter().map(entrant).collect()
}

fn with_entry(host: &Host, entry: &str) -> Result<Host, StartError> {
    let (provider, model) = entry.split_once(':').unwrap_or((entry, ""));
    let mut host = host.clone();
    host.settings.set_flag(settings::RUNNER, "--roster", "collie");
    let usual = Choice::from_settings(&host).ok().map(|choice| choice.provider().to_owned());
    let usual = usual.or_else(|| host.settings.get(settings::PROVIDER));
    let mut set = |key: &'static Key, value: &str| host.settings.set_flag(key, "--roster", value);
    match provider {
        "" => {
            return Err(StartError::Usage(format!(
                "`{entry}` in --roster is not a provider or a worker, with or without :MODEL."
            )));
        }
        _ if runner_names().contains(&provider) => set(settings::RUNNER, provider),
        _ => set(settings::PROVIDER, provider),
    }
    // A gateway serves every external worker the same model, at the same price.
    let is_routed =
        runner_names().contains(&provider) && host.settings.text(settings::RUNNER_BASE_URL).is_some();
    if provider != "collie" && !is_routed && usual.is_some_and(|usual| usual != provider) {
        // These were set for the usual provider.
        for key in [settings::MODEL, settings::PRICE_INPUT, settings::PRICE_OUTPUT, settings::CONTEXT_TOKENS]
        {
            host.settings.withdraw(key);
        }
    }
    if !model.is_empty() {
        host.settings.set_flag(settings::MODEL, "--roster", model);
    }
    Ok(host)
}
