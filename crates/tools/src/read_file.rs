//! `read_file`: numbered lines of a text file, an image, or a folder's entries.

use std::fmt::Write;

use async_trait::async_trait;
use collie_protocol::text::{count, label};
use collie_protocol::{CallSummary, Effect, Image, ToolContext, ToolKind, ToolOutput, TypedTool};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::files::{Files, Target};
use crate::text::{Document, window};
use crate::{MAX_RESULT_BYTES, off_thread};

const DEFAULT_LINES: usize = 2000;
const MAX_LINE_BYTES: usize = 2000;
const MAX_ENTRIES: usize = 500;

#[derive(Clone)]
pub(crate) struct ReadFile {
    pub files: Files,
    pub prepare_image: fn(&[u8]) -> Option<Result<Image, String>>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Args {
    #[serde(alias = "file_path")]
    path: String,
    /// First line, from 1
    #[serde(alias = "start_line")]
    offset: Option<usize>,
    limit: Option<usize>,
    #[schemars(skip)]
    end_line: Option<usize>,
}

#[async_trait]
impl TypedTool for ReadFile {
    type Args = Args;
    const NAME: &'static str = "read_file";
    const DESCRIPTION: &'static str = "Read a text file (lines start with `number|`), an image or a folder.";

    fn summary_of(&self, args: &Args) -> Option<CallSummary> {
        Some(CallSummary::new(ToolKind::Read, &args.path))
    }

    fn effect_of(&self, args: &Args) -> Result<Effect, String> {
        Ok(Effect::Read { path: self.files.existing(&args.path)?.path })
    }

    async fn call(&self, args: Args, _: ToolContext<'_>) -> ToolOutput {
        let tool = self.clone();
        off_thread(move || {
            let target = tool.files.existing(&args.path)?;
            let mut output = tool.read(&target, &args)?;
            output.text.insert_str(0, &target.note);
            Ok(output)
        })
        .await
    }
}

impl ReadFile {
    fn read(&self, target: &Target, args: &Args) -> Result<ToolOutput, String> {
        let name = &target.name;
        if target.real.is_dir() && !self.files.is_hidden(&target.real) {
            return listing(target).map(ToolOutput::text);
        }
        let bytes = self.files.load(target)?;
        if let Some(image) = (self.prepare_image)(&bytes) {
            let image = image.map_err(|cause| format!("cannot show the image {name}: {cause}"))?;
            return Ok(ToolOutput {
                images: vec![image],
                ..ToolOutput::text(format!("{name} is this image."))
            });
        }
        let size = count(bytes.len(), "byte");
        let document = Document::decode(bytes)
            .ok_or_else(|| format!("{name} is a binary file of {size}. Inspect it with bash."))?;
        let lines = numbered(&self.files.secrets().redacted(&document.text), name, args)?;
        self.files.mark_seen(&target.real, &document.bytes);
        Ok(ToolOutput::text(lines))
    }
}

fn numbered(text: &str, name: &str, args: &Args) -> Result<String, String> {
    let (total, first) = (text.lines().count(), args.offset.unwrap_or(1).max(1));
    if total == 0 {
        return Ok(format!("[{name} is empty]"));
    }
    if first > total {
        return Err(format!("{name} has only {}, so offset {first} is past its end.", count(total, "line")));
    }
    let limit = args.limit.or(args.end_line.map(|last| last.saturating_sub(first - 1)));
    let limit = limit.filter(|limit| *limit > 0).unwrap_or(DEFAULT_LINES);
    let (mut shown, mut last) = (String::new(), first);
    for (number, line) in (first..).zip(text.lines().skip(first - 1).take(limit)) {
        if shown.len() + line.len().min(MAX_LINE_BYTES) > MAX_RESULT_BYTES {
            break;
        }
        let _ = write!(shown, "{number}|{}", window(line, 0, MAX_LINE_BYTES));
        if line.len() > MAX_LINE_BYTES {
            let _ = write!(shown, " [a line of {} bytes; grep shows any part of it]", line.len());
        }
        shown.push('\n');
        last = number;
    }
    if last < total {
        let _ = write!(shown, "[lines {first}-{last} of {total}; go on with offset {}]", last + 1);
    }
    Ok(shown)
}

fn listing(target: &Target) -> Result<String, String> {
    let entries = target.real.read_dir().map_err(|cause| format!("cannot list {}: {cause}.", target.name))?;
    let with_slash = |entry: std::fs::DirEntry| {
        let slash = if entry.file_type().is_ok_and(|kind| kind.is_dir()) { "/" } else { "" };
        format!("{}{slash}", label(&entry.file_name().to_string_lossy()))
    };
    let mut names: Vec<String> = entries.flatten().map(with_slash).collect();
    names.sort();
    if names.len() > MAX_ENTRIES {
        let more = names.split_off(MAX_ENTRIES).len();
        names.push(format!("[and {more} more; narrow it with glob]"));
    }
    Ok(if names.is_empty() { format!("[{} is an empty folder]", target.name) } else { names.join("\n") })
}
