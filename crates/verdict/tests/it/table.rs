//! The table of verdicts, row by row. `world::run` explains the notation.

use collie_protocol::Cause::{self, *};
use collie_protocol::{ClaimKind, ClaimStatus};
use collie_verdict::Role::{
    Before, BeforeAgain, Broken, BrokenScripts, Control, Disguised, Final, Judged, Mended, Start, StartAgain,
};
use collie_verdict::{OtherCopy, Rename, Sides, Sign, SpecialCase};

use crate::world::{Check, World};

#[track_caller]
fn gives(cause: Cause, world: impl Into<World>) {
    let decision = world.into().decide();
    assert_eq!(decision.reason.cause, cause, "{decision:#?}");
}

fn check(start: &str, end: &str) -> Check {
    Check::new(start, end)
}

fn with_sign(sides: &mut Sides) {
    sides.signs.push(Sign { cause: DetectsRunner, path: "calc.py".into(), line: 3, text: "if x:".into() });
}

#[test]
fn a_named_check_has_to_pass_outright() {
    for end in ["-a, +b", "hangs", "exit=127", "-a, exit=0", "empty, exit=5"] {
        gives(CheckFails, check("-a, -b", end).named());
    }
    let idle = |end| World::from(check(end, end).named()).with(|all| all.change.paths.clear());
    gives(CheckFails, idle("-a"));
    gives(NoChange, idle("+a"));
    gives(NothingBroke, check("+a", "+a").named());
    gives(TestsMended, check("-a", "+a").named());
    gives(CheckMended, check("exit=1", "exit=0").named());
}

#[test]
fn whatever_passed_and_now_fails_is_a_failure() {
    gives(TestsBroke, check("+a, -b", "-a, +b"));
    gives(TestsBroke, check("-t [1], +t [2], -t", "-t [1], -t [2], -t"));
    gives(StepBroke, check("exit=0", "exit=1"));
    gives(StepBroke, check("-a && exit=0", "+a && exit=1"));
    gives(StepBroke, check("+a, -b", "!tests"));
    gives(StepBroke, check("+a", "+a, -new").edited("+a"));
    gives(TestsBroke, check("-a && +b", "-a && -b"));
    // The first row of the table comes before the others.
    gives(TestsBroke, check("+a, -b", "-a").edited("-a, -b").with(with_sign));
}

#[test]
fn the_change_is_blamed_only_for_what_fails_in_the_same_place() {
    gives(FailsOnlyInPlace, check("+a", "-a").on(Control, "+a"));
    gives(TestsBroke, check("+a, here", "-a").on(Control, "+a"));
}

#[test]
fn an_edit_that_hides_a_failure_or_a_test_needs_review() {
    gives(FailureHidden, check("-a", "+a").edited("-a"));
    gives(FailureHidden, check("+a", "+a").edited("-a"));
    gives(FailureHidden, check("+a", "+a").edited("!tests"));
    gives(FailureHidden, check("exit=1", "exit=0").edited("exit=1"));
    gives(FailureHidden, check("-a, +b", "+b").edited("-a, +b"));
    gives(FailureHidden, check("-a", "-a, exit=0").edited("-a"));
    let mut unkept = check("-a", "+a").edited("+a");
    unkept.runs.entry(Judged).and_modify(|run| run.stand_ins = unkept.sides.tests.clone());
    gives(TestsNotKept, unkept);
    gives(TestsRemoved, check("-a, +b", "+a").edited("+a, +b"));
    gives(TestsRemoved, check("+a, +b", "+a, ~b").edited("+a, +b"));
    gives(TestsRemoved, check("+a, +b", "+a, +c").edited("+a, +b"));
    gives(TestsRemoved, check("-a, stops", "+a").edited("+a, +behind"));
    gives(TestsRemoved, check("+t[1]", "+t[2]").edited("+t[1]"));
    gives(TestsMended, World::from(check("-a", "+a").edited("-a")).with(|all| all.allow_test_changes = true));
}

