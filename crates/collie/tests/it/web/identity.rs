use serde_json::json;

use super::rig::Web;
use crate::support::*;

#[test]
fn the_name_comes_from_the_flag_the_variable_the_setting_a_lone_dog_or_is_collie() {
    let project = Project::empty();
    let is = |web: &Web, name: &str, source: &str| {
        assert_eq!(web.get("/api/state")["identity"], json!({"name": name, "source": source}));
    };
    let web = Web::of(&mut project.collie(Web::ARGS));
    is(&web, "Collie", "default");
    project.collie(&["kennel", "add", "Rowan"]).ran();
    is(&web, "Rowan", "kennel");
    project.collie(&["kennel", "add", "小黑"]).ran();
    is(&web, "Collie", "default");
    web.set("COMPANION_NAME", " <b>Moss ").ok();
    is(&web, "<b>Moss", "saved");
    let mut pinned = project.collie(Web::ARGS);
    is(&Web::of(pinned.env("COLLIE_COMPANION_NAME", "Fly")), "Fly", "environment");
    is(&Web::of(pinned.args(["--name", "rowan"])), "Rowan", "flag");
}

#[test]
fn the_kennel_refuses_twins_strangers_bad_names_and_a_newer_file() {
    let project = Project::empty();
    let kennel = |args: &[&str]| project.collie(&["kennel", "--json"]).args(args).ran();
    assert_eq!(kennel(&["add", "Skye"]).json()["added"]["name"], "Skye");
    for (args, cause) in [
        (["add", "SKYE"], "already"),
        (["add", " "], "1 to 40"),
        (["add", "a\nb"], "one line"),
        (["remove", "Moss"], "no dog"),
    ] {
        let ran = kennel(&args);
        assert_eq!(ran.code, 2);
        assert_says(&ran.json()["error"], cause);
    }
    assert_eq!(kennel(&["list"]).json()["dogs"].as_array().unwrap().len(), 1);
    kennel(&["remove", "skye"]);
    assert_eq!(kennel(&[]).json()["dogs"], json!([]));

    let (path, newer) = (project.home().join(".collie/kennel.json"), r#"{"version": 2, "dogs": []}"#);
    project.write(&path, newer);
    assert_says(kennel(&["add", "Fly"]).stderr, "newer Collie");
    assert_eq!(project.read(&path), newer);
}
