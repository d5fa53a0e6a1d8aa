//! The items of a Codex turn. `exec` spells their names in snake case, and the app server in camel case.

use std::time::{SystemTime, UNIX_EPOCH};

use collie_protocol::{Halt, ToolKind, Usage};
use serde_json::{Value, json};

use crate::edits::{Watched, diff};
use crate::pipe::Fields;
use crate::turn::Turn;

pub(super) struct Items {
    /// Codex numbers its items afresh in each process, and a call's id must be unique in the session.
    prefix: String,
}

impl Default for Items {
    fn default() -> Self {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        Self { prefix: format!("{:x}", now.as_millis()) }
    }
}

impl Items {
    pub fn call_id(&self, id: &Value) -> String {
        format!("{}-{}", self.prefix, id.text())
    }

    pub fn started(&self, turn: &mut Turn<'_>, item: &Value) -> Result<(), Halt> {
        let id = self.call_id(&item["id"]);
        match item["type"].text() {
            "command_execution" | "commandExecution" => turn.start_call(
                &id,
                "bash",
                ToolKind::Execute,
                &json!({"command": script(item["command"].text())}),
            ),
            "file_change" | "fileChange" => {
                let changes = item["changes"].items();
                let files = changes.iter().flat_map(|change| watch(turn, change)).collect();
                turn.watched.entry(id.clone()).or_insert(files);
                let paths = changes.iter().map(|change| turn.resolve(change["path"].text()));
                let paths: Vec<String> = paths
                    .map(|path| path.strip_prefix(&turn.setup.cwd).unwrap_or(&path).display().to_string())
                    .collect();
                turn.start_call(&id, "apply_patch", ToolKind::Edit, &json!({"path": paths.join(", ")}))
            }
            _ => Ok(()),
        }
    }

    pub fn completed(&self, turn: &mut Turn<'_>, item: &Value) -> Result<(), Halt> {
        self.started(turn, item)?;
        let (id, status) = (self.call_id(&item["id"]), item["status"].text());
        match item["type"].text() {
            "agent_message" | "agentMessage" => return turn.say(item["text"].text()),
            "reasoning" => turn.think(item["text"].text()),
            "error" => turn.notice(item["message"].text()),
            "contextCompaction" => turn.notice("compacted its context"),
            _ => {}
        }
        let output = item["aggregated_output"].as_str().or(item["aggregatedOutput"].as_str());
        turn.finish_call(&id, status == "completed", output.unwrap_or(status))
    }
}

fn watch(turn: &Turn<'_>, change: &Value) -> Vec<Watched> {
    let path = turn.resolve(change["path"].text());
    let file = match (change["kind"]["type"].text(), change["diff"].as_str()) {
        ("add", Some(content)) => Watched::with_diff(path, diff("", content)),
        ("delete", Some(content)) => Watched::with_diff(path, diff(content, "")),
        (_, Some(hunks)) => Watched::with_diff(path, hunks.into()),
        (_, None) => Watched::now(path),
    };
    let moved = change["kind"]["move_path"].as_str().map(|path| Watched::now(turn.resolve(path)));
    [file].into_iter().chain(moved).collect()
}

/// The command that the model wrote, without the system shell that Codex wraps it in.
pub(super) fn script(command: &str) -> String {
    let is_shell = |program: &str| {
        let name = ["/bin/", "/usr/bin/"].iter().find_map(|folder| program.strip_prefix(folder));
        matches!(name, Some("bash" | "sh" | "zsh"))
    };
    match shlex::split(command).as_deref() {
        Some([shell, flag, script]) if is_shell(shell) && matches!(flag.as_str(), "-c" | "-lc") => {
            script.clone()
        }
        _ => command.into(),
    }
}

/// Codex counts cached tokens inside its input figure.
pub(super) fn usage(tokens: &Value) -> Usage {
    let figure = |snake: &str, camel: &str| tokens[snake].count().max(tokens[camel].count());
    let cache_read = figure("cached_input_tokens", "cachedInputTokens");
    let cache_write = figure("cache_write_input_tokens", "cacheWriteInputTokens");
    Usage {
        input: figure("input_tokens", "inputTokens").saturating_sub(cache_read).saturating_sub(cache_write),
        cache_read,
        cache_write,
        output: figure("output_tokens", "outputTokens"),
        estimated: false,
    }
}
