//! The desktop tools: consent here, and real apps in `apps` and `chores`.

#[cfg(target_os = "linux")]
mod apps;
#[cfg(target_os = "linux")]
mod chores;
#[cfg(target_os = "linux")]
mod screen;

use collie_testkit::Step;
use serde_json::json;

use crate::support::{Project, Run, last_message, model};

/// How many `desktop_*` tools a model can load, and whether it can load `screenshot`.
fn loadable(project: &Project, settings: &[&str], mode: &str) -> (usize, bool) {
    let server = model([Step::call("load_tools", json!({"names": ["desktop", "screenshot"]}))]);
    let mut collie = project.with_model(&server, &["run", "Look.", "--mode", mode]);
    collie.envs(settings.iter().map(|name| (format!("COLLIE_{name}"), "on"))).ran();
    let [first, second] = [0, 1].map(|index| server.requests()[index].offered_tools());
    let count = second.matches("\"name\":\"desktop_").count();
    assert!(!first.contains("desktop_"));
    assert_eq!(first.contains("desktop"), count > 0);
    assert_eq!(last_message(&server, 1).contains("prefer an app's API"), count > 0);
    (count, second.contains("\"name\":\"screenshot\""))
}

#[test]
fn control_and_capture_each_need_the_users_own_consent() {
    let project = Project::empty();
    project.write(".collie/settings.json", r#"{"DESKTOP_CONTROL": "on", "SCREEN_CAPTURE": "on"}"#);
    project.write(".env", "COLLIE_DESKTOP_CONTROL=on\nCOLLIE_SCREEN_CAPTURE=on\n");
    assert_eq!(loadable(&project, &[], "auto"), (0, false));
    assert_eq!(loadable(&project, &["DESKTOP_CONTROL"], "auto"), (18, false));
    assert_eq!(loadable(&project, &["SCREEN_CAPTURE"], "auto"), (0, true));
    assert_eq!(loadable(&project, &["DESKTOP_CONTROL", "SCREEN_CAPTURE"], "plan"), (0, false));
}

#[test]
#[cfg(target_os = "linux")]
fn with_no_display_named_none_is_guessed_at() {
    let server = model([Step::call("desktop_apps", json!({}))]);
    let project = Project::empty();
    project
        .with_model(&server, &["run", "Look.", "--mode", "auto"])
        .env("COLLIE_DESKTOP_CONTROL", "on")
        .ran();
    assert!(last_message(&server, 1).contains("neither DISPLAY nor WAYLAND_DISPLAY is set"));
}
