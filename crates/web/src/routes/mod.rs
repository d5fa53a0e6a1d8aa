//! One file to a subject. Each gives its own `routes()`, and `guard` stands in front of them all.

mod activity;
mod changes;
mod dashboard;
mod google;
mod map;
mod morning;
mod pages;
mod pairing;
mod report;
mod runs;
mod settings;
mod setup;
mod state;
mod stream;
mod threads;
mod updates;
mod wallpaper;
mod window;

use std::sync::Arc;

use axum::extract::DefaultBodyLimit;
use axum::http::{Method, StatusCode};
use axum::{Router, middleware};

pub(crate) use self::updates::check_daily;
use crate::app::App;
use crate::failure::Failure;
use crate::guard;

type Routes = Router<Arc<App>>;
/// How a handler takes the [`App`].
type Shared = axum::extract::State<Arc<App>>;

pub(crate) fn router(app: Arc<App>) -> Router {
    let desktop =
        google::routes().merge(morning::routes()).merge(wallpaper::routes()).merge(window::routes());
    Router::new()
        .merge(activity::routes())
        .merge(changes::routes())
        .merge(desktop.route_layer(middleware::from_fn(guard::owner_only)))
        .merge(dashboard::routes())
        .merge(map::routes())
        .merge(pages::routes())
        .merge(pairing::routes())
        .merge(report::routes())
        .merge(runs::routes())
        .merge(settings::routes())
        .merge(setup::routes())
        .merge(state::routes())
        .merge(stream::routes())
        .merge(threads::routes())
        .merge(updates::routes())
        .fallback(async || Failure::missing("there is no such route."))
        .method_not_allowed_fallback(async |method: Method| {
            Failure::new(StatusCode::METHOD_NOT_ALLOWED, format!("this route does not take {method}."))
        })
        .layer(DefaultBodyLimit::max(guard::MAX_BODY))
        .layer(middleware::from_fn_with_state(app.clone(), guard::guard))
        .with_state(app)
}
