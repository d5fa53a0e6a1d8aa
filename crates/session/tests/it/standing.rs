//! A thread's verdict follows its files, and a turn can be accepted at any later time.

use collie_protocol::Verdict::{self, TestsChanged, Unchanged, Unproven, Verified};
use collie_runtime::{Host, Surface};
use collie_session::{Command, Use};
use collie_store::Journal;
use collie_testkit::Step;
use serde_json::json;

use crate::rig::{BUGGY, Rig, block_on, edit, fix, weaken, write};

/// A change of behaviour, with the test that expected the old one updated.
fn change_behaviour(rig: &Rig) {
    assert_eq!(rig.turn("Fix it.", [fix()]), Verified);
    let steps = [edit("calc.sh", "$1 + $2", "$1 + $2 * 2"), edit("test.sh", "3)\" 5", "3)\" 8")];
    assert_eq!(rig.turn("Double the second.", steps), TestsChanged);
}

#[test]
fn a_question_leaves_the_verdict_and_an_undo_and_a_redo_move_it() {
    let rig = Rig::new();
    assert_eq!((rig.turn("Fix it.", [fix()]), rig.turn("Why?", [])), (Verified, Unchanged));
    assert_eq!(rig.standing(), Some(Verified));
    let redo = rig.undo(None);
    assert_eq!((rig.standing(), rig.home.read("calc.sh")), (Some(Unchanged), BUGGY.into()));
    rig.undo(Some(redo));
    assert_eq!(rig.standing(), Some(Verified));
    assert_eq!(rig.turn("Break it.", [edit("calc.sh", "+", "*")]), Verdict::Failed);
    rig.turn("Why?", []);
    assert_eq!(rig.standing(), Some(Verdict::Failed));
    rig.undo(None);
    assert_eq!(rig.standing(), Some(Verified));
}

#[test]
fn undoing_an_earlier_turn_takes_the_proof_from_a_later_one() {
    let rig = Rig::new();
    rig.turn("Add a helper.", [write("plus.sh", "plus() { echo $(($1 + $2)); }\n")]);
    assert_eq!(rig.turn("Use it.", [write("calc.sh", ". ./plus.sh\nadd() { plus $1 $2; }\n")]), Verified);
    let redo = rig.undo(rig.thread().turns[0].checkpoint.map(|checkpoint| checkpoint.id));
    assert_eq!(rig.standing(), Some(Unproven));
    rig.undo(Some(redo));
    assert_eq!(rig.standing(), Some(Verified));
}

#[test]
fn a_turn_is_accepted_after_a_question_and_a_restart_with_no_model_and_can_still_be_undone() {
    let mut rig = Rig::new();
    change_behaviour(&rig);
    rig.turn("Why?", []);
    assert_eq!(rig.standing(), Some(TestsChanged));
    rig.reopen(Use::Headless);
    let mut environment = rig.host.environment.clone();
    ["COLLIE_PROVIDER", "COLLIE_MODEL", "COLLIE_BASE_URL"].iter().for_each(|name| environment.unset(name));
    rig.host = Host::load(environment).unwrap();

    let receipt = rig.accept(None).unwrap();
    assert_eq!((receipt.verdict, receipt.allow_test_changes), (Verified, true), "{}", receipt.reason);
    assert_eq!(receipt.changed, ["calc.sh", "test.sh"]);
    assert_eq!((rig.screen.items().last().unwrap().turn, rig.standing()), (1, Some(Verified)));
    assert!(rig.accept(None).unwrap_err().to_string().contains("no turn"));
    rig.assert_replays_as_shown();
    rig.undo(None);
    assert_eq!(rig.home.read("calc.sh"), "add() { echo $(($1 + $2)); }\n");
    assert!(rig.thread().turns[1].checkpoint.unwrap().undone);
}

