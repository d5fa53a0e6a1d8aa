//! Which of a call's arguments would be typed into a password field.

use collie_protocol::Password;
use serde_json::{Value, json};

use super::verbs::Verb;
use crate::session::Session;

/// If the page cannot say, whatever is typed may be a password.
pub(super) async fn among(session: &Session, verb: &Verb, given: &Value) -> Vec<Password> {
    let mut steps = match verb.action() {
        "type" | "press" => vec![given.clone()],
        "script" => match (verb.read)(&json!({"steps": given["steps"]})) {
            Ok(script) => script["steps"].as_array().cloned().unwrap_or_default(),
            Err(_) => return Vec::new(),
        },
        _ => return Vec::new(),
    };
    for step in steps.iter_mut().filter_map(Value::as_object_mut) {
        let action = step.get("action").and_then(Value::as_str).unwrap_or(verb.tool);
        step.insert("action".into(), action.trim_start_matches("browser_").into());
    }
    if steps.iter().all(|step| typed_by(step).is_none()) {
        return Vec::new();
    }
    let asking = session.send(json!({"action": "are_secret", "arguments": {"steps": steps}}));
    let answers = if session.setup.has_network { asking.await.unwrap_or_default() } else { Value::Null };
    let passwords = steps.iter().enumerate().filter_map(|(index, step)| {
        let (text, is_secret) = (typed_by(step)?, answers["steps"][index].as_bool());
        let is_in_doubt = is_secret.is_none() && step["action"] == "type";
        (is_secret == Some(true) || is_in_doubt).then_some(Password { text, is_certain: !is_in_doubt })
    });
    passwords.collect()
}

fn typed_by(step: &Value) -> Option<String> {
    let text_of = |value: &Value| match value {
        Value::Number(number) => Some(number.to_string()),
        value => value.as_str().map(str::to_owned),
    };
    match step["action"].as_str()? {
        "type" => text_of(&step["text"]),
        "press" => text_of(&step["key"]).filter(|key| key.chars().count() == 1),
        _ => None,
    }
}
