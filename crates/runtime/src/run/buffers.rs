//! Lets the file tools work on what the user sees in their editor, saved or not.

use std::path::PathBuf;
use std::sync::Arc;

use collie_protocol::{Editor, Tool, ToolCall, ToolOutput};
use collie_tools::Files;

pub(crate) struct Buffers {
    pub editor: Arc<dyn Editor>,
    pub files: Files,
}

impl Buffers {
    /// Asks the editor for the file that `call` is about.
    pub async fn fetch(&self, tool: &dyn Tool, call: &ToolCall) {
        if let Some(path) = self.file_of(tool, call) {
            let buffer = self.editor.read(&path).await;
            self.files.offer_buffer(&path, buffer);
        }
    }

    /// An editor does not reload a buffer that has unsaved text, so the edited text is written to it.
    pub async fn settle(&self, tool: &dyn Tool, call: &ToolCall, output: &ToolOutput) {
        if let Some(path) = self.file_of(tool, call).filter(|_| output.edit.is_some())
            && let Some(text) = self.files.take_buffer(&path)
        {
            self.editor.write(&path, &text).await;
        }
    }

    fn file_of(&self, tool: &dyn Tool, call: &ToolCall) -> Option<PathBuf> {
        self.files.in_workspace(&tool.summary(&call.args).path?)
    }
}
