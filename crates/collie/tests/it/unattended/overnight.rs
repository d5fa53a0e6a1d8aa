use super::*;
use crate::workers::rig::offline_test;

const START: [&str; 5] = ["mission", "start", "Fix it.", "--overnight", "--code"];
const ROUTE: [&str; 4] = ["--provider", "claude-agent-sdk", "--model", "claude-opus-4-8"];
const READY: [&str; 5] = ["--no-paid-overage", "--workspace", ".", "--verify-command", CHECK];

#[test]
fn overnight_fails_closed_and_saves_nothing() {
    let night = Night::new([]);
    let refuses = |flags: &[&[&str]], cause| {
        let ran = night
            .project
            .with_fakes(&[&START[..], &flags.concat()].concat())
            .env_remove("COLLIE_RUNNER_BASE_URL")
            .ran();
        assert_eq!(ran.code, 2);
        assert_says(ran.stderr, cause);
    };
    refuses(&[&ROUTE, &READY[..1]], "needs an existing workspace");
    refuses(&[&ROUTE, &["--no-paid-overage", "--workspace", "missing"]], "cannot work in missing");
    refuses(&[&ROUTE, &READY[1..]], "needs --no-paid-overage");
    refuses(&[&ROUTE, &READY[..3]], "no check was found");
    refuses(&[&["--provider", "anthropic"], &READY], "runs only on a subscription");
    refuses(&[&ROUTE[..2], &READY], "has no default model");
    refuses(&[&ROUTE, &READY], "is not installed");
    night.project.write(format!("{}deep", "d/".repeat(120)), "");
    refuses(&[&ROUTE, &READY], "to record whole");
    assert_eq!(night.json(&["mission", "ls"])["missions"], json!([]));
}

#[test]
fn no_paid_overage_refuses_a_metered_provider() {
    let night = Night::new([]);
    let mut start = night.project.collie(&["mission", "start", "x", "--no-paid-overage"]);
    assert_says(start.env("ANTHROPIC_API_KEY", "dummy-key").ran().stderr, "would be billed as api_metered");
}

offline_test!(overnight_probes_the_sdk_waits_at_a_plan_limit_and_verifies_with_no_shell, || {
    let project = Project::with_bug();
    let start = [&START[..], &ROUTE, &READY, &["--json"]].concat();
    let down = ModelServer::answering(|_| Step::error(429, "plan limit"));
    assert_says(project.with_agents(&down, &start).ran().stderr, "probe failed");

    let ok = || Step::say("ok");
    let mut steps = [ok(), ok(), ok(), Step::error(429, "plan limit"), ok(), fix()].into_iter();
    let server = ModelServer::answering(move |request| {
        request.format().and_then(|_| steps.next()).unwrap_or_else(done)
    });
    let collie = |args: &[&str]| {
        let mut command = project.with_agents(&server, args);
        command.env("ANTHROPIC_API_KEY", "planted-key").env("COLLIE_NOTIFICATIONS", "off").ran().json()
    };
    let id = text(&collie(&start)["id"]);
    assert_says(&collie(&["mission", "run", &id, "--json"])["reason"], "The plan's limit is reached");
    let status = collie(&["mission", "check", &id, "--run", "--json"]);
    assert_eq!(
        (&status["state"], &status["model"]),
        (&json!("done_verified"), &json!("claude-opus-4-8")),
        "{status:#}"
    );
    let last = server.requests().last().unwrap().clone();
    assert!(
        !last.json()["tools"].to_string().contains("\"bash\"")
            && !format!("{:?}", last.headers).contains("planted")
    );
});
