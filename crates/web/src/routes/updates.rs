//! Settings → General → Updates, and the daily check.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use collie_browser::{Client, Token, extension};
use collie_host::settings;
use collie_runtime::Host;
use collie_update::{Installation, Installed, Residents, UpdateError, Updater, Wish};
use collie_work::Work;
use serde_json::json;

use super::Shared;
use crate::app::App;
use crate::failure::{Failure, Reply};

const LOOK_EVERY: Duration = Duration::from_secs(3600);

/// Never ends. It only ever looks: nothing is installed unasked.
pub(crate) async fn check_daily(app: Arc<App>) {
    loop {
        if let Some(host) = app.host().ok().filter(|host| host.settings.is_on(settings::UPDATE_DAILY)) {
            let last = updater(&host).last_check().unwrap_or_default();
            if last.is_a_day_old()
                && let Ok(release) = updater(&host).check().await
                && release.is_newer()
                && last.latest != Some(release.version.to_string())
            {
                let title = format!("Collie {} is out", release.version);
                let _ =
                    Work::open(&host).and_then(|work| work.notify(&title, "`collie update` installs it."));
            }
        }
        tokio::time::sleep(LOOK_EVERY).await;
    }
}

pub(super) async fn standing(State(app): Shared) -> Reply {
    let host = app.host()?;
    let last = updater(&host).last_check().map_err(failure)?;
    let previous = Installation::of_this_process().map_err(failure)?.previous();
    Ok(Json(json!({
        "current": env!("CARGO_PKG_VERSION"),
        "has_feed": updater(&host).feed_name().is_some(),
        "available": last.is_newer(),
        "checked_ms": last.checked_ms,
        "latest": last.latest,
        "page": last.page,
        "previous": previous.map(|version| version.to_string()),
        "stale_extension": stale_extension(&host).await,
    })))
}

pub(super) async fn check(State(app): Shared) -> Reply {
    updater(&app.host()?).check().await.map_err(failure)?;
    standing(State(app)).await
}

pub(super) async fn install(State(app): Shared) -> Reply {
    on_its_own_thread(app, async |host, installation| {
        let release = updater(host).check().await?;
        Ok(match updater(host).install(&release, installation).await? {
            Installed::InPlace => restart(host, installation, &release.version)?,
            Installed::Package(path) => json!({"installed": null, "package": path.to_string_lossy()}),
        })
    })
    .await
}

pub(super) async fn roll_back(State(app): Shared) -> Reply {
    on_its_own_thread(app, async |host, installation| {
        restart(host, installation, &installation.roll_back(&host.environment).await?)
    })
    .await
}

/// Unpacking would hold every other page up, and a page that closes must not stop a swap halfway.
async fn on_its_own_thread(
    app: Arc<App>,
    work: impl AsyncFnOnce(&Host, &Installation) -> Result<serde_json::Value, UpdateError> + Send + 'static,
) -> Reply {
    let runtime = tokio::runtime::Handle::current();
    crate::failure::blocking(move || {
        let (host, installation) = (app.host()?, Installation::of_this_process().map_err(failure)?);
        runtime.block_on(work(&host, &installation)).map(Json).map_err(failure)
    })
    .await
}

fn restart(
    host: &Host,
    installation: &Installation,
    version: &impl ToString,
) -> Result<serde_json::Value, UpdateError> {
    Residents::of(&host.paths).ask(Wish::Restart, &installation.program)?;
    Ok(json!({"installed": version.to_string(), "package": null}))
}

/// The version that Chrome has loaded, if it is not this Collie's.
async fn stale_extension(host: &Host) -> Option<String> {
    let client = Client::new(
        host.settings.get(settings::BROWSER_BRIDGE_PORT).filter(|port| *port != 0)?,
        Token::saved(&host.paths).ok()??,
    );
    let health = client.ok()?.health().await.ok()?;
    health.extension_version.filter(|loaded| loaded != extension::VERSION)
}

fn updater(host: &Host) -> Updater<'_> {
    Updater { settings: &host.settings, paths: &host.paths, environment: &host.environment }
}

fn failure(error: UpdateError) -> Failure {
    let status = match error {
        UpdateError::Usage(_) => StatusCode::CONFLICT,
        UpdateError::Feed(_) | UpdateError::Untrusted(_) => StatusCode::BAD_GATEWAY,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    };
    Failure::new(status, error)
}
