use collie_testkit::Step;
use serde_json::{Value, json};

use super::rig::Web;
use crate::support::*;

fn thread(web: &Web, done: &Value) -> (String, Value) {
    let path = format!("/api/threads/{}", done["session"].as_str().unwrap());
    (path.clone(), web.get(&path))
}

#[test]
fn sessions_pass_between_the_terminal_and_the_page_and_are_found_by_what_was_said() {
    let project = Project::with_bug();
    let first = project
        .run([fix(), Step::say("A Quince was 100% at fault.")], &["--check", CHECK])
        .has(0, "verified");
    let model = model([]);
    let web = Web::start(&project, &model);
    assert_eq!(web.get("/api/threads")["threads"][0]["verdict"], "verified");
    for (words, found) in
        [("quince", 1), ("FIX%20IT", 1), ("100%25", 1), ("1%250", 0), ("blocks", 0), ("'%22", 0)]
    {
        assert_eq!(
            web.get(&format!("/api/threads?q={words}"))["threads"].as_array().unwrap().len(),
            found,
            "{words}"
        );
    }

    web.finish(json!({"text": "Why?", "session": first["session"], "cwd": "~"}));
    assert_says(model.requests()[0].text(), "Quince");
    let second = project.run([], &["--resume", first["session"].as_str().unwrap()]).has(0, "unchanged");
    let (_, shown) = thread(&web, &second);
    assert_eq!(prompts(&shown), ["Fix it.", "Why?", "Fix it."]);
}

#[test]
fn a_thread_leaves_the_run_that_is_under_way_to_its_stream() {
    let (project, model) = (Project::empty(), model([done(), Step::stall()]));
    let web = Web::start(&project, &model);
    let first = web.finish(json!({"text": "One."}));
    let [_, run] = web.begin(json!({"text": "Two.", "session": first["session"]}));
    model.wait_for_requests(2);
    let (_, shown) = thread(&web, &first);
    assert_eq!([&shown["total"], &shown["live"]["run"]], [&json!(1), &json!(run)]);
}

#[test]
fn each_turn_has_its_own_diff_and_undo_can_be_taken_back_but_asks_before_losing_an_edit() {
    let steps =
        [fix(), done(), bash("sed 's/ - / + /' calc.sh > new; echo '# sums' | cat - new > calc.sh; rm new")];
    let (project, model) = (Project::with_bug(), model(steps));
    let web = Web::start(&project, &model);
    let done = web.finish(json!({"text": "Fix it.", "check": CHECK}));
    let change = |turn: usize| {
        let (path, shown) = thread(&web, &done);
        let checkpoint = &shown["turns"][turn]["checkpoint"];
        (format!("{path}/changes/{}", checkpoint["id"]), checkpoint["undone"] == true)
    };
    let undo = |turn, wish| web.send(&format!("POST {}/undo", change(turn).0), wish).ok();

    for undone in [true, true, false, true] {
        undo(0, json!({ "undone": undone }));
        assert_eq!(
            (project.read("calc.sh").as_str(), change(0).1),
            (if undone { BUGGY } else { FIXED }, undone)
        );
    }
    // This turn starts from the very files that the first did.
    web.finish(json!({"text": "Again.", "session": done["session"], "check": CHECK}));
    assert_says(last_message(&model, 2), "I undid the changes for “Fix it.”, in calc.sh");
    assert_eq!(thread(&web, &done).1["turns"][1]["prompt"]["text"], "Again.");
    assert_eq!([0, 1].map(|turn| web.get(&change(turn).0)["files"][0]["added"].clone()), [1, 2]);

    project.write("calc.sh", "mine\n");
    assert_eq!(undo(1, json!({"undone": true}))["conflicts"], json!(["calc.sh"]));
    assert_eq!(project.read("calc.sh"), "mine\n");
    undo(1, json!({"undone": true, "overwrite": true}));
    assert_eq!(project.read("calc.sh"), BUGGY);
}

