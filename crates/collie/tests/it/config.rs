use serde_json::json;

use crate::support::*;

#[test]
fn a_setting_is_saved_shown_with_its_source_and_cleared() {
    let project = Project::empty();
    let config = |args: &[&str]| project.collie(&["config"]).args(args).env("COLLIE_MODEL", "pinned").ran();
    assert_eq!(config(&["max_turns", "7"]).stdout, "MAX_TURNS = 7\n");
    assert_eq!(config(&["MAX_TURNS"]).stdout, "7\n");
    assert_says(config(&["MODEL", "saved"]).stderr, "COLLIE_MODEL is set and wins");
    let rows: Vec<String> =
        config(&[]).stdout.lines().map(|row| row.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    for row in ["MAX_TURNS 7 settings.json", "MODEL pinned COLLIE_MODEL", "MODE project default"] {
        assert!(rows.contains(&row.into()), "{rows:#?}");
    }
    config(&["MAX_TURNS", ""]);
    assert_eq!(config(&["MAX_TURNS", "--json"]).json()["source"], json!("default"));
}

#[test]
fn a_secret_is_never_printed() {
    let project = Project::empty();
    for args in [
        &["API_KEY", "sk-dummy-0123456789-abcd"][..],
        &["API_KEY"],
        &[],
        &["--json"],
        &["API_KEY", "sk-dummy-0123 x"],
    ] {
        let ran = project.collie(&["config"]).args(args).ran();
        assert!(!format!("{ran:?}").contains("sk-dummy"), "{ran:?}");
    }
}

#[test]
fn a_bad_key_value_or_file_is_named_and_nothing_is_lost() {
    let project = Project::empty();
    for (args, cause) in [
        (["MAX_TURN", "1"], "Did you mean MAX_TURNS?"),
        (["MAX_COST", "-1"], "MAX_COST must be a number"),
        (["PROVIDER", "nobody"], "one of anthropic"),
    ] {
        let ran = project.collie(&["config"]).args(args).ran();
        assert_eq!(ran.code, 2);
        assert_says(ran.stderr, cause);
    }
    let path = project.home().join(".collie/settings.json");
    project.write(&path, "{\"MODE\": \"bold\"}");
    assert_says(&project.run([], &[]).has(2, "unchanged")["error"], "collie config MODE VALUE");
    assert_eq!(project.collie(&["config", "MODE", "plan"]).ran().code, 0);
    project.write(&path, "{\"MODE\": ");
    assert_says(&project.run([], &[]).has(2, "unchanged")["error"], "settings.json: it is not valid JSON");
}

#[cfg(unix)]
#[test]
fn the_state_folder_moves_everything() {
    let project = Project::with_bug();
    let mut command = project.with_model(&model([]), &["config", "RETRIES", "1"]);
    command.env("COLLIE_STATE_DIR", project.root().join("state")).ran();
    let server = model([fix()]);
    let mut command = project.with_model(&server, &["run", "x", "--check", CHECK, "--json"]);
    command.env("COLLIE_STATE_DIR", project.root().join("state")).ran().has(0, "verified");
    assert!(project.root().join("state/settings.json").exists() && !project.home().join(".collie").exists());
}
