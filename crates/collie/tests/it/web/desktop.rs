//! `collie app` and `collie wallpaper` with no window, and `desktop.json`. The rest needs a browser or a screen.

use serde_json::json;

use super::rig::Web;
use crate::support::*;

fn start(project: &Project, command: &str) -> Web {
    let mut command = project.collie(&[command, "--port", "0"]);
    // Should a test choose a place, this is refused before anything is sent.
    Web::of(command.env("BROWSER", "true").env("COLLIE_OPEN_METEO_BASE_URL", "nowhere"))
}

fn layout_path(web: &Web) -> std::path::PathBuf {
    let settings = web.get("/api/settings")["path"].as_str().unwrap().to_owned();
    std::path::Path::new(&settings).with_file_name("desktop.json")
}

#[test]
fn with_no_window_the_app_falls_back_to_the_browser_and_there_is_only_one() {
    let project = Project::empty();
    let app = start(&project, "app");
    assert_eq!(project.collie(&["app", "--json"]).ran().stdout.trim(), r#"{"already_running":true}"#);
    assert_eq!(project.collie(&["wallpaper", "--stop"]).ran().stdout, "It was not running.\n");
    let ended = app.terminate();
    assert_eq!(ended.code, 0);
    assert_says(&ended.stderr, "so it opens in your browser");
}

#[test]
fn changing_the_layout_keeps_whatever_collie_does_not_know() {
    let project = Project::empty();
    let web = start(&project, "app");
    let mut saved = json!({"theme": "x", "widgets": {
        "system": {"on": "maybe", "slot": "far"},
        "clock": {"on": "off", "slot": " TL", "seconds": true},
        "music": {"slot": "left"},
        "launcher": {"apps": [{"label": "Notes", "path": "/nowhere/notes", "icon": "n.png"}]},
    }});
    std::fs::write(layout_path(&web), format!("\u{feff}{saved}")).unwrap();
    let shown = web.send("POST /api/desktop/config", json!({"widgets": {"brand": {"on": false}}})).ok();
    assert_eq!(
        [&shown["widgets"]["clock"]["on"], &shown["widgets"]["clock"]["slot"]],
        [&json!(false), &json!("tl")]
    );
    assert_eq!(shown["widgets"]["music"], json!({"on": true, "slot": "tr"}));
    assert_eq!(shown["widgets"]["launcher"]["apps"], saved["widgets"]["launcher"]["apps"]);
    assert_says(shown["faults"][0].as_str().unwrap(), "`widgets.music.slot` takes tl, tr");

    let far = json!({"widgets": {"clock": {"slot": "br", "place": {"latitude": 91, "longitude": 0}}}});
    web.send("POST /api/desktop/config", far).refuses(400, "`widgets.clock.place` takes");
    (saved["version"], saved["widgets"]["brand"]) = (json!(1), json!({"on": false}));
    assert_eq!(
        serde_json::from_slice::<serde_json::Value>(&std::fs::read(layout_path(&web)).unwrap()).unwrap(),
        saved
    );
}

#[test]
fn a_mistyped_app_costs_the_dock_no_other_and_outlasts_a_change() {
    let project = Project::empty();
    let web = start(&project, "app");
    let saved = json!({"widgets": {"launcher": {"apps": ["code", {"pth": "notes"}, {"path": "/"}]}}});
    std::fs::write(layout_path(&web), saved.to_string()).unwrap();
    let shown = web.get("/api/desktop/config");
    let apps = json!([{"label": "code", "path": "code"}, {"label": "/", "path": "/"}]);
    assert_eq!(shown["widgets"]["launcher"]["apps"], apps);
    assert_says(shown["faults"][0].as_str().unwrap(), r#"`{"pth":"notes"}` has no `path`"#);

    let changed = web.send("POST /api/desktop/config", json!({"widgets": {"launcher": {"apps": []}}})).ok();
    assert_eq!((&changed["widgets"]["launcher"]["apps"], &changed["faults"]), (&json!([]), &shown["faults"]));
}

#[test]
fn a_layout_that_is_broken_or_newer_is_left_untouched() {
    let project = Project::empty();
    let web = start(&project, "app");
    for (text, cause) in
        [("{", "not valid JSON"), (r#"{"version": 2}"#, "newer"), (r#"{"widgets": []}"#, "object")]
    {
        std::fs::write(layout_path(&web), text).unwrap();
        let shown = web.get("/api/desktop/config");
        assert_eq!(shown["widgets"]["clock"]["slot"], "tr");
        assert_says(shown["faults"][0].as_str().unwrap(), cause);
        web.send("POST /api/desktop/config", json!({"widgets": {"clock": {"on": false}}}))
            .refuses(500, cause);
        assert_eq!(std::fs::read_to_string(layout_path(&web)).unwrap(), text);
    }
}

#[test]
fn the_dock_launches_only_its_own_apps_and_only_for_the_owner() {
    let project = Project::empty();
    let web = start(&project, "app");
    let apps = json!([{"path": "/nowhere/notes"}]);
    web.send("POST /api/desktop/config", json!({"widgets": {"launcher": {"apps": apps}}})).ok();
    web.send("POST /api/desktop/launch", json!({"path": "true"})).refuses(400, "not in the dock");
    web.send("POST /api/desktop/launch", json!({"path": "/nowhere/notes"}))
        .refuses(502, "cannot start notes");
    for line in ["POST /api/desktop/launch", "POST /api/window/quit", "GET /api/desktop", "GET /api/google"] {
        web.raw(line, &[], "{}").refuses(401, "token");
    }
}
