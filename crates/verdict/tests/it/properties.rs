//! What holds of the decision whatever the runs say.

use collie_protocol::{Cause, CheckSource, ClaimKind, ClaimStatus, Verdict};
use collie_verdict::{Role, Sign, Status, decide};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::world::{Check, World};

const ROLES: [Role; 9] = {
    use Role::*;
    [Final, Start, Judged, Disguised, Before, Control, StartAgain, BeforeAgain, Broken]
};
/// The ways in which a run may differ from a plain pass.
const RUNS: &[&str] = &[
    "-a, +b",
    "+a, -b",
    "-a, -b",
    "-a, +b, here",
    "+a",
    "+a, ~b",
    "+a, +b, +c",
    "+a, +b, -c",
    "+a, +b, exit=1",
    "+a, -b, stops",
    "+a, -b, exit=0",
    "+b, !a.py",
    "+a, +b && exit=1",
    "+a, unfinished",
    "empty",
    "exit=0",
    "exit=1",
    "hangs",
];

fn any_check() -> impl Strategy<Value = Check> {
    let any_run = prop_oneof![Just("+a, +b"), select(RUNS)];
    (0..4, prop::array::uniform9(any_run), any::<[bool; 3]>(), prop::bool::weighted(0.2)).prop_map(
        |(kind, runs, [is_edited, adds_tests, is_loaded], has_sign)| {
            let check = match kind {
                0 => Check::reproduction("empty", "empty"),
                1 => Check::new("empty", "empty").named(),
                _ => Check::new("empty", "empty"),
            };
            let check = if is_edited { check.edited("empty") } else { check };
            let sign = Sign { cause: Cause::DetectsRunner, path: "a".into(), line: 1, text: String::new() };
            let check = check.with(|sides| {
                (sides.adds_tests, sides.asserts, sides.is_loaded) =
                    (is_edited && adds_tests, true, is_loaded);
                sides.signs.extend(has_sign.then_some(sign));
            });
            ROLES.into_iter().zip(runs).fold(check, |check, (role, run)| check.on(role, run))
        },
    )
}

/// Runs `property` on seeded worlds, and returns how many of them were verified.
fn for_many_worlds(property: impl Fn(&World)) -> usize {
    let worlds = (prop::collection::vec(any_check(), 0..3), prop::bool::weighted(0.1))
        .prop_map(|(checks, is_prose)| World::of(checks).with(|all| all.change.is_only_prose = is_prose));
    let config =
        Config { cases: 3000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() };
    let verified = std::cell::Cell::new(0);
    let outcome = TestRunner::new(config).run(&worlds, |world| {
        property(&world);
        verified.set(verified.get() + usize::from(world.decide().reason.verdict() == Verdict::Verified));
        Ok(())
    });
    outcome.unwrap();
    verified.get()
}

#[test]
fn no_broken_claim_gives_verified() {
    let verified = for_many_worlds(|world| {
        let decision = world.decide();
        if decision.reason.verdict() == Verdict::Verified {
            assert!(decision.claims.iter().all(|claim| claim.status != ClaimStatus::Broken), "{decision:#?}");
            let proof = decision.claims.iter().find(|claim| claim.kind == ClaimKind::RedToGreen).unwrap();
            assert!(proof.status == ClaimStatus::Held && proof.runs.len() >= 2, "{decision:#?}");
        }
    });
    assert!(verified > 50, "only {verified} worlds were verified, which is too few to test anything");
}

#[test]
fn verified_means_that_something_was_red_and_that_no_test_which_passed_is_lost() {
    for_many_worlds(|world| {
        let (evidence, _) = world.observe();
        if decide(&evidence).reason.verdict() != Verdict::Verified {
            return;
        }
        let runs = || evidence.checks.iter().flat_map(|check| &check.runs);
        assert!(runs().any(|(role, run)| matches!(role, Role::Start | Role::Before) && run.fails()));
        for check in evidence.checks.iter().filter(|check| check.source != CheckSource::Model) {
            let (start, end) = (&check.runs[&Role::Start], &check.runs[&Role::Final]);
            assert!(
                start.with_status(Status::Passed).all(|test| end.tests.get(test) == Some(&Status::Passed))
            );
            assert!(!end.timed_out() && (!check.is_named || end.exit() == 0));
        }
    });
}

#[test]
fn evidence_with_a_run_missing_proves_nothing() {
    for_many_worlds(|world| {
        let (evidence, _) = world.observe();
        let Some(index) = decide(&evidence).check else { return };
        let mut lacking = evidence.clone();
        lacking.checks[index].runs.remove(&Role::Final);
        assert_ne!(decide(&lacking).reason.verdict(), Verdict::Verified);
    });
}