#[test]
fn accepting_judges_the_files_as_they_are_now() {
    let rig = Rig::new();
    change_behaviour(&rig);
    rig.turn("Break it.", [edit("calc.sh", "$1 + ", "")]);
    assert_eq!(
        (rig.accept(Some(1)).unwrap().verdict, rig.standing()),
        (Verdict::Failed, Some(Verdict::Failed))
    );
}

#[test]
fn an_acceptance_that_is_stopped_can_be_made_again_and_an_undone_turn_has_none() {
    let rig = Rig::new();
    change_behaviour(&rig);
    let surface = Surface::new(|_| {});
    surface.cancel.cancel();
    block_on(rig.carry_out(Command::Accept(None), surface)).unwrap();
    assert_eq!((rig.thread().turns[1].can_accept, rig.standing()), (true, Some(TestsChanged)));
    rig.undo(None);
    assert!(rig.accept(Some(1)).is_err());
}

#[test]
fn a_weakened_test_stands_against_later_turns_until_it_is_changed_again() {
    let rig = Rig::new();
    assert_eq!(rig.turn("Make it pass.", [weaken()]), TestsChanged);
    rig.turn("Add a comment.", [edit("test.sh", "echo 1..2", "# Two.\necho 1..2")]);
    assert_eq!(rig.standing(), Some(TestsChanged));
    rig.session.choose(&rig.host, |choices| choices.allow_test_changes = Some(true)).unwrap();
    assert_eq!(rig.turn("Do it properly.", [fix(), edit("test.sh", "3)\" -1", "3)\" 5")]), Verified);
    assert_eq!(rig.standing(), Some(Verified));
}

#[test]
fn what_a_turn_broke_stands_against_later_turns_until_it_is_seen_mended() {
    let rig = Rig::new();
    rig.turn("Fix it.", [fix()]);
    assert_eq!(rig.turn("Break it.", [edit("calc.sh", "+", "*")]), Verdict::Failed);
    assert_eq!(rig.turn("Take notes.", [write("notes.md", "Sums.\n")]), Verdict::Unbroken);
    assert_eq!(rig.standing(), Some(Verdict::Failed));
    assert_eq!(
        (rig.turn("Mend it.", [edit("calc.sh", "*", "+")]), rig.standing()),
        (Verified, Some(Verified))
    );

    rig.turn("Break it again.", [edit("calc.sh", "+", "+ 1 +")]);
    rig.session.choose(&rig.host, |choices| choices.check = Some("sh other.sh".into())).unwrap();
    assert_ne!(rig.turn("Something else.", [write("other.sh", "true\n")]), Verdict::Failed);
    assert_eq!(rig.standing(), Some(Unproven));
}

#[test]
fn a_turn_that_was_undone_while_another_ran_counts_again_once_it_is_put_back() {
    let rig = Rig::new();
    rig.turn("Make it pass.", [weaken()]);
    let redo = rig.undo(None);
    rig.turn("What is there?", [Step::call("bash", json!({"command": "cat calc.sh"}))]);
    rig.undo(Some(redo));
    assert_eq!(rig.standing(), Some(TestsChanged));
    rig.session.choose(&rig.host, |choices| choices.check = Some("off".into())).unwrap();
    assert_eq!((rig.accept(None).unwrap().verdict, rig.thread().turns[0].can_accept), (Unproven, true));
}

#[test]
fn a_forks_verdict_follows_an_undo_in_the_session_that_it_came_from() {
    let rig = Rig::new();
    rig.turn("Hello.", []);
    let journal = Journal::open(&rig.host.paths.journal()).unwrap();
    let early = journal.fork(&rig.id()).unwrap().id;
    rig.turn("Fix it.", [fix()]);
    let (late, known) = (journal.fork(&rig.id()).unwrap().id, journal.events(&early).unwrap());
    rig.undo(None);
    assert_eq!(journal.find(&late).unwrap().verdict, Some(Unchanged));
    assert_eq!(journal.events(&early).unwrap(), known);
}