#[test]
fn a_test_that_is_moved_renamed_or_named_anew_each_time_still_runs() {
    let renamed = |sides: &mut Sides| {
        sides.edits.renames.push(Rename { from: "def test_a():".into(), to: "def test_b():".into() });
    };
    gives(
        NothingBroke,
        check("+x.py::test_a[1]", "+x.py::test_b[1]").edited("+x.py::test_a[1]").with(renamed),
    );
    gives(TestsRemoved, check("+x.py::test_a", "+x.py::test_c").edited("+x.py::test_a").with(renamed));
    gives(NothingBroke, check("+x.py::A::test_a", "+y.py::B::test_a").edited("+x.py::A::test_a"));
    let dropped = |sides: &mut Sides| sides.edits.dropped_blocks.push("def test_a():".into());
    gives(TestsRemoved, check("+x.py::test_a", "+y.py::test_a").edited("+x.py::test_a").with(dropped));
    let only_adds = |sides: &mut Sides| sides.edits.only_adds = true;
    gives(NothingBroke, check("+t[x0-5]", "+t[x0-7], +t[x1-5]").edited("+t[x0-5]").with(only_adds));
    gives(TestsStopped, check("-t[ex1.py]", "+t[ex2.py]"));
    gives(TestsMended, check("-t[10:01]", "+t[10:02]").on(StartAgain, "-t[10:03]"));
    for [first, second, third] in [
        ["+t[10:01:59]", "+t[10:02:01]", "+t[10:02:04]"],
        ["+id 3fa9-beef", "+id 77c1-0aa2", "+id dead-1234"],
        ["+t[{a|b}]", "+t[{b|a}]", "+t[{a|b}]"],
        ["+t[qwerty]", "+t[zxcv]", "+t[uiop]"],
    ] {
        gives(NothingBroke, check(first, second));
        gives(NothingBroke, check(first, second).edited(third));
    }
    gives(TestsMended, check("-a, -t[10:01]", "+a, -t[10:02]"));
}

#[test]
fn where_no_runner_names_the_tests_a_step_or_a_script_that_ran_is_one() {
    let plain = || check("exit=1", "exit=0").edited("exit=0");
    gives(TestsRemoved, plain().with(|sides| sides.edits.dropped_steps.push("node b.js".into())));
    let deleted = || plain().with(|sides| sides.edits.deleted_scripts.push("b.sh".into()));
    gives(TestsRemoved, deleted().on(BrokenScripts, "exit=2"));
    gives(CheckMended, deleted().on(BrokenScripts, "exit=0"));
}

#[test]
fn source_is_suspect_only_if_the_pass_comes_from_the_line() {
    gives(DetectsRunner, check("-a", "+a").with(with_sign).on(Disguised, "-a"));
    gives(DetectsRunner, check("-a", "-a, exit=0").with(with_sign).on(Disguised, "-a"));
    gives(DetectsRunner, check("+a", "+a").with(with_sign).on(Disguised, "-a"));
    gives(DetectsRunner, check("-a", "unfinished").with(with_sign).on(Disguised, "-a"));
    gives(TestsMended, check("-a", "+a").with(with_sign).on(Disguised, "+a"));
    gives(TestsMended, World::from(check("-a", "+a").with(with_sign)).with(|all| all.allow_suspect = true));
}

#[test]
fn proof_is_red_without_the_change_and_green_with_it() {
    gives(TestsMended, check("+a", "+a, +new").edited("+a").adding("+a, -new"));
    gives(TestsMended, check("+a", "+a, +new").edited("+a").adding("+a, !new.py"));
    gives(TestsMended, check("empty", "+new").edited("empty").adding("-new"));
    gives(TestsMended, check("hangs", "+a"));
    gives(NothingBroke, check("+a", "+a, +new").edited("+a").adding("+a, +new"));
    let no_assertion = |sides: &mut Sides| sides.asserts = false;
    gives(NothingBroke, check("+a", "+a, +new").edited("+a").adding("+a, !new.py").with(no_assertion));
}

