//! `grep`: lines that match a regular expression.

use std::fmt::Write;
use std::io::{self, Read};

use async_trait::async_trait;
use collie_protocol::{CallSummary, CancellationToken, Effect, ToolContext, ToolKind, ToolOutput, TypedTool};
use grep_matcher::{LineTerminator, Matcher};
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, SearcherBuilder, sinks};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::files::{Files, Target};
use crate::text::window;
use crate::{MAX_RESULT_BYTES, off_thread};

const MAX_MATCHES: usize = 200;
const MAX_LINE_BYTES: usize = 300;
/// A file with a longer line is searched only up to it.
const MAX_BUFFER_BYTES: usize = 64 << 20;

pub(crate) struct Grep {
    pub files: Files,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Args {
    pattern: String,
    /// File or folder to search
    #[serde(alias = "file_path")]
    path: Option<String>,
}

impl Args {
    fn start(&self, files: &Files) -> Result<Target, String> {
        files.existing(self.path.as_deref().unwrap_or("."))
    }
}

#[async_trait]
impl TypedTool for Grep {
    type Args = Args;
    const NAME: &'static str = "grep";
    const DESCRIPTION: &'static str =
        "Search file contents with a regex; (?i) ignores case. Skips git-ignored files.";

    fn summary_of(&self, args: &Args) -> Option<CallSummary> {
        Some(CallSummary::new(ToolKind::Search, &args.pattern))
    }

    fn effect_of(&self, args: &Args) -> Result<Effect, String> {
        Ok(Effect::Read { path: args.start(&self.files)?.path })
    }

    async fn call(&self, args: Args, context: ToolContext<'_>) -> ToolOutput {
        let (files, cancel) = (self.files.clone(), context.cancel.clone());
        off_thread(move || {
            let start = args.start(&files)?;
            let (matcher, note) = matcher(&args.pattern)?;
            let found = search(&files, &start, &matcher, &cancel);
            if cancel.is_cancelled() {
                return Err("the search was cancelled.".into());
            }
            let found = if found.is_empty() { format!("No matches in {}", start.name) } else { found };
            Ok(ToolOutput::text([&start.note, note, &found].concat()))
        })
        .await
    }
}

/// A pattern such as `add(` is meant as plain text, so it is tried as that rather than refused.
fn matcher(pattern: &str) -> Result<(RegexMatcher, &'static str), String> {
    let mut builder = RegexMatcherBuilder::new();
    builder.multi_line(true).crlf(true);
    builder.build(pattern).map(|matcher| (matcher, "")).or_else(|cause| {
        let literal = builder.fixed_strings(true).build(pattern);
        let literal = literal.map_err(|_| format!("bad pattern: {cause}. A match cannot span lines."))?;
        Ok((literal, "[not a valid regex, so searched for as plain text]\n"))
    })
}

fn search(files: &Files, start: &Target, matcher: &RegexMatcher, cancel: &CancellationToken) -> String {
    let mut searcher = SearcherBuilder::new()
        .line_terminator(LineTerminator::crlf())
        .binary_detection(BinaryDetection::quit(0))
        .heap_limit(Some(MAX_BUFFER_BYTES))
        .build();
    let (mut found, mut matches, mut is_full) = (String::new(), 0, false);
    for path in files.walk(&start.real, None, cancel) {
        let Ok(file) = Files::open_walked(&path) else { continue };
        let sink = sinks::Bytes(|number, line| {
            is_full = matches == MAX_MATCHES || found.len() > MAX_RESULT_BYTES;
            if !is_full {
                files.secrets().notice_file(&path);
                let line = files.secrets().redacted(&String::from_utf8_lossy(line)).into_owned();
                let focus = matcher.find(line.as_bytes()).ok().flatten().map_or(0, |hit| hit.start());
                let shown = window(line.trim_end_matches(['\r', '\n']), focus, MAX_LINE_BYTES);
                let _ = writeln!(found, "{}:{number}:{shown}", files.name_of(&path));
                matches += 1;
            }
            Ok(!is_full)
        });
        if let Err(cause) = searcher.search_reader(matcher, Cancellable { file, cancel }, sink) {
            let _ = writeln!(found, "[{} was not searched to its end: {cause}]", files.name_of(&path));
        }
        if is_full {
            let _ = write!(found, "[stopped at {matches} matches; narrow the pattern or the path]");
            break;
        }
    }
    found
}

struct Cancellable<'a> {
    file: std::fs::File,
    cancel: &'a CancellationToken,
}

impl Read for Cancellable<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.cancel.is_cancelled() { Ok(0) } else { self.file.read(buffer) }
    }
}
