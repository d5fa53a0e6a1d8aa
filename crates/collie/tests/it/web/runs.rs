use std::process::Stdio;
use std::sync::Barrier;

use collie_testkit::{ModelServer, Step};
use serde_json::{Value, json};

use super::rig::{Events, Web};
use crate::support::*;

#[track_caller]
fn assert_whole(events: &[Value]) {
    assert!(events.iter().zip(1..).all(|(event, seq)| event["seq"] == seq));
    assert_eq!([&events[0]["type"], &events.last().unwrap()["type"]], ["start", "done"]);
}

#[test]
fn the_stream_runs_a_task_and_a_reconnection_resumes_it_instead_of_running_it_again() {
    let (project, model) = (Project::with_bug(), model([fix()]));
    let web = Web::start(&project, &model);
    let events: Vec<Value> = web.listen("q=Fix+it.&session=&check=sh%20test.sh").collect();
    assert_whole(&events);
    let of = |kind: &'static str| events.iter().filter(move |event| event["type"] == kind);
    assert_eq!(of("repro").map(|event| event["passed"] == true).collect::<Vec<_>>(), [false, true]);
    assert_eq!(of("token").map(|event| event["text"].as_str().unwrap()).collect::<String>(), "Done.");
    assert!(
        of("receipt")
            .chain(of("done"))
            .map(|event| &event["verified"])
            .eq([true, true].map(Value::from).iter())
    );

    let (run, bearer) = (events[0]["run"].as_str().unwrap(), format!("Bearer {}", web.token));
    for seq in 0..events.len() {
        assert_eq!(web.listen(&format!("run={run}&after={seq}")).collect::<Vec<_>>(), events[seq..]);
    }
    let line = "GET /api/stream?q=Fix+it.";
    let again = web.connect(line, &[("Authorization", &bearer), ("Last-Event-ID", &format!("{run}.3"))], "");
    assert_eq!(Events::of(again).collect::<Vec<_>>(), events[3..]);
    let last = format!("{run}.{}", events.len());
    assert_eq!(web.raw(line, &[("Authorization", &bearer), ("Last-Event-ID", &last)], "").status, 204);
    assert_eq!(model.requests().len(), 2);
}

#[test]
fn of_many_answers_to_one_question_exactly_one_counts() {
    let (project, model) = (Project::with_bug(), model([fix()]));
    let web = Web::start(&project, &model);
    let question = web.listen("q=Fix+it.&mode=interactive&check=off").until("permission");
    assert_says(&question["preview"], "+add() { echo $(($1 + $2)); }");
    assert_eq!(web.get("/api/pulse")["runs"][0]["asking"], true);
    assert_eq!(project.read("calc.sh"), BUGGY);

    let run = web.get("/api/pulse")["runs"][0]["run"].as_str().unwrap().to_owned();
    let (answers, together) = (["allow_once", "reject_once"].repeat(4), Barrier::new(8));
    let give = |answer: &str| {
        together.wait();
        web.answer(&question, answer).status
    };
    let statuses: Vec<u16> = std::thread::scope(|scope| {
        let clients: Vec<_> = answers.iter().map(|answer| scope.spawn(|| give(answer))).collect();
        clients.into_iter().map(|client| client.join().unwrap()).collect()
    });
    assert_eq!(statuses.iter().filter(|status| **status == 409).count(), 7, "{statuses:?}");
    let winner = answers[statuses.iter().position(|status| *status == 200).unwrap()];
    let mut events = web.listen(&format!("run={run}"));
    assert_eq!(events.until("permission_closed")["answer"], winner);
    events.until("done");
    assert_eq!(project.read("calc.sh"), if winner == "allow_once" { FIXED } else { BUGGY });
}

