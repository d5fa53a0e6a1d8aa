//! Puts the claims of all checks together into one verdict.

use collie_protocol::{Cause, CheckSource, Claim, ClaimKind, ClaimRun, ClaimStatus, Verdict};

use crate::claims::{Answer, Question};
use crate::compare::{Failure, failures};
use crate::{Evidence, Reason, Role, Wanted};

/// Every check has to bear these out, and the first that is broken gives the verdict.
const OF_EVERY_CHECK: [ClaimKind; 5] = [
    ClaimKind::NothingBroke,
    ClaimKind::TestsHideNothing,
    ClaimKind::SourceIgnoresRunner,
    ClaimKind::CheckIsSound,
    ClaimKind::FailuresAreOld,
];
/// One check that bears one of these out is enough.
const OF_ANY_CHECK: [ClaimKind; 2] = [ClaimKind::RedToGreen, ClaimKind::ReachesChange];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Decision {
    pub reason: Reason,
    pub claims: Vec<Claim>,
    /// Which of [`Evidence::checks`] the reason is about.
    pub check: Option<usize>,
    /// The run of that check which shows how it stood without the change.
    pub without_the_change: Role,
    /// Why the latest reproduction proves nothing, if that was looked into.
    pub shortfall: Option<Reason>,
}

/// What has to be observed next. None once the evidence is enough for [`decide`].
pub fn wanted(evidence: &Evidence) -> Option<Wanted> {
    Evaluation::new(evidence).find().err()
}

/// Evidence that is still wanting proves nothing.
pub fn decide(evidence: &Evidence) -> Decision {
    let mut evaluation = Evaluation::new(evidence);
    let Finding { mut reason, check, runs } =
        evaluation.find().unwrap_or_else(|_| without_runs(Cause::Interrupted));
    if matches!(reason.verdict(), Verdict::Verified | Verdict::Unbroken) {
        let own = || evidence.checks.iter().filter(|check| check.source != CheckSource::Model);
        let finals = own().filter_map(|check| check.runs.get(&Role::Final));
        reason.old_failures =
            finals.flat_map(|run| failures(run)).map(Failure::name).map(Into::into).collect();
        let has_edits = own().filter_map(|check| check.sides.as_ref()).any(|sides| !sides.tests.is_empty());
        reason.is_by_changed_tests = evidence.allow_test_changes && has_edits;
    }
    let is_reproduction = check.is_some_and(|index| evidence.checks[index].source == CheckSource::Model);
    let is_by_new_tests = runs.contains(&Role::Before)
        && matches!(reason.cause, Cause::TestsMended | Cause::CheckMended | Cause::HunksNotRun);
    let without_the_change = if is_reproduction || is_by_new_tests { Role::Before } else { Role::Start };
    Decision { reason, claims: evaluation.claims, check, without_the_change, shortfall: evaluation.shortfall }
}

#[derive(Clone)]
struct Finding {
    reason: Reason,
    check: Option<usize>,
    runs: Vec<Role>,
}

fn without_runs(cause: Cause) -> Finding {
    Finding { reason: Reason::new(cause), check: None, runs: Vec::new() }
}

/// The answers of all checks to one question, as far as they were needed.
#[derive(Default)]
struct Answers {
    held: Option<Finding>,
    broken: Vec<Finding>,
    doubt: Option<Finding>,
}

struct Evaluation<'a> {
    evidence: &'a Evidence,
    claims: Vec<Claim>,
    shortfall: Option<Reason>,
}

impl<'a> Evaluation<'a> {
    fn new(evidence: &'a Evidence) -> Self {
        let is_named = evidence.checks.iter().any(|check| check.is_named);
        let named = is_named.then_some(ClaimKind::NamedCheckPasses);
        let strict = evidence.unrun_hunks.as_ref().map(|_| ClaimKind::EveryHunkRuns);
        let kinds = named.into_iter().chain(OF_EVERY_CHECK).chain(OF_ANY_CHECK);
        let kinds = kinds.chain([ClaimKind::SourceIsGeneral]).chain(strict);
        let kinds = kinds.filter(|_| !evidence.checks.is_empty());
        let claims = kinds.map(|kind| Claim { kind, status: ClaimStatus::NotChecked, runs: Vec::new() });
        Self { evidence, claims: claims.collect(), shortfall: None }
    }

