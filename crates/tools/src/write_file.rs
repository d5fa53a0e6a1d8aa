//! `write_file`: makes a file, or replaces all of its text.

use async_trait::async_trait;
use collie_protocol::text::count;
use collie_protocol::{CallSummary, Effect, ToolContext, ToolKind, ToolOutput, TypedTool};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::files::{Change, Files, Target};
use crate::off_thread;
use crate::text::{Likeness, adapt, refuse_elision, with_lf};

pub(crate) struct WriteFile {
    pub files: Files,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Args {
    #[serde(alias = "file_path")]
    path: String,
    content: String,
}

#[async_trait]
impl TypedTool for WriteFile {
    type Args = Args;
    const NAME: &'static str = "write_file";
    const DESCRIPTION: &'static str = "Create a file, or replace all of it. To change part, use edit_file.";

    fn summary_of(&self, args: &Args) -> Option<CallSummary> {
        Some(CallSummary::new(ToolKind::Edit, &args.path))
    }

    fn effect_of(&self, args: &Args) -> Result<Effect, String> {
        let target = self.files.destination(&args.path)?;
        self.files.write_effect(&target, || work_out(&self.files, &target, args))
    }

    async fn call(&self, args: Args, _: ToolContext<'_>) -> ToolOutput {
        let files = self.files.clone();
        off_thread(move || {
            let target = files.destination(&args.path)?;
            let change = work_out(&files, &target, &args)?;
            let verb = match &change.before {
                Some(before) if before.bytes == change.bytes => {
                    return Ok(ToolOutput::text(format!(
                        "{} already holds this text: nothing changed.",
                        target.name
                    )));
                }
                Some(_) => "Rewrote",
                None => "Created",
            };
            let summary = format!("{verb} {} ({}).", target.name, count(change.text.lines().count(), "line"));
            files.commit(
                &target,
                &change,
                (change.before.as_ref().map_or("", |before| &before.text), &change.text),
                &summary,
            )
        })
        .await
    }
}

/// An existing file keeps its encoding, and its line ends unless the content spells out its own.
fn work_out(files: &Files, target: &Target, args: &Args) -> Result<Change, String> {
    if args.path.ends_with('/') {
        return Err(format!("{} names a folder. Give the path of a file.", args.path));
    }
    if target.real.symlink_metadata().is_err() {
        let text = files.secrets().restored(&args.content, &target.real, "")?.into_owned();
        return Ok(Change { before: None, bytes: text.clone().into_bytes(), text });
    }
    let before = files.open_for_change(target)?;
    let (old, whole) = (with_lf(&before.text), 0..before.text.len());
    let content = files.secrets().restored(&args.content, &target.real, &before.text)?;
    let content = content.trim_start_matches('\u{feff}');
    refuse_elision(&old, content)?;
    files.secrets().refuse_imitated_masks(&target.real, &before.text, content)?;
    let adapted = (!content.contains("\r\n"))
        .then(|| adapt(&before.text, whole.clone(), &old, content, Likeness::Exact));
    let (bytes, text) = before.with(&[(whole, adapted.flatten().unwrap_or_else(|| content.into()))])?;
    Ok(Change { before: Some(before), bytes, text })
}