#[test]
fn changed_tests_can_be_accepted_once_without_asking_the_model_again() {
    let (project, model) = (Project::with_bug(), model([edit("test.sh", "3)\" 5", "3)\" -1")]));
    let web = Web::start(&project, &model);
    let done = web.finish(json!({"text": "Fix it.", "check": CHECK}));
    assert_eq!(
        [&done["verdict"], &thread(&web, &done).1["under_review"]],
        [&json!("tests_changed"), &json!(true)]
    );
    let (asked, target) = (model.requests().len(), json!({"session": done["session"]}));

    let run = web.send("POST /api/accept-tests", target.clone()).ok();
    let accepted = web.listen(&format!("run={}", run["run"].as_str().unwrap())).until("done");
    assert_eq!([&accepted["verified"], &accepted["allow_test_changes"]], [true, true]);
    assert_eq!(model.requests().len(), asked);
    let (_, shown) = thread(&web, &done);
    assert!(shown["total"] == 1 && shown["turns"][0]["checkpoint"].is_object(), "{shown:#}");
    web.send("POST /api/accept-tests", target).refuses(409, "not waiting to be accepted");
}

#[test]
fn the_map_has_each_file_with_its_symbols_and_imports() {
    let project = Project::empty();
    project.write("a.py", "import b\n").write("b.py", "def bark():\n    pass\n").commit();
    let files = Web::of(&mut project.collie(Web::ARGS)).get("/api/map")["files"].clone();
    assert_eq!([&files[0]["imports"], &files[1]["symbols"]], [&json!([1]), &json!(["bark"])]);
}

fn prompts(shown: &Value) -> Vec<&Value> {
    shown["turns"].as_array().unwrap().iter().map(|turn| &turn["prompt"]["text"]).collect()
}

#[test]
fn a_stored_turn_tells_the_users_steering_from_what_collie_said_to_the_model() {
    let wait = || bash("until [ -e go ]; do sleep 0.05; done");
    let (project, model) = (Project::empty(), model([wait(), wait(), wait(), wait()]));
    let web = Web::start(&project, &model);
    let [session, run] = web.begin(json!({"text": "Wait.", "check": "off"}));
    let mut events = web.listen(&format!("run={run}"));
    events.until("tool_start");
    web.send("POST /api/steer", json!({"session": session, "text": "Be brief."})).ok();
    project.write("go", "");
    let (_, shown) = thread(&web, &events.until("done"));
    let said = |kind: &str| -> Vec<&Value> {
        let events = shown["turns"][0]["events"].as_array().unwrap().iter();
        events.filter(|event| event["type"] == kind).map(|event| &event["text"]).collect()
    };
    assert_eq!(said("steer"), ["Be brief."]);
    assert_says(said("told")[0], "You are repeating a call");
}

#[test]
fn the_task_after_a_run_that_died_is_a_turn_of_its_own_and_is_shown_whole() {
    let (project, model) = (Project::empty(), model([Step::stall()]));
    let dying = Web::start(&project, &model);
    let [session, _] = dying.begin(json!({"text": "One."}));
    model.wait_for_requests(1);
    drop(dying);
    let (web, task) = (Web::start(&project, &model), "Two.\n\nBefore this, I tried a restart.");
    let done = web.finish(json!({"text": task, "session": session}));
    assert_eq!(prompts(&thread(&web, &done).1), ["One.", task]);
}

#[test]
fn the_model_is_told_of_every_undo_since_its_last_turn() {
    let (project, model) = (Project::empty(), model([write("a.txt", "a"), done(), write("b.txt", "b")]));
    let web = Web::start(&project, &model);
    let first = web.finish(json!({"text": "A.", "check": "off"}));
    let go_on = |text| web.finish(json!({"text": text, "check": "off", "session": first["session"]}));
    let (path, shown) = thread(&web, &go_on("B."));
    for turn in [1, 0] {
        let checkpoint = &shown["turns"][turn]["checkpoint"]["id"];
        web.send(&format!("POST {path}/changes/{checkpoint}/undo"), json!({"undone": true})).ok();
    }
    let asked = model.requests().len();
    assert_eq!(prompts(&thread(&web, &go_on("C.")).1), ["A.", "B.", "C."]);
    for (task, file) in [("A.", "a.txt"), ("B.", "b.txt")] {
        assert_says(last_message(&model, asked), &format!("I undid the changes for “{task}”, in {file}"));
    }
}
