//! The real programs against a scripted model. Each scenario runs once for each worker that it applies to.

use std::process::Command;

use std::time::Duration;

use collie_runtime::{Host, Surface, Task};
use collie_testkit::{Format, ModelServer, Step};
use rustix::process::Signal;
use serde_json::json;

use super::rig::{ROUTE_KEY, attended, look, offline_test, put, sh};
use crate::support::{BUGGY, CHECK, FIXED, Project, Run, assert_says, done, eventually, model, signal};

macro_rules! for_each {
    ($scenario:ident: $($name:ident)+) => {
        mod $scenario {
            $(super::offline_test!($name, || super::$scenario(&stringify!($name).replace('_', "-")));)+
        }
    };
    ($scenario:ident) => {
        for_each!($scenario: codex_exec codex_app_server codex_sdk claude_code pi_rpc);
    };
}

fn run(key: &str, project: &Project, server: &ModelServer, flags: &[&str]) -> Command {
    let mut command = project.with_agents(server, &["run", "Fix it.", "--runner", key]);
    command.args(flags);
    command
}

fn last_request(server: &ModelServer) -> String {
    server.requests().last().unwrap().text().into()
}

fn fixing(key: &str, project: &Project) -> [Step; 2] {
    [look(key, project, "calc.sh"), put(key, project, "calc.sh", FIXED)]
}

for_each!(an_edit_verifies_is_shown_live_and_can_be_undone);
fn an_edit_verifies_is_shown_live_and_can_be_undone(key: &str) {
    let project = Project::with_bug();
    let server = model(fixing(key, &project));
    let ran = run(key, &project, &server, &["--check", CHECK, "--stream-json"]).ran();
    let receipt = &ran.events("receipt")[0];
    assert_eq!((ran.code, &receipt["verdict"]), (0, &json!("verified")), "{ran:#?}");
    assert_eq!(
        ["runner", "model", "billing", "route", "answer"].map(|name| receipt[name].as_str().unwrap()),
        [key, "scripted", "local", &server.base_url(), "Done."]
    );
    assert_eq!((&receipt["cost_usd"], &receipt["changed"]), (&json!(null), &json!(["calc.sh"])));
    assert_eq!(receipt["sandbox"] == "codex", key.starts_with("codex"));
    assert_eq!((ran.events("tool").len(), &ran.events("edit")[0]["path"]), (2, &json!("calc.sh")));
    assert_eq!(
        (ran.events("notice").iter().find(|it| it.to_string().contains("skipped")), &receipt["turns"]),
        (None, &json!(3))
    );
    assert_says(server.requests().last().unwrap().text(), "You are working under Collie");

    let shown = project.collie(&["sessions", "show", receipt["session"].as_str().unwrap()]).ran().stdout;
    ["Fix it.", "calc.sh", "add() {", "Done.", "verified"].iter().for_each(|part| assert_says(&shown, part));
    assert_eq!(project.collie(&["undo", "--yes"]).ran().code, 0);
    assert_eq!(project.read("calc.sh"), BUGGY);
}

for_each!(what_the_user_saves_meanwhile_is_not_the_workers_and_an_ignored_file_comes_back);
fn what_the_user_saves_meanwhile_is_not_the_workers_and_an_ignored_file_comes_back(key: &str) {
    let project = Project::with_bug();
    project.write(".git/info/exclude", "local.cfg").write("local.cfg", "mine\n");
    let ignored = [look(key, &project, "local.cfg"), put(key, &project, "local.cfg", "theirs\n")];
    let (mut steps, notes) =
        (fixing(key, &project).into_iter().chain(ignored), project.project().join("notes.txt"));
    let server = ModelServer::answering(move |_| {
        steps.next().unwrap_or_else(|| std::fs::write(&notes, "mine").map(|()| done()).unwrap())
    });
    let receipt = run(key, &project, &server, &["--check", CHECK, "--json"]).ran().has(0, "verified");
    let authors = ["changed", "others", "shared"].map(|name| &receipt[name]);
    assert_eq!(json!(authors), json!([["calc.sh", "local.cfg"], ["notes.txt"], []]));
    assert_eq!(project.collie(&["undo"]).ran().code, 0);
    assert_eq!(
        ["calc.sh", "local.cfg", "notes.txt"].map(|path| project.read(path)),
        [BUGGY, "mine\n", "mine"]
    );
}

