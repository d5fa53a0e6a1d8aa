//! Tools and text that another program holds.

use std::any::Any;
use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;

use crate::{CancellationToken, Effect, Tool};

/// A set of tools that costs something to open, such as a server. Each is named `SOURCE__TOOL`.
#[async_trait]
pub trait ToolSource: Send + Sync {
    fn name(&self) -> &str;

    /// What stands between the source's name and a tool's.
    fn separator(&self) -> &str {
        "__"
    }

    /// Empty until it has been opened.
    fn tools(&self) -> Vec<Arc<dyn Tool>>;

    /// What opening it would do, if that needs the policy's word.
    fn opening_effect(&self) -> Option<Effect>;

    /// Gives whatever the model should know about the tools. An error is worded for the model too.
    async fn open(&self, cancel: &CancellationToken) -> Result<String, String>;

    /// The run that offers this source belongs to `session`, and is about to begin.
    fn begin_run(&self, _session: &str) {}

    async fn end_run(&self) {}
}

/// What a source keeps from one turn of a chat to the next, such as a browser.
#[async_trait]
pub trait Kept: Any + Send + Sync {
    /// The chat has ended.
    async fn end(&self);
}

/// An editor, whose buffers may be ahead of the files. Paths are absolute.
#[async_trait]
pub trait Editor: Send + Sync {
    /// None if the editor cannot say.
    async fn read(&self, path: &Path) -> Option<String>;

    async fn write(&self, path: &Path, text: &str);
}
