//! Collie's own loop, with the provider and tools that the settings describe.

use std::sync::Arc;
use std::time::Duration;

use collie_agent::{Agent, Instructions, Retries, Toolbox, system_prompt};
use collie_host::Settings;
use collie_host::settings::{self, Key};
use collie_protocol::{Money, Price, Provider, Tool};

use super::Equipment;
use crate::oversight::Watched;
use crate::{Host, StartError};

pub(super) fn provider(host: &Host) -> Result<Arc<dyn Provider>, StartError> {
    if let Some(provider) = &host.provider {
        return Ok(provider.clone());
    }
    Ok(collie_llm::connect(&config(host)?, &|name| host.environment.text(name).map(str::to_owned))?)
}

/// The way to the model that the settings name, for passing other programs' requests on to it.
pub fn model_route(host: &Host) -> Result<collie_llm::Route, StartError> {
    let route =
        collie_llm::Route::find(&config(host)?, &|name| host.environment.text(name).map(str::to_owned))?;
    host.settings.mark_key_used(&route.model.provider);
    Ok(route)
}

fn config(host: &Host) -> Result<collie_llm::Config, StartError> {
    let settings = &host.settings;
    Ok(collie_llm::Config {
        effort: settings.get(settings::EFFORT),
        temperature: settings.get(settings::TEMPERATURE),
        max_output_tokens: settings.get(settings::MAX_TOKENS).filter(|tokens| *tokens > 0),
        price: price(settings)?,
        stall_timeout: seconds(settings, settings::HTTP_TIMEOUT).filter(|limit| !limit.is_zero()),
        ..host.chosen_model()
    })
}

pub(crate) fn agent(provider: Arc<dyn Provider>, equipment: Equipment<'_>) -> Agent {
    let Equipment { site, tools, verify, persona, goal, .. } = equipment;
    let (overseer, terms) = site.oversight.clone().unzip();
    let is_offered = |name: &str| {
        persona.is_none_or(|persona| persona.allows(name))
            && overseer.as_ref().is_none_or(|overseer| overseer.offers(name))
    };
    let allowed = |tool: &Arc<dyn Tool>| is_offered(tool.name());
    let always = tools
        .always
        .into_iter()
        .chain([verify])
        .chain(site.extensions.skill_tool.clone())
        .filter(allowed)
        .chain(terms.iter().flat_map(|terms| terms.tools.clone()))
        .collect();
    let mut sources = site.extensions.sources.clone();
    sources.retain(|source| is_offered(source.name()));
    let toolbox =
        Toolbox::new(always, tools.on_demand.into_iter().filter(allowed).collect()).with_sources(sources);
    let persona =
        persona.map(|persona| &persona.instructions).or(terms.as_ref().map(|terms| &terms.instructions));
    let persona = persona.map(String::as_str);
    let system =
        system_prompt(Instructions { root: &site.root, cwd: &site.cwd, mode: site.mode, persona, goal });
    let system = site.secrets().redacted(&system).into_owned();
    let settings = &site.host.settings;
    settings.mark_key_used(&provider.model().provider);
    let retries = Retries {
        max: settings.get(settings::RETRIES).unwrap_or_default(),
        base: seconds(settings, settings::RETRY_BASE).unwrap_or_default(),
    };
    let provider = match overseer {
        Some(overseer) => Arc::new(Watched { provider, overseer }),
        None => provider,
    };
    Agent::new(provider, system, toolbox, retries)
}

fn seconds(settings: &Settings, key: &Key) -> Option<Duration> {
    Duration::try_from_secs_f64(settings.get(key)?).ok()
}

pub(super) fn price(settings: &Settings) -> Result<Option<Price>, StartError> {
    let rate = |key| settings.get::<f64>(key).map(Money::from);
    match (rate(settings::PRICE_INPUT), rate(settings::PRICE_OUTPUT)) {
        (None, None) => Ok(None),
        (Some(input), Some(output)) => Ok(Some(Price {
            input,
            output,
            cache_read: rate(settings::PRICE_CACHE_READ).unwrap_or(input),
            cache_write: rate(settings::PRICE_CACHE_WRITE).unwrap_or(input),
        })),
        _ => Err(StartError::Usage(
            "only one of PRICE_INPUT and PRICE_OUTPUT is set. Set both, or neither.".into(),
        )),
    }
}
