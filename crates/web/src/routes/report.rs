//! One day's report as a page with no script, behind a link that opens nothing else and soon lapses.

use axum::extract::{Path, State};
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use collie_morning::{Health, Item, Progress, SavedReports};
use jiff::civil::Date;
use maud::{DOCTYPE, Markup, html};
use ring::hmac;
use serde::Deserialize;

use super::Shared;
use crate::app::App;
use crate::failure::Params;
use crate::{now_ms, secret};

const LINK_LIFE_MS: i64 = 15 * 60 * 1000;
const POLICY: &str = "default-src 'none'; style-src 'self'; img-src 'self'; base-uri 'none'; form-action 'none'; \
                      frame-ancestors 'none'";

pub(super) fn link(app: &App, date: Date) -> String {
    format!("/report/{date}?key={}", key(app, &date.to_string(), now_ms() + LINK_LIFE_MS))
}

fn key(app: &App, date: &str, until_ms: i64) -> String {
    let secret = hmac::Key::new(hmac::HMAC_SHA256, app.token.as_bytes());
    let seal = hmac::sign(&secret, format!("report|{date}|{until_ms}").as_bytes());
    format!("{until_ms}.{}", hex::encode(seal))
}

#[derive(Deserialize)]
pub(super) struct Pass {
    #[serde(default)]
    key: String,
}

pub(super) async fn report(
    State(app): Shared,
    Path(date): Path<String>,
    Params(pass): Params<Pass>,
) -> Response {
    let until_ms = pass.key.split_once('.').and_then(|(until, _)| until.parse().ok()).unwrap_or_default();
    let is_good = now_ms() < until_ms && secret::same(&pass.key, &key(&app, &date, until_ms));
    let notice = |title, text: &str| html! { header { h1 { (title) } p { (text) } } };
    let found =
        date.parse().ok().filter(|_| is_good).map(|date| SavedReports::of(app.paths()).progress(date));
    let (status, content) = match found {
        Some(Ok(Some(progress))) => (StatusCode::OK, body(&progress)),
        Some(Ok(None)) => (StatusCode::NOT_FOUND, notice("There is no report.", "It has been deleted.")),
        Some(Err(error)) => {
            (StatusCode::INTERNAL_SERVER_ERROR, notice("The report cannot be read.", &error.to_string()))
        }
        None => {
            let advice = "A link to a report works for 15 minutes. Open the report again from the desktop.";
            (StatusCode::FORBIDDEN, notice("This link has lapsed.", advice))
        }
    };
    (status, [(header::CONTENT_SECURITY_POLICY, POLICY)], Html(page(&content).into_string())).into_response()
}

fn page(content: &Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "Morning report" }
                link rel="icon" href="/pages/mark.svg";
                link rel="stylesheet" href="/pages/styles/report.css";
            }
            body { main { (content) } }
        }
    }
}

fn body(progress: &Progress) -> Markup {
    let (report, things) = (&progress.report, progress.things());
    let is_done = |item: &Item| things.iter().any(|thing| thing.done && item.signal_ids.contains(&thing.id));
    let items = |all: &[Item], more: usize| {
        let rows = all.iter().map(|item| row(&item.title, &item.detail, item.link.as_deref(), is_done(item)));
        rows.chain((more > 0).then(|| html! { li { p { "And " (more) " more" } } })).collect()
    };
    let left_out = report.left_out();
    let projects = report.projects.iter().map(|it| row(&it.project, &it.line, None, false));
    let reads = report.reads.iter().map(|it| row(&it.title, &it.why_you_care, it.link.as_deref(), false));
    let gaps = report.sources.iter().filter(|source| source.status != Health::Ok);
    let day =
        report.date.parse().map_or(report.date.clone(), |day: Date| day.strftime("%A, %B %-d").to_string());
    html! {
        header {
            p.eyebrow { (report.greeting) " · " (day) }
            h1 { (report.headline) }
            p { (report.summary) }
        }
        (section("yours", "Needs you", items(&report.yours, left_out.yours)))
        (section("ready", "Ready", items(&report.ready, left_out.ready)))
        (section("today", "Today", items(&report.today, 0)))
        (section("wins", "Done", items(&report.wins, left_out.wins)))
        (section("projects", "Projects", projects.collect()))
        (section("reads", "To read", reads.collect()))
        (section("gaps", "Gaps", gaps.map(|source| row(source.label(), &source.reason, None, false)).collect()))
        footer {
            @match &report.provenance.model {
                Some(model) => { "Worded by " (model) ", from what Collie read." }
                None => "Written from a template, with no model.",
            }
        }
    }
}

fn section(kind: &str, title: &str, rows: Vec<Markup>) -> Markup {
    html! {
        @if !rows.is_empty() {
            section class=(kind) { h2 { (title) } ul { @for row in rows { (row) } } }
        }
    }
}

fn row(title: &str, detail: &str, link: Option<&str>, is_done: bool) -> Markup {
    html! {
        li.done[is_done] {
            @match link.and_then(collie_morning::https) {
                Some(link) => a href=(link) rel="noreferrer" { (title) },
                None => b { (title) },
            }
            @if is_done { small { "Done" } }
            @if !detail.is_empty() { p { (detail) } }
        }
    }
}
