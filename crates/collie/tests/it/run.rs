//! `collie run`: its inputs, output forms and exit codes.

use std::process::Stdio;

use collie_testkit::{ModelServer, Step};
use serde_json::json;

use crate::support::*;

const PROVIDERS: [&str; 4] = ["openai-compat", "anthropic", "openai", "ollama"];
const PIXEL: &[u8] = b"GIF89a\x01\0\x01\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;";

#[test]
fn a_fix_is_verified_over_every_wire_format_and_each_request_extends_the_last() {
    for provider in PROVIDERS {
        let project = Project::with_bug();
        let server = model([
            Step::call("read_file", json!({"path": "calc.sh"})).thinking("Look."),
            bash("true"),
            done(),
            fix(),
        ]);
        let mut command = project
            .with_model(&server, &["-p", "Fix it.", "--check", CHECK, "--json", "--provider", provider]);
        let receipt = command.env("COLLIE_API_KEY", "dummy-key").ran().has(0, "verified");
        assert_eq!((&receipt["changed"], &receipt["rounds"]), (&json!(["calc.sh"]), &json!(2)));

        let resume = ["run", "Thanks.", "--continue", "--provider", provider];
        assert_eq!(project.with_model(&server, &resume).env("COLLIE_API_KEY", "dummy-key").ran().code, 0);
        assert_eq!(server.requests().len(), 6);
        for pair in server.requests().windows(2) {
            // Only the brackets that close the list of messages, and the request, give way to more.
            let earlier = pair[0].text().strip_suffix("]}").unwrap();
            assert!(pair[1].text().starts_with(earlier), "{provider}:\n{earlier}\n{}", pair[1].text());
        }
    }
}

#[test]
fn the_check_off_is_no_command_and_turns_the_projects_off_too() {
    let project = Project::with_bug();
    let server = model([fix()]);
    let mut run = project.with_model(&server, &["run", "x", "--json", "--check", "off"]);
    let ran = run.env("COLLIE_CHECK", "touch checked").ran();
    assert!(ran.has(0, "unproven")["check"].is_null() && !project.exists("checked"));
}

#[test]
fn the_receipt_has_every_promised_key_whatever_happens() {
    let project = Project::with_bug();
    let good = project
        .run([fix().usage(100, 20).cached(30), done().usage(7, 3)], &["--check", CHECK])
        .has(0, "verified");
    let keys = "answer error model session prefix_tokens input_tokens output_tokens cache_read cache_creation total_tokens \
                cache_miss_tokens turns tool_calls mem_recalls wall_ms cost_usd cache_waste_usd verified \
                verdict reason check stop changed runner billing sandbox";
    let bad_flag = project.collie(&["run", "x", "--json", "--mode", "bold"]).ran();
    let no_provider = project.collie(&["-p", "x", "--json"]).ran();
    assert_says(&no_provider.json()["error"], "ANTHROPIC_API_KEY");
    for receipt in [&good, &bad_flag.has(2, "unchanged"), &no_provider.has(2, "unchanged")] {
        keys.split_whitespace().for_each(|key| assert!(receipt.get(key).is_some(), "no {key} in {receipt}"));
    }

    let figures =
        ["input_tokens", "cache_read", "output_tokens", "total_tokens", "turns", "tool_calls", "cost_usd"];
    assert_eq!(json!(figures.map(|key| &good[key])), json!([107, 30, 23, 160, 2, 1, null]));
    let check = &good["check"];
    assert_eq!(
        json!([check["source"], check["before"]["exit"], check["after"]["exit"]]),
        json!(["user", 1, 0])
    );
    assert_eq!(check["before"]["tests"]["failing"], json!(["adds"]));
}

#[test]
fn plain_output_puts_only_the_answer_on_stdout() {
    let project = Project::with_bug();
    let server = model([fix(), Step::say("It \u{1b}[31madds now.")]);
    let ran = project.with_model(&server, &["--check", CHECK, "-p", "Fix it."]).ran();
    assert_eq!((ran.code, ran.stdout.as_str()), (0, "It adds now.\n"));
    for line in [
        "• check at the start: 1 failed, 1 passed",
        "1 +add() {",
        "calc.sh  +1 -1\n  1 hunk: 1 proven\n✓ verified: ",
    ] {
        assert_says(&ran.stderr, line);
    }
}

