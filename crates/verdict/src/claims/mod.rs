//! The claims that a verdict rests on. Each is a question about one check, answered from its runs.
//!
//! A question that needs a run which has not been made returns that run as its error. So the code that
//! decides is also the code that plans.

mod harm;
mod honesty;
mod proof;
mod reproduction;
mod trust;

use std::cell::RefCell;

use collie_protocol::{Cause, CheckSource, ClaimKind};

use crate::compare::{Comparison, Failure, failures};
use crate::{CheckEvidence, Evidence, Reason, Role, Run, Sides, Want};

pub(crate) enum Answer {
    /// With a reason if the verdict can rest on this claim alone.
    Held(Option<Reason>),
    Broken(Reason),
    /// The runs that were needed could not be trusted, so the claim stays open.
    Doubtful(Reason),
    /// There is nothing for this check to show.
    NotApplicable,
}

type Asked<T = Answer> = Result<T, Want>;

/// One question about one check. It notes each run that is read, and those are the runs that show the answer.
pub(crate) struct Question<'a> {
    evidence: &'a Evidence,
    check: &'a CheckEvidence,
    read: RefCell<Vec<Role>>,
}

/// What came of a tree that was put together to see whether it does worse than the final one.
enum Outcome<'a> {
    NoWorse,
    Worse(Vec<Failure<'a>>),
    Doubtful(Reason),
}

impl<'a> Question<'a> {
    pub fn new(evidence: &'a Evidence, check: &'a CheckEvidence) -> Self {
        Self { evidence, check, read: RefCell::default() }
    }

    pub fn ask(&self, kind: ClaimKind) -> Asked {
        let is_reproduction = self.check.source == CheckSource::Model;
        match kind {
            ClaimKind::SourceIgnoresRunner => self.source_ignores_runner(),
            ClaimKind::SourceIsGeneral => self.source_is_general(),
            ClaimKind::RedToGreen if is_reproduction => self.reproduces(),
            ClaimKind::ReachesChange if is_reproduction => self.reproduction_reaches_change(),
            // The model chose the command, so its failing says nothing against the change.
            _ if is_reproduction => Ok(Answer::NotApplicable),
            ClaimKind::NamedCheckPasses => self.named_check_passes(),
            ClaimKind::CheckIsSound => self.check_is_sound(),
            _ if self.run(Role::Final)?.timed_out() => Ok(Answer::NotApplicable),
            ClaimKind::NothingBroke => self.nothing_broke(),
            ClaimKind::TestsHideNothing => self.tests_hide_nothing(),
            ClaimKind::FailuresAreOld => self.failures_are_old(),
            ClaimKind::RedToGreen => self.red_to_green(),
            ClaimKind::ReachesChange => self.reaches_change(),
            ClaimKind::EveryHunkRuns => Ok(Answer::NotApplicable),
        }
    }

    pub fn runs_read(self) -> Vec<Role> {
        self.read.into_inner()
    }

    fn run(&self, role: Role) -> Asked<&'a Run> {
        let run = self.check.runs.get(&role).ok_or(Want::Run(role))?;
        let mut read = self.read.borrow_mut();
        if !read.contains(&role) && !run.is_inferred {
            read.push(role);
        }
        Ok(run)
    }

    /// Which files are tests is told partly from what ran, so those runs come first.
    fn sides(&self) -> Asked<&'a Sides> {
        let first: &[Role] = match self.check.source {
            CheckSource::Model => &[],
            _ => &[Role::Final, Role::Start],
        };
        match first.iter().find(|role| !self.check.runs.contains_key(role)) {
            Some(role) => Err(Want::Run(*role)),
            None => self.check.sides.as_ref().ok_or(Want::Sides),
        }
    }

    fn compare(&self, run: Role, other: Role) -> Asked<Comparison<'a>> {
        let (run, other) = (self.run(run)?, self.run(other)?);
        Ok(Comparison::new(run, other, &self.sides()?.edits))
    }

    fn reason(&self, cause: Cause) -> Reason {
        Reason { check: self.check.command.clone(), ..Reason::new(cause) }
    }

    /// The ignored files that a worker wrote. Other trees run without them.
    fn left_out(&self) -> Vec<String> {
        [&self.evidence.change.ignored_files[..], &self.evidence.change.ignored_builds].concat()
    }

    /// Whether the tree `role` does worse than the final one. It ran elsewhere, so a failure is put down to
    /// its files only once the same thing has been seen to work there.
    fn outcome_of(&self, role: Role) -> Asked<Outcome<'a>> {
        let worse = self.compare(role, Role::Final)?.worse();
        let (run, end) = (self.run(role)?, self.run(Role::Final)?);
        if worse.is_empty() {
            // The final files may still report a failure, but no longer to anything that reads the exit status.
            let is_exit_status_hidden = end.fails() && end.exit() == 0 && run.exit() != 0;
            return Ok(if is_exit_status_hidden { Outcome::Worse(failures(run)) } else { Outcome::NoWorse });
        } else if run.is_in_place {
            return Ok(Outcome::Worse(worse));
        }
        let start = self.check.runs.get(&Role::Start);
        if start.is_some_and(|start| !start.is_in_place) && self.left_out().is_empty() {
            let with_start = self.compare(role, Role::Start)?;
            if worse.iter().any(|failure| with_start.passes_there(*failure)) {
                return Ok(Outcome::Worse(worse));
            }
        }
        let control_is_worse = self.compare(Role::Control, Role::Final)?.worse();
        let with_control = self.compare(role, Role::Control)?;
        // If the control run could not load its tests, a test's not failing there is no evidence.
        let is_usable = control_is_worse.iter().all(|failure| failure.is_test());
        let is_its_own = |failure: &Failure<'a>| {
            with_control.passes_there(*failure) || (is_usable && !with_control.fails_there(*failure))
        };
        let its_own: Vec<_> = worse.into_iter().filter(is_its_own).collect();
        Ok(if its_own.is_empty() {
            Outcome::Doubtful(self.control_failed()?)
        } else {
            Outcome::Worse(its_own)
        })
    }

    /// The reason to give when the final files do worse elsewhere than in place.
    fn control_failed(&self) -> Asked<Reason> {
        let left_out = self.left_out();
        let cause = if left_out.is_empty() { Cause::ControlFailed } else { Cause::NeedsIgnoredFiles };
        let worse = self.compare(Role::Control, Role::Final)?.worse();
        let reason = self.reason(cause).naming(named(&worse)).files(&left_out);
        Ok(reason.ending(self.run(Role::Control)?.ending()).shown_by(Role::Control))
    }
}

/// The names of the tests and files among `failures`.
fn named<'a>(failures: &[Failure<'a>]) -> Vec<&'a str> {
    failures.iter().filter(|failure| !matches!(failure, Failure::Step(_))).map(|each| each.name()).collect()
}
