//! The browser, the desktop and memory, as extensions of a run. The binary hands [`all`] to the runtime.

pub mod memory;

use std::sync::Arc;
use std::time::Duration;

use collie_browser::Which;
use collie_host::{Paths, settings};
use collie_protocol::ToolSource;
use collie_runtime::Host;
use collie_runtime::extensions::{Extension, RunScope};

/// Reads each extension's own settings, while a run's configuration is resolved.
pub fn all(host: &Host) -> Vec<Arc<dyn Extension>> {
    let settings = &host.settings;
    let browser = Browser {
        paths: host.paths.clone(),
        program: settings.get(settings::BROWSER_PATH),
        which: match settings.text(settings::BROWSER_BRIDGE) {
            Some("on") => Which::Users,
            Some("off") => Which::Fresh,
            _ => Which::Either,
        },
        port: settings.get(settings::BROWSER_BRIDGE_PORT).unwrap_or_default(),
    };
    let desktop = Desktop {
        may_control: settings.is_on(settings::DESKTOP_CONTROL),
        may_capture: settings.is_on(settings::SCREEN_CAPTURE),
        timeout: Duration::from_secs(settings.get(settings::DESKTOP_TIMEOUT).unwrap_or_default()),
    };
    let memory = memory::Notes { host: Arc::new(host.clone()), recalls: settings.is_on(settings::RECALL) };
    vec![Arc::new(browser), Arc::new(desktop), Arc::new(memory)]
}

struct Browser {
    paths: Paths,
    program: Option<String>,
    which: Which,
    port: u16,
}

impl Extension for Browser {
    fn sources(&self, run: &RunScope<'_>) -> Vec<Arc<dyn ToolSource>> {
        vec![Arc::new(collie_browser::Browser::new(collie_browser::Setup {
            paths: self.paths.clone(),
            environment: run.environment.clone(),
            root: run.root.into(),
            cwd: run.cwd.into(),
            hidden: run.hidden.clone(),
            program: self.program.clone(),
            fence: collie_tools::fence,
            has_network: run.limits.network,
            which: self.which,
            port: self.port,
            domains: run
                .limits
                .allow_domains
                .iter()
                .map(|it| it.trim_end_matches('.').to_lowercase())
                .collect(),
            allow_private: run.limits.allow_private_addresses,
        }))]
    }
}

/// The user turns on each of its two sets of tools separately.
struct Desktop {
    may_control: bool,
    may_capture: bool,
    timeout: Duration,
}

impl Extension for Desktop {
    fn sources(&self, run: &RunScope<'_>) -> Vec<Arc<dyn ToolSource>> {
        let setup = || collie_desktop::Setup {
            environment: run.environment.clone(),
            cwd: run.cwd.into(),
            patience: self.timeout,
            fence: |text| collie_tools::fence_from("desktop", text),
        };
        let control = self.may_control.then(|| collie_desktop::control(setup()));
        let capture = self.may_capture.then(|| collie_desktop::capture(setup()));
        control.into_iter().chain(capture).collect()
    }
}