#[test]
fn events_are_numbered_and_end_with_the_receipt() {
    let project = Project::with_bug();
    let ran =
        project.with_model(&model([fix()]), &["run", "Fix it.", "--check", CHECK, "--stream-json"]).ran();
    let events = ran.events("");
    assert!(events.iter().zip(1..).all(|(event, seq)| event["seq"] == seq));
    let kinds = events.iter().map(|event| event["type"].as_str().unwrap());
    let kinds: Vec<&str> =
        kinds.filter(|kind| !["progress", "tool_start", "repro_start"].contains(kind)).collect();
    assert_eq!(
        kinds,
        ["start", "repro", "usage", "gate", "tool", "edit", "text", "usage", "repro", "evidence", "receipt"]
    );
    assert_eq!(events[0]["session"], events[events.len() - 1]["session"]);

    let both = project.with_model(&model([]), &["run", "Why?", "--stream-json", "--json"]).ran();
    assert_says(&both.has(2, "unchanged")["error"], "cannot be used with");
}

#[test]
fn the_failing_check_and_the_files_it_leads_to_are_attached() {
    let (project, server) = (Project::with_bug(), model([]));
    project
        .write("notes.txt", "a note")
        .write(".env.local", "SECRET=1")
        .write("big.txt", "filler ".repeat(9000));
    project
        .with_model(&server, &["run", "See calc.sh, notes.txt, big.txt and .env.local.", "--check", CHECK])
        .ran();
    let first = last_message(&server, 0);
    ["$1 - $2", "a note", "t 2 zero", "not ok 1 - adds"].iter().for_each(|part| assert_says(&first, part));
    assert!(!first.contains("SECRET") && !first.contains("filler"));
}

#[test]
fn piped_input_and_attachments_reach_the_model() {
    let (project, server) = (Project::empty(), model([]));
    project.write("a b.txt", "from the file").write("dot.gif", PIXEL).write("other.txt", "not asked for");
    let task = "Use @\"a b.txt\", @dot.gif and @property.";
    assert_eq!(project.with_model(&server, &["run", task]).ran_with_input(b"piped @other.txt").code, 0);
    let first = server.requests()[0].text().to_owned();
    ["from the file", "data:image/", "piped @other.txt"].iter().for_each(|part| assert_says(&first, part));
    assert!(!first.contains("not asked for"));
}

#[test]
fn an_idle_pipe_is_not_waited_for() {
    let (project, server) = (Project::empty(), model([]));
    let mut child = project.with_model(&server, &["run", "Hello."]).stdin(Stdio::piped()).spawn().unwrap();
    let _held_open = child.stdin.take();
    assert_eq!(Ran::from(child.wait_with_output().unwrap()).stdout, "Done.\n");
}

#[test]
fn bad_input_is_refused_with_its_cause_before_any_request() {
    let (project, server) = (Project::empty(), model([]));
    project.write("huge.txt", "x".repeat(300_000)).write("blob.bin", b"\0\x01\x02");
    for (args, cause) in [
        (&["@huge.txt"][..], "256 KiB"),
        (&["@blob.bin"], "cannot attach"),
        (&[" "], "the task is empty"),
        (&["x", "--check", " "], "the check is empty"),
        (&["x", "--cwd", "nowhere"], "cannot work in nowhere"),
        (&["x", "--resume", "nope"], "no session `nope`"),
        (&["x", "--continue"], "no session to continue"),
        (&["x", "--persona", "nobody"], "no persona `nobody`"),
        (&["x", "--runner", "nobody"], "nobody"),
        (&["x", "--provider", "nobody"], "nobody"),
        (&["x", "--max-turns", "many"], "--max-turns must be a whole number"),
        (&["x", "--max-cost", "1"], "no known price"),
    ] {
        let ran = project.with_model(&server, &["run", "--json"]).args(args).ran();
        assert_says(ran.has(2, "unchanged")["error"].as_str().unwrap(), cause);
    }
    assert_says(
        project.with_model(&server, &["run", "x"]).ran_with_input(&vec![b'x'; 2 << 20]).stderr,
        "over 1 MiB",
    );
    assert!(server.requests().is_empty());
    assert_eq!(project.collie(&["sessions", "--json"]).ran().json(), json!({"sessions": []}));
}

