//! What this machine has of each worker, found without the network.

pub(crate) mod login;
pub(crate) mod program;

use std::collections::BTreeMap;

use collie_protocol::Billing;
use serde::Serialize;

use crate::compat::{self, Status, Summary};
use crate::kind::{CANDIDATES, Candidate, Kind};
use crate::machine::Route;
use crate::{Machine, Unavailable, allowed_environment};

pub(crate) const OWN: &str = "collie";
/// Each has a column of the same name in a compatibility report.
const CAPABILITIES: [&str; 6] = ["edit", "resume", "cancel", "usage", "approvals", "steer"];

#[derive(Debug, Clone, Default, Serialize)]
pub struct Probe {
    pub key: &'static str,
    /// 1 and 2 can be chosen. 3 is only recognised.
    pub phase: u8,
    pub installed: bool,
    pub path: Option<String>,
    pub version: Option<String>,
    pub minimum_version: Option<&'static str>,
    pub login: &'static str,
    pub login_expires: Option<String>,
    pub route: Option<String>,
    pub billing: Billing,
    /// The vendor's own status command said so, and not just its login file.
    pub billing_attested: bool,
    /// Why it cannot be used, if that is known.
    pub problem: Option<String>,
    /// What it is built to do, and whether the latest report saw that work here.
    pub capabilities: BTreeMap<&'static str, bool>,
    pub compat: Option<Summary>,
    pub caveats: Vec<&'static str>,
}

impl Machine {
    /// Every key that can be probed.
    pub(crate) fn keys() -> Vec<&'static str> {
        [OWN]
            .into_iter()
            .chain(Kind::ALL.map(Kind::key))
            .chain(CANDIDATES.map(|candidate| candidate.key))
            .collect()
    }

    /// Side by side, since some programs are slow to give their version.
    pub fn probe_all(&self) -> Vec<Probe> {
        std::thread::scope(|scope| {
            let probing: Vec<_> =
                Self::keys().into_iter().map(|key| scope.spawn(|| self.probe(key, false))).collect();
            probing.into_iter().filter_map(|thread| thread.join().ok()?.ok()).collect()
        })
    }

    /// With `live`, the vendor's status command is asked as well.
    pub fn probe(&self, key: &str, live: bool) -> Result<Probe, Unavailable> {
        let candidate = CANDIDATES.iter().find(|candidate| candidate.key == key);
        let mut probe = match (Kind::named(key), candidate) {
            (Some(kind), _) => self.probe_worker(kind, live),
            (_, Some(candidate)) => self.probe_candidate(candidate),
            _ if key == OWN => return Ok(own()),
            _ => {
                let keys = Self::keys().join(", ");
                return Err(Unavailable(format!("there is no worker `{key}`. The keys are: {keys}.")));
            }
        };
        // A report on another version says nothing about this one.
        if let Some(row) = compat::latest(self, key).filter(|row| row.version == probe.version) {
            for (name, available) in &mut probe.capabilities {
                *available = row.status_of(name) == Status::Pass;
            }
            probe.compat = Some(Summary { result: row.result, date: row.date });
        }
        Ok(probe)
    }

    fn probe_worker(&self, kind: Kind, live: bool) -> Probe {
        let facts = kind.facts();
        let mut probe = Probe::absent(facts.key, facts.phase, facts.caveat);
        let is_designed =
            |name: &&str| (*name != "approvals" || facts.approvals) && (*name != "steer" || facts.steer);
        probe.capabilities = CAPABILITIES.into_iter().filter(is_designed).map(|name| (name, false)).collect();
        probe.minimum_version = Some(facts.oldest);
        probe.route = self.route.as_ref().map(Route::shown);
        let mut login = login::stored(self, facts.vendor);
        probe.login_expires = login.expires.map(|time| time.to_string());
        let usable = program::find(self, kind).and_then(|(program, known)| {
            (probe.installed, probe.path) = (true, Some(program.path.display().to_string()));
            probe.version =
                known.or_else(|| program::version(&program.cli, &self.environment_for(facts.vendor)));
            if live
                && self.route.is_none()
                && let Some(attested) = login::attested(self, facts.vendor, &program.cli)
            {
                (login, probe.billing_attested) = (attested, true);
            }
            program::check_version(kind, probe.version.as_deref())
        });
        (probe.login, probe.billing) = (login.method.into_str(), login.billing);
        let signed_out =
            (!login.is_usable()).then(|| format!("no login was found. {}.", facts.vendor.how_to_sign_in()));
        probe.problem = usable.err().map(|problem| problem.0).or(signed_out);
        probe
    }

    fn probe_candidate(&self, candidate: &Candidate) -> Probe {
        let path = self.environment.find_program(candidate.program);
        Probe {
            installed: path.is_some(),
            version: path
                .as_ref()
                .and_then(|path| program::version(path, &allowed_environment(&self.environment))),
            path: path.map(|path| path.display().to_string()),
            login: "unknown",
            problem: Some("Collie recognises this program, but cannot drive it.".into()),
            ..Probe::absent(candidate.key, 3, "cannot be chosen")
        }
    }
}

impl Probe {
    fn absent(key: &'static str, phase: u8, caveat: &'static str) -> Self {
        Self { key, phase, login: "none", caveats: vec![caveat], ..Self::default() }
    }
}

fn own() -> Probe {
    Probe {
        installed: true,
        version: Some(env!("CARGO_PKG_VERSION").into()),
        login: "provider",
        capabilities: CAPABILITIES.into_iter().map(|name| (name, true)).collect(),
        ..Probe::absent(OWN, 1, "billed by its provider")
    }
}
