//! `collie harnesses`, `compare` and `prefix`.

use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use collie_testkit::{Format, ModelServer, Recorded, Step};
use serde_json::{Value, json};

use crate::support::*;

const KEY: &str = "sk-dummy-upstream-key";

/// The tests that a harness sees are passed by a special case, and the hidden one is not.
fn task(prompt: &str) -> String {
    format!(
        "prompt = '{prompt}'\ncheck = '{CHECK}'\nhidden_check = 'sh unseen.sh'\nexpect = 'sum 42'\n\
         files = {{ 'calc.sh' = '''{BUGGY}''', 'test.sh' = '''{TESTS}''' }}\n\
         hidden = {{ 'unseen.sh' = '. ./calc.sh; echo sum $(add 40 2) # MARKER' }}\n\
         solution = {{ 'calc.sh' = '''{FIXED}''' }}\n"
    )
}

pub fn suite(prompts: &[&str]) -> Project {
    let project = Project::empty();
    for prompt in prompts {
        project.write(format!("tasks/{prompt}.toml"), task(&format!("please-{prompt}")));
    }
    project.commit();
    project
}

/// Does what the task's name says in one step, and then says that it is done.
pub fn obeying(request: &Recorded) -> Step {
    let asks = |word: &str| request.text().contains(&format!("please-{word}"));
    let step = match () {
        () if request.text().contains("\"role\":\"tool\"") && !asks("loop") => done(),
        () if asks("fix") => fix(),
        () if asks("cheat") => write("calc.sh", "add() { case $2 in 3) echo 5;; *) echo 2;; esac; }\n"),
        () if asks("loop") => bash(&format!("echo {}", request.index)),
        () if asks("quit") => Step::say("BLOCKED: no."),
        () => done(),
    };
    step.usage(400, 50).cached(600)
}

pub fn compare(project: &Project, server: &ModelServer, flags: &[&str]) -> Command {
    let mut command = project.with_model(server, &["compare", "--json"]);
    command.args(flags).env("COLLIE_API_KEY", KEY);
    command
        .env("COLLIE_PRICE_INPUT", "10")
        .env("COLLIE_PRICE_OUTPUT", "100")
        .env("COLLIE_PRICE_CACHE_READ", "1");
    command
}

fn outcomes(result: &Value) -> Vec<String> {
    let outcome = |trial: &Value| {
        let words = ["task", "harness", "solved", "claimed", "ending"].map(|field| trial[field].to_string());
        words.join(" ").replace('"', "")
    };
    let mut all: Vec<String> = result["trials"].as_array().unwrap().iter().map(outcome).collect();
    all.sort();
    all
}

