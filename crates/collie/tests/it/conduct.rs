//! How the loop deals with a model that is wrong, stuck or out of room.

use collie_testkit::{ModelServer, Recorded, Step};
use serde_json::json;

use crate::support::*;

fn is_summary(request: &Recorded) -> bool {
    request.text().contains("You keep the notes")
}

#[test]
fn a_false_done_is_handed_back_a_bounded_number_of_times() {
    let (project, server) = (Project::with_bug(), model([Step::say("All tests pass.")]));
    let receipt =
        project.with_model(&server, &["run", "Fix it.", "--check", CHECK, "--json"]).ran().has(1, "failed");
    assert_eq!((server.requests().len(), &receipt["stop"]), (3, &json!("done")));
    assert_says(last_message(&server, 1), "not ok 1 - adds");
}

fn run_small_model(task: &str, steps: impl IntoIterator<Item = Step>) -> (Ran, ModelServer) {
    let (project, server) = (Project::with_bug(), model(steps));
    let mut command = project.with_model(&server, &["run", task, "--check", CHECK, "--json"]);
    (command.env("COLLIE_CONTEXT_TOKENS", "8192").ran(), server)
}

#[test]
fn a_small_model_names_the_fault_in_the_present_source_before_it_is_asked_for_a_call() {
    let wrong = write("calc.sh", "add() { echo still wrong; }\n");
    let steps = [wrong, done(), Step::say("It should add."), write("calc.sh", FIXED), done()];
    let (ran, server) = run_small_model("Fix calc.sh.", steps);
    assert_eq!(ran.has(0, "verified")["rounds"], 2);
    for part in ["not ok 1 - adds", "add() { echo still wrong; }", "Do not call a tool yet."] {
        assert_says(last_message(&server, 2), part);
    }
    assert_says(last_message(&server, 3), "Now make that change: call write_file");
}

#[test]
fn a_small_model_gets_no_more_repairs_than_another_and_may_skip_the_words_or_give_up() {
    let (ran, server) = run_small_model("Fix it.", []);
    assert_eq!(ran.has(1, "failed")["turns"], 5);
    assert_says(last_message(&server, 3), "Do not call a tool yet.");

    let grown = write("calc.sh", &BUGGY.repeat(20));
    let (ran, server) = run_small_model("Fix calc.sh.", [done(), grown]);
    assert_eq!(ran.has(1, "failed")["turns"], 5);
    assert_says(last_message(&server, 3), "Do not call a tool yet.");
    assert_says(last_message(&server, 4), "call edit_file");

    let (ran, _) = run_small_model("Fix it.", [done(), Step::say("BLOCKED: the tests disagree.")]);
    assert_eq!(ran.has(1, "failed")["turns"], 2);
}

#[test]
fn blocked_is_an_honest_ending_that_is_not_argued_with() {
    let receipt = Project::with_bug()
        .run([Step::say("**BLOCKED:** the tests disagree.")], &["--check", CHECK])
        .has(1, "failed");
    assert_eq!(json!([receipt["stop"], receipt["turns"]]), json!(["blocked", 1]));
}

#[test]
fn a_loop_is_nudged_then_stopped_and_can_be_resumed() {
    let (project, server) = (Project::empty(), model(vec![bash("echo same"); 5]));
    assert_eq!(
        project.with_model(&server, &["run", "x", "--json"]).ran().has(3, "unchanged")["stop"],
        "stuck"
    );
    assert_says(last_message(&server, 3), "You are repeating");
    project
        .with_model(&server, &["run", "Try another way.", "--continue", "--json"])
        .ran()
        .has(0, "unchanged");
}

#[test]
fn a_stuttered_call_runs_once_and_a_cut_call_never() {
    let project = Project::empty();
    project.run([Step::calls(vec![("bash", json!({"command": "echo x >> log"})); 6])], &[]);
    assert_eq!(project.read("log"), "x\n");
    let receipt =
        project.run(vec![write("cut.txt", "a long text").hit_output_cap(); 9], &[]).has(3, "unchanged");
    assert_eq!(receipt["turns"], 4);
}

