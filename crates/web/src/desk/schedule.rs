//! Builds the morning report at `REPORT_AT`, or at the first chance after that and before noon.

use std::sync::Arc;
use std::time::Duration;

use collie_host::settings;
use collie_morning::SavedReports;
use jiff::ZonedDateTime;
use jiff::civil::Time;

use super::peers;
use crate::app::App;

/// It looks at the wall clock this often, because a long timer would stand still while the computer sleeps.
const TICK: Duration = Duration::from_secs(30);
const AFTER_FAILURE: Duration = Duration::from_mins(15);

pub(crate) fn is_morning(now: &ZonedDateTime) -> bool {
    now.hour() < 12
}

pub(crate) async fn keep(app: Arc<App>) {
    loop {
        let (seen, before) = (app.runs.pulse.count(), crate::now_ms());
        let _ = tokio::time::timeout(TICK, app.runs.pulse.after(seen)).await;
        // Just after waking there is often no network yet, and every source would read as unavailable.
        let has_slept = u128::from(crate::now_ms().abs_diff(before)) > 4 * TICK.as_millis();
        if !has_slept && build_if_due(&app).await.is_err() {
            tokio::time::sleep(AFTER_FAILURE).await;
        }
    }
}

async fn build_if_due(app: &App) -> Result<(), collie_host::FileError> {
    let Ok(host) = app.host() else { return Ok(()) };
    let Some(at) = host.settings.get::<Time>(settings::REPORT_AT) else { return Ok(()) };
    let now = ZonedDateTime::now();
    let todays = || SavedReports::of(&host.paths).read(Some(now.date())).unwrap_or_default();
    if now.time() >= at && is_morning(&now) && collie_morning::is_wanted(todays().as_ref()) {
        collie_morning::build_once(&host, &peers::questions(app).await.0).await?;
        app.runs.pulse.beat();
    }
    Ok(())
}
