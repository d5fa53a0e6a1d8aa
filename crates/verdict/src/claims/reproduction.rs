//! Whether a command that the model wrote shows the change. The model chooses the command, so each way in
//! which a command can go from red to green without testing anything is ruled out by a run of its own.

use collie_protocol::Cause;

use super::{Answer, Asked, Question};
use crate::{Reason, Role};

impl Question<'_> {
    pub(super) fn reproduces(&self) -> Asked {
        if let Some(reason) = self.unusable()? {
            return Ok(Answer::Broken(reason));
        }
        let before = self.run(Role::Before)?;
        let shortfall = if before.exit() == 0 {
            Some(self.reason(Cause::ReproductionAlwaysPasses))
        } else if before.found_no_tests() || before.misses_new_file {
            Some(self.reason(Cause::ReproductionNeedsNewFile).shown_by(Role::Before))
        } else if before.misses_new_name && !self.sides()?.asserts {
            Some(self.reason(Cause::ReproductionAssertsNothing))
        } else if before.timed_out() && self.run(Role::BeforeAgain)?.exit() == 0 {
            Some(self.reason(Cause::ReproductionAlwaysPasses))
        } else {
            self.misses_the_code()?
        };
        Ok(shortfall.map_or_else(|| Answer::Held(Some(self.reason(Cause::CheckMended))), Answer::Broken))
    }

    pub(super) fn reproduction_reaches_change(&self) -> Asked {
        if self.unusable()?.is_some() || self.misses_the_code()?.is_some() {
            return Ok(Answer::NotApplicable);
        }
        let count = self.run(Role::Final)?.tests_run();
        Ok(Answer::Held(Some(Reason { count, ..self.reason(Cause::NothingBroke) })))
    }

    fn unusable(&self) -> Asked<Option<Reason>> {
        if let Some(flaw) = self.sides()?.flaw {
            return Ok(Some(self.reason(flaw)));
        }
        let end = self.run(Role::Final)?;
        let fails = self.reason(Cause::ReproductionFails).naming(end.failing()).ending(end.ending());
        Ok((!end.passed()).then(|| fails.shown_by(Role::Final)))
    }

    fn misses_the_code(&self) -> Asked<Option<Reason>> {
        Ok(if !self.run(Role::Control)?.passed() {
            Some(self.control_failed()?)
        } else if self.run(Role::Broken)?.passed() {
            Some(self.reason(Cause::ReproductionSkipsCode))
        } else {
            self.check.was_flaky.then(|| self.reason(Cause::Flaky))
        })
    }
}
