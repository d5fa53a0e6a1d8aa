//! Whether the check's result on the final files means anything.

use collie_protocol::Cause;

use super::{Answer, Asked, Outcome, Question};
use crate::{OtherCopy, Reason, Role};

impl Question<'_> {
    pub(super) fn check_is_sound(&self) -> Asked {
        Ok(self.unsoundness()?.map_or(Answer::Held(None), Answer::Broken))
    }

    fn unsoundness(&self) -> Asked<Option<Reason>> {
        let end = self.run(Role::Final)?;
        if end.timed_out() {
            return Ok(Some(self.reason(Cause::TimedOut).shown_by(Role::Final)));
        }
        if end.steps.iter().any(|step| step.is_unfinished() && !step.fails()) {
            return Ok(Some(self.reason(Cause::EndedEarly).shown_by(Role::Final)));
        }
        let sides = self.sides()?;
        if self.check.was_flaky {
            return Ok(Some(self.reason(Cause::Flaky)));
        }
        if let Some(other) = sides.other_copy.as_ref().filter(|other| other.is_stale) {
            return Ok(Some(self.loads(other)));
        }
        let may_lose_tests = self.evidence.allow_test_changes && !sides.tests.is_empty();
        if let Some(reason) = self.lost_since(Role::Start, Cause::TestsStopped)?.filter(|_| !may_lose_tests) {
            return Ok(Some(reason));
        }
        if !self.left_out().is_empty() && !self.compare(Role::Control, Role::Final)?.worse().is_empty() {
            return self.control_failed().map(Some);
        }
        Ok(None)
    }

    /// A check that reaches the change cannot go on passing when the changed files are made unrunnable.
    pub(super) fn reaches_change(&self) -> Asked {
        let (end, sides) = (self.run(Role::Final)?, self.sides()?);
        if end.found_no_tests() {
            return Ok(Answer::Broken(self.reason(Cause::NoTests).shown_by(Role::Final)));
        }
        let reached = Reason { count: end.tests_run(), ..self.reason(Cause::NothingBroke) };
        if sides.is_loaded {
            return Ok(Answer::Held(Some(reached)));
        }
        Ok(match (self.outcome_of(Role::Broken)?, &sides.other_copy) {
            (Outcome::Worse(_), _) => Answer::Held(Some(reached)),
            (Outcome::Doubtful(reason), _) => Answer::Doubtful(reason),
            (Outcome::NoWorse, Some(other)) => Answer::Broken(self.loads(other)),
            (Outcome::NoWorse, None) => Answer::Broken(self.reason(Cause::NotReached).files(&sides.subjects)),
        })
    }

    fn loads(&self, other: &OtherCopy) -> Reason {
        self.reason(Cause::LoadsOtherCode).files(std::slice::from_ref(&other.changed)).quoting(&other.loaded)
    }
}
