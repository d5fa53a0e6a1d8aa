//! The settings of a run as typed values. This is the only file of the crate that reads a setting by its key.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use collie_agent::Retries;
use collie_gate::HunkPolicy;
use collie_host::settings::{self, Key, Source};
use collie_i18n::Language;
use collie_protocol::{KeyOwner, Mode, Money, Price};
use collie_runners::Machine;
use collie_tools::SearchConfig;

use crate::extensions::Extension;
use crate::{Host, StartError};

/// A caller resolves this once, changes the fields that it has a say in, and passes it to a run.
#[derive(Clone)]
pub struct RunConfig {
    pub mode: Mode,
    pub check: ProjectCheck,
    pub check_timeout: Duration,
    pub hunks: HunkPolicy,
    pub repair_rounds: u32,
    pub worker: WorkerChoice,
    /// The keys of the workers that [`WorkerChoice::Auto`] may take, the preferred first.
    pub worker_pool: Vec<String>,
    /// Its credentials stay bound to their own routes, whatever provider or address is set here.
    pub model: collie_llm::Config,
    pub retries: Retries,
    /// Where external workers send their requests, if not to their vendors.
    pub gateway: Option<String>,
    /// How long an external worker may be silent.
    pub worker_timeout: Duration,
    pub budget: Budget,
    pub limits: Limits,
    pub search: SearchConfig,
    pub skill_dirs: Vec<PathBuf>,
    pub mcp_start_timeout: Duration,
    pub mcp_call_timeout: Duration,
    pub language: Language,
    pub extensions: Vec<Arc<dyn Extension>>,
    /// The model was named for this run. A saved one is for Collie's own provider, and not for an external worker.
    pub(crate) is_model_named: bool,
    pub(crate) is_price_saved: bool,
    /// Only one of the two prices is set, which is an error once a model is needed.
    has_half_a_price: bool,
}

/// The check to run where the task names none.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ProjectCheck {
    /// The checks that the project declares, or that its files suggest.
    Detect,
    Off,
    Command(String),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum WorkerChoice {
    /// The worker that the session last had. A new session gets Collie's own loop.
    Default,
    Own,
    /// By its key in `collie runners`.
    External(String),
    /// The first in the pool that can do the task.
    Auto,
}

/// The most that a run may spend. None is no limit.
#[derive(Debug, Clone, Copy, Default)]
pub struct Budget {
    pub cost: Option<Money>,
    pub tokens: Option<u64>,
    pub turns: Option<u64>,
}

/// What a run may reach, and what it may do without asking. Each field is the setting of the same name.
#[derive(Debug, Clone)]
pub struct Limits {
    pub sandbox: bool,
    pub network: bool,
    /// A relative folder, here and in `readable_dirs`, is taken from the top of the workspace.
    pub writable_dirs: Vec<PathBuf>,
    pub readable_dirs: Vec<PathBuf>,
    pub deny_paths: Vec<String>,
    pub allow_commands: Vec<String>,
    pub allow_tools: Vec<String>,
    pub allow_variables: Vec<String>,
    pub allow_domains: Vec<String>,
    pub allow_private_addresses: bool,
}

impl RunConfig {
    /// Fails on a value that cannot be read, and names the flag, variable or file that gave it.
    pub fn resolve(host: &Host) -> Result<Self, StartError> {
        host.settings.validate()?;
        Ok(Self::unchecked(host))
    }

