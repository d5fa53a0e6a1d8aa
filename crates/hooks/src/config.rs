//! The form of `hooks.json`.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::matcher::Matcher;

const DEFAULT_TIMEOUT_S: f64 = 30.0;
const MAX_TIMEOUT_S: f64 = 600.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
pub enum Event {
    SessionStart,
    UserPromptSubmit,
    PreToolUse,
    PostToolUse,
    PostToolUseFailure,
    Stop,
    SessionEnd,
    TaskCreated,
    TaskCompleted,
    Notification,
}

impl Event {
    /// Whether a hook's refusal, crash or timeout stops what was about to happen.
    pub fn can_block(self) -> bool {
        matches!(self, Self::UserPromptSubmit | Self::PreToolUse | Self::Stop | Self::TaskCompleted)
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Hook {
    pub event: Event,
    pub matcher: String,
    pub command: String,
    timeout: f64,
    #[serde(skip)]
    pattern: Matcher,
}

impl Hook {
    /// `subject` is what the event is about, such as a tool's name. With none, the matcher has no say.
    pub fn applies_to(&self, event: Event, subject: Option<&str>) -> bool {
        self.event == event && subject.is_none_or(|subject| self.pattern.matches(subject))
    }

    pub(crate) fn timeout(&self) -> Duration {
        Duration::from_secs_f64(self.timeout)
    }
}

// A misspelt `matcher` would run a hook for every tool, so unknown keys are refused here.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Group {
    matcher: Option<String>,
    hooks: Vec<Entry>,
    #[serde(rename = "description")]
    _description: Option<Value>,
}

#[derive(Deserialize)]
struct Entry {
    #[serde(rename = "type")]
    kind: Option<String>,
    command: Option<String>,
    #[serde(default)]
    timeout: Value,
}

/// The error completes "cannot use FILE: ".
pub fn parse(bytes: &[u8]) -> Result<Vec<Hook>, String> {
    let mut file = collie_host::versioned_object(bytes)?;
    let events = match file.shift_remove("hooks") {
        Some(Value::Object(events)) => events,
        None if file.is_empty() => return Ok(Vec::new()),
        _ => return Err("it needs a `hooks` object, with a list for each event".into()),
    };
    let mut hooks = Vec::new();
    for (name, groups) in events {
        let event = Event::deserialize(Value::from(name))
            .map_err(|error| error.to_string().replace("variant", "event"))?;
        let under_event = |cause: String| format!("under {event}, {cause}");
        for group in Vec::<Group>::deserialize(groups).map_err(|error| under_event(error.to_string()))? {
            let matcher = group.matcher.unwrap_or_default();
            for entry in group.hooks {
                hooks.push(hook(event, matcher.trim(), entry).map_err(under_event)?);
            }
        }
    }
    Ok(hooks)
}

fn hook(event: Event, matcher: &str, entry: Entry) -> Result<Hook, String> {
    if let Some(kind) = entry.kind.filter(|kind| kind != "command") {
        return Err(format!("a hook has the type `{kind}`, and the only type is `command`"));
    }
    let command =
        entry.command.filter(|command| !command.trim().is_empty()).ok_or("a hook has no `command`")?;
    let written = entry.timeout;
    let timeout =
        if written.is_null() { Some(DEFAULT_TIMEOUT_S) } else { collie_host::json_number(&written) };
    let timeout = timeout.filter(|seconds| *seconds > 0.0 && *seconds <= MAX_TIMEOUT_S).ok_or_else(|| {
        format!("the timeout {written} must be in seconds, above 0 and at most {MAX_TIMEOUT_S}")
    })?;
    Ok(Hook { event, matcher: matcher.into(), command, timeout, pattern: Matcher::new(matcher)? })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(event: &str, entry: &str) -> Result<Vec<Hook>, String> {
        parse(format!("\u{feff}{{\"hooks\": {{\"{event}\": [{{\"hooks\": [{entry}]}}]}}}}\r\n").as_bytes())
    }

    #[test]
    fn every_event_parses_and_four_can_block() {
        let names = "SessionStart UserPromptSubmit PreToolUse PostToolUse PostToolUseFailure Stop SessionEnd \
                     TaskCreated TaskCompleted Notification";
        let events = names.split(' ').map(|name| file(name, r#"{"command": "true"}"#).unwrap()[0].event);
        let blocking: Vec<String> =
            events.filter(|event| event.can_block()).map(|event| event.to_string()).collect();
        assert_eq!(blocking, ["UserPromptSubmit", "PreToolUse", "Stop", "TaskCompleted"]);
    }

    #[test]
    fn a_timeout_may_be_quoted() {
        let hooks = file("Stop", r#"{"command": "true", "timeout": "10"}"#).unwrap();
        assert_eq!(hooks[0].timeout(), Duration::from_secs(10));
    }

    #[test]
    fn a_mistake_is_named() {
        for (event, entry, cause) in [
            ("PreTool", r#"{"command": "true"}"#, "unknown event `PreTool`"),
            ("Stop", r#"{"type": "prompt"}"#, "the type `prompt`"),
            ("Stop", r#"{"command": " "}"#, "no `command`"),
            ("Stop", r#"{"command": "true", "timeout": 5000}"#, "at most 600"),
        ] {
            let error = file(event, entry).unwrap_err();
            assert!(error.contains(cause), "{error}");
        }
        assert!(parse(br#"{"Stop": []}"#).unwrap_err().contains("`hooks` object"));
        assert!(parse(br#"{"version": 2, "hooks": {}}"#).unwrap_err().contains("newer"));
    }
}
