use serde_json::json;

use super::rig::Web;
use crate::support::*;

#[test]
fn a_webhook_needs_the_token_is_saved_once_and_is_run_by_the_next_tick() {
    let (project, server) = (Project::empty(), model([]));
    let trigger = json!({"provider": "webhook", "persist_fields": ["branch"]});
    let definition = json!({"id": "ci", "task": "Look.", "trigger": trigger, "permissions": {"webhook_ingest": true}, "budget": {"max_runs_per_day": 1}});
    project.collie(&["automations", "upsert", &definition.to_string()]).ran();
    let web = Web::start(&project, &server);
    let (route, event) = (
        "POST /api/automation/webhook",
        |id| json!({"automation_id": "ci", "event_id": id, "payload": {"branch": "red-one"}}),
    );

    web.raw(route, &[], &event("1").to_string()).refuses(401, "token");
    web.send(route, json!({"automation_id": "other"})).refuses(404, "no automation `other`");
    assert_eq!(web.send(route, json!({"automation_id": "ci", "payload": "x".repeat(66_000)})).status, 413);
    assert_eq!(web.send(route, event("1")).status, 202);
    assert_eq!(web.send(route, event("1")).ok()["outcome"], "duplicate");
    web.send(route, event("2")).refuses(429, "all of its runs");
    assert!(server.requests().is_empty());

    project.with_model(&server, &["automations", "tick"]).env("COLLIE_NOTIFICATIONS", "off").ran();
    assert_says(server.requests()[0].text(), "red-one");
    assert_eq!(web.get("/api/activity")["automations"][0]["runs"][0]["state"], "done_accepted");
}

#[test]
fn an_action_is_approved_only_by_its_own_nonce() {
    let (project, server) = (Project::empty(), model([bash("git push")]));
    let mut start = project.with_model(&server, &["mission", "start", "Push.", "--run", "--json"]);
    let mission = start.env("COLLIE_NOTIFICATIONS", "off").ran().json();
    let (web, id) = (Web::start(&project, &server), mission["id"].as_str().unwrap());
    let confirm = format!("POST /api/work/{id}/confirm");
    web.send(&confirm, json!({})).refuses(400, "nonce");
    web.send(&confirm, json!({"nonce": "00"})).refuses(404, "no such action");
    web.send(&format!("POST /api/work/{id}/resume"), json!({})).refuses(409, "does not apply");
    assert_eq!(web.send(&confirm, json!({"nonce": mission["pending"]["nonce"]})).ok()["state"], "queued");
}

#[test]
fn jobs_web_serves_the_activity_page() {
    let project = Project::empty();
    let mut web = Web::of(&mut project.collie(&["jobs", "web", "--no-open", "--port", "0"]));
    web.token = web.token.strip_suffix("#/activity").unwrap().into();
    assert_eq!(web.get("/api/activity")["inbox"], json!([]));
}
