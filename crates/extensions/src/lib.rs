//! The browser, the desktop and memory, as extensions of a run. The binary hands [`all`] to the runtime.

pub mod memory;

use std::sync::Arc;
use std::time::Duration;

use collie_browser::Which;
use collie_host::settings;
use collie_protocol::ToolSource;
use collie_runtime::extensions::{Extension, RunScope};
use collie_runtime::{ChatHandle, Host};

/// Each extension reads its own settings, as they were when the run's configuration was resolved.
pub fn all(host: &Host) -> Vec<Arc<dyn Extension>> {
    let host = Arc::new(host.clone());
    vec![Arc::new(Browser(host.clone())), Arc::new(Desktop(host.clone())), Arc::new(memory::Notes(host))]
}

struct Browser(Arc<Host>);

impl Extension for Browser {
    fn sources(&self, run: &RunScope<'_>) -> Vec<Arc<dyn ToolSource>> {
        let settings = &self.0.settings;
        vec![Arc::new(collie_browser::Browser::new(collie_browser::Setup {
            paths: self.0.paths.clone(),
            environment: run.environment.clone(),
            root: run.root.into(),
            cwd: run.cwd.into(),
            hidden: run.hidden.clone(),
            program: settings.get(settings::BROWSER_PATH),
            fence: collie_tools::fence,
            has_network: run.limits.network,
            which: match settings.text(settings::BROWSER_BRIDGE) {
                Some("on") => Which::Users,
                Some("off") => Which::Fresh,
                _ => Which::Either,
            },
            port: settings.get(settings::BROWSER_BRIDGE_PORT).unwrap_or_default(),
            domains: run
                .limits
                .allow_domains
                .iter()
                .map(|it| it.trim_end_matches('.').to_lowercase())
                .collect(),
            allow_private: run.limits.allow_private_addresses,
            kept: run.chat.map(ChatHandle::kept),
        }))]
    }
}

/// The user turns on each of its two sets of tools separately.
struct Desktop(Arc<Host>);

impl Extension for Desktop {
    fn sources(&self, run: &RunScope<'_>) -> Vec<Arc<dyn ToolSource>> {
        let settings = &self.0.settings;
        let setup = || collie_desktop::Setup {
            environment: run.environment.clone(),
            cwd: run.cwd.into(),
            patience: Duration::from_secs(settings.get(settings::DESKTOP_TIMEOUT).unwrap_or_default()),
            fence: |text| collie_tools::fence_from("desktop", text),
        };
        let control = settings.is_on(settings::DESKTOP_CONTROL).then(|| collie_desktop::control(setup()));
        let capture = settings.is_on(settings::SCREEN_CAPTURE).then(|| collie_desktop::capture(setup()));
        control.into_iter().chain(capture).collect()
    }
}
