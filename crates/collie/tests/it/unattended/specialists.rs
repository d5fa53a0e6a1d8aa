use super::*;

fn specialist(args: Value) -> Step {
    Step::call("specialist", args)
}

#[test]
fn a_mission_says_what_its_specialist_needs() {
    let ask = Step::call("ask_user", json!({"question": "Which one?"}));
    let night = Night::new([specialist(json!({"action": "spawn", "text": "Pick."})), done(), ask]);
    let ran = night.command(&["mission", "run", &night.start(&[])]).ran();
    assert_says(&ran.stdout, "Which one?");
    assert_says(&ran.stdout, "collie mission continue s-");
    assert_eq!(ran.code, 1);
}

#[test]
fn reconciling_a_mission_never_passes_over_an_uncertain_call_in_silence() {
    let night = Night::new([specialist(json!({"action": "spawn", "text": "Send."})), done(), send("hang")]);
    let id = night.start(&[]);
    let driver = night.background(&["mission", "run", &id]);
    eventually("the effect happens", || !night.sent().is_empty());
    drop(driver);
    let helper = text(&night.mission("cancel", &id, &[], "cancelled")["specialists"][0]["id"]);
    let finding = ["--resolution", "completed", "--yes"];
    night.refuses(&[&["mission", "reconcile", &id][..], &finding].concat(), &helper);
    night.mission("reconcile", &helper, &finding, "cancelled");
    assert_eq!(night.json(&["recovery", "ls"])["recovery"], json!([]));
}
