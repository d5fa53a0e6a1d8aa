//! Another agent as the worker, and the provider that goes through one's SDK.

use std::sync::Arc;

use collie_host::Settings;
use collie_host::settings::{self, Key, Source};
use collie_protocol::{Mode, Money};
use collie_runners::{AGENT_SDK, Admitted, AgentSdk, External, Kind, Pricing, Setup};

use super::{Choice, Equipment, own};
use crate::{Host, StartError, Task};

/// Tools of Collie's that a worker may borrow, besides `verify`.
const LENT: [&str; 2] = ["bash", "job"];

pub(super) fn admit(kind: Kind, host: &Host, task: &Task) -> Result<Admitted, StartError> {
    let key = kind.key();
    for (flag, given) in [("--persona", &task.persona), ("--goal", &task.goal)] {
        if given.is_some() {
            return Err(StartError::Usage(format!(
                "{flag} works only with Collie's own loop, not with {key}. Leave it out, or use --runner collie."
            )));
        }
    }
    let is_interactive = host.settings.get(settings::MODE) == Some(Mode::Interactive);
    if is_interactive && !kind.can_ask() {
        return Err(StartError::Usage(format!(
            "interactive mode asks before each change, and {key} cannot ask. Use --runner codex-app-server, or \
             another mode."
        )));
    }
    let worker = host.machine().admit(kind)?;
    if is_interactive && let Some(file) = worker.standing_rules() {
        return Err(StartError::Usage(format!(
            "interactive mode asks before each command, and {key} does not ask about those that {} allows. Move \
             that file aside, or use another mode.",
            file.display()
        )));
    }
    Ok(worker)
}

pub(super) fn equip(worker: Admitted, equipment: Equipment<'_>) -> Result<External, StartError> {
    let Equipment { site, processes, tools, verify, goal, .. } = equipment;
    let settings = &site.host.settings;
    settings.mark_gateway_key_used();
    // A saved model and its prices are for Collie's own provider, and would mean nothing to another vendor.
    let is_routed = worker.route().is_some();
    let model = settings.get(settings::MODEL).filter(|_| is_routed || is_flag(settings, settings::MODEL));
    let mut pricing = pricing(settings)?;
    if !is_routed && settings.source(settings::PRICE_INPUT) == Source::File {
        pricing.given = None;
    }
    let lent = tools.always.into_iter().chain(tools.on_demand).filter(|tool| LENT.contains(&tool.name()));
    let reads_rules = matches!(worker.kind(), Kind::CodexExec | Kind::Pi);
    let setup = Setup {
        root: site.root.clone(),
        cwd: site.cwd.clone(),
        mode: site.mode,
        reach: site.conditions.reach.clone(),
        hidden: site.hidden(),
        processes: processes.clone(),
        model,
        effort: settings.get(settings::EFFORT),
        retries: settings.get(settings::RETRIES).unwrap_or_default(),
        pricing,
        tools: lent.chain([verify]).collect(),
        rules: if reads_rules { Vec::new() } else { collie_agent::project_rules(&site.root, &site.cwd) },
        goal: goal.map(|goal| site.secrets().redacted(goal).into_owned()),
    };
    Ok(External::new(worker, setup)?)
}

pub(super) fn wants_agent_sdk(host: &Host) -> bool {
    let named = host.settings.text(settings::PROVIDER);
    host.provider.is_none() && named.is_some_and(|name| name.eq_ignore_ascii_case(AGENT_SDK))
}

pub(super) fn agent_sdk(host: &Host) -> Result<Choice, StartError> {
    let mut host = host.clone();
    // As for any provider. `API_KEY` stays behind, since this one never bills a key by accident.
    if let Some(address) = host.settings.get::<String>(settings::BASE_URL) {
        host.settings.set_flag(settings::RUNNER_BASE_URL, "BASE_URL", &address);
    }
    let (model, effort) = (host.settings.get(settings::MODEL), host.settings.get(settings::EFFORT));
    let provider = AgentSdk::connect(host.machine(), model, effort, pricing(&host.settings)?)?;
    Ok(Choice::Sdk(Arc::new(provider)))
}

fn pricing(settings: &Settings) -> Result<Pricing, StartError> {
    Ok(Pricing {
        given: own::price(settings)?,
        catalogue: collie_llm::list_price,
        ceiling: settings.get::<f64>(settings::MAX_COST).filter(|dollars| *dollars > 0.0).map(Money::from),
    })
}

fn is_flag(settings: &Settings, key: &Key) -> bool {
    settings.source(key) == Source::Flag
}