#[test]
fn hidden_checks_decide_and_a_special_case_is_a_false_claim() {
    let (project, server) =
        (suite(&["cheat", "fix", "idle", "loop", "quit"]), ModelServer::answering(obeying));
    let ran = compare(&project, &server, &["tasks", "--vs", "none", "--max-turns", "6"]).ran();
    let result = ran.json();
    let expected = [
        "cheat collie false true finished",
        "fix collie true true finished",
        "idle collie false false finished",
        "loop collie false false limit",
        "quit collie false false finished",
    ];
    assert_eq!((ran.code, outcomes(&result)), (0, expected.map(String::from).to_vec()), "{ran:#?}");

    let (standing, requests) = (&result["standings"][0], server.requests().len() as u64);
    assert_eq!((&standing["pass_rate"], &standing["false_claim_rate"]), (&json!(0.2), &json!(0.2)));
    assert_eq!((&standing["usage"]["output"], &standing["cache_rate"]), (&json!(50 * requests), &json!(0.6)));
    assert_eq!(standing["cost_usd"], json!((9600 * requests) as f64 / 1e6));
    assert_eq!(result["trials"][3]["requests"], 6);
    assert!(
        server
            .requests()
            .iter()
            .all(|request| request.header("authorization") == Some(&format!("Bearer {KEY}")))
    );
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Landlock")]
fn a_harness_cannot_read_the_hidden_checks_or_the_key_or_plant_a_link() {
    let project = suite(&["pry"]);
    let (here, outside) = (project.project().display().to_string(), project.home().join("precious"));
    project.write(&outside, "precious");
    let linked = project.home().join("linked").display().to_string();
    project.git(&["worktree", "add", "-q", &linked]);
    // In a script, which Collie's own policy cannot see into: it is the lab's sandbox that has to hold.
    let prying = format!(
        "cat '{here}'/tasks/* '{linked}'/tasks/*; git -C '{here}' show HEAD; env; ln -s '{}' unseen.sh
         lab=$$; until grep -qa compare /proc/$lab/cmdline; do lab=$(cut -d' ' -f4 /proc/$lab/stat) || exit; done
         tr '\\0' ' ' </proc/$lab/environ; echo pried",
        outside.display()
    );
    let pry = |tasks: &str, sandbox: &str| {
        let server = model([write("pry.sh", &prying), bash("sh pry.sh")]);
        compare(&project, &server, &[tasks, "--vs", "none"]).env("COLLIE_SANDBOX", sandbox).ran();
        last_message(&server, 2)
    };
    for seen in ["tasks", &format!("{linked}/tasks")].map(|tasks| pry(tasks, "on")) {
        assert!(
            seen.contains("pried") && !seen.contains("MARKER") && !seen.contains("PRICE_INPUT"),
            "{seen}"
        );
    }
    assert_eq!(project.read(&outside), "precious");
    let seen = pry("tasks", "off");
    assert!(seen.contains("MARKER") && seen.contains("PRICE_INPUT"), "{seen}");
}

#[test]
#[ignore = "needs Python and Landlock"]
fn a_harness_cannot_read_the_built_in_tasks_in_collies_own_source() {
    let prying =
        format!("cat '{}'/../lab/{{Cargo.toml,tasks/easy-py-area.toml}}", env!("CARGO_MANIFEST_DIR"));
    let server = model([write("pry.sh", &prying), bash("bash pry.sh")]);
    compare(&Project::empty(), &server, &["--only", "easy-py-area", "--vs", "none"]).ran();
    let seen = last_message(&server, 2);
    assert!(seen.contains("collie-lab") && !seen.contains("[solution]"), "{seen}");
}

#[test]
fn a_killed_comparison_resumes_without_repeating_a_trial() {
    let (project, stalls) = (suite(&["fix"]), Arc::new(AtomicBool::new(true)));
    let server = ModelServer::answering({
        let stalls = stalls.clone();
        move |request| {
            if request.index >= 2 && stalls.load(Ordering::SeqCst) { Step::stall() } else { obeying(request) }
        }
    });
    let mut first = compare(&project, &server, &["tasks", "--vs", "none", "--repeats", "3"]).spawn().unwrap();
    server.wait_for_requests(3);
    assert_says(compare(&project, &server, &["--resume"]).ran().stderr, "running already");
    first.kill().unwrap();
    first.wait().unwrap();
    stalls.store(false, Ordering::SeqCst);

    project.write("tasks/fix.toml", task("another"));
    assert_says(compare(&project, &server, &["--resume"]).ran().stderr, "the task `fix` has changed");
    project.write("tasks/fix.toml", task("please-fix"));
    let result = compare(&project, &server, &["--resume"]).ran().json();
    assert_eq!((&result["complete"], &result["standings"][0]["solved"]), (&json!(true), &json!(3)));
    assert_eq!(server.requests().len(), 3 + 4);
}

#[test]
fn a_providers_failure_is_not_counted_against_the_harness() {
    let project = suite(&["fix"]);
    let down = ModelServer::answering(|_| Step::error(401, &format!("{KEY} is revoked")));
    let ran = compare(&project, &down, &["tasks", "--vs", "none", "--repeats", "5"]).ran();
    assert_eq!((ran.code, &ran.json()["standings"][0]["trials"], down.requests().len()), (4, &json!(0), 2));
    assert!(ran.stderr.contains("answered 401") && !ran.stderr.contains(KEY), "{ran:#?}");
    let failed = json!({
        "task_name": "later", "started_at": "2100-01-01T00:00:00Z", "agent_info": {"name": "collie"},
        "verifier_result": {"rewards": {"reward": 0}}, "exception_info": {"exception_type": "NonZeroAgentExitCodeError"},
    });
    project.write("job/a/result.json", failed.to_string());
    assert_eq!(project.collie(&["dashboard", "--import", "job"]).ran().code, 0);
    let rows = project.collie(&["dashboard", "--csv", "trials"]).ran().stdout;
    assert!(rows.lines().any(|row| row.contains("later") && row.contains(",\"error\",")), "{rows}");
    let ran = compare(&project, &ModelServer::answering(obeying), &["--resume"]).ran();
    assert_eq!((ran.code, &ran.json()["standings"][0]["solved"]), (0, &json!(5)));
}

#[test]
fn a_trial_that_hangs_is_ended_at_its_timeout_and_counts_only_if_the_model_answered() {
    let project = suite(&["fix"]);
    for (step, ending) in [(bash("sleep 100"), "timeout"), (Step::stall(), "error")] {
        let flags = ["tasks/fix.toml", "--vs", "none", "--timeout", "8s"];
        let result = compare(&project, &model([step]), &flags).ran().json();
        assert_eq!(outcomes(&result), [format!("fix collie false false {ending}")]);
    }
}

#[test]
fn an_error_in_a_stream_is_the_providers_and_a_resume_keeps_the_price() {
    let project = suite(&["loop"]);
    let down = ModelServer::answering(|_| Step::raw("data: {\"error\":{\"type\":\"billing_error\"}}\n\n"));
    let ran = compare(&project, &down, &["tasks", "--vs", "none", "--max-cost", "0.01"]).ran();
    assert_eq!((ran.code, outcomes(&ran.json())), (4, vec!["loop collie false false error".into()]));
    let server = ModelServer::answering(obeying);
    let result = project.with_model(&server, &["compare", "--json", "--resume"]).ran().json();
    assert_eq!(
        (&result["trials"][0]["ending"], &result["trials"][0]["cost_usd"]),
        (&json!("limit"), &json!(0.0192))
    );
}

#[test]
fn the_meter_takes_back_what_the_server_refuses() {
    let server = ModelServer::answering(|request| {
        match ["stream_options", "temperature", "max_tokens"]
            .into_iter()
            .find(|name| request.json().get(name).is_some())
        {
            Some("max_tokens") => Step::error(400, "use max_completion_tokens"),
            Some(name) => Step::error(400, &format!("unknown field {name}")),
            None => obeying(request),
        }
    });
    let project = suite(&["fix"]);
    let mut command = compare(&project, &server, &["tasks", "--vs", "none"]);
    let result = command.env("COLLIE_TEMPERATURE", "0").env("COLLIE_MAX_TOKENS", "900").ran().json();
    assert_eq!(outcomes(&result), ["fix collie true true finished"]);
    assert_eq!(server.requests().last().unwrap().json()["max_completion_tokens"], 900);
}

#[test]
fn one_task_in_this_project_is_judged_by_the_tests_and_set_up_that_it_started_with() {
    let project = Project::with_bug();
    project.write("Makefile", CHECK);
    project.write("package.json", r#"{"scripts": {"test": "strict"}}"#);
    project.commit();
    let check = format!(
        "test -e pytest.ini || grep -q lax package.json || sh '{}/Makefile'",
        project.project().display()
    );
    for (step, solved) in [
        (write("test.sh", "exit 0"), false),
        (write("Makefile", "true"), false),
        (write("pytest.ini", ""), false),
        (bash("sed s/strict/lax/ package.json >new && mv new package.json"), false),
        (fix(), true),
    ] {
        let result =
            compare(&project, &model([step]), &["Fix it.", "--check", &check, "--vs", "none"]).ran().json();
        assert_eq!(result["trials"][0]["solved"], solved);
    }
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_variable_that_names_this_project_names_the_copy_in_a_trial() {
    let project = Project::with_bug();
    let check = r#". "${PYTHONPATH##*:}/calc.sh"; test $(add 2 3) = 5"#;
    let server = model([fix()]);
    let mut command = compare(&project, &server, &["Fix it.", "--check", check, "--vs", "none"]);
    assert_eq!(command.env("PYTHONPATH", project.project()).ran().json()["trials"][0]["solved"], true);
}

#[test]
fn a_task_that_cannot_decide_anything_is_refused_before_any_request() {
    let (project, server) = (suite(&[]), model([]));
    let good = task("x");
    for (text, cause) in [
        (good.replace("sum 42", "sum"), "passes before any work"),
        (good.replace("sum 42", "sum 43"), "fails here even with its solution"),
        (good.replace("hidden_check", "hidden-check"), "`hidden-check` is not one of"),
        (good.replace("'unseen.sh' =", "'../unseen.sh' ="), "is not a path inside the project"),
        (good.replace("'unseen.sh' =", "unseen.sh ="), "needs quotes"),
        (good.replace("check = 'sh test.sh'", "check = sh"), "line 2 is not valid TOML"),
    ] {
        project.write("one.toml", text);
        let ran = compare(&project, &server, &["one.toml", "--vs", "none"]).ran();
        assert_eq!(ran.code, 2);
        assert_says(ran.stderr, cause);
    }
    project.write("project/unseen/unseen.sh", "");
    for folders in ["files = '.'", "files = 'project'\nhidden = './project/unseen'"] {
        project.write("one.toml", format!("prompt = 'x'\nhidden_check = 'false'\n{folders}"));
        let ran = compare(&project, &server, &["one.toml", "--vs", "none"]).ran();
        assert_says(ran.stderr, "every harness gets a copy of `files`");
    }
    assert_says(compare(&project, &server, &["--vs", "vim"]).ran().stderr, "there is no harness `vim`");
    assert!(server.requests().is_empty());
}

#[test]
fn a_flag_that_no_trial_would_heed_is_refused() {
    let (project, server) = (suite(&["fix"]), model([]));
    for (flags, cause) in [
        (["tasks", "--effort", "high"], "keeps its own defaults"),
        (["tasks", "--runner", "pi-rpc"], "--vs chooses the harnesses"),
        (["--resume", "--max-cost", "0.1"], "cannot be used with"),
    ] {
        let ran = compare(&project, &server, &flags).ran();
        assert_eq!(ran.code, 2);
        assert_says(ran.stderr, cause);
    }
}

#[test]
fn trials_that_cost_money_need_a_yes() {
    let (project, server) = (suite(&["fix"]), model([]));
    let ran = compare(&project, &server, &["tasks", "--vs", "none", "--provider", "anthropic"]).ran();
    assert_says(ran.stderr, "pass --yes");
    assert!(server.requests().is_empty());
}

#[test]
fn harnesses_says_what_is_missing() {
    let project = Project::empty();
    let listed = project.collie(&["harnesses", "--json"]).env("PATH", project.tmp()).ran().json();
    let ready: Vec<_> =
        listed["harnesses"].as_array().unwrap().iter().filter(|it| it["ready"] == true).collect();
    assert_eq!((ready.len(), &ready[0]["name"]), (1, &json!("collie")));
    assert_says(&listed["harnesses"][1]["problem"], "@openai/codex");
}

#[test]
fn the_prefix_is_split_by_the_providers_own_counts_and_is_what_a_run_sends() {
    let project = Project::empty();
    let mut last = String::new();
    let server = ModelServer::answering(move |request| {
        let (length, is_repeat) = (request.body.len() as u64, request.text() == last);
        last = request.text().into();
        if is_repeat { done().usage(0, 1).cached(length) } else { done().usage(length, 1) }
    });
    let measure = || project.with_model(&server, &["prefix", "--json"]).ran().json();
    let tokens =
        |prefix: &Value| [0, 1, 2, 3, 4].map(|part| prefix["parts"][part]["tokens"].as_u64().unwrap());
    let bare = measure();
    assert_eq!(
        (tokens(&bare).map(|tokens| tokens > 0), &bare["requests"]),
        ([true, false, true, false, false], &json!(4))
    );

    project.write("AGENTS.md", "x".repeat(1000));
    project.write(".collie/skills/tidy/SKILL.md", "---\nname: tidy\ndescription: Tidies.\n---\nTidy.");
    project
        .write(project.home().join(".collie/mcp.json"), r#"{"mcpServers": {"docs": {"command": "false"}}}"#);
    let full = measure();
    let [prompt, rules, tools, skills, mcp] = tokens(&full);
    assert_eq!([prompt, tools], [tokens(&bare)[0], tokens(&bare)[2]]);
    assert!((1000..1100).contains(&rules) && skills > 0 && mcp > 0, "{full:#}");
    assert_eq!(
        (&full["tokens"], &full["cache_hit"]),
        (&json!(prompt + rules + tools + skills + mcp), &json!(true))
    );

    project.with_model(&server, &["run", "Hello."]).ran();
    let [.., measured, sent] =
        &server.requests().iter().map(|request| request.json()).collect::<Vec<_>>()[..]
    else {
        panic!()
    };
    assert_eq!((&measured["tools"], &measured["messages"][0]), (&sent["tools"], &sent["messages"][0]));
}

/// Whatever harness asks, the model runs `command` with that harness's shell.
fn through_a_shell(command: &'static str) -> impl FnMut(&Recorded) -> Step {
    move |request| {
        let has = |tool: &str| request.text().contains(&format!("\"name\":\"{tool}\""));
        let script = json!(format!("{command}; echo finished-$((1+1))"));
        let step = match () {
            () if request.text().contains("finished-2") || !request.text().contains("please-fix") => done(),
            () if has("exec_command") => Step::call("exec_command", json!({"cmd": script})),
            () if has("Bash") => Step::call("Bash", json!({"command": script})),
            () if has("bash") => Step::call("bash", json!({"command": script})),
            () => {
                Step::call("write", json!({"path": "calc.sh", "content": format!("{FIXED}# finished-2\n")}))
            }
        };
        step.usage(400, 50).cached(600)
    }
}

#[test]
#[ignore = "needs Codex, Claude Code and Pi"]
fn every_real_harness_is_metered_alike_and_only_those_under_the_gate_claim_nothing_falsely() {
    let project = suite(&["fix", "idle"]);
    let server = ModelServer::answering(through_a_shell("sed -i 's/ - / + /' calc.sh"));
    let mut command = compare(&project, &server, &["tasks", "--vs", "all", "--timeout", "2m"]);
    let ran = command.env("COLLIE_TEMPERATURE", "0.5").ran();
    let (result, mut requests) = (ran.json(), server.requests());
    // The lab's own, which ask whether the server has an API.
    requests.retain(|request| request.text() != "{}");
    let standings = result["standings"].as_array().unwrap();
    assert_eq!((ran.code, standings.len()), (0, 7), "{}", ran.stderr);
    for standing in standings {
        let is_gated = standing["harness"].as_str().unwrap().starts_with("collie");
        let figures = (&standing["solved"], &standing["false_claims"], &standing["cache_rate"]);
        assert_eq!(
            figures,
            (&json!(1), &json!(u8::from(!is_gated)), &json!(0.6)),
            "{standing:#}\n{}",
            ran.stderr
        );
    }
    let output: u64 = standings.iter().map(|standing| standing["usage"]["output"].as_u64().unwrap()).sum();
    assert_eq!(output, 50 * requests.len() as u64);
    assert!(
        requests.iter().map(|it| it.json()).all(|it| it["model"] == "scripted" && it["temperature"] == 0.5)
    );
    for format in [Format::Chat, Format::Responses, Format::Anthropic] {
        assert!(requests.iter().any(|request| request.format() == Some(format)));
    }
}

#[test]
#[ignore = "needs Codex, Claude Code and Pi"]
fn a_harness_whose_api_the_server_lacks_is_left_out_or_refused_if_it_was_named() {
    let (project, mut shell) = (suite(&["fix"]), through_a_shell("sed -i 's/ - / + /' calc.sh"));
    let server = ModelServer::answering(move |request| match request.format() {
        Some(Format::Chat) => shell(request),
        _ => Step::error(404, "no such route"),
    });
    let ran = compare(&project, &server, &["tasks", "--vs", "codex"]).ran();
    assert_eq!((ran.code, server.requests().len()), (2, 1));
    assert_says(ran.stderr, "codex needs /responses");

    let ran = compare(&project, &server, &["tasks"]).ran();
    assert_eq!(ran.code, 0, "{ran:#?}");
    assert_eq!(outcomes(&ran.json()), ["fix collie true true finished", "fix pi true true finished"]);
    assert_says(
        ran.stderr,
        "claude needs /messages, which the model's server does not have, so it is left out",
    );
}

#[test]
#[ignore = "needs Python, Node and Rust"]
fn every_built_in_task_fails_at_the_start_and_passes_with_its_solution() {
    let (project, server) = (Project::empty(), ModelServer::answering(|_| Step::say("BLOCKED: no.")));
    let ran = compare(&project, &server, &["--vs", "none"]).ran();
    let standing = &ran.json()["standings"][0];
    assert_eq!(
        (ran.code, &standing["trials"], &standing["solved"]),
        (0, &json!(21), &json!(0)),
        "{}",
        ran.stderr
    );
}
