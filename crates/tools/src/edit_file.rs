//! `edit_file`: replaces quoted text, and changes no other byte.

use std::ops::Range;

use async_trait::async_trait;
use collie_protocol::text::{count, some_of};
use collie_protocol::{CallSummary, Effect, ToolContext, ToolKind, ToolOutput, TypedTool};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::files::{Change, Files, Target};
use crate::off_thread;
use crate::text::{
    Likeness, adapt, line_number, locate, nearest_lines, refuse_elision, same_definition, with_lf,
};

pub(crate) struct EditFile {
    pub files: Files,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Args {
    #[serde(alias = "file_path")]
    path: String,
    /// Text in the file now, copied exactly, without line numbers
    #[schemars(required)]
    old_string: Option<String>,
    /// Text to put in its place
    new_string: String,
    #[serde(default)]
    replace_all: bool,
}

#[async_trait]
impl TypedTool for EditFile {
    type Args = Args;
    const NAME: &'static str = "edit_file";
    const DESCRIPTION: &'static str =
        "Replace text in a file. old_string must occur once, unless replace_all.";

    fn summary_of(&self, args: &Args) -> Option<CallSummary> {
        Some(CallSummary::new(ToolKind::Edit, &args.path))
    }

    fn effect_of(&self, args: &Args) -> Result<Effect, String> {
        let target = self.files.existing(&args.path)?;
        self.files.write_effect(&target, || Ok(work_out(&self.files, &target, args)?.0))
    }

    async fn call(&self, args: Args, _: ToolContext<'_>) -> ToolOutput {
        let files = self.files.clone();
        off_thread(move || {
            let target = files.existing(&args.path)?;
            let (change, summary) = work_out(&files, &target, &args)?;
            files.commit(
                &target,
                &change,
                (args.old_string.as_deref().unwrap_or_default(), &args.new_string),
                &summary,
            )
        })
        .await
    }
}

/// The change, and a sentence that tells the model about it.
fn work_out(files: &Files, target: &Target, args: &Args) -> Result<(Change, String), String> {
    let name = &target.name;
    let (old, new) = match &args.old_string {
        Some(old) => (with_lf(old), with_lf(&args.new_string)),
        // Small models send a corrected function and nothing else.
        None => {
            let new = with_lf(args.new_string.trim_end());
            let text = with_lf(&files.open_for_change(target)?.text);
            let old =
                same_definition(&text, &new).ok_or("old_string is missing: give the text to replace.")?;
            (old.to_owned(), new)
        }
    };
    if old == new {
        return Err(
            "old_string and new_string are the same, so nothing would change. Put the corrected text in \
                    new_string."
                .into(),
        );
    }
    if old.is_empty() {
        return Err(
            "old_string is empty. To insert, quote a neighbouring line and repeat it in new_string; to \
                    fill a file, use write_file."
                .into(),
        );
    }
    refuse_elision(&old, &new)?;
    let before = files.open_for_change(target)?;
    let text = &before.text;
    let secrets = files.secrets();
    let not_found = || not_found(name, &secrets.redacted(text), &old);
    let real_old = secrets.restored(&old, &target.real, text).map_err(|_| not_found())?;
    let real_new = secrets.restored(&new, &target.real, text)?;

    let found = Found::search(text, &real_old, &real_new, args.replace_all);
    let found = found.and_then(|found| found.outside(&secrets.spans(text))).ok_or_else(not_found)?;
    let Found { likeness, spans, .. } = &found;
    if spans.len() > 1 && (!args.replace_all || *likeness == Likeness::Spacing) {
        return Err(ambiguous(name, text, &found, not_found));
    }
    let adapted = |span: &Range<usize>| {
        Some((span.clone(), adapt(text, span.clone(), found.old, found.new, *likeness)?))
    };
    let replacements: Vec<_> = spans.iter().map(adapted).collect::<Option<_>>().ok_or_else(not_found)?;
    let (bytes, after) = before.with(&replacements)?;
    secrets.refuse_imitated_masks(&target.real, text, &after)?;
    if bytes == before.bytes {
        return Err(format!("{name} already reads that way, so nothing would change."));
    }

    let place = match spans.as_slice() {
        [only] => format!("at line {}", line_number(text, only.start)),
        _ => format!("in {}", count(spans.len(), "place")),
    };
    let manner = match likeness {
        Likeness::Exact => "",
        Likeness::LookAlike => " The file's own quotes, dashes and spaces were kept.",
        Likeness::Spacing => " old_string differed in white space; the file's own indentation was kept.",
    };
    let summary = format!("Edited {name} {place}.{manner}");
    Ok((Change { before: Some(before), bytes, text: after }, summary))
}

struct Found<'a> {
    likeness: Likeness,
    spans: Vec<Range<usize>>,
    old: &'a str,
    new: &'a str,
}

impl<'a> Found<'a> {
    fn search(text: &str, old: &'a str, new: &'a str, replace_all: bool) -> Option<Self> {
        if let Some((likeness, spans)) = locate(text, old, !replace_all) {
            return Some(Self { likeness, spans, old, new });
        }
        // A model cannot see that the last line has no ending, and quotes it with one.
        let (old, new) = (old.strip_suffix('\n')?, new.strip_suffix('\n').unwrap_or(new));
        let (likeness, mut spans) = locate(text, old, true)?;
        spans.retain(|span| span.end == text.len());
        (!spans.is_empty()).then_some(Self { likeness, spans, old, new })
    }

    /// Without the matches that cut into one of `secrets`. The model sees a mask there, and cannot mean them.
    fn outside(mut self, secrets: &[Range<usize>]) -> Option<Self> {
        let is_inside = |edge: usize| secrets.iter().any(|secret| secret.start < edge && edge < secret.end);
        self.spans.retain(|span| !is_inside(span.start) && !is_inside(span.end));
        (!self.spans.is_empty()).then_some(self)
    }
}

fn not_found(name: &str, text: &str, old: &str) -> String {
    match nearest_lines(text, old) {
        Some((first, lines)) => format!(
            "old_string is not in {name}. Copy it exactly from the nearest lines, which start at line {first}:\n{lines}"
        ),
        None => format!("old_string is not in {name}, which is empty. Use write_file."),
    }
}

fn ambiguous(name: &str, text: &str, found: &Found, not_found: impl Fn() -> String) -> String {
    let lines: Vec<String> =
        found.spans.iter().take(3).map(|span| line_number(text, span.start).to_string()).collect();
    let (lines, places) = (some_of(&lines), count(found.spans.len(), "place"));
    if found.likeness == Likeness::Spacing {
        let nearest = not_found();
        return format!("with other white space it would match {places} (from lines {lines}), but {nearest}");
    }
    format!(
        "old_string matches {places} in {name} (from lines {lines}). Quote more around it, or set replace_all."
    )
}
