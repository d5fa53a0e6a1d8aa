//! Applies the winning change to the project, or keeps it as a patch.

use collie_protocol::text::{one_line, some_of};
use collie_workspace::{Applied, Change, Workspace};

use super::{Outcome, Shared};
use crate::StartError;

impl Shared {
    pub(super) fn apply_or_keep(
        &self,
        copy: &Workspace,
        changes: &[Change],
        session: &str,
        outcome: &mut Outcome,
    ) -> Result<(), StartError> {
        if changes.is_empty() {
            return Ok(());
        }
        if self.pack.apply {
            match self.apply(copy, changes, session) {
                Ok(remark) => {
                    outcome.applied = true;
                    outcome.reason.push_str(&remark);
                    return Ok(());
                }
                Err(refusal) => outcome.error = format!("the winner was not applied: {refusal}"),
            }
        }
        let path = self.context.data.join("patches").join(format!("{session}.patch"));
        collie_host::write_private(&path, &copy.patch(changes)?)?;
        outcome.patch = Some(path);
        Ok(())
    }

    /// Returns what the user should know about the result.
    fn apply(&self, copy: &Workspace, changes: &[Change], session: &str) -> Result<String, StartError> {
        let now = self.workspace.snapshot_after(&self.start)?;
        let label = one_line(&format!("pack: {}", self.context.secrets().redacted(&self.pack.task.text)), 80);
        if let Applied::Conflicts(paths) = self.workspace.apply(changes, copy, session, &label)? {
            return Err(StartError::Usage(format!("you changed {} meanwhile.", some_of(&paths))));
        }
        let others: Vec<String> = self.start.diff(&now).into_iter().map(|change| change.path).collect();
        Ok(match others.is_empty() {
            true => String::new(),
            false => format!(" It was verified without your later edits to {}.", some_of(&others)),
        })
    }
}
