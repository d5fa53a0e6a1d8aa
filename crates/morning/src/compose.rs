//! Asks a model to choose among the signals, and to put them into words.

use collie_runtime::Writer;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Health, Kind, Report, Source};

const INSTRUCTIONS: &str = include_str!("prompts/report.txt");

/// Each item is left unread until it is vetted, so that one bad item does not cost the rest.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Proposal {
    pub headline: String,
    pub summary: String,
    pub wins: Vec<Value>,
    pub yours: Vec<Value>,
    pub ready: Vec<Value>,
    pub projects: Vec<Value>,
    pub reads: Vec<Value>,
}

pub(crate) async fn ask(writer: &mut Writer, report: &Report) -> Result<Proposal, String> {
    let lines = report.signals.iter().filter(|it| it.kind != Kind::Event).map(|it| {
        json!({"id": it.id, "kind": it.kind, "project": it.project, "title": it.title, "detail": it.detail}).to_string()
    });
    let unread = report.sources.iter().filter(|source| source.status != Health::Ok).map(Source::label);
    let material = format!(
        "Today is {}. Events in today's calendar: {}.\n{}{}",
        report.date,
        report.today.len(),
        unread
            .map(|name| format!("Not read in full, so do not call it quiet: {name}.\n"))
            .collect::<String>(),
        collie_tools::fence(&lines.collect::<Vec<_>>().join("\n"))
    );
    let answer = writer.write(INSTRUCTIONS, &material).await?;
    // Models put words or a code fence round it, whatever they are told.
    let object = answer.find('{').zip(answer.rfind('}')).and_then(|(start, end)| answer.get(start..=end));
    serde_json::from_str(object.unwrap_or_default())
        .map_err(|_| "it was not the JSON that was asked for.".into())
}
