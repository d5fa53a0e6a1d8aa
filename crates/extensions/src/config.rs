//! The extensions' settings, as types. Nothing else in this crate reads a setting by name.

use std::time::Duration;

use collie_browser::Which;
use collie_host::{Settings, settings};

pub(crate) struct BrowserConfig {
    pub program: Option<String>,
    pub which: Which,
    pub port: u16,
}

impl BrowserConfig {
    pub fn of(settings: &Settings) -> Self {
        Self {
            program: settings.get(settings::BROWSER_PATH),
            which: match settings.text(settings::BROWSER_BRIDGE) {
                Some("on") => Which::Users,
                Some("off") => Which::Fresh,
                _ => Which::Either,
            },
            port: settings.get(settings::BROWSER_BRIDGE_PORT).unwrap_or_default(),
        }
    }
}

/// The user turns on each of its two sets of tools separately.
pub(crate) struct DesktopConfig {
    pub may_control: bool,
    pub may_capture: bool,
    pub patience: Duration,
}

impl DesktopConfig {
    pub fn of(settings: &Settings) -> Self {
        Self {
            may_control: settings.is_on(settings::DESKTOP_CONTROL),
            may_capture: settings.is_on(settings::SCREEN_CAPTURE),
            patience: Duration::from_secs(settings.get(settings::DESKTOP_TIMEOUT).unwrap_or_default()),
        }
    }
}

#[derive(Clone)]
pub(crate) struct MemoryConfig {
    pub recalls: bool,
    pub model_folder: Option<String>,
    pub mirror: Option<String>,
}

impl MemoryConfig {
    pub fn of(settings: &Settings) -> Self {
        Self {
            recalls: settings.is_on(settings::RECALL),
            model_folder: settings.get(settings::EMBED_DIR),
            mirror: settings.get(settings::HF_ENDPOINT),
        }
    }
}