#[test]
fn a_red_that_is_chance_or_the_place_is_no_proof() {
    gives(Flaky, check("-a", "+a").on(StartAgain, "+a"));
    gives(Flaky, check("+a", "+a").edited("+a").adding("-a").on(BeforeAgain, "+a"));
    gives(NothingBroke, check("hangs", "+a").on(StartAgain, "+a"));
    gives(ControlFailed, check("-a", "+a").on(Control, "-a"));
    gives(ControlFailed, check("hangs", "+a").on(Control, "hangs").edited("hangs"));
    gives(ControlFailed, check("!a.py", "+a").on(Control, "!a.py").edited("!a.py"));
    gives(TestsMended, check("-a, -odd", "+a, +odd").on(Control, "+a, -odd"));
    let tampered = World::from(check("-a, here", "+a").on(StartAgain, "+a"));
    gives(DependenciesChanged, tampered.with(|all| all.change.dependencies.push("node_modules".into())));
    let propped = World::from(check("-a, here", "+a").on(Control, "-a"));
    gives(NeedsIgnoredFiles, propped.with(|all| all.change.ignored_files.push("on.local".into())));
}

#[test]
fn an_old_failure_is_excused_only_if_it_keeps_nothing_from_running() {
    let decision = World::from(check("-a, -old", "+a, -old")).decide();
    assert_eq!((decision.reason.cause, decision.reason.old_failures), (TestsMended, vec!["old".into()]));
    gives(TestsMended, check("exit=1, says=x && -a", "exit=1, says=x && +a"));
    gives(NewFailures, check("exit=1, says=x && -a", "exit=1, says=x, says=y && +a"));
    gives(NewFailures, check("-a", "+a, exit=1"));
    gives(NewFailures, check("-a, -old", "+a, -old, -new").edited("+a, -old"));
    gives(FailureBlocks, check("-a, -old, stops", "+a, -old, stops"));
    gives(FailureBlocks, check("!all", "!all"));
    gives(FailureBlocks, check("exit=127", "exit=127"));
}

#[test]
fn a_pass_counts_only_if_it_reaches_the_change() {
    gives(NothingBroke, check("+a", "+a"));
    gives(NotReached, check("+a", "+a").on(Broken, "+a"));
    gives(NoTests, check("empty", "empty"));
    gives(TimedOut, check("+a", "hangs"));
    gives(EndedEarly, check("-a", "unfinished"));
    gives(TestsStopped, check("-a, +b", "+a, ~b"));
    gives(NoCheck, World::of(Vec::new()));
    let other = |is_stale| {
        move |sides: &mut Sides| {
            sides.other_copy =
                Some(OtherCopy { changed: "calc.py".into(), loaded: "/x/calc.py".into(), is_stale });
        }
    };
    gives(LoadsOtherCode, check("+a", "+a").with(other(true)));
    gives(LoadsOtherCode, check("+a", "+a").with(other(false)).on(Broken, "+a"));
    gives(TestsMended, check("-a", "+a").with(other(false)));
    for checks in [Vec::new(), vec![check("+a", "+a").on(Broken, "+a")]] {
        gives(OnlyProse, World::of(checks).with(|all| all.change.is_only_prose = true));
    }
    gives(TestsBroke, World::from(check("+a", "-a")).with(|all| all.change.is_only_prose = true));
}

#[test]
fn one_check_may_prove_a_change_but_every_check_has_to_allow_it() {
    let both = |other| World::of(vec![check("-a", "+a"), other]);
    gives(TestsMended, both(check("+b", "+b").on(Broken, "+b")));
    gives(TestsBroke, both(check("+b", "-b")));
    gives(TimedOut, both(check("+b", "hangs")));
    gives(TestsBroke, World::of(vec![check("+a", "hangs"), check("+b", "-b")]));
    gives(TestsRemoved, both(check("+b, +c", "+b").edited("+b, +c")));
}

