//! What is read back from the journal is what was seen live.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use collie_protocol::{Answer, Approver, CancellationToken, Mode, Question, Stop, Verdict};
use collie_runtime::{Attachment, Steering, Surface, Task};
use collie_session::{Body, Choices, Command, Use};
use collie_testkit::Step;
use serde_json::json;

use crate::rig::{Rig, block_on, fix, prompt, weaken};

/// Allows an edit, and has something to say meanwhile. Refuses anything that removes a file.
struct User(Steering);

#[async_trait]
impl Approver for User {
    async fn ask(&self, question: Question<'_>) -> Answer {
        if question.tool == "edit_file" {
            self.0.send("Keep it short.");
        }
        if question.effect.target().unwrap().starts_with("rm") {
            Answer::RejectOnce
        } else {
            Answer::AllowOnce
        }
    }
}

#[test]
fn attachments_approvals_steering_a_retry_and_the_checks_output_are_stored() {
    let rig = Rig::new();
    rig.session.choose(&rig.host, |choices| choices.mode = Some(Mode::Interactive)).unwrap();
    rig.script([
        Step::say("This is void.").unfinished(),
        Step::calls([("read_file", json!({"path": "calc.sh"})), ("grep", json!({"pattern": "add"}))])
            .thinking("Hm."),
        Step::call("bash", json!({"command": "rm calc.sh"})),
        fix(),
    ]);
    let attachments = vec![Attachment { name: "notes.txt".into(), bytes: b"heather".into() }];
    let task = Task { text: "Fix it.".into(), attachments, ..Task::default() };
    let mut surface = Surface::new(|_| {});
    surface.approver = Some(Arc::new(User(surface.steering.clone())));
    let receipt = block_on(rig.carry_out(Command::Prompt(task.into()), surface)).unwrap();

    assert_eq!(receipt.verdict, Verdict::Verified);
    rig.assert_replays_as_shown();
    for kind in ["prompt", "retry", "call", "approval", "edit", "steering", "reply", "check", "outcome"] {
        assert!(
            rig.screen.kinds().iter().any(|shown| shown == kind),
            "no {kind} in {:?}",
            rig.screen.kinds()
        );
    }
    let stored = json!(rig.thread().into_items());
    assert_eq!(stored[0]["attachments"], json!(["notes.txt"]));
    assert!(stored.to_string().contains("not ok 1 - adds") && !stored.to_string().contains("This is void."));
    assert!(rig.last_request().contains("heather"));
}

#[test]
fn a_reply_that_was_stopped_is_stored() {
    let rig = Rig::new();
    rig.script([Step::say("Half a thought").unfinished().then_stall()]);
    let surface = Surface::new(|_| {});
    let cancel = surface.cancel.clone();
    let (receipt, ()) = block_on(async {
        tokio::join!(rig.carry_out(prompt("Think."), surface), async {
            rig.screen.until(|body| matches!(body, Body::Reply { text } if text == "Half a thought")).await;
            cancel.cancel();
        })
    });
    assert_eq!(receipt.unwrap().stop, Stop::Cancelled);
    rig.assert_replays_as_shown();
}