    /// Takes a bad value as unset. That will do for showing the set-up, and never for a run.
    pub fn unchecked(host: &Host) -> Self {
        let Host { settings, paths, .. } = host;
        let seconds = |key: &Key| Duration::try_from_secs_f64(settings.get(key)?).ok();
        let ceiling = |key: &Key| settings.get::<u64>(key).filter(|limit| *limit > 0);
        let folders = |key: &Key| settings.list(key).iter().map(|folder| paths.expand(folder)).collect();
        let rate = |key: &Key| settings.get::<f64>(key).map(Money::from);
        let (input, output) = (rate(settings::PRICE_INPUT), rate(settings::PRICE_OUTPUT));
        let price = input.zip(output).map(|(input, output)| Price {
            input,
            output,
            cache_read: rate(settings::PRICE_CACHE_READ).unwrap_or(input),
            cache_write: rate(settings::PRICE_CACHE_WRITE).unwrap_or(input),
        });
        let max_cost = settings.get::<f64>(settings::MAX_COST).filter(|dollars| *dollars > 0.0);
        let skill_dirs = settings.list(settings::SKILL_DIRS);
        let skill_dirs =
            skill_dirs.iter().flat_map(std::env::split_paths).filter(|it| !it.as_os_str().is_empty());
        Self {
            mode: settings.get(settings::MODE).unwrap_or(Mode::Project),
            check: host.project_check(),
            check_timeout: seconds(settings::CHECK_TIMEOUT).unwrap_or_default(),
            hunks: HunkPolicy {
                extra_time: seconds(settings::HUNK_SECONDS).unwrap_or_default(),
                is_strict: settings.is_on(settings::STRICT),
            },
            repair_rounds: settings.get(settings::REPAIR_ROUNDS).unwrap_or_default(),
            worker: match settings.source(settings::RUNNER) {
                Source::Default => WorkerChoice::Default,
                _ => settings.text(settings::RUNNER).unwrap_or_default().into(),
            },
            worker_pool: settings.list(settings::RUNNER_POOL),
            model: collie_llm::Config {
                effort: settings.get(settings::EFFORT),
                temperature: settings.get(settings::TEMPERATURE),
                max_output_tokens: ceiling(settings::MAX_TOKENS),
                price,
                stall_timeout: seconds(settings::HTTP_TIMEOUT),
                ..host.chosen_model()
            },
            retries: Retries {
                max: settings.get(settings::RETRIES).unwrap_or_default(),
                base: seconds(settings::RETRY_BASE).unwrap_or_default(),
            },
            gateway: settings.get(settings::RUNNER_BASE_URL),
            worker_timeout: seconds(settings::RUNNER_TIMEOUT).unwrap_or(Duration::from_secs(u32::MAX.into())),
            budget: Budget {
                cost: max_cost.map(|dollars| Money::from(dollars).max(Money { micros: 1 })),
                tokens: ceiling(settings::MAX_TOTAL_TOKENS),
                turns: ceiling(settings::MAX_TURNS),
            },
            limits: Limits {
                sandbox: settings.is_on(settings::SANDBOX),
                network: settings.is_on(settings::NETWORK),
                writable_dirs: folders(settings::WRITABLE_DIRS),
                readable_dirs: folders(settings::READABLE_DIRS),
                deny_paths: settings.list(settings::DENY_PATHS),
                allow_commands: settings.list(settings::ALLOW_COMMANDS),
                allow_tools: settings.list(settings::ALLOW_TOOLS),
                allow_variables: settings.list(settings::ALLOW_VARIABLES),
                allow_domains: settings.list(settings::ALLOW_DOMAINS),
                allow_private_addresses: settings.is_on(settings::ALLOW_PRIVATE_ADDRESSES),
            },
            search: match (settings.get(settings::SEARCH_URL), settings.get(settings::SEARCH_API_KEY)) {
                (Some(url), _) => SearchConfig::Searxng { url },
                (None, Some(key)) => SearchConfig::Brave { key },
                (None, None) => SearchConfig::default(),
            },
            skill_dirs: skill_dirs.map(|it| paths.home.join(paths.expand(&it.to_string_lossy()))).collect(),
            mcp_start_timeout: seconds(settings::MCP_START_TIMEOUT).unwrap_or_default(),
            mcp_call_timeout: seconds(settings::MCP_CALL_TIMEOUT).unwrap_or_default(),
            language: host.language(),
            extensions: (host.extensions)(host),
            is_model_named: settings.source(settings::MODEL) == Source::Flag,
            is_price_saved: settings.source(settings::PRICE_INPUT) == Source::File,
            has_half_a_price: input.is_some() != output.is_some(),
        }
    }