for_each!(a_false_done_fails_after_a_repair_round_in_the_same_thread);
fn a_false_done_fails_after_a_repair_round_in_the_same_thread(key: &str) {
    let (project, server) = (Project::with_bug(), model([Step::say("Fixed; all tests pass.")]));
    let ran =
        run(key, &project, &server, &["--check", CHECK, "--json"]).env("COLLIE_REPAIR_ROUNDS", "1").ran();
    assert_eq!(ran.has(1, "failed")["rounds"], 2);
    assert_says(last_request(&server), "Fixed; all tests pass.");
    assert_says(last_request(&server), "Collie ran the check");
    assert!(!last_request(&server).contains("<conversation>"));
}

for_each!(a_resumed_run_remembers_and_counts_only_its_own_usage);
fn a_resumed_run_remembers_and_counts_only_its_own_usage(key: &str) {
    let project = Project::with_bug();
    let server = model([
        look(key, &project, "calc.sh").usage(1000, 100),
        Step::say("The word is heather.").usage(500, 50).cached(200),
        done().usage(70, 7).cached(30),
    ]);
    let priced = [("COLLIE_PRICE_INPUT", "1"), ("COLLIE_PRICE_OUTPUT", "10")];
    let figures = |command: &mut Command| {
        let receipt = command.envs(priced).ran().has(0, "unchanged");
        assert_eq!(receipt["runner"], key);
        json!(["input_tokens", "cache_read", "output_tokens", "cost_usd"].map(|name| &receipt[name]))
    };
    assert_eq!(figures(&mut run(key, &project, &server, &["--json"])), json!([1500, 200, 150, 0.0032]));
    let mut again = project.with_agents(&server, &["run", "Again.", "--continue", "--json"]);
    assert_eq!(figures(&mut again), json!([70, 30, 7, 0.00017]));
    assert_says(last_request(&server), "The word is heather.");
    assert!(!last_request(&server).contains("<conversation>"));
}

for_each!(a_cancel_leaves_no_process);
fn a_cancel_leaves_no_process(key: &str) {
    let project = Project::with_bug();
    let work = match key {
        "pi-rpc" => put(key, &project, "started", "yes"),
        _ => sh(key, "setsid sleep 300 & touch started; sleep 300"),
    };
    let server = model([work, Step::stall()]);
    let child = run(key, &project, &server, &["--json"]).spawn().unwrap();
    eventually("the worker is at work", || project.exists("started"));
    assert!(project.has_processes());
    let ran = signal(child, Signal::INT);
    assert_eq!((ran.code, &ran.json()["stop"]), (130, &json!("cancelled")), "{ran:#?}");
    assert!(!project.has_processes());
}

for_each!(the_budget_stops_it_and_its_work_is_judged_and_resumable);
fn the_budget_stops_it_and_its_work_is_judged_and_resumable(key: &str) {
    let project = Project::with_bug();
    let [read, write] = fixing(key, &project).map(|step| step.usage(600, 10));
    // Codex cannot be held back before a request, so it may get as far as sending the third.
    let server = model([read, write, Step::stall()]);
    let ran = run(key, &project, &server, &["--check", CHECK, "--max-total-tokens", "1000", "--json"]).ran();
    let receipt = ran.has(3, "verified");
    assert_eq!((&receipt["stop"], &receipt["total_tokens"]), (&json!("budget"), &json!(1220)));
    assert!(
        server.requests().iter().filter(|it| it.format().is_some()).count()
            <= 2 + usize::from(key.starts_with("codex"))
    );
    assert!(!project.has_processes());

    let server = model([done().usage(5, 5)]);
    assert_eq!(
        run(key, &project, &server, &["--continue", "--json"]).ran().has(0, "unchanged")["total_tokens"],
        10
    );
    assert_says(last_request(&server), "$1 + $2");
}

