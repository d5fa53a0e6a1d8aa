//! `glob`: files whose path matches a pattern.

use async_trait::async_trait;
use collie_protocol::text::one_line;
use collie_protocol::{CallSummary, Effect, ToolContext, ToolKind, ToolOutput, TypedTool};
use globset::{GlobBuilder, GlobSet};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::files::Files;
use crate::off_thread;

const MAX_PATHS: usize = 300;

pub(crate) struct Glob {
    pub files: Files,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Args {
    pattern: String,
}

impl Args {
    /// The folder that the pattern spells out, so that only that is walked, and the rest of it.
    fn split(&self) -> (String, String) {
        let pattern = self.pattern.replace(std::path::MAIN_SEPARATOR, "/");
        let plain = pattern.find(['*', '?', '[', '{', '\\']).unwrap_or(pattern.len());
        match pattern[..plain].rfind('/').map(|slash| pattern.split_at(slash + 1)) {
            Some((folder, "")) => (folder.into(), "**".into()),
            Some((folder, rest)) => (folder.into(), rest.into()),
            None if pattern.contains('/') => (".".into(), pattern),
            None => (".".into(), format!("**/{pattern}")),
        }
    }
}

#[async_trait]
impl TypedTool for Glob {
    type Args = Args;
    const NAME: &'static str = "glob";
    const DESCRIPTION: &'static str = "Find files by name, such as *.py (at any depth) or src/**/*.ts.";

    fn summary_of(&self, args: &Args) -> Option<CallSummary> {
        Some(CallSummary::new(ToolKind::Search, &args.pattern))
    }

    fn effect_of(&self, args: &Args) -> Result<Effect, String> {
        Ok(Effect::Read { path: self.files.literal(&args.split().0)?.path })
    }

    async fn call(&self, args: Args, context: ToolContext<'_>) -> ToolOutput {
        let (files, cancel) = (self.files.clone(), context.cancel.clone());
        off_thread(move || {
            let (folder, rest) = args.split();
            let start = files.literal(&folder)?.real;
            let glob = GlobBuilder::new(&rest).literal_separator(true).build();
            // A glob's own matcher panics on a pattern that is too deep or too long, where a set's says so.
            let matcher = glob.and_then(|glob| GlobSet::new([glob]));
            let matcher = matcher
                .map_err(|cause| format!("bad pattern: {}.", one_line(&cause.kind().to_string(), 200)))?;
            let depth = (!rest.contains("**")).then(|| rest.split('/').count());
            let paths = files.walk(&start, depth, &cancel);
            let paths =
                paths.filter(|path| path.strip_prefix(&start).is_ok_and(|inner| matcher.is_match(inner)));
            let mut names: Vec<String> = paths.take(MAX_PATHS + 1).map(|path| files.name_of(&path)).collect();
            if cancel.is_cancelled() {
                return Err("the search was cancelled.".into());
            }
            if let Some(extra) = names.get_mut(MAX_PATHS) {
                *extra = format!("[stopped at {MAX_PATHS} files; narrow the pattern]");
            }
            Ok(ToolOutput::text(if names.is_empty() { "No files match".into() } else { names.join("\n") }))
        })
        .await
    }
}