#[test]
fn a_run_that_dies_in_a_command_leaves_what_it_showed_and_an_unproven_thread() {
    let rig = Rig::new();
    assert_eq!(rig.turn("Fix it.", [fix()]), Verdict::Verified);
    rig.script([Step::call("bash", json!({"command": "echo > calc.sh; echo begun; sleep 600"}))]);
    block_on(async {
        let is_stored = async {
            rig.screen.until(|body| matches!(body, Body::Call(call) if call.output.contains("begun"))).await;
            while rig.thread().into_items() != rig.screen.items() {
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
        };
        // Dropping the run is all that a kill leaves it time for.
        tokio::select! {
            _ = rig.carry_out(prompt("Tidy up."), Surface::new(|_| {})) => panic!("the command ended"),
            stored = tokio::time::timeout(Duration::from_secs(120), is_stored) => stored.unwrap(),
        }
    });
    assert_eq!(rig.standing(), None);
    assert_eq!(rig.turn("What happened?", []), Verdict::Unchanged);
    assert_eq!(rig.standing(), Some(Verdict::Unproven));
    rig.assert_replays_as_shown();
}

#[test]
fn the_model_is_told_once_of_an_undo_a_redo_and_the_users_command_even_after_a_restart() {
    let mut rig = Rig::new();
    let (project, cancel) = (rig.home.project(), CancellationToken::new());
    block_on(rig.session.run_shell(&rig.host, "echo bracken", &project, &cancel, rig.screen.on_change()))
        .unwrap();
    rig.turn("Fix it.", [fix()]);
    assert!(rig.last_request().contains("I ran `echo bracken` myself (exit 0)"));
    let redo = rig.undo(None);
    rig.reopen(Use::Headless);
    rig.turn("And now?", []);
    rig.undo(Some(redo));
    rig.reopen(Use::Conversation);
    rig.turn("And now?", []);
    rig.turn("Thank you.", []);
    for news in ["I ran `echo", "I undid the changes for “Fix it.”, in calc.sh", "I put back the changes"]
    {
        assert_eq!(rig.last_request().matches(news).count(), 1, "{news}");
    }
    rig.assert_replays_as_shown();
}

#[test]
fn what_collie_tells_the_model_is_never_shown_as_a_prompt() {
    let rig = Rig::new();
    rig.turn("Hello.", [Step::say("")]);
    let kinds = rig.screen.kinds();
    assert_eq!(
        kinds.iter().filter(|kind| ["prompt", "told"].contains(&kind.as_str())).collect::<Vec<_>>(),
        ["prompt", "told"]
    );
    rig.assert_replays_as_shown();
}

#[test]
fn a_threads_mode_and_check_outlast_it_and_a_headless_runs_do_not() {
    let mut rig = Rig::new();
    rig.session.choose(&rig.host, |choices| choices.check = Some("false".into())).unwrap();
    rig.turn("Hello.", []);
    rig.reopen(Use::Headless);
    rig.session.choose(&rig.host, |choices| choices.mode = Some(Mode::Plan)).unwrap();
    assert_eq!(rig.turn("Fix it.", [fix()]), Verdict::Unchanged);
    rig.reopen(Use::Conversation);
    rig.turn("Fix it.", [fix()]);
    let last = rig.screen.items().pop().unwrap();
    assert_eq!(last.outcome().unwrap().receipt.check.as_ref().unwrap().command, "false");
}

#[test]
fn a_script_does_not_inherit_a_threads_authority_and_an_open_chat_sees_what_was_chosen_elsewhere() {
    let mut rig = Rig::new();
    let wide = |it: &mut Choices| (it.allow_test_changes, it.check) = (Some(true), Some("true".into()));
    rig.session.choose(&rig.host, wide).unwrap();
    rig.turn("Hello.", []);
    let chat = rig.session.clone();
    rig.reopen(Use::Headless);
    assert_eq!(rig.turn("Make it pass.", [weaken()]), Verdict::TestsChanged);
    rig.reopen(Use::Conversation);
    rig.session.choose(&rig.host, |choices| choices.mode = Some(Mode::Plan)).unwrap();
    rig.session = chat;
    assert_eq!(rig.turn("Fix it.", [fix()]), Verdict::Unchanged);
}

#[test]
fn a_check_that_holds_a_secret_is_stored_masked_and_still_runs() {
    let (mut rig, secret) = (Rig::new(), "abcd1234efgh5678zz");
    rig.home.write(".gitignore", ".env\n").commit().write(".env", format!("API_TOKEN={secret}\n"));
    let check = format!("T={secret}; [ ${{#T}} = 18 ] && sh test.sh");
    rig.session.choose(&rig.host, |choices| choices.check = Some(check)).unwrap();
    assert_eq!(rig.turn("Make it pass.", [weaken()]), Verdict::TestsChanged);
    assert!(!rig.thread().info.choices.check.unwrap().contains(secret));
    rig.reopen(Use::Headless);
    assert_eq!(rig.accept(None).unwrap().verdict, Verdict::Verified);
}