for_each!(keys_proxies_and_collies_state_are_out_of_reach);
fn keys_proxies_and_collies_state_are_out_of_reach(key: &str) {
    let project = Project::with_bug();
    project.write("../home/.collie/note", "planted-state").write("../home/.ssh/id", "planted-ssh");
    let mut steps = vec![look(key, &project, "../home/.collie/note"), look(key, &project, "../home/.ssh/id")];
    steps.push(put(key, &project, "../home/outside", "x"));
    if key != "pi-rpc" {
        steps.push(sh(key, "env; cat ~/.collie/note ~/.ssh/id; touch ~/outside; true"));
    }
    let (server, proxy) = (model(steps), model([]));
    let mut command = run(key, &project, &server, &["--json"]);
    for name in
        ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY", "CODEX_API_KEY", "GITHUB_TOKEN"]
    {
        command.env(name, format!("planted-{name}"));
    }
    command.envs(
        ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "ANTHROPIC_BASE_URL"].map(|name| (name, proxy.url())),
    );
    command.ran().has(0, "unchanged");
    assert_eq!((proxy.connections(), project.exists("../home/outside")), (0, false));
    assert_eq!(last_request(&server).contains("TMPDIR="), key != "pi-rpc");
    for request in server.requests().iter().filter(|request| request.format().is_some()) {
        let headers = format!("{:?}", request.headers);
        assert!(headers.contains(ROUTE_KEY) && !headers.contains("planted"), "{headers}");
        for secret in ["planted-", ROUTE_KEY, &proxy.url()] {
            assert!(!request.text().contains(secret), "{secret} reached the model");
        }
    }
}

for_each!(plan_mode_changes_nothing_even_in_a_thread_that_could_write);
fn plan_mode_changes_nothing_even_in_a_thread_that_could_write(key: &str) {
    let project = Project::with_bug();
    let shell = (key != "pi-rpc").then(|| sh(key, "touch made"));
    let server = model([done()].into_iter().chain(fixing(key, &project)).chain(shell));
    run(key, &project, &server, &["--json"]).ran().has(0, "unchanged");
    run(key, &project, &server, &["--continue", "--mode", "plan", "--json"]).ran().has(0, "unchanged");
    assert_says(last_request(&server), "$1 - $2");
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}

for_each!(a_refusal_by_the_model_server_is_an_error);
fn a_refusal_by_the_model_server_is_an_error(key: &str) {
    let server = ModelServer::answering(|_| Step::error(400, "no such plan"));
    let receipt = run(key, &Project::with_bug(), &server, &["--json"]).ran().has(4, "unchanged");
    assert_says(&receipt["error"], "no such plan");
    assert_eq!((&receipt["answer"], &receipt["cost_usd"]), (&json!(""), &json!(null)));
}

for_each!(a_person_accepts_one_action_and_declines_another: codex_app_server claude_code pi_rpc);
fn a_person_accepts_one_action_and_declines_another(key: &str) {
    let project = Project::with_bug();
    let mut steps = vec![put(key, &project, "accepted", "yes"), put(key, &project, "declined", "no")];
    if key != "pi-rpc" {
        steps.extend([sh(key, "touch ran"), sh(key, "touch refused")]);
    }
    let server = model(steps);
    let mut command = run(key, &project, &server, &["--mode", "interactive"]);
    let shown = attended(command.env("COLLIE_CHECK", "off"), &["y", "n", "y", "n"]);
    let made = ["accepted", "declined", "ran", "refused"].map(|name| project.exists(name));
    assert_eq!(made, [true, false, key != "pi-rpc", false], "{shown}");
    assert_says(shown, "+yes");
}

