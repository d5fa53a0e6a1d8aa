//! The desktop's tools. Each of the two sets exists only once the user has turned it on.

use std::sync::Arc;
use std::time::Duration;

use collie_desktop::Setup;
use collie_host::settings;
use collie_protocol::ToolSource;

use crate::site::Site;

pub(super) fn sources(site: &Site) -> impl Iterator<Item = Arc<dyn ToolSource>> {
    let settings = &site.host.settings;
    let setup = || Setup {
        environment: site.conditions.environment.clone(),
        cwd: site.cwd.clone(),
        patience: Duration::from_secs(settings.get(settings::DESKTOP_TIMEOUT).unwrap_or_default()),
        fence: |text| collie_tools::fence_from("desktop", text),
    };
    let control = settings.is_on(settings::DESKTOP_CONTROL).then(|| collie_desktop::control(setup()));
    let capture = settings.is_on(settings::SCREEN_CAPTURE).then(|| collie_desktop::capture(setup()));
    control.into_iter().chain(capture)
}
