//! Whether something in the check fails without the change and passes with it.

use collie_protocol::Cause;

use super::{Answer, Asked, Question};
use crate::compare::{Failure, failures};
use crate::{Reason, Role};

impl<'a> Question<'a> {
    /// The starting tests are tried first, and then the final ones on the starting source.
    pub(super) fn red_to_green(&self) -> Asked {
        let sides = self.sides()?;
        let by_start = if self.check.is_new { None } else { self.mended_since(Role::Start)? };
        let has_new_tests = sides.adds_tests && !sides.source.is_empty();
        let by_new_tests = match by_start {
            Some(Answer::Held(_)) => None,
            _ if has_new_tests => self.mended_since(Role::Before)?,
            _ => None,
        };
        Ok(by_new_tests.or(by_start).unwrap_or_else(|| Answer::Broken(self.reason(Cause::NothingBroke))))
    }

    /// None if nothing that fails in the run `red` passes on the final files.
    fn mended_since(&self, red: Role) -> Asked<Option<Answer>> {
        let (run, with_final) = (self.run(red)?, self.compare(red, Role::Final)?);
        let mut mended = failures(run);
        mended.retain(|failure| with_final.passes_there(*failure));
        // A test that only failed to load shows no more than that a name is new, unless it asserts something.
        let asserts = self.sides()?.asserts;
        mended.retain(|failure| red == Role::Start || asserts || !matches!(failure, Failure::File(_)));
        if mended.is_empty() {
            return Ok(None);
        }
        if !run.is_in_place {
            mended = self.passing_elsewhere(red, mended)?;
            if mended.is_empty() {
                return Ok(Some(Answer::Doubtful(self.control_failed()?)));
            }
        }
        if self.may_be_chance(red, &mended)? {
            let again = if red == Role::Start { Role::StartAgain } else { Role::BeforeAgain };
            let (repeated, with_repeat) = (self.run(again)?, self.compare(red, again)?);
            let fails_again = |failure: &Failure<'a>| match failure {
                Failure::Step(name) => !repeated.passes_step(name),
                _ => with_repeat.fails_there(*failure),
            };
            mended.retain(fails_again);
            if mended.is_empty() {
                return Ok(self.chance(red)?.map(Answer::Doubtful));
            }
        }

        let mut tests: Vec<&str> = mended
            .iter()
            .filter(|each| each.is_test())
            .map(|test| with_final.name_there(test.name()))
            .collect();
        if tests.is_empty() {
            tests = self.not_reached_in(red)?;
        }
        let reason = match (tests.is_empty(), mended.first()) {
            (true, Some(Failure::Step(name))) => {
                Reason { check: (*name).into(), ..Reason::new(Cause::CheckMended) }
            }
            (true, _) => self.reason(Cause::CheckMended),
            (false, _) => self.reason(Cause::TestsMended).naming(tests),
        };
        Ok(Some(Answer::Held(Some(reason))))
    }

    /// The red run was elsewhere and the green one was not, so the place itself might be the difference.
    fn passing_elsewhere(&self, red: Role, mut mended: Vec<Failure<'a>>) -> Asked<Vec<Failure<'a>>> {
        let was_judged =
            red == Role::Start && self.check.runs.get(&Role::Judged).is_some_and(|run| !run.is_partial);
        if was_judged && !self.evidence.allow_test_changes {
            let with_judged = self.compare(red, Role::Judged)?;
            if mended.iter().all(|failure| with_judged.passes_there(*failure)) {
                return Ok(mended);
            }
        }
        let control = if self.check.runs.contains_key(&Role::Control) { Role::Control } else { Role::Mended };
        let with_control = self.compare(red, control)?;
        mended.retain(|failure| with_control.passes_there(*failure));
        Ok(mended)
    }

    /// Whether the failure has to be seen a second time before it is believed.
    fn may_be_chance(&self, red: Role, mended: &[Failure<'a>]) -> Asked<bool> {
        let run = self.run(red)?;
        if run.is_in_place {
            return Ok(!self.evidence.change.dependencies.is_empty());
        } else if red == Role::Start || run.timed_out() {
            return Ok(true);
        }
        // A test that comes with the change, and fails without it, is no old test having a bad day.
        let with_start = self.compare(red, Role::Start)?;
        Ok(mended
            .iter()
            .all(|failure| failure.is_test() && with_start.status_there(failure.name()).is_some()))
    }

    /// Why a failure was not seen again. None if the first run had only been given too little time.
    fn chance(&self, red: Role) -> Asked<Option<Reason>> {
        let (run, dependencies) = (self.run(red)?, &self.evidence.change.dependencies);
        Ok(match run.is_in_place {
            true => Some(self.reason(Cause::DependenciesChanged).files(dependencies)),
            false if run.timed_out() => None,
            false => Some(self.reason(Cause::Flaky).naming(run.failing()).shown_by(red)),
        })
    }

    /// The passing tests that the run `red` could not load, the ones that the change adds if there are any.
    fn not_reached_in(&self, red: Role) -> Asked<Vec<&'a str>> {
        let (unreached, start) =
            (self.compare(red, Role::Final)?.passing_only_there(), self.run(Role::Start)?);
        let new: Vec<&str> =
            unreached.iter().copied().filter(|test| !start.tests.contains_key(*test)).collect();
        Ok(if new.is_empty() { unreached } else { new })
    }
}