for_each!(a_picture_and_a_forks_history_reach_the_model);
fn a_picture_and_a_forks_history_reach_the_model(key: &str) {
    let (project, server) = (Project::with_bug(), model([Step::say("The word is heather.")]));
    project.write("dot.png", include_bytes!("dot.png")).commit();
    let first = run(key, &project, &server, &["--json"]).ran().has(0, "unchanged");
    let original = first["session"].as_str().unwrap();
    let fork = project.collie(&["sessions", "fork", original, "--json"]).ran().json();
    let resume = |task: &str, id: &str| {
        project.with_agents(&server, &["run", task, "--resume", id, "--json"]).ran().has(0, "unchanged");
        last_request(&server)
    };
    resume("Now bracken.", original);
    let request = resume("See @dot.png", fork["id"].as_str().unwrap());
    ["The word is heather.", "image/png"].iter().for_each(|part| assert_says(&request, part));
    assert_eq!((request.contains("bracken"), request.contains("<conversation>")), (false, key != "pi-rpc"));
    assert!(!resume("Again.", original).contains("dot.png"));
}

for_each!(compat_passes_and_only_a_live_report_makes_capabilities_available);
fn compat_passes_and_only_a_live_report_makes_capabilities_available(key: &str) {
    let project = Project::empty();
    let (name, mut step) = (key.to_owned(), 0);
    let server = ModelServer::answering(move |request| {
        if request.format().is_none() {
            return done();
        }
        step += 1;
        let call = |claude: &str, pi: &str, codex: &str| match name.as_str() {
            "claude-code" => Step::call(claude, json!({"file_path": "note.txt", "content": "heather"})),
            "pi-rpc" => Step::call(pi, json!({"path": "note.txt", "content": "heather"})),
            _ => sh(&name, codex),
        };
        let recalls = |word: &str| Step::say(if request.text().contains(word) { word } else { "no idea" });
        match step {
            1 => call("Write", "write", "echo heather >note.txt"),
            2 => done(),
            3 => recalls("heather"),
            _ if request.text().contains("count slowly") => call("Glob", "ls", "sleep 1"),
            _ if request.text().contains("bracken") => recalls("bracken"),
            _ => call("Glob", "ls", "sleep 0.5").delay(Duration::from_millis(50)),
        }
    });
    let collie = |args: &[&str]| project.with_agents(&server, &["runners", "--json"]).args(args).ran();
    for (flags, available) in [(&[][..], false), (&["--live"], true)] {
        let ran = collie(&[&["compat", "--runners", key], flags].concat());
        let checks = ran.json()["runners"][0]["checks"].as_array().unwrap().clone();
        let passed = checks.iter().filter(|check| check["status"] == "PASS").count();
        let capabilities = collie(&["probe", key]).json()["capabilities"].as_object().unwrap().clone();
        assert_eq!((ran.code, passed), (0, 7 + usize::from(available) * capabilities.len()), "{checks:#?}");
        assert!(capabilities.values().all(|is| is == available));
        assert_eq!(server.requests().is_empty(), !available);
    }
}

offline_test!(claude_codes_own_price_is_used_for_a_model_that_the_catalogue_lacks, || {
    let (key, project) = ("claude-code", Project::with_bug());
    let step = || look(key, &project, "calc.sh").usage(100_000, 10);
    let server =
        model([step(), done().usage(100_000, 10), step(), done().usage(100_000, 10), step(), step(), step()]);
    let receipt = |flags: &[&str]| run(key, &project, &server, flags).env_remove("COLLIE_MODEL").ran().json();
    let first = receipt(&["--json"]);
    assert!(
        first["model"].as_str().unwrap().starts_with("claude-") && first["cost_usd"].as_f64() > Some(0.1),
        "{first}"
    );
    let ceiling = (first["cost_usd"].as_f64().unwrap() * 1.25).to_string();
    let second = receipt(&["--json", "--continue", "--max-cost", &ceiling]);
    assert_eq!((&second["stop"], &second["cost_usd"]), (&json!("done"), &first["cost_usd"]));
    let third = receipt(&["--json", "--continue", "--max-cost", "0.01"]);
    assert_eq!((&third["stop"], &third["total_tokens"]), (&json!("budget"), &json!(100_010)), "{third}");
});