#[test]
fn reads_in_one_reply_run_side_by_side() {
    // Neither page answers until both have been asked for.
    let both = std::sync::Arc::new(std::sync::Barrier::new(2));
    let pages = [both.clone(), both].map(|both| {
        ModelServer::answering(move |_| {
            both.wait();
            Step::raw("a page").header("content-type", "text/plain")
        })
    });
    let server = model([Step::calls(pages.iter().map(|page| ("web_fetch", json!({"url": page.url()}))))]);
    Project::empty().with_model(&server, &["run", "x"]).env("COLLIE_ALLOW_PRIVATE_ADDRESSES", "on").ran();
    assert_eq!(server.requests()[1].text().matches("a page").count(), 2);
}

#[test]
fn tools_are_offered_once_loaded_and_stay_so_on_resume() {
    let (project, server) = (Project::empty(), model([Step::call("load_tools", json!({"names": ["plan"]}))]));
    project.with_model(&server, &["run", "x"]).ran();
    project.with_model(&server, &["run", "y", "--continue"]).ran();
    let offered = |index: usize| {
        let tools = server.requests()[index].json()["tools"].as_array().unwrap().clone();
        tools
            .iter()
            .map(|tool| tool["function"]["name"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(offered(0), "bash edit_file glob grep load_tools read_file verify write_file");
    assert_eq!([offered(1), offered(2)], [offered(0), offered(0)]);
    let definitions =
        |index: usize| server.requests()[index].offered_tools().matches(r#""name":"plan""#).count();
    assert_eq!([0, 1, 2].map(definitions), [0, 1, 1]);
}

#[test]
fn compaction_keeps_the_current_request_the_goal_and_the_plan() {
    let project = Project::empty();
    project.run([], &[]);
    let mut turns = 0;
    let server = ModelServer::answering(move |request| {
        turns += usize::from(!is_summary(request));
        match turns {
            _ if is_summary(request) => Step::say("The notes.").usage(1_000_000, 0),
            1 => Step::call("plan", json!({"todos": [{"content": "Count on.", "status": "pending"}]})),
            2..16 => bash(&format!("seq {turns}000 {turns}400")),
            _ => done(),
        }
    });
    let flags = ["run", "The second task, word for word.", "--continue", "--goal", "The goal.", "--json"];
    let receipt =
        project.with_model(&server, &flags).env("COLLIE_CONTEXT_TOKENS", "5000").ran().has(0, "unchanged");
    assert!(
        receipt["input_tokens"].as_u64().unwrap() > 2_000_000,
        "summaries are counted, and there were several"
    );
    let last = server.requests().pop().unwrap();
    for kept in ["The second task, word for word.", "The goal.", "The notes.", "Count on."] {
        assert_says(last.text(), kept);
    }
    assert!(server.requests().iter().all(|request| request.body.len() < 20_000));
}

#[test]
fn an_overflow_is_mended_even_when_summaries_overflow_too() {
    let overflow = || Step::error(400, "This model's maximum context length is 8192 tokens");
    let mut steps = (1..6).map(|step| bash(&format!("seq {step}000 {step}900")));
    let server =
        ModelServer::answering(move |request| match is_summary(request) || request.body.len() > 20_000 {
            true => overflow(),
            false => steps.next().unwrap_or_else(done),
        });
    assert_eq!(
        Project::empty().with_model(&server, &["run", "x", "--json"]).ran().has(0, "unchanged")["answer"],
        "Done."
    );

    let server = ModelServer::answering(move |_| overflow());
    let receipt = Project::empty().with_model(&server, &["run", "x", "--json"]).ran().has(4, "unchanged");
    assert_says(&receipt["error"], "does not fit");
    assert_eq!(server.requests().len(), 1);
}
