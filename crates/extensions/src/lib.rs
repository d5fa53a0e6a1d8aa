//! The browser, the desktop and memory, as extensions of a run. The binary hands [`all`] to the runtime.

mod config;
pub mod memory;

use std::sync::Arc;

use collie_host::Paths;
use collie_protocol::ToolSource;
use collie_runtime::extensions::{Extension, RunScope};
use collie_runtime::{ChatHandle, Host};

use crate::config::{BrowserConfig, DesktopConfig};

/// Their settings are read here, once, as the run's configuration is resolved.
pub fn all(host: &Host) -> Vec<Arc<dyn Extension>> {
    vec![
        Arc::new(Browser { paths: host.paths.clone(), config: BrowserConfig::of(&host.settings) }),
        Arc::new(Desktop(DesktopConfig::of(&host.settings))),
        Arc::new(memory::Notes::of(host)),
    ]
}

struct Browser {
    paths: Paths,
    config: BrowserConfig,
}

impl Extension for Browser {
    fn sources(&self, run: &RunScope<'_>) -> Vec<Arc<dyn ToolSource>> {
        vec![Arc::new(collie_browser::Browser::new(collie_browser::Setup {
            paths: self.paths.clone(),
            environment: run.environment.clone(),
            root: run.root.into(),
            cwd: run.cwd.into(),
            hidden: run.hidden.clone(),
            program: self.config.program.clone(),
            fence: collie_tools::fence,
            has_network: run.limits.network,
            which: self.config.which,
            port: self.config.port,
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

struct Desktop(DesktopConfig);

impl Extension for Desktop {
    fn sources(&self, run: &RunScope<'_>) -> Vec<Arc<dyn ToolSource>> {
        let setup = || collie_desktop::Setup {
            environment: run.environment.clone(),
            cwd: run.cwd.into(),
            patience: self.0.patience,
            fence: |text| collie_tools::fence_from("desktop", text),
        };
        let control = self.0.may_control.then(|| collie_desktop::control(setup()));
        let capture = self.0.may_capture.then(|| collie_desktop::capture(setup()));
        control.into_iter().chain(capture).collect()
    }
}