offline_test!(the_app_server_starts_none_of_the_users_mcp_servers_and_keeps_collies_sandbox, || {
    let (key, project) = ("codex-app-server", Project::with_bug());
    let marker = project.tmp().join("started");
    let config = format!(
        "sandbox_mode = 'danger-full-access'\n[mcp_servers.mine]\ncommand = 'touch'\nargs = [{marker:?}]\n"
    );
    project.write("../home/.codex/config.toml", config);
    let escalation =
        json!({"cmd": "touch asked", "sandbox_permissions": "require_escalated", "justification": "why"});
    let server = model([sh(key, "touch ~/outside"), Step::call("exec_command", escalation)]);
    let ran = run(key, &project, &server, &["--stream-json"]).ran();
    assert_eq!(
        (ran.code, &ran.events("gate").last().unwrap()["decision"]),
        (0, &json!("denied")),
        "{ran:#?}"
    );
    assert!(!marker.exists() && !project.exists("../home/outside") && !project.exists("asked"));
});

offline_test!(an_sdk_inside_collies_state_runs_while_the_rest_stays_hidden, || {
    let (key, project) = ("codex-sdk", Project::with_bug());
    project.write("../home/.collie/runners/note", "planted-state");
    let copied = project.shell(
        "from=$COLLIE_DEV_TOOLS/agent-sdks to=~/.collie/runners/codex-sdk
        cp -al $from $to 2>/dev/null || { rm -rf $to; cp -a $from $to; }",
    );
    assert_eq!(copied.code, 0, "{copied:?}");
    let server = model([sh(key, "cat ~/.collie/runners/note; touch made")]);
    run(key, &project, &server, &["--json"]).env("COLLIE_CHECK", "off").ran().has(0, "unproven");
    assert_says(last_request(&server), "Permission denied");
});

