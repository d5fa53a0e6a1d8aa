//! A change to one file: worked out first, so that it can be previewed, and then saved.

use collie_host::Secrets;
use collie_protocol::text::{abridge, label};
use collie_protocol::{Effect, FileEdit, ToolOutput};

use super::{Files, Target, save};
use crate::text::{Document, unified_hunks};

/// For the old and new text that events carry beside the diff.
const MAX_QUOTED_BYTES: usize = 64 << 10;

pub(crate) struct Change {
    /// `None` for a new file.
    pub before: Option<Document>,
    pub bytes: Vec<u8>,
    pub text: String,
}

impl Change {
    fn diff(&self, secrets: &Secrets) -> String {
        let before = self.before.as_ref().map_or("", |before| &before.text);
        unified_hunks(&secrets.redacted(before), &secrets.redacted(&self.text))
    }
}

impl Files {
    /// The text that a change starts from, unless someone else has changed it since the model saw it.
    pub(crate) fn open_for_change(&self, target: &Target) -> Result<Document, String> {
        let bytes = self.load(target)?;
        let name = &target.name;
        if self.0.seen.is_stale(&target.real, &bytes) {
            return Err(format!(
                "{name} has changed since you last read it. Read it again, then redo the change."
            ));
        }
        Document::decode(bytes)
            .ok_or_else(|| format!("{name} is a binary file. Use bash to change or remove it."))
    }

    /// Nothing about a hidden file is worked out, so that no error can quote it before policy refuses.
    pub(crate) fn write_effect(
        &self,
        target: &Target,
        work_out: impl FnOnce() -> Result<Change, String>,
    ) -> Result<Effect, String> {
        let mut preview = String::new();
        if !self.is_hidden(&target.real) {
            let (change, name) = (work_out()?, label(&self.workspace_name(target)).into_owned());
            let from = if change.before.is_some() { name.as_str() } else { "/dev/null" };
            preview = format!("--- {from}\n+++ {name}\n{}", change.diff(self.secrets()));
        }
        Ok(Effect::Write { path: target.path.clone(), preview })
    }

    /// `quoted` is the old and the new text to show people; `summary` is what the model is told.
    pub(crate) fn commit(
        &self,
        target: &Target,
        change: &Change,
        quoted: (&str, &str),
        summary: &str,
    ) -> Result<ToolOutput, String> {
        let saved = match &change.before {
            _ if self.is_hidden(&target.real) => Err(std::io::ErrorKind::PermissionDenied.into()),
            Some(before) => save::replace(&target.real, &before.bytes, &change.bytes),
            None => save::create(&target.real, &change.bytes),
        };
        saved.map_err(|cause| format!("cannot write {}: {cause}. The change was not made.", target.name))?;
        self.mark_seen(&target.real, &change.bytes);
        self.secrets().notice_file(&target.real);
        let mut edit = FileEdit {
            path: self.workspace_name(target),
            old: abridge(&self.secrets().redacted(quoted.0), MAX_QUOTED_BYTES).into(),
            new: abridge(&self.secrets().redacted(quoted.1), MAX_QUOTED_BYTES).into(),
            diff: change.diff(self.secrets()),
            warning: None,
        };
        let before = change.before.as_ref().map_or("", |before| &before.text);
        edit.warning = self.0.review.get().and_then(|review| review(&edit.path, before, &change.text));
        let remark = edit.warning.as_ref().map(|warning| format!("\n{warning}")).unwrap_or_default();
        Ok(ToolOutput { edit: Some(edit), ..ToolOutput::text(format!("{}{summary}{remark}", target.note)) })
    }

    fn workspace_name(&self, target: &Target) -> String {
        collie_host::disk::slashed(target.real.strip_prefix(&self.0.root).unwrap_or(&target.real))
    }
}