#[test]
fn an_unknown_command_gets_a_suggestion_and_is_no_task() {
    let ran = Project::empty().collie(&["verfy"]).ran();
    assert_eq!(ran.code, 2);
    assert_says(ran.stderr, "'verify'");
}

#[test]
fn a_bad_key_fails_at_once_and_a_passing_fault_is_retried() {
    let project = Project::empty();
    let server = ModelServer::start([Step::error(401, "bad key sk-dummy-123456")]);
    let ran =
        project.with_model(&server, &["run", "x", "--json"]).env("COLLIE_API_KEY", "sk-dummy-123456").ran();
    assert_says(&ran.has(4, "unchanged")["error"], "API_KEY");
    assert!(!ran.stdout.contains("sk-dummy") && server.requests().len() == 1);

    let server = model([
        Step::error(429, "slow down").header("retry-after", "1"),
        Step::say("Half").unfinished(),
        Step::say("Whole"),
    ]);
    let ran = project.with_model(&server, &["run", "x", "--stream-json"]).ran();
    assert_eq!(
        ran.events("retry").iter().map(|retry| retry["delay_s"].clone()).collect::<Vec<_>>(),
        [1.0, 0.0]
    );
    assert_eq!(
        json!([ran.events("receipt")[0]["answer"], ran.events("receipt")[0]["turns"]]),
        json!(["Whole", 1])
    );

    let server = ModelServer::answering(|_| Step::error(500, "down"));
    project.with_model(&server, &["run", "x", "--json"]).ran().has(4, "unchanged");
    assert_eq!(server.requests().len(), 4);
}

#[test]
fn rules_come_from_the_top_down_and_the_goal_and_persona_hold() {
    let (project, server) = (Project::with_bug(), model([write("new.txt", "x")]));
    project
        .write("AGENTS.md", "Top rule.")
        .write("CLAUDE.md", "Top rule.")
        .write("sub/CLAUDE.md", "Near rule.");
    project.write("aside/AGENTS.md", "Other rule.").write(project.home().join("key"), "A secret.");
    std::os::unix::fs::symlink(project.home().join("key"), project.project().join("sub/AGENTS.md")).unwrap();
    project.write(".collie/personas/reader.md", "---\ntools: read_file\n---\nOnly read.");
    let flags = ["run", "x", "--cwd", "sub", "--goal", "Stay small.", "--persona", "reader", "--json"];
    project.with_model(&server, &flags).ran().has(0, "unchanged");

    let system = server.requests()[0].json()["messages"][0]["content"].to_string();
    let places =
        ["Only read.", "Top rule.", "Near rule.", "Stay small."].map(|text| system.find(text).unwrap());
    assert!(places.is_sorted() && system.matches("Top rule.").count() == 1, "{system}");
    assert!(!system.contains("Other rule.") && !system.contains("A secret."));
    assert_says(last_message(&server, 1), "there is no tool named `write_file`");
    project.with_model(&server, &["run", "More.", "--continue"]).ran();
    assert_says(&server.requests()[2].json()["messages"][0], "Stay small.");
}

#[test]
fn the_selftest_passes_with_no_key_and_leaves_nothing_behind() {
    let project = Project::empty();
    let ran = project.collie(&["selftest"]).ran();
    assert_eq!(ran.code, 0, "{ran:#?}");
    assert_says(ran.stderr, "✓ verified");
    assert!(!project.home().join(".collie").exists());
    assert_eq!(project.tmp().read_dir().unwrap().count(), 0);
}

#[test]
fn completions_load_in_bash() {
    let project = Project::empty();
    project.write("collie.bash", project.collie(&["completions", "bash"]).ran().stdout);
    let script = "source collie.bash; COMP_WORDS=(collie ver); COMP_CWORD=1; _collie collie ver collie; echo ${COMPREPLY[*]}";
    assert_eq!(project.command("bash").args(["-c", script]).ran().stdout, "verify\n");
}