#[test]
fn stop_ends_the_command_before_it_answers_and_hands_back_what_was_not_sent() {
    let (project, model) = (Project::empty(), model([bash("trap '' TERM; sleep 600 & echo $! > pid; wait")]));
    let web = Web::start(&project, &model);
    let [session, run] = web.begin(json!({"text": "Wait."}));
    let process = project.await_process("pid");
    web.send("POST /api/runs", json!({"text": "More.", "session": session})).refuses(409, "already at work");
    web.send("POST /api/steer", json!({"session": session, "text": "Hurry."})).ok();
    web.send("POST /api/stop", json!({ "session": session })).ok();
    assert!(!process.is_alive());
    let done = web.listen(&format!("run={run}")).until("done");
    assert_eq!([&done["stop"], &done["unsent"]], [&json!("cancelled"), &json!(["Hurry."])]);
    web.send("POST /api/steer", json!({"session": session, "text": "Late."})).refuses(409, "new task");
    assert_eq!(web.finish(json!({"text": "Again.", "session": session}))["stop"], "done");
}

#[test]
fn stopping_or_closing_the_server_withdraws_an_open_question_and_leaves_a_receipt() {
    let (project, model) = (Project::with_bug(), model([fix(), fix()]));
    let web = Web::start(&project, &model);
    let mut events = web.listen("q=Fix+it.&mode=interactive");
    web.send("POST /api/stop", json!({"session": events.until("permission")["session"]})).ok();
    assert_eq!(events.until("permission_closed")["answer"], Value::Null);

    web.listen("q=Fix+it.&mode=interactive").until("permission");
    assert_eq!(web.terminate().code, 0);
    assert_eq!(project.read("calc.sh"), BUGGY);
    assert_eq!(
        project.collie(&["sessions", "list", "--json"]).ran().json()["sessions"][0]["verdict"],
        "unchanged"
    );
}

#[test]
fn steering_and_attachments_reach_the_model_and_the_thread_shows_them_as_they_were_given() {
    let (project, model) = (Project::empty(), model([bash("until [ -e go ]; do sleep 0.05; done")]));
    let web = Web::start(&project, &model);
    let attachments = json!([{"name": "../文 notes.txt", "base64": "cGx1bSBqYW0="}]);
    let [session, run] = web.begin(json!({"text": "Read this.", "attachments": attachments, "check": "off"}));
    let mut events = web.listen(&format!("run={run}"));
    events.until("tool_start");
    web.send("POST /api/steer", json!({"session": session, "text": "Be brief."})).ok();
    project.write("go", "");
    events.until("done");
    assert_says(model.requests()[0].text(), "plum jam");
    assert_says(last_message(&model, 1), "Be brief.");
    let turn = &web.get(&format!("/api/threads/{session}"))["turns"][0];
    assert_eq!(
        turn["prompt"],
        json!({"text": "Read this.", "attachments": ["文 notes.txt"], "author": "person"})
    );
    assert!(
        turn["events"]
            .as_array()
            .unwrap()
            .iter()
            .any(|event| event["type"] == "steer" && event["text"] == "Be brief.")
    );
    let is_upload =
        |entry: std::fs::DirEntry| entry.file_name().to_string_lossy().starts_with("collie-upload");
    eventually("the upload is removed", || {
        !std::fs::read_dir(project.tmp()).unwrap().flatten().any(is_upload)
    });
}

#[test]
fn twenty_runs_at_once_lose_no_event_to_a_hundred_listeners() {
    const PIECES: usize = 200;
    let text = |index| format!("{index} ");
    let piece = |index| format!("data: {}\n\n", json!({"choices": [{"delta": {"content": text(index)}}]}));
    let end = format!("data: {}\n\n", json!({"choices": [{"delta": {}, "finish_reason": "stop"}]}));
    let reply = Step::raw((0..PIECES).map(piece).chain([end]).collect::<String>());
    // Each run waits on a question, so that all twenty are under way when the listeners arrive.
    let model = ModelServer::answering(move |request| match request.text().contains("DENIED") {
        true => reply.clone(),
        false => bash("true"),
    });
    let project = Project::empty();
    let web = Web::start(&project, &model);
    let runs: Vec<_> =
        (0..20).map(|_| web.begin(json!({"text": "Count.", "mode": "interactive"}))[1].clone()).collect();
    let questions: Vec<Value> =
        runs.iter().map(|run| web.listen(&format!("run={run}")).until("permission")).collect();
    assert_eq!(web.get("/api/pulse")["runs"].as_array().unwrap().len(), 20);

    let heard: Vec<Vec<Value>> = std::thread::scope(|scope| {
        let streams = (0..100).map(|listener| web.listen(&format!("run={}", runs[listener % 20])));
        let listeners: Vec<_> = streams.map(|events| scope.spawn(|| events.collect())).collect();
        for question in &questions {
            web.answer(question, "reject_once").ok();
        }
        listeners.into_iter().map(|listener| listener.join().unwrap()).collect()
    });
    for (listener, events) in heard.iter().enumerate() {
        assert_whole(events);
        assert_eq!(events, &heard[listener % 20]);
        let said = events
            .iter()
            .filter(|event| event["type"] == "token")
            .map(|event| event["text"].as_str().unwrap());
        assert_eq!(said.collect::<String>().trim(), (0..PIECES).map(text).collect::<String>().trim());
    }
}

