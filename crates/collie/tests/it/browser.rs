//! The browser tools. What needs a real browser is written in JavaScript, in `crates/browser/tests/e2e`.

use collie_testkit::Step;
use serde_json::json;

use crate::support::{Project, Run, assert_says, last_message, model};

fn in_chromium(suite: &str) {
    let tests = format!("{}/../browser/tests/e2e/{suite}.test.mjs", env!("CARGO_MANIFEST_DIR"));
    let project = Project::empty();
    let mut node = project.command("node");
    node.args(["--test", "--test-force-exit", "--test-reporter=spec", &tests]);
    node.env("COLLIE_BINARY", env!("CARGO_BIN_EXE_collie"));
    let ran = node.env("COLLIE_DEV_TOOLS", std::env::var_os("COLLIE_DEV_TOOLS").unwrap()).ran();
    assert_eq!(ran.code, 0, "{}{}", ran.stdout, ran.stderr);
}

#[test]
#[ignore = "needs Chromium"]
fn the_tools_work_real_pages() {
    in_chromium("tools");
}

#[test]
#[ignore = "needs Chromium"]
fn each_action_reports_its_effect_and_asks_if_it_cannot_be_taken_back() {
    in_chromium("effects");
}

#[test]
#[ignore = "needs Chromium"]
fn chores_are_done_on_a_real_app() {
    in_chromium("chores");
}

#[test]
#[ignore = "needs Chromium"]
fn the_user_keeps_control_of_their_tabs() {
    in_chromium("control");
}

#[test]
#[ignore = "needs Chromium"]
fn approvals_the_fence_and_the_mask_have_no_way_round() {
    in_chromium("guards");
}

#[test]
#[ignore = "needs Chromium and Xvfb"]
fn the_popup_the_banner_and_the_side_chat_work_in_a_real_window() {
    in_chromium("window");
}

#[test]
#[ignore = "needs Chromium"]
fn with_no_extension_a_fresh_browser_is_used() {
    in_chromium("fresh");
}

#[test]
#[ignore = "needs Chromium"]
fn a_mission_is_held_to_its_domains_and_approvals_in_the_browser() {
    in_chromium("mission");
}

#[test]
#[ignore = "needs Chromium"]
fn an_idle_extension_stays_connected() {
    in_chromium("idle");
}

#[test]
fn the_tools_are_loaded_on_demand_and_never_in_plan_mode() {
    let load = || model([Step::call("load_tools", json!({"names": ["browser"]}))]);
    let (project, server) = (Project::empty(), load());
    project.with_model(&server, &["run", "Look."]).ran();
    let requests = server.requests();
    assert!(!requests[0].text().contains("browser_"));
    let offered = requests[1].offered_tools();
    assert_eq!(offered.matches("\"name\":\"browser_").count(), 22);

    let server = load();
    project.with_model(&server, &["run", "Look.", "--mode", "plan"]).ran();
    assert!(last_message(&server, 1).starts_with("ERROR"));
}

#[test]
fn a_browser_that_cannot_be_had_is_explained() {
    let cases = [
        ("COLLIE_BROWSER_BRIDGE", "1", "`collie browser-bridge` starts it"),
        ("COLLIE_BROWSER_PATH", "/no/such/browser", "BROWSER_PATH names /no/such/browser"),
        ("COLLIE_BROWSER_PATH", "false", "it exited"),
        ("COLLIE_NETWORK", "off", "NETWORK=off"),
    ];
    for (variable, value, expected) in cases {
        let server = model([Step::call("browser_open", json!({"url": "localhost:1"}))]);
        Project::empty().with_model(&server, &["run", "Look."]).env(variable, value).ran();
        assert_says(last_message(&server, 1), expected);
    }
}

#[test]
fn only_the_copy_that_commands_cannot_read_holds_the_token() {
    let project = Project::empty();
    let bridge = |args: &[&str]| project.collie(&["browser-bridge", "--json"]).args(args).ran().json();
    let token = bridge(&["token"])["token"].as_str().unwrap().to_owned();
    let holds_token = |written: serde_json::Value| {
        project.shell(&format!("grep -rq {token} '{}'", written["path"].as_str().unwrap())).code == 0
    };
    assert!(holds_token(bridge(&["extension"])));
    assert!(!holds_token(bridge(&["extension", "unpacked"])));
    assert!(!holds_token(bridge(&["extension", "--zip"])));
    assert_eq!(bridge(&["status", "--port", "0"])["ok"], false);
}

#[test]
fn install_starts_the_bridge_at_sign_in_until_it_is_uninstalled() {
    let project = Project::empty();
    let installed = project.collie(&["browser-bridge", "--install", "--port", "9", "--json"]).ran().json();
    let file = installed["autostart"]["file"].as_str().unwrap();
    assert_says(project.read(file).replace('"', ""), "browser-bridge --port 9");
    assert_eq!(project.collie(&["browser-bridge", "--uninstall", "--json"]).ran().json()["removed"], true);
    assert!(!project.exists(file));
}
