//! This computer, as a place for workers to run.

use std::path::PathBuf;
use std::time::Duration;

use collie_host::{Environment, Paths};
use collie_net::Url;
use collie_protocol::Billing;

use crate::compat;
use crate::kind::{Kind, Vendor};
use crate::probe::{login, program};

/// The variable that gives a route's key to Codex and to Pi.
pub(crate) const KEY_VARIABLE: &str = "COLLIE_ROUTE_KEY";

/// Why a worker cannot be used, and what to do about it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Unavailable(pub(crate) String);

#[derive(Clone)]
pub struct Machine {
    pub(crate) environment: Environment,
    pub(crate) paths: Paths,
    pub(crate) route: Option<Route>,
    /// How long a worker may be silent.
    pub(crate) patience: Duration,
}

/// A gateway or local model that stands in for the vendor.
#[derive(Clone)]
pub(crate) struct Route {
    pub base_url: String,
    pub key: Option<String>,
}

/// A worker that is installed, new enough and has someone to bill.
#[derive(Clone)]
pub struct Admitted {
    pub kind: Kind,
    pub(crate) machine: Machine,
    pub(crate) program: program::Program,
    pub(crate) billing: Billing,
}

impl Machine {
    /// `gateway` is an address and its key.
    pub fn new(
        environment: Environment,
        paths: Paths,
        gateway: Option<(String, Option<String>)>,
        patience: Duration,
    ) -> Self {
        let route = gateway.map(|(base_url, key)| Route { base_url, key });
        Self { environment, paths, route, patience }
    }

    /// Makes no request to a model.
    pub fn admit(&self, kind: Kind) -> Result<Admitted, Unavailable> {
        let program = program::usable(self, kind)?;
        let vendor = kind.facts().vendor;
        let mut login = login::stored(self, vendor);
        if !login.is_usable() {
            // It may be in a keychain, which only the program itself can open.
            login = login::attested(self, vendor, &program.cli).unwrap_or(login);
        }
        if !login.is_usable() {
            return Err(Unavailable(format!(
                "{} is not signed in. {}, or set RUNNER_BASE_URL to use a gateway or a local model.",
                kind.key(),
                vendor.how_to_sign_in()
            )));
        }
        Ok(Admitted { kind, machine: self.clone(), program, billing: login.billing })
    }

    /// Where Collie keeps what belongs to workers.
    pub(crate) fn folder(&self) -> PathBuf {
        self.paths.state.join("runners")
    }

    pub(crate) fn folder_of(&self, vendor: Vendor) -> PathBuf {
        let (variable, usual) = vendor.folder();
        self.environment.get(variable).map_or_else(|| self.paths.home.join(usual), PathBuf::from)
    }

    pub(crate) fn environment_for(&self, vendor: Vendor) -> Environment {
        let mut environment = crate::allowed_environment(&self.environment);
        let (variable, _) = vendor.folder();
        if let Some(folder) = self.environment.get(variable) {
            environment.set(variable, folder);
        }
        if vendor == Vendor::Claude {
            environment.set("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
        }
        environment
    }
}

impl Route {
    /// Without any key, Claude Code would send the user's login to the gateway, and Pi would not start.
    pub fn key(&self) -> &str {
        self.key.as_deref().unwrap_or("none")
    }

    pub fn billing(&self) -> Billing {
        match Url::parse(&self.base_url) {
            Ok(url) if collie_net::is_loopback(&url) => Billing::Local,
            _ if self.key.is_some() => Billing::ApiMetered,
            _ => Billing::Unknown,
        }
    }

    /// The address without the parts that can hold a secret.
    pub fn shown(&self) -> String {
        let shown = |url: Url| format!("{}{}", url.origin().ascii_serialization(), url.path());
        Url::parse(&self.base_url).map(shown).unwrap_or_default()
    }
}

impl Admitted {
    pub fn failed_last_report(&self) -> bool {
        compat::latest(&self.machine, self.kind.key()).is_some_and(|row| row.result == compat::Status::Fail)
    }

    /// Where its requests go, if not to its vendor.
    pub fn route(&self) -> Option<String> {
        self.machine.route.as_ref().map(Route::shown)
    }
}
