//! The code map, as surfaces and the model reach it.

use std::path::Path;

use async_trait::async_trait;
use collie_codemap::{CodeMap, Refreshed};
use collie_protocol::{CallSummary, CancellationToken, Effect, ToolContext, ToolKind, ToolOutput, TypedTool};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::context::RunContext;
use crate::{Host, RunConfig, StartError};

const USUAL_HITS: usize = 8;
const MAX_HITS: usize = 30;

/// The map of the project that `cwd` is in, brought up to date. It blocks: for seconds, the first time.
pub fn code_map(host: &Host, cwd: &Path) -> Result<(CodeMap, Refreshed), StartError> {
    let search = CodeSearch(RunContext::new(host, &RunConfig::resolve(host)?, cwd)?);
    Ok(search.refresh(&CancellationToken::new()).map_err(std::io::Error::other)?)
}

#[derive(Clone)]
pub(crate) struct CodeSearch(pub RunContext);

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Args {
    query: String,
    /// How many files
    k: Option<usize>,
}

impl CodeSearch {
    /// The map holds the files that `grep` and `glob` see, and no others.
    fn refresh(&self, cancel: &CancellationToken) -> Result<(CodeMap, Refreshed), collie_codemap::Error> {
        let (root, secrets) = (&self.0.root, self.0.secrets().refresh().clone());
        let mut map = CodeMap::open(&self.0.data.join("codemap"), root)?.masking(secrets);
        let refreshed = map.refresh(&collie_tools::visible_files(root, &self.0.hidden(), cancel), cancel)?;
        Ok((map, refreshed))
    }

    fn search(&self, args: &Args, cancel: &CancellationToken) -> Result<String, collie_codemap::Error> {
        let hits =
            self.refresh(cancel)?.0.search(&args.query, args.k.unwrap_or(USUAL_HITS).clamp(1, MAX_HITS))?;
        let mut lines = Vec::new();
        for hit in hits {
            let path = self.0.root.join(hit.path);
            lines.push(collie_host::disk::slashed(path.strip_prefix(&self.0.cwd).unwrap_or(&path)));
            lines.extend(hit.lines.iter().map(|(number, line)| format!("  {number}: {line}")));
        }
        Ok(if lines.is_empty() {
            "No source file has these words. Try others, or grep.".into()
        } else {
            lines.join("\n")
        })
    }
}

#[async_trait]
impl TypedTool for CodeSearch {
    type Args = Args;
    const NAME: &'static str = "code_search";
    const DESCRIPTION: &'static str =
        "Find the source files that are most about some words or a symbol's name, the best first.";

    fn summary_of(&self, args: &Args) -> Option<CallSummary> {
        Some(CallSummary::new(ToolKind::Search, &args.query))
    }

    fn effect_of(&self, _: &Args) -> Result<Effect, String> {
        Ok(Effect::Read { path: self.0.root.clone() })
    }

    async fn call(&self, args: Args, context: ToolContext<'_>) -> ToolOutput {
        let (tool, cancel) = (self.clone(), context.cancel.clone());
        collie_tools::off_thread_until(context.cancel, move || tool.search(&args, &cancel)).await
    }
}
