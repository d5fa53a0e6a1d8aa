//! `grep`: lines that match a regular expression.

mod args;

use std::fmt::Write;
use std::io::{self, Read};
use std::path::Path;

use async_trait::async_trait;
use collie_protocol::{CallSummary, CancellationToken, Effect, ToolContext, ToolKind, ToolOutput, TypedTool};
use grep_matcher::{LineTerminator, Matcher};
use grep_regex::RegexMatcher;
use grep_searcher::{
    BinaryDetection, Searcher, SearcherBuilder, Sink, SinkContext, SinkContextKind, SinkMatch,
};

use self::args::{Args, OutputMode};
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

fn start_of(args: &Args, files: &Files) -> Result<Target, String> {
    files.existing(args.path.as_deref().unwrap_or("."))
}

#[async_trait]
impl TypedTool for Grep {
    type Args = Args;
    const NAME: &'static str = "grep";
    const DESCRIPTION: &'static str =
        "Search files with a regex; also takes -i, -C. Skips git-ignored files.";

    fn summary_of(&self, args: &Args) -> Option<CallSummary> {
        Some(CallSummary::new(ToolKind::Search, &args.pattern))
    }

    fn effect_of(&self, args: &Args) -> Result<Effect, String> {
        Ok(Effect::Read { path: start_of(args, &self.files)?.path })
    }

    async fn call(&self, args: Args, context: ToolContext<'_>) -> ToolOutput {
        let (files, cancel) = (self.files.clone(), context.cancel.clone());
        off_thread(move || {
            let start = start_of(&args, &files)?;
            let (matcher, note) = args.matcher()?;
            let found = search(&files, &start, &args, &matcher, &cancel)?;
            if cancel.is_cancelled() {
                return Err("the search was cancelled.".into());
            }
            let found = if found.is_empty() { format!("No matches in {}", start.name) } else { found };
            Ok(ToolOutput::text([&start.note, note, &found].concat()))
        })
        .await
    }
}

fn search(
    files: &Files,
    start: &Target,
    args: &Args,
    matcher: &RegexMatcher,
    cancel: &CancellationToken,
) -> Result<String, String> {
    let ([before, after], filter) = (args.context(), args.filter()?);
    let mut searcher = SearcherBuilder::new()
        .line_terminator(LineTerminator::crlf())
        .binary_detection(BinaryDetection::quit(0))
        .heap_limit(Some(MAX_BUFFER_BYTES))
        .multi_line(args.multiline)
        .before_context(before)
        .after_context(after)
        .build();
    let most = args.head_limit.filter(|limit| *limit > 0).unwrap_or(MAX_MATCHES).min(MAX_MATCHES);
    let mut page = Page { text: String::new(), to_skip: args.offset, shown: 0, most, is_full: false };
    for path in files.walk(&start.real, None, cancel) {
        let names = [&*start.real, files.cwd()].map(|top| path.strip_prefix(top).unwrap_or(&path));
        if path != start.real && !filter.admits(names) {
            continue;
        }
        let Ok(file) = Files::open_walked(&path) else { continue };
        let (name, leading) = (files.name_of(&path), String::new());
        let mut sink = InFile {
            files,
            args,
            matcher,
            path: &path,
            name,
            page: &mut page,
            matches: 0,
            leading,
            last: None,
        };
        let searched = searcher.search_reader(matcher, Cancellable { file, cancel }, &mut sink);
        let InFile { name, matches, .. } = sink;
        if args.output_mode != OutputMode::Content && matches > 0 && page.admits_entry() {
            let count =
                if args.output_mode == OutputMode::Count { format!(":{matches}") } else { String::new() };
            let _ = writeln!(page.text, "{name}{count}");
        }
        if let Err(cause) = searched {
            let _ = writeln!(page.text, "[{name} was not searched to its end: {cause}]");
        }
        if page.is_full {
            let (shown, next) = (page.shown, args.offset.saturating_add(page.shown));
            let _ = write!(
                page.text,
                "[stopped at {shown} matches; narrow the search, or go on with offset {next}]"
            );
            break;
        }
    }
    Ok(page.text)
}

/// The result so far. An entry is a match, or a file where no lines are shown.
struct Page {
    text: String,
    to_skip: usize,
    shown: usize,
    most: usize,
    is_full: bool,
}

impl Page {
    fn admits_entry(&mut self) -> bool {
        if self.to_skip > 0 {
            self.to_skip -= 1;
            return false;
        }
        self.is_full = self.shown == self.most || self.text.len() > MAX_RESULT_BYTES;
        self.shown += usize::from(!self.is_full);
        !self.is_full
    }
}

/// The search of one file.
struct InFile<'a> {
    files: &'a Files,
    args: &'a Args,
    matcher: &'a RegexMatcher,
    path: &'a Path,
    name: String,
    page: &'a mut Page,
    matches: usize,
    /// The lines before the next match, which are shown only if that is.
    leading: String,
    /// The number of the last line that was shown, unless the latest match was not.
    last: Option<u64>,
}

impl InFile<'_> {
    fn masked(&self, bytes: &[u8]) -> String {
        self.files.secrets().notice_file(self.path);
        self.files.secrets().redacted(&String::from_utf8_lossy(bytes)).into_owned()
    }

    /// As ripgrep prints it: `mark` is `:` for a match, and `-` for a line beside one.
    fn row(&self, number: u64, line: &str, mark: char) -> String {
        let focus = self.matcher.find(line.as_bytes()).ok().flatten().map_or(0, |hit| hit.start());
        let number =
            if self.args.numbers_lines == Some(false) { String::new() } else { format!("{number}{mark}") };
        format!(
            "{}{mark}{number}{}\n",
            self.name,
            window(line.trim_end_matches(['\r', '\n']), focus, MAX_LINE_BYTES)
        )
    }
}

impl Sink for InFile<'_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch<'_>) -> io::Result<bool> {
        self.matches += 1;
        if self.args.output_mode != OutputMode::Content {
            return Ok(self.args.output_mode == OutputMode::Count);
        }
        let (leading, first) = (std::mem::take(&mut self.leading), found.line_number().unwrap_or_default());
        if !self.page.admits_entry() {
            self.last = None;
            return Ok(!self.page.is_full);
        }
        let joins = self.last.is_some_and(|last| last + 1 + leading.lines().count() as u64 == first);
        if self.args.context() != [0, 0] && self.page.shown > 1 && !joins {
            self.page.text.push_str("--\n");
        }
        self.page.text.push_str(&leading);
        let text = self.masked(found.bytes());
        let mut rows = Vec::new();
        if self.args.only_matching {
            let _ = self.matcher.find_iter(text.as_bytes(), |hit| {
                rows.extend(text.get(hit.start()..hit.end()).map(|part| (first, part)));
                true
            });
        } else {
            rows.extend((first..).zip(text.lines()));
        }
        for (number, line) in rows {
            if self.page.text.len() > MAX_RESULT_BYTES + MAX_LINE_BYTES {
                self.page.is_full = true;
                return Ok(false);
            }
            let row = self.row(number, line, ':');
            self.page.text.push_str(&row);
            self.last = Some(number);
        }
        Ok(true)
    }

    fn context(&mut self, _: &Searcher, line: &SinkContext<'_>) -> io::Result<bool> {
        let number = line.line_number().unwrap_or_default();
        let row = self.row(number, &self.masked(line.bytes()), '-');
        if *line.kind() == SinkContextKind::Before {
            self.leading.push_str(&row);
        } else if self.last.is_some() {
            self.page.text.push_str(&row);
            self.last = Some(number);
        }
        Ok(true)
    }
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