    /// Goes down the table of verdicts, and stops at the first that applies.
    fn find(&mut self) -> Result<Finding, Wanted> {
        let change = &self.evidence.change;
        if let Some(failed) = self.ask(ClaimKind::NamedCheckPasses)?.broken.pop() {
            return Ok(failed);
        }
        let first_check = (!self.evidence.checks.is_empty()).then_some(0);
        if change.is_too_large && (first_check.is_some() || !change.paths.is_empty()) {
            return Ok(Finding { check: first_check, ..without_runs(Cause::TooLarge) });
        }
        if change.paths.is_empty() {
            let cause =
                if change.ignored_paths.is_empty() { Cause::NoChange } else { Cause::OnlyIgnoredChanged };
            let reason = Reason::new(cause).files(&change.ignored_paths);
            let named = self.evidence.checks.iter().position(|check| check.is_named);
            return Ok(Finding { reason, check: named, runs: Vec::new() });
        }

        let mut doubt = None;
        for kind in OF_EVERY_CHECK {
            // The remaining claims could only give `unproven`, and an earlier doubtful answer already gives that.
            if let (Some(doubt), ClaimKind::CheckIsSound) = (&doubt, kind) {
                return Ok(Finding::clone(doubt));
            }
            let mut answers = self.ask(kind)?;
            doubt = doubt.or(answers.doubt);
            match answers.broken.pop() {
                // Old failures cannot hide what a change to a document did.
                Some(blocked) if change.is_only_prose && blocked.reason.cause == Cause::FailureBlocks => {
                    return Ok(Finding { check: blocked.check, ..without_runs(Cause::OnlyProse) });
                }
                Some(broken) => return Ok(broken),
                None => {}
            }
        }

        let proof = self.ask(ClaimKind::RedToGreen)?;
        if let Some(proven) = proof.held {
            self.imply_reach();
            let special_case = self.ask(ClaimKind::SourceIsGeneral)?.broken.pop();
            return Ok(special_case.unwrap_or_else(|| self.unless_hunks_are_unrun(proven)));
        }
        let by_model = |finding: &Finding| {
            finding.check.is_some_and(|index| self.evidence.checks[index].source == CheckSource::Model)
        };
        let shortfall = proof.broken.into_iter().find(by_model);
        self.shortfall = shortfall.as_ref().map(|finding| finding.reason.clone());
        if change.is_only_prose {
            return Ok(Finding { check: first_check, ..without_runs(Cause::OnlyProse) });
        } else if let Some(doubt) = proof.doubt {
            return Ok(doubt);
        }
        let reach = self.ask(ClaimKind::ReachesChange)?;
        let unreached = reach.doubt.or(shortfall).or(reach.broken.into_iter().next());
        let reached = reach.held.map(|reached| self.unless_hunks_are_unrun(reached));
        Ok(reached.or(unreached).unwrap_or_else(|| without_runs(Cause::NoCheck)))
    }

    fn unless_hunks_are_unrun(&mut self, finding: Finding) -> Finding {
        let (Some(unrun), Some(claim)) = (&self.evidence.unrun_hunks, self.claims.last_mut()) else {
            return finding;
        };
        if unrun.is_empty() {
            claim.status = ClaimStatus::Held;
            return finding;
        }
        claim.status = ClaimStatus::Broken;
        Finding { reason: Reason::new(Cause::HunksNotRun).files(unrun), ..finding }
    }

    /// Asks each check in turn until the claim is settled, and records how it stands.
    fn ask(&mut self, kind: ClaimKind) -> Result<Answers, Wanted> {
        let one_is_enough = OF_ANY_CHECK.contains(&kind);
        let (mut answers, mut runs, mut is_held) = (Answers::default(), Vec::new(), false);
        for (index, check) in self.evidence.checks.iter().enumerate() {
            let question = Question::new(self.evidence, check);
            let answer = question.ask(kind).map_err(|want| Wanted { check: index, want })?;
            let read = question.runs_read();
            if !matches!(answer, Answer::NotApplicable) {
                let run = |role: &Role| ClaimRun {
                    command: check.command.clone(),
                    dir: check.dir.clone(),
                    on: role.tree(),
                };
                runs.extend(read.iter().map(run));
            }
            let finding = |reason| Finding { reason, check: Some(index), runs: read };
            match answer {
                Answer::Held(reason) => (is_held, answers.held) = (true, reason.map(finding)),
                Answer::Broken(reason) => answers.broken.push(finding(reason)),
                Answer::Doubtful(reason) => answers.doubt = answers.doubt.or(Some(finding(reason))),
                Answer::NotApplicable => {}
            }
            let is_settled = if one_is_enough { is_held } else { !answers.broken.is_empty() };
            if is_settled {
                break;
            }
        }
        let status = match (is_held, answers.doubt.is_some(), !answers.broken.is_empty()) {
            (true, ..) if one_is_enough => ClaimStatus::Held,
            (_, true, _) if one_is_enough => ClaimStatus::NotChecked,
            (_, _, true) => ClaimStatus::Broken,
            (true, false, _) => ClaimStatus::Held,
            _ => ClaimStatus::NotChecked,
        };
        if let Some(claim) = self.claims.iter_mut().find(|claim| claim.kind == kind) {
            (claim.status, claim.runs) = (status, runs);
        }
        Ok(answers)
    }

    /// If a check fails without the change and passes with it, the check has reached the change.
    fn imply_reach(&mut self) {
        let mut claims = self.claims.iter_mut().filter(|claim| OF_ANY_CHECK.contains(&claim.kind));
        if let (Some(proof), Some(reach)) = (claims.next(), claims.next()) {
            (reach.status, reach.runs) = (proof.status, proof.runs.clone());
        }
    }
}
