//! What a piece of work may do and spend. It is fixed when the work is saved.

mod authority;
mod frozen;

use std::path::PathBuf;

use collie_host::settings::{self, Key};
use collie_protocol::{Mode, Money};
use collie_runtime::Host;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) use self::authority::{
    Authority, Irreversible, Roots, acts_outside, checked_domains, checked_globs, is_inside, matches_any,
    within,
};
pub(crate) use self::frozen::Frozen;

/// Stored as JSON. A name that is not known is refused, so that a damaged one never drops a limit.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Spec {
    pub cwd: PathBuf,
    pub place: Place,
    pub authority: Authority,
    pub limits: Limits,
    pub model: Option<Frozen>,
    /// An automation's provider and model, where it names them.
    pub prefers: (Option<String>, Option<String>),
    pub check: Option<String>,
    /// The digest of the tree that the work is judged against.
    pub baseline: Option<String>,
    /// The baseline is only there to show weakened tests: the check can pass without a file having changed.
    #[serde(default)]
    pub needs_no_change: bool,
    /// A job that is one call, with no model.
    pub call: Option<(String, Value)>,
    /// Which of `start`, `success`, `failure` and `needs_you` are announced.
    pub notify: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Place {
    /// A folder of the user's.
    Given,
    /// A folder of Collie's, made for this work.
    Empty,
    CopyOf(PathBuf),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Limits {
    pub max_steps: i64,
    pub max_actions: i64,
    pub actions_per_hour: i64,
    pub max_calls: Option<i64>,
    pub max_tokens: Option<i64>,
    pub max_cost_usd: Option<Money>,
    pub max_active_ms: Option<i64>,
    pub expires_ms: Option<i64>,
    /// How many failures in a row are tried again.
    pub max_retries: i64,
}

impl Spec {
    /// The least authority, in `cwd`.
    pub fn least(cwd: PathBuf, place: Place) -> Self {
        let authority = Authority {
            read_only: true,
            shell: false,
            irreversible: Irreversible::Confirm,
            tools: vec![Vec::new()],
            repeatable: Vec::new(),
            domains: Vec::new(),
            web: true,
            roots: None,
        };
        let limits = Limits {
            max_steps: 1000,
            max_actions: 100,
            actions_per_hour: 12,
            max_calls: None,
            max_tokens: None,
            max_cost_usd: None,
            max_active_ms: None,
            expires_ms: None,
            max_retries: 20,
        };
        let notify = ["success", "failure", "needs_you"].map(String::from).into();
        Self {
            cwd,
            place,
            authority,
            limits,
            model: None,
            prefers: (None, None),
            check: None,
            baseline: None,
            needs_no_change: false,
            call: None,
            notify,
        }
    }

    /// The user's set-up, held to this spec.
    pub fn bind(&self, host: &Host) -> Host {
        let (mut host, authority) = (host.clone(), &self.authority);
        self.model.iter().for_each(|model| model.bind(&mut host));
        if let Some(provider) = &self.prefers.0 {
            // The saved model and address are another provider's.
            if host
                .settings
                .text(settings::PROVIDER)
                .is_some_and(|saved| !saved.eq_ignore_ascii_case(provider))
            {
                [settings::MODEL, settings::BASE_URL].into_iter().for_each(|key| host.settings.withdraw(key));
            }
            set(&mut host, settings::PROVIDER, provider);
        }
        self.prefers.1.iter().for_each(|model| set(&mut host, settings::MODEL, model));
        // What `auto` would let through unseen has to come to the ledger. An automation has a mode of its own.
        let mode = match host.settings.get(settings::MODE) {
            _ if authority.read_only => Mode::Plan,
            Some(stricter @ (Mode::Plan | Mode::Interactive)) if authority.roots.is_none() => stricter,
            _ => Mode::Project,
        };
        set(&mut host, settings::MODE, mode.name());
        set(&mut host, settings::MAX_TURNS, "0");
        if !authority.allows_tool("bash") {
            // A check that the gate finds for itself may be one that the work has just written.
            set(&mut host, settings::CHECK, "off");
        }
        if authority.roots.is_none() {
            // A mission or a job has ceilings of its own, over all its runs. This one refuses a model with no price.
            set(&mut host, settings::MAX_TOTAL_TOKENS, "0");
            let dollars = self.limits.max_cost_usd.map_or(0.0, f64::from).min(1e6);
            set(&mut host, settings::MAX_COST, &dollars.to_string());
        }
        if !authority.domains.is_empty() {
            let users = host.settings.list(settings::ALLOW_DOMAINS);
            let both = within(&authority.domains, &users).chain(within(&users, &authority.domains));
            match both.collect::<Vec<_>>().join(",") {
                none if none.is_empty() => set(&mut host, settings::NETWORK, "off"),
                both => set(&mut host, settings::ALLOW_DOMAINS, &both),
            }
        }
        if let Some(roots) = &authority.roots {
            set(&mut host, settings::WRITABLE_DIRS, &serde_json::json!(roots.write).to_string());
        }
        host
    }
}

impl Limits {
    /// The user's ceilings for one run hold for the whole of the work, or each new run would start them afresh.
    pub fn with_ceilings_of(self, host: &Host) -> Self {
        let dollars = host.settings.get::<f64>(settings::MAX_COST).filter(|dollars| *dollars > 0.0);
        let max_tokens = host.settings.get(settings::MAX_TOTAL_TOKENS).filter(|tokens| *tokens > 0);
        Self { max_cost_usd: dollars.map(Money::from), max_tokens, ..self }
    }
}

fn set(host: &mut Host, key: &'static Key, value: &str) {
    host.settings.set_flag(key, key.name, value);
}