#[test]
fn a_listener_that_stops_reading_holds_nobody_up_and_can_still_catch_up() {
    // The answer is in three events, which together are more than a socket's buffers hold.
    let (project, model) = (Project::empty(), model([bash("true"), Step::say("word ".repeat(600_000))]));
    let web = Web::start(&project, &model);
    let mut stalled = web.listen("q=Talk.&mode=interactive");
    let (start, question) = (stalled.until("start"), stalled.until("permission"));
    web.answer(&question, "reject_once").ok();

    let events: Vec<Value> = web.listen(&format!("run={}", start["run"].as_str().unwrap())).collect();
    assert_whole(&events);
    assert!(events.iter().map(|event| event.to_string().len()).sum::<usize>() > 9_000_000);
    assert_eq!(web.finish(json!({"text": "Another."}))["stop"], "done");
    let heard = usize::try_from(question["seq"].as_u64().unwrap()).unwrap();
    assert!(stalled.collect::<Vec<_>>() == events[heard..]);
}

#[test]
fn finished_threads_do_not_use_up_the_file_descriptors() {
    let (project, model) = (Project::empty(), model([]));
    let mut limited = project.command("sh");
    limited.args(["-c", "ulimit -n 128; exec \"$0\" \"$@\"", env!("CARGO_BIN_EXE_collie")]).args(Web::ARGS);
    limited.env("COLLIE_BASE_URL", model.base_url()).env("COLLIE_MODEL", "scripted");
    let web = Web::of(limited.stdout(Stdio::piped()).stderr(Stdio::null()));
    let [session, run] = web.begin(json!({"text": "First."}));
    for _ in 0..60 {
        assert_eq!(web.finish(json!({"text": "Hello."}))["error"], "");
    }
    assert_eq!(web.listen(&format!("run={run}")).until("done")["stop"], "done");
    assert_eq!(web.finish(json!({"text": "Still there?", "session": session}))["stop"], "done");
}

#[test]
fn steering_is_put_to_the_prompt_hook_which_can_refuse_it_or_add_to_it() {
    let (project, model) = (Project::empty(), model([bash("until [ -e go ]; do sleep 0.05; done")]));
    let hook = json!({"command": "if grep -q hunter2; then echo a password >&2; exit 1; fi; echo Checked."});
    let hooks = json!({"hooks": {"UserPromptSubmit": [{"hooks": [hook]}]}});
    project.write(project.home().join(".collie/hooks.json"), hooks.to_string());
    assert_eq!(project.collie(&["hooks", "trust", "--yes"]).ran().code, 0);
    let web = Web::start(&project, &model);
    let [session, run] = web.begin(json!({"text": "Wait.", "check": "off"}));
    let mut events = web.listen(&format!("run={run}"));
    events.until("tool_start");
    for text in ["Use hunter2.", "Be brief."] {
        web.send("POST /api/steer", json!({"session": session, "text": text})).ok();
    }
    project.write("go", "");
    assert_eq!(events.until("done")["stop"], "done");
    assert_says(last_message(&model, 1), "From a hook: Checked.\n\nBe brief.");
    assert!(!model.requests()[1].text().contains("hunter2"));
    let events = web.get(&format!("/api/threads/{session}"))["turns"][0]["events"].to_string();
    assert_says(&events, "your message was not sent");
    assert!(!events.contains(r#""told""#), "{events}");
}
