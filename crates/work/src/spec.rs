//! What a piece of work may do and spend. It is fixed when the work is saved.

use std::path::{Path, PathBuf};

use collie_host::RealPath;
use collie_host::settings::{self, Key};
use collie_protocol::{Billing, Mode, Money, domain_allowed};
use collie_runtime::Host;
use collie_runtime::oversight::Route;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Result;
use crate::error::refuse;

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

/// What happens to an action that cannot be undone.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Irreversible {
    Deny,
    Confirm,
    Allow,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Authority {
    pub read_only: bool,
    pub shell: bool,
    pub irreversible: Irreversible,
    /// A tool has to match a glob in each list.
    pub tools: Vec<Vec<String>>,
    /// Tools that the user says only look, so that they are neither paced nor kept from repeating.
    pub repeatable: Vec<String>,
    /// Empty is any.
    pub domains: Vec<String>,
    pub web: bool,
    /// Where files may be read and written, besides the workspace. None leaves that to the policy.
    pub roots: Option<Roots>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Roots {
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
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

/// The model and who pays for it, whatever the settings say later.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Frozen {
    pub provider: String,
    pub model: String,
    pub billing: Billing,
    pub base_url: Option<String>,
    pub runner_base_url: Option<String>,
    pub no_paid_overage: bool,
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
            // The saved model, address and key are another provider's.
            if host
                .settings
                .text(settings::PROVIDER)
                .is_some_and(|saved| !saved.eq_ignore_ascii_case(provider))
            {
                [settings::MODEL, settings::BASE_URL, settings::API_KEY]
                    .into_iter()
                    .for_each(|key| host.settings.withdraw(key));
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

impl Frozen {
    pub fn new(route: Route, host: &Host, no_paid_overage: bool) -> Self {
        let (base_url, runner_base_url) =
            (host.settings.get(settings::BASE_URL), host.settings.get(settings::RUNNER_BASE_URL));
        Self {
            provider: route.provider,
            model: route.model,
            billing: route.billing,
            base_url,
            runner_base_url,
            no_paid_overage,
        }
    }

    /// Whether the settings have moved to another provider, and not just to another name for this one.
    fn is_left_by(&self, host: &Host) -> bool {
        host.settings.text(settings::PROVIDER).is_some_and(|name| !name.eq_ignore_ascii_case(&self.provider))
            && !Route::of(host).is_ok_and(|route| route.provider == self.provider)
    }

    fn bind(&self, host: &mut Host) {
        if self.base_url.is_none() && host.settings.text(settings::API_KEY).is_some() && self.is_left_by(host)
        {
            host.settings.withdraw(settings::API_KEY);
        }
        for (address, frozen, key) in [
            (settings::BASE_URL, &self.base_url, settings::API_KEY),
            (settings::RUNNER_BASE_URL, &self.runner_base_url, settings::RUNNER_API_KEY),
        ] {
            let current = host.settings.get::<String>(address);
            if current == *frozen {
                continue;
            }
            // A key that was set for another address is not sent to this one.
            if current.is_some() {
                host.settings.withdraw(key);
            }
            match frozen {
                Some(frozen) => set(host, address, frozen),
                None => host.settings.withdraw(address),
            }
        }
        set(host, settings::PROVIDER, &self.provider);
        set(host, settings::MODEL, &self.model);
    }
}

impl Authority {
    pub fn allows_tool(&self, name: &str) -> bool {
        self.could_use(name) && self.tools.iter().all(|globs| matches_any(globs, name))
    }

    /// A source of tools is offered if any of them might be allowed. Each call is still checked by its full name.
    pub fn offers(&self, name: &str) -> bool {
        let inside = format!("{name}_");
        let admits = |globs: &Vec<String>| {
            matches_any(globs, name) || globs.iter().any(|glob| glob.starts_with(&inside))
        };
        self.could_use(name) && self.tools.iter().all(admits)
    }

    fn could_use(&self, name: &str) -> bool {
        match name {
            "bash" | "job" | "verify" => self.shell,
            "web_fetch" | "web_search" => self.web,
            // A note is recalled in the user's own sessions, which are outside any roots.
            "remember" => self.roots.is_none(),
            _ => self.irreversible != Irreversible::Deny || !acts_outside(name),
        }
    }

    /// Whether `target`, if it is an address, is on the list of domains.
    pub fn allows_address(&self, target: &str) -> bool {
        let host = collie_net::Url::parse(target).ok().and_then(|url| url.host_str().map(str::to_owned));
        self.domains.is_empty()
            || host.map_or(!target.contains(':'), |host| domain_allowed(&self.domains, &host))
    }
}

/// Whether `name` is that of a tool of an MCP server, the browser or the desktop, or of their source.
pub(crate) fn acts_outside(name: &str) -> bool {
    ["mcp", "browser", "desktop", "screenshot"].contains(&name.split('_').next().unwrap_or_default())
}

pub(crate) fn matches_any(globs: &[String], name: &str) -> bool {
    globs.iter().any(|glob| globset::Glob::new(glob).is_ok_and(|glob| glob.compile_matcher().is_match(name)))
}

pub(crate) fn checked_globs(globs: Vec<String>, place: &str) -> Result<Vec<String>> {
    match globs.iter().find_map(|glob| globset::Glob::new(glob).err()) {
        Some(error) => refuse(format!("{place}: {error}.")),
        None => Ok(globs),
    }
}

/// Each of `patterns` that allows no host which `outer` does not.
pub(crate) fn within<'a>(patterns: &'a [String], outer: &'a [String]) -> impl Iterator<Item = &'a str> {
    patterns.iter().map(String::as_str).filter(|pattern| domain_allowed(outer, pattern))
}

/// Hosts in lower case, each as `a.test` or `*.a.test`.
pub(crate) fn checked_domains(given: &[String], place: &str) -> Result<Vec<String>> {
    let check = |typed: &String| {
        let (star, name) = typed.trim().strip_prefix("*.").map_or(("", typed.trim()), |name| ("*.", name));
        let url = collie_net::Url::parse(&format!("http://{name}"))
            .ok()
            .filter(|_| !name.contains(['/', '@', ':', '*', '?', '#', ',']));
        match url.as_ref().and_then(|url| url.host_str()) {
            Some(host) => Ok(format!("{star}{host}")),
            None => {
                refuse(format!("{place} takes hosts such as example.com or *.example.com, not `{typed}`."))
            }
        }
    };
    given.iter().map(check).collect()
}

/// Whether `path` is in one of `roots`, once links are followed as far as it exists.
pub(crate) fn is_inside<'a>(path: &Path, mut roots: impl Iterator<Item = &'a PathBuf>) -> bool {
    let real = |path: &Path| {
        let (found, rest) =
            path.ancestors().find_map(|top| Some((top.real_path().ok()?, path.strip_prefix(top).ok()?)))?;
        (!rest.components().any(|part| part == std::path::Component::ParentDir)).then(|| found.join(rest))
    };
    real(path).is_some_and(|path| roots.any(|root| real(root).is_some_and(|root| path.starts_with(root))))
}

fn set(host: &mut Host, key: &'static Key, value: &str) {
    host.settings.set_flag(key, key.name, value);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn domains_bind_an_origin_by_its_parsed_host_and_leave_a_tools_name_alone() {
        let mut authority = Spec::least(PathBuf::new(), Place::Empty).authority;
        authority.domains = checked_domains(&["A.test".into(), "*.b.test".into()], "").unwrap();
        for allowed in ["https://a.test", "http://x.b.test:8080", "mcp__mail__send"] {
            assert!(authority.allows_address(allowed), "{allowed}");
        }
        for refused in
            ["https://b.test", "https://a.test@c.test", "https://a.test.c.test", "file:///etc", "about:blank"]
        {
            assert!(!authority.allows_address(refused), "{refused}");
        }
    }
}
