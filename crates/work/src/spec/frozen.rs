//! The model that a piece of work keeps, and who pays for it, whatever the settings say later.

use collie_host::settings;
use collie_protocol::Billing;
use collie_runtime::Host;
use collie_runtime::oversight::Route;
use serde::{Deserialize, Serialize};

use super::set;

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

    pub(super) fn bind(&self, host: &mut Host) {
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
