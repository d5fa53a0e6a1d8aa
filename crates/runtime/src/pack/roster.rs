//! Who makes each attempt.

use crate::workers::{ChosenWorker, runner_names};
use crate::{Host, RunConfig, StartError, Task, WorkerChoice};

/// One entry of a roster.
pub(super) struct Entry {
    pub config: RunConfig,
    pub provider: String,
}

/// Reads `provider[:model]` and `worker[:model]` entries. With none, `usual` makes every attempt. Each entry has to
/// be able to run, so that a mistake is found before anything is spent.
pub(super) fn read(host: &Host, usual: &RunConfig, roster: &[String]) -> Result<Vec<Entry>, StartError> {
    let configs = match roster {
        [] => vec![usual.clone()],
        _ => roster.iter().map(|entry| config_for(host, usual, entry.trim())).collect::<Result<_, _>>()?,
    };
    configs.into_iter().map(|config| Ok(Entry { provider: provider_of(host, &config)?, config })).collect()
}

fn provider_of(host: &Host, config: &RunConfig) -> Result<String, StartError> {
    Ok(ChosenWorker::for_task(host, config, &Task::default(), None)?.provider().into())
}

fn config_for(host: &Host, usual: &RunConfig, entry: &str) -> Result<RunConfig, StartError> {
    let (name, model) = entry.split_once(':').unwrap_or((entry, ""));
    if name.is_empty() {
        let complaint =
            format!("`{entry}` in --roster is not a provider or a worker, with or without :MODEL.");
        return Err(StartError::Usage(complaint));
    }
    let mut config = usual.clone();
    config.worker = WorkerChoice::Own;
    let usual_provider = provider_of(host, &config).ok().or(usual.model.provider.clone());
    let keeps_model = if runner_names().contains(&name) {
        config.worker = name.into();
        // A gateway serves every external worker the same model, at the same price.
        config.worker == WorkerChoice::Own || config.gateway.is_some()
    } else {
        config.use_provider(host, name.trim());
        false
    };
    if !keeps_model && usual_provider.is_some_and(|usual| usual != name) {
        config.forget_model();
    }
    if !model.is_empty() {
        config.use_model(model.trim());
    }
    Ok(config)
}
