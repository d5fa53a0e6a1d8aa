use collie_testkit::Step;
use serde_json::{Value, json};

use super::rig::Web;
use crate::support::*;

const KEY: &str = "sk-dummy-0123456789-abcdefghij";

fn setting(web: &Web, key: &str) -> Value {
    web.get("/api/settings")["settings"]
        .as_array()
        .unwrap()
        .iter()
        .find(|each| each["key"] == key)
        .unwrap()
        .clone()
}

#[test]
fn the_page_and_collie_config_share_one_table_and_one_file() {
    let project = Project::empty();
    let web = Web::of(project.collie(Web::ARGS).args(["--mode", "plan"]).env("COLLIE_RETRIES", "7"));
    let keys = |list: Value| {
        list["settings"].as_array().unwrap().iter().map(|each| each["key"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(keys(web.get("/api/settings")), keys(project.collie(&["config", "--json"]).ran().json()));
    assert_eq!(["RETRIES", "MODE"].map(|key| setting(&web, key)["source"].clone()), ["environment", "flag"]);

    web.set("MAX_TURNS", "12").ok();
    web.set("MAX_TURNS", "1,5").refuses(400, "a whole number");
    web.set("PROVIDER", "nobody").refuses(400, "anthropic");
    web.set("NOTHING", "1").refuses(404, "no setting");
    assert_eq!(project.collie(&["config", "MAX_TURNS"]).ran().stdout, "12\n");
    project.collie(&["config", "LANG", "zh-tw"]).ran();
    assert_eq!(web.raw("GET /words", &[("Accept-Language", "en")], "").ok()["language"], "zh-TW");
    web.set("LANG", "").ok();
    assert_eq!(web.raw("GET /words", &[("Accept-Language", "fr,zh-CN;q=0.8")], "").ok()["language"], "zh-CN");
}

#[test]
fn a_key_is_never_sent_back_and_does_not_follow_the_user_to_another_vendor() {
    let project = Project::empty();
    let web = Web::of(project.collie(Web::ARGS).env("COLLIE_KEYRING", "off"));
    web.set("PROVIDER", "openai").ok();
    assert!(!web.set("API_KEY", KEY).ok().to_string().contains(KEY));
    assert_eq!(setting(&web, "API_KEY")["value"], "********ghij");
    assert!(!web.set("KEY_COMMAND", &format!("echo {KEY}")).ok().to_string().contains(KEY));
    assert_eq!(setting(&web, "KEY_COMMAND")["value"], "********");
    web.set("KEY_COMMAND", "").ok();
    web.set("PROVIDER", "anthropic").ok();
    assert_eq!(setting(&web, "API_KEY")["value"], "");
    assert_eq!(web.get("/api/state")["needs_setup"], true);
    web.set("PROVIDER", "openai").ok();
    assert_eq!(setting(&web, "API_KEY")["value"], "********ghij");
}

#[test]
fn a_model_is_saved_only_once_it_has_answered() {
    let (project, model) = (Project::empty(), model([Step::error(401, "bad key")]));
    let web = Web::of(project.collie(Web::ARGS).env("COLLIE_KEYRING", "off"));
    let choice =
        json!({"provider": "openai-compat", "base_url": model.base_url(), "model": "m:7b", "api_key": KEY});
    web.send("POST /api/setup", choice.clone()).refuses(400, "bad key");
    assert_eq!(web.get("/api/state")["needs_setup"], true);
    web.send("POST /api/setup", choice).ok();
    let state = web.get("/api/state");
    assert_eq!([&state["needs_setup"], &state["defaults"]["model"]], [&json!(false), &json!("m:7b")]);

    let events: Vec<Value> = web.listen(&format!("q=My+key+is+{KEY}")).collect();
    assert!(!json!(events).to_string().contains(KEY));
    assert_eq!(model.requests()[2].header("authorization"), Some(format!("Bearer {KEY}").as_str()));
}

#[test]
fn every_setting_has_a_section_of_the_page_and_words_in_each_language() {
    let project = Project::empty();
    let web = Web::of(&mut project.collie(Web::ARGS));
    let page = web.raw("GET /pages/settings/page.js", &[], "").body;
    let sections: Vec<&str> =
        page.split("groups: [").skip(1).filter_map(|rest| rest.split(']').next()).collect();
    for language in ["en", "zh-CN", "zh-TW"] {
        let words = web.raw("GET /words", &[("Accept-Language", language)], "").ok();
        for key in collie_host::settings::ALL {
            let homes = sections.iter().filter(|groups| groups.contains(&format!("\"{}\"", key.group)));
            assert_eq!(homes.count(), 1, "put {} in one of the SECTIONS in settings/page.js", key.group);
            let group = format!("group-{}", key.group.to_lowercase().replace(' ', "-"));
            for id in [group, format!("setting-{}", key.name), format!("help-{}", key.name)] {
                let is_there = words["source"].as_str().unwrap().contains(&format!("\nweb-{id} ="));
                assert!(is_there, "add web-{id} to web.ftl for {language}");
            }
        }
    }
}
