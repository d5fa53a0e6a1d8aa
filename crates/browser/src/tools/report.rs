//! The extension's answer, as the model reads it. Whatever a page wrote stands inside the fence.

use collie_protocol::text::one_line;
use collie_protocol::{Image, ToolOutput};
use serde::Deserialize;
use serde_json::Value;

use super::downloads::Download;
use crate::session::Session;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Outcome {
    url: String,
    title: String,
    text: String,
    note: String,
    image: Option<String>,
    dialogs: Vec<Dialog>,
    downloads: Vec<Download>,
    failed: bool,
}

#[derive(Deserialize)]
struct Dialog {
    kind: String,
    message: String,
    answer: String,
    late: bool,
}

impl Dialog {
    fn line(&self) -> String {
        let Self { kind, message, answer, late } = self;
        let when = if *late { ", after the last action had returned" } else { "" };
        match kind.as_str() {
            "beforeunload" => format!("The page asked whether to leave it{when}. Answered {answer}."),
            kind => format!("The page opened a dialog ({kind}){when}: {message:?}. Answered {answer}."),
        }
    }
}

pub(super) fn render(session: &Session, data: Value, is_fresh: bool) -> ToolOutput {
    let Outcome { url, title, text, note, image, dialogs, downloads, failed } =
        match Outcome::deserialize(data) {
            Ok(outcome) => outcome,
            Err(cause) => return ToolOutput::error(format!("cannot read the extension's answer: {cause}.")),
        };
    let place = format!("{} {}", one_line(&url, 500), one_line(&title, 200));
    let copy_to = is_fresh.then_some(session.setup.paths.temp.as_path());
    let events = dialogs.iter().map(Dialog::line).chain(downloads.iter().map(|file| file.line(copy_to)));
    let from_page = joined([place].into_iter().chain(events).chain([text]));
    let was_cancelled = dialogs.iter().any(|dialog| dialog.answer == "Cancel" && !dialog.late);
    let text = joined([
        session.news.lock().take().unwrap_or_default(),
        if from_page.is_empty() { from_page } else { (session.setup.fence)(&from_page) },
        session.fenced_if_quoting(note),
        if was_cancelled {
            "To answer OK, do it again with dialog: \"accept\".".into()
        } else {
            String::new()
        },
    ]);
    let images = image.map(|base64| Image { media_type: "image/jpeg".into(), base64 }).into_iter().collect();
    ToolOutput { images, ..if failed { ToolOutput::error(text) } else { ToolOutput::text(text) } }
}

fn joined(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().filter(|part| !part.trim().is_empty()).collect::<Vec<_>>().join("\n")
}
