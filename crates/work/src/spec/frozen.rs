//! The model that a piece of work keeps, and who pays for it, whatever the settings say later.

use collie_host::settings;
use collie_protocol::{Billing, ModelInfo};
use collie_runtime::{Host, RunConfig};
use serde::{Deserialize, Serialize};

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
    pub fn new(route: ModelInfo, host: &Host, no_paid_overage: bool) -> Self {
        let (base_url, runner_base_url) =
            (host.settings.get(settings::BASE_URL), host.settings.get(settings::RUNNER_BASE_URL));
        Self {
            provider: route.provider,
            model: route.id,
            billing: route.billing,
            base_url,
            runner_base_url,
            no_paid_overage,
        }
    }

    pub(super) fn bind(&self, config: &mut RunConfig) {
        config.model.provider = Some(self.provider.clone());
        config.model.base_url.clone_from(&self.base_url);
        config.gateway.clone_from(&self.runner_base_url);
        config.use_model(&self.model);
    }
}