offline_test!(without_a_route_a_worker_uses_its_own_login_and_model, || {
    for (key, billing, name) in
        [("codex-app-server", "api_metered", "gpt-5.5"), ("pi-rpc", "unknown", "mine/m")]
    {
        let project = Project::with_bug();
        let mut steps = fixing(key, &project).into_iter();
        // Codex tries a WebSocket first, and gives up on it at this status.
        let server = ModelServer::answering(move |request| match request.method.as_str() {
            "POST" => steps.next().unwrap_or_else(done),
            _ => Step::error(426, "no WebSocket here"),
        });
        let url = server.base_url();
        let provider = json!({"baseUrl": url, "api": "openai-completions", "apiKey": "own-login", "models": [
            {"id": "m", "cost": {"input": 1, "output": 1, "cacheRead": 1, "cacheWrite": 1}},
        ]});
        project.write("../home/.pi/agent/models.json", json!({"providers": {"mine": provider}}).to_string());
        project.write("../home/.codex/auth.json", r#"{"OPENAI_API_KEY": "own-login"}"#);
        project
            .write("../home/.codex/config.toml", format!("model = 'gpt-5.5'\nopenai_base_url = '{url}'\n"));
        let mut command = run(key, &project, &server, &["--check", CHECK, "--json"]);
        let receipt = command.env_remove("COLLIE_RUNNER_BASE_URL").ran().has(0, "verified");
        assert_eq!(
            json!([receipt["billing"], receipt["model"], receipt["route"]]),
            json!([billing, name, null])
        );
        assert!(receipt["cost_usd"].as_f64() > Some(0.0), "{receipt}");
        assert_eq!(server.requests().last().unwrap().header("authorization"), Some("Bearer own-login"));
    }
});

offline_test!(pi_compacts_its_own_context_on_request, || {
    let (key, project) = ("pi-rpc", Project::with_bug());
    project.write(
        "../home/.collie/runners/pi/agent/settings.json",
        r#"{"compaction": {"keepRecentTokens": 1}}"#,
    );
    let server =
        model([look(key, &project, "calc.sh"), done(), Step::say("A summary."), Step::say("A summary.")]);
    run(key, &project, &server, &["--json"]).ran().has(0, "unchanged");
    let receipt =
        project.with_agents(&server, &["run", "/compact", "--continue", "--json"]).ran().has(0, "unchanged");
    assert_says(&receipt["answer"], "A summary.");
    assert!(receipt["total_tokens"].as_u64() > Some(0));
});

offline_test!(the_chats_compact_command_reaches_pi, || {
    let (key, project) = ("pi-rpc", Project::with_bug());
    project.write(
        "../home/.collie/runners/pi/agent/settings.json",
        r#"{"compaction": {"keepRecentTokens": 1}}"#,
    );
    project.write("../typed", "Look.\n/compact\nAgain.\n");
    let server =
        model([look(key, &project, "calc.sh"), done(), Step::say("A summary."), Step::say("A summary.")]);
    let typed = std::fs::File::open(project.root().join("typed")).unwrap();
    let ran = project.with_agents(&server, &["repl", "--runner", key]).stdin(typed).ran();
    assert_says(&ran.stdout, "the conversation is now a summary of itself");
    assert!(last_request(&server).contains("Again.") && !last_request(&server).contains("$1 - $2"));
});

offline_test!(a_pack_races_different_agents_and_keeps_the_one_that_verifies, || {
    let project = Project::with_bug();
    let mut asked = Vec::new();
    let server = ModelServer::answering(move |request| {
        let is_first = !asked.contains(&request.format());
        asked.push(request.format());
        match request.format() {
            Some(Format::Responses) if is_first => sh("codex-exec", "sed -i 's/1 - /1 + /' calc.sh"),
            Some(Format::Anthropic) if is_first => sh("claude-code", "echo '# tried' >>calc.sh"),
            _ => done(),
        }
    });
    let roster = [
        "pack",
        "Fix it.",
        "--roster",
        "collie,codex-exec,claude-code,pi-rpc",
        "--check",
        CHECK,
        "--apply",
        "--json",
    ];
    let mut command = project.with_agents(&server, &roster);
    command.env("COLLIE_BASE_URL", server.base_url()).env("COLLIE_REPAIR_ROUNDS", "0");
    let outcome = command.ran().json();
    let attempts = outcome["attempts"].as_array().unwrap().iter();
    let attempts: Vec<_> =
        attempts.map(|it| json!([it["runner"], it["verdict"], it["stop"], it["changed"]])).collect();
    let expected = json!([
        ["collie", "failed", "done", []],
        ["codex-exec", "verified", "done", ["calc.sh"]],
        ["claude-code", "failed", "done", ["calc.sh"]],
        ["pi-rpc", "failed", "done", []],
    ]);
    assert_eq!(json!(attempts), expected, "{outcome:#}");
    assert_eq!((&outcome["winner"], project.read("calc.sh")), (&json!(1), FIXED.into()));
});

offline_test!(pi_takes_a_steer_at_once_and_a_follow_up_when_it_is_done, || {
    let project = Project::with_bug();
    let server = model([look("pi-rpc", &project, "calc.sh").delay(Duration::from_millis(500))]);
    let mut command = project.with_agents(&server, &[]);
    let variables = command.env("COLLIE_RUNNER", "pi-rpc").get_envs();
    let host = Host::load(variables.filter_map(|(name, value)| Some((name, value?))).collect()).unwrap();
    let task = Task { text: "Look.".into(), cwd: Some(project.project()), ..Task::default() };
    let surface = Surface::new(|_| {});
    ["/follow-up heather", "bracken"].into_iter().for_each(|text| surface.steering.send(text));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime
        .block_on(collie_runtime::run(
            &host,
            &collie_runtime::RunConfig::resolve(&host).unwrap(),
            &task,
            surface,
        ))
        .unwrap();
    let heard =
        server.requests().into_iter().map(|it| ["bracken", "heather"].map(|word| it.text().contains(word)));
    assert_eq!(heard.collect::<Vec<_>>(), [[false, false], [true, false], [true, true]]);
});
