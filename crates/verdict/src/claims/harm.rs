//! Whether the change made anything worse.

use collie_protocol::Cause;

use super::{Answer, Asked, Question, named};
use crate::compare::{Failure, failures};
use crate::{Ending, Reason, Role, Status, Step};

impl Question<'_> {
    pub(super) fn named_check_passes(&self) -> Asked {
        if !self.check.is_named {
            return Ok(Answer::NotApplicable);
        }
        let end = self.run(Role::Final)?;
        Ok(match end.exit() != 0 || end.fails() {
            true => {
                let reason = self.reason(Cause::CheckFails).naming(end.failing()).ending(end.ending());
                Answer::Broken(reason.shown_by(Role::Final))
            }
            false => Answer::Held(None),
        })
    }

    pub(super) fn nothing_broke(&self) -> Asked {
        if !self.run(Role::Final)?.fails() {
            return Ok(Answer::Held(None));
        }
        let Some(reason) = self.regression(Role::Final)? else { return Ok(Answer::Held(None)) };
        // The two runs have to be in the same place before the change gets the blame.
        if self.run(Role::Start)?.is_in_place || self.regression(Role::Control)?.is_some() {
            return Ok(Answer::Broken(reason.shown_by(Role::Final)));
        }
        let reason = Reason { cause: Cause::FailsOnlyInPlace, check: self.check.command.clone(), ..reason };
        Ok(Answer::Doubtful(reason.shown_by(Role::Final)))
    }

    /// What passed at the start, and fails in the run `role`.
    fn regression(&self, role: Role) -> Asked<Option<Reason>> {
        let (run, start) = (self.run(role)?, self.run(Role::Start)?);
        let with_start = self.compare(role, Role::Start)?;
        let worse = with_start.worse();
        let tests = worse.iter().filter(|failure| failure.is_test() && with_start.passes_there(**failure));
        // Such a start does not tell a test that passed from one that is new.
        let tests: Vec<&str> = tests
            .filter(|_| !start.names_only_failures() || !start.passed())
            .map(|test| test.name())
            .collect();
        if !tests.is_empty() {
            return Ok(Some(self.reason(Cause::TestsBroke).naming(tests)));
        }
        // Tests also break by no longer building, which may happen in a step that had an old failure.
        let from_start = self.compare(Role::Start, role)?;
        let keeps_tests_from_running = worse.iter().any(|failure| !failure.is_test())
            && start.with_status(Status::Passed).any(|test| from_start.status_there(test).is_none());
        let broke = |step: &&Step| step.fails() && (self.check.is_new || start.passes_step(&step.name));
        let failing = || run.steps.iter().find(|step| step.fails() && keeps_tests_from_running);
        Ok(run.steps.iter().find(broke).or_else(failing).map(|step| {
            let reason = Reason { check: step.name.clone(), ..Reason::new(Cause::StepBroke) };
            reason.naming(named(&worse)).ending(step.ending())
        }))
    }

    pub(super) fn failures_are_old(&self) -> Asked {
        let end = self.run(Role::Final)?;
        if !end.fails() {
            return Ok(Answer::Held(None));
        }
        let new = self.compare(Role::Final, Role::Start)?.worse();
        if !new.is_empty() {
            let reason = self.reason(Cause::NewFailures).naming(new.into_iter().map(Failure::name));
            return Ok(Answer::Broken(reason.shown_by(Role::Final)));
        }
        let ran_nothing =
            |step: &Step| step.tests.is_some_and(|tests| tests.passed == 0 && tests.failed == 0);
        let may_block = |step: &&Step| {
            step.may_stop_early
                || step.ending() == Ending::NotFound
                || step.is_unfinished()
                || ran_nothing(step)
        };
        Ok(match end.steps.iter().filter(|step| step.fails()).find(may_block) {
            Some(step) => {
                let reason = Reason { check: step.name.clone(), ..Reason::new(Cause::FailureBlocks) };
                let reason = reason.naming(named(&failures(end))).ending(step.ending());
                Answer::Broken(reason.shown_by(Role::Final))
            }
            None => Answer::Held(None),
        })
    }
}
