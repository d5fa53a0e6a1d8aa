//! What a piece of work may do and spend. It is fixed when the work is saved.

mod authority;
mod frozen;

use std::path::PathBuf;

use collie_protocol::{Capability, Mode, Money};
use collie_runtime::{Budget, Host, ProjectCheck, RunConfig, StartError};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) use self::authority::{
    Authority, Irreversible, Roots, checked_domains, checked_globs, is_inside, matches_any, within,
};
pub(crate) use self::frozen::Frozen;

/// Stored as JSON. A name that is not known is refused, so that a damaged one never drops a limit.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Spec {
    pub cwd: PathBuf,
    pub place: Folder,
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
pub(crate) enum Folder {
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
    pub(crate) fn names_a_check(&self) -> bool {
        ProjectCheck::command_in(self.check.as_deref()).is_some()
    }

    /// The least authority, in `cwd`.
    pub fn least(cwd: PathBuf, place: Folder) -> Self {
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
    pub fn config(&self, host: &Host) -> Result<RunConfig, StartError> {
        let (mut config, authority) = (RunConfig::resolve(host)?, &self.authority);
        self.model.iter().for_each(|model| model.bind(&mut config));
        if let Some(provider) = &self.prefers.0 {
            let is_another =
                config.model.provider.as_ref().is_some_and(|it| !it.eq_ignore_ascii_case(provider));
            config.use_provider(host, provider);
            if is_another {
                // The saved model and address are another provider's.
                (config.model.model, config.model.base_url) = (None, None);
            }
        }
        self.prefers.1.iter().for_each(|model| config.use_model(model));
        // What `auto` would let through unseen has to come to the ledger. An automation has a mode of its own.
        config.mode = match config.mode {
            _ if authority.read_only => Mode::Plan,
            stricter @ (Mode::Plan | Mode::Interactive) if authority.roots.is_none() => stricter,
            _ => Mode::Project,
        };
        config.budget.turns = None;
        if !authority.allows_tool("bash", Capability::Shell) {
            // A check that the gate finds for itself may be one that the work has just written.
            config.check = ProjectCheck::Off;
        }
        match &authority.roots {
            Some(roots) => config.limits.writable_dirs.clone_from(&roots.write),
            // A mission or a job has ceilings of its own, over all its runs. This one refuses a model with no price.
            None => config.budget = Budget { cost: self.limits.max_cost_usd, ..Budget::default() },
        }
        if !authority.domains.is_empty() {
            let users = &config.limits.allow_domains;
            let both = within(&authority.domains, users).chain(within(users, &authority.domains));
            match both.map(String::from).collect::<Vec<_>>() {
                none if none.is_empty() => config.limits.network = false,
                both => config.limits.allow_domains = both,
            }
        }
        Ok(config)
    }
}

impl Limits {
    /// The user's ceilings for one run hold for the whole of the work, or each new run would start them afresh.
    pub fn with_ceilings_of(self, host: &Host) -> Self {
        let Budget { cost, tokens, .. } = RunConfig::unchecked(host).budget;
        Self { max_cost_usd: cost, max_tokens: tokens.and_then(|tokens| tokens.try_into().ok()), ..self }
    }
}