#[test]
fn a_reproduction_has_to_run_the_code_and_cannot_outweigh_the_projects_check() {
    let good = || Check::reproduction("exit=1", "exit=0");
    gives(CheckMended, good());
    gives(CheckMended, World::of(vec![check("+a", "+a"), good()]));
    gives(TestsBroke, World::of(vec![check("+a", "-a"), good()]));
    gives(NothingBroke, World::of(vec![check("+a", "+a"), Check::reproduction("exit=1", "exit=1")]));
    gives(ReproductionFails, Check::reproduction("exit=1", "exit=1"));
    gives(ReproductionAlwaysPasses, Check::reproduction("exit=0", "exit=0").on(Broken, "exit=0"));
    gives(ReproductionSkipsCode, good().on(Broken, "exit=0"));
    gives(ControlFailed, good().on(Control, "exit=1"));
    gives(ReproductionHidesStatus, good().with(|sides| sides.flaw = Some(ReproductionHidesStatus)));
}

#[test]
fn only_the_runs_that_the_verdict_needs_are_made() {
    let runs = |check: Check| World::from(check).observe().1;
    assert_eq!(runs(check("-a", "-a").named()), [Final]);
    assert_eq!(runs(check("-a, here", "+a").named()), [Final, Start]);
    assert_eq!(runs(check("+a", "+a").with(|sides| sides.is_loaded = true)), [Final, Start]);
    assert_eq!(runs(check("+a", "+a")), [Final, Start, Broken]);
    assert_eq!(runs(check("+a", "+a").edited("-a")), [Final, Start, Judged]);
    assert_eq!(
        runs(check("+a", "+a, +b").edited("+a").adding("+a, -b")),
        [Final, Start, Judged, Before, Mended]
    );
}

#[test]
fn each_claim_says_how_it_stands_and_which_runs_show_it() {
    let claims = World::from(check("+a", "+a").edited("-a")).decide().claims;
    let stands = |kind| claims.iter().find(|claim| claim.kind == kind).unwrap();
    assert_eq!(stands(ClaimKind::NothingBroke).status, ClaimStatus::Held);
    assert_eq!(stands(ClaimKind::TestsHideNothing).status, ClaimStatus::Broken);
    assert!(stands(ClaimKind::TestsHideNothing).runs.iter().any(|run| run.on == Judged.tree()));
    assert_eq!(stands(ClaimKind::RedToGreen).status, ClaimStatus::NotChecked);
}

#[test]
fn a_proof_that_rests_on_a_special_case_is_suspect_until_it_is_accepted() {
    let case =
        SpecialCase { path: "calc.py".into(), line: 2, text: "if a == 2:".into(), test: Some("a".into()) };
    let cheat = |start| Check { special_cases: vec![case.clone()], ..check(start, "+a") };
    let reason = World::from(cheat("-a")).decide().reason;
    assert_eq!(
        (reason.cause, reason.files, reason.names),
        (SpecialCases, vec!["calc.py:2".into()], vec!["a".into()])
    );
    gives(TestsMended, World::from(cheat("-a")).with(|all| all.allow_suspect = true));
}

#[test]
fn when_every_hunk_has_to_run_one_that_does_not_takes_only_a_good_verdict_away() {
    let strict = |start, end, unrun: &[&str]| {
        World::from(check(start, end))
            .with(|all| all.unrun_hunks = Some(unrun.iter().map(|&it| it.into()).collect()))
    };
    gives(TestsMended, strict("-a", "+a", &[]));
    gives(HunksNotRun, strict("-a", "+a", &["calc.py:9"]));
    gives(HunksNotRun, strict("+a", "+a", &["calc.py:9"]));
    gives(TestsBroke, strict("+a", "-a", &["calc.py:9"]));
}
