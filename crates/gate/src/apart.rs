//! Judging a run's change while other people's changes are in the workspace too.

use collie_protocol::{Cause, Verdict};
use collie_verdict::{Reason, Role};

use crate::executor::RunRequest;
use crate::judgement::Finding;
use crate::stage::Location;
use crate::{Gate, GateError};

impl Gate {
    /// The final check ran outside the workspace. If the files on disk fail there too, but pass in the workspace,
    /// the location caused the failure and not the change.
    pub(crate) async fn unless_the_location_failed(
        &mut self,
        finding: Finding,
    ) -> Result<Finding, GateError> {
        let Some(check) = finding.check.as_ref().filter(|_| finding.reason.verdict() == Verdict::Failed)
        else {
            return Ok(finding);
        };
        let (tree, place) = (&self.account.on_disk.clone(), self.own_location());
        let request = RunRequest::new(check, tree, Role::Control, place);
        let elsewhere = self.executor.run(&request).await?;
        if elsewhere.passed() {
            return Ok(finding);
        }
        let in_place = self.executor.run(&RunRequest { place: Location::Workspace, ..request }).await?;
        let on_disk = self.account.on_disk.clone();
        self.settle().await?;
        let was_disturbed =
            on_disk.diff(&self.account.on_disk).iter().any(|it| self.account.others.contains(&it.path));
        if !in_place.passed() || was_disturbed {
            return Ok(finding);
        }
        let reason = Reason { check: check.command.clone(), ..Reason::new(Cause::ControlFailed) };
        Ok(Finding { reason: reason.ending(elsewhere.data.ending()), shown: Some(elsewhere), ..finding })
    }

    /// If the run's lines in a file cannot be told from someone else's, either could have caused the result.
    pub(crate) fn unless_authors_overlap(&self, finding: Finding) -> Finding {
        let tangled = &self.account.tangled;
        let rests_on_them = matches!(finding.reason.verdict(), Verdict::Verified | Verdict::Failed);
        if tangled.is_empty() || !rests_on_them || finding.reason.cause == Cause::CheckFails {
            return finding;
        }
        Finding {
            reason: Reason::new(Cause::TwoAuthors).files(tangled),
            claims: Vec::new(),
            hunks: Vec::new(),
            shown: None,
            ..finding
        }
    }
}