    /// Asks `provider` from now on, at the address that is saved for it.
    pub fn use_provider(&mut self, host: &Host, provider: &str) {
        self.model.provider = Some(provider.into());
        self.model.base_url = host.settings.address_for(provider);
    }

    pub fn use_model(&mut self, model: &str) {
        self.model.model = Some(model.into());
        self.is_model_named = true;
    }

    /// Drops what the user set for their usual model, before another provider is asked.
    pub(crate) fn forget_model(&mut self) {
        (self.model.model, self.model.price, self.model.context_tokens) = (None, None, None);
        self.has_half_a_price = false;
    }

    pub(crate) fn model_to_ask(&self) -> Result<&collie_llm::Config, StartError> {
        if self.has_half_a_price {
            let advice = "only one of PRICE_INPUT and PRICE_OUTPUT is set. Set both, or neither.";
            return Err(StartError::Usage(advice.into()));
        }
        Ok(&self.model)
    }

    /// Records that `provider` is about to be asked, so that a newly saved key or address stays with it.
    pub(crate) fn mark_key_used(&self, host: &Host, provider: &str) {
        let route = KeyOwner { provider: self.model.provider.clone(), address: self.model.base_url.clone() };
        host.settings.mark_key_used(&route, provider);
    }

    /// This computer, as a place for external workers to run. They are sent to `gateway`, with its own key alone.
    pub(crate) fn machine(&self, host: &Host, gateway: Option<&String>) -> Machine {
        let gateway = gateway.map(|address| (address.clone(), host.settings.gateway_key(address)));
        let environment = host.secrets().withhold_from(&host.environment);
        Machine::new(environment, host.paths.clone(), gateway, self.worker_timeout)
    }
}

impl ProjectCheck {
    /// The command in what a user `named` as the check, unless that turns checks off.
    pub fn command_in(named: Option<&str>) -> Option<&str> {
        named.filter(|text| Self::from(*text) != Self::Off)
    }
}

impl From<&str> for ProjectCheck {
    fn from(text: &str) -> Self {
        if text.eq_ignore_ascii_case("off") { Self::Off } else { Self::Command(text.into()) }
    }
}

impl From<&str> for WorkerChoice {
    fn from(key: &str) -> Self {
        match key.to_lowercase().as_str() {
            "collie" => Self::Own,
            "auto" => Self::Auto,
            key => Self::External(key.into()),
        }
    }
}

impl Host {
    /// The language that the user reads.
    pub fn language(&self) -> Language {
        let setting = self.settings.text(settings::LANG).unwrap_or_default();
        Language::choose(setting, |name| self.environment.text(name))
    }

    pub(crate) fn project_check(&self) -> ProjectCheck {
        self.settings.text(settings::CHECK).map_or(ProjectCheck::Detect, ProjectCheck::from)
    }

    /// The provider, model and address that the settings name, with the keys that the user has given.
    pub fn chosen_model(&self) -> collie_llm::Config {
        let settings = &self.settings;
        collie_llm::Config {
            provider: settings.get(settings::PROVIDER),
            model: settings.get(settings::MODEL),
            base_url: settings.get(settings::BASE_URL),
            address_owner: settings.address_owner(),
            credentials: settings.credentials(),
            key_commands: settings.credentials_in(settings::KEY_COMMAND),
            headers: settings.credentials_in(settings::HEADERS),
            context_tokens: settings.get(settings::CONTEXT_TOKENS),
            ..collie_llm::Config::default()
        }
    }

    /// The variables that hold a model's key.
    pub(crate) fn key_variables(&self) -> Vec<&'static str> {
        collie_llm::key_variables(self.settings.text(settings::PROVIDER))
    }

    /// This computer, for listing and testing external workers.
    pub fn machine(&self) -> Machine {
        let config = RunConfig::unchecked(self);
        config.machine(self, config.gateway.as_ref())
    }
}
