//! What a call would do to the live page, as the policy and the user are shown it.

use collie_protocol::Effect;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::arguments;
use super::verbs::Verb;
use crate::session::Session;

/// These only read a page, or move about in it.
const READINGS: [&str; 11] = [
    "snapshot",
    "read",
    "fields",
    "links",
    "console",
    "network",
    "screenshot",
    "scroll",
    "wait",
    "history",
    "resize",
];

/// The extension's account of a call. `deed` is empty if it only reads.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Intent {
    origin: String,
    /// Tells the control from another of the same name.
    element: String,
    deed: String,
    /// What sets it apart from an ordinary action, such as a button that pays.
    r#final: String,
    /// For each step of a script, the control that its approval covers, if the site's would not.
    covered: Vec<String>,
}

pub(super) struct Cleared {
    tool: &'static str,
    given: Value,
    pub arguments: Value,
    /// What the extension must find again before it acts. With nothing in it, it will not act.
    pub approved: Value,
}

impl Cleared {
    pub fn is_for(&self, verb: &Verb, given: &Value) -> bool {
        self.tool == verb.tool && self.given == *given
    }
}

pub(super) async fn plan(
    session: &Session,
    verb: &'static Verb,
    given: &Value,
) -> Result<(Effect, Cleared), String> {
    if !session.setup.has_network {
        return Err("the user has set NETWORK=off, so there is no browser. Work from local files.".into());
    }
    let arguments = arguments::resolve(session, verb, given).await?;
    let steps = arguments["steps"].as_array().map(Vec::as_slice).unwrap_or_default();
    let is_reading = |action: &str| READINGS.contains(&action);
    let acts = |step: &Value| !step["action"].as_str().is_some_and(|it| it == "open" || is_reading(it));
    let (effect, approved) = match verb.action() {
        "open" if arguments["adopt"] != true && arguments["dialog"] != "accept" => {
            (reading(session, arguments["url"].as_str().unwrap_or_default()), json!({}))
        }
        "tabs" if arguments["action"] != "attach" => (Effect::Internal, json!({})),
        action => {
            let planned = session.send(json!({"action": action, "arguments": arguments, "plan": true})).await;
            let intent = Intent::deserialize(planned.map_err(|error| error.to_string())?).unwrap_or_default();
            let only_reads = if action == "script" { !steps.iter().any(acts) } else { is_reading(action) };
            (intent.effect(session, only_reads || action == "tabs")?, json!(intent))
        }
    };
    Ok((effect, Cleared { tool: verb.tool, given: given.clone(), arguments, approved }))
}

impl Intent {
    /// "Always" covers a target. So a final action has one of its own, which the site's does not cover.
    fn effect(&self, session: &Session, may_only_read: bool) -> Result<Effect, String> {
        let Self { origin, deed, r#final, .. } = self;
        if origin.is_empty() || (deed.is_empty() && !may_only_read) {
            return Err("the extension did not say what this would do. The user should reload it.".into());
        }
        Ok(match (deed.is_empty(), r#final.is_empty()) {
            (true, _) => reading(session, origin),
            (false, true) => Effect::External { target: origin.clone(), action: deed.clone() },
            (false, false) => {
                Effect::External { target: format!("{origin} ({final})"), action: deed.clone() }
            }
        })
    }
}

fn reading(session: &Session, address: &str) -> Effect {
    match url::Url::parse(address) {
        Ok(url) if session.is_preview(&url.origin().ascii_serialization()) => {
            Effect::Read { path: session.setup.root.clone() }
        }
        _ => Effect::Fetch { url: address.into() },
    }
}
