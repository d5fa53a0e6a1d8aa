//! What Claude Code asks of Collie while it works: a ruling on each call, leave to make its next request,
//! and the use of Collie's own tools.

use std::sync::Arc;

use collie_protocol::{Halt, Tool, ToolCall, ToolKind, ToolOutput};
use serde_json::{Value, json};

use super::ClaudeCode;
use crate::edits::Access;
use crate::pipe::Fields;
use crate::turn::Turn;

const BEFORE_CALL: &str = "PreToolUse";
const BEFORE_REQUEST: &str = "PostToolBatch";
/// A person may take any time to answer. This is about the longest that a timer in Node can wait.
const HOOK_TIMEOUT_S: u32 = 2_000_000;

/// Hooks see every call, where permission prompts would miss those that Claude Code thinks harmless.
pub(super) fn hooks() -> Value {
    let hook = |name: &str| json!([{"hookCallbackIds": [name], "timeout": HOOK_TIMEOUT_S}]);
    json!({BEFORE_CALL: hook(BEFORE_CALL), BEFORE_REQUEST: hook(BEFORE_REQUEST)})
}

/// The tool of Collie's that Claude Code knows as `name`.
pub(super) fn lent(turn: &Turn<'_>, name: &str) -> Option<Arc<dyn Tool>> {
    turn.setup.tools.iter().find(|tool| lent_as(tool.name()) == name).cloned()
}

/// Claude's models are used to this spelling.
fn lent_as(name: &str) -> &str {
    if name == "bash" { "Bash" } else { name }
}

impl ClaudeCode {
    pub fn take_steering(&mut self) -> Option<String> {
        Some(std::mem::take(&mut self.steering).join("\n\n")).filter(|words| !words.is_empty())
    }

    pub async fn answer(&mut self, turn: &mut Turn<'_>, frame: &Value) -> Result<(), Halt> {
        let request = &frame["request"];
        let answer = match (request["subtype"].text(), request["callback_id"].text()) {
            ("hook_callback", BEFORE_REQUEST) => {
                turn.admit()?;
                let words = self.take_steering().map(|words| format!("The user has just added: {words}"));
                Ok(words.map_or(json!({}), |words| {
                    json!({"hookSpecificOutput": {"hookEventName": BEFORE_REQUEST, "additionalContext": words}})
                }))
            }
            ("hook_callback", _) => {
                let call = &request["input"];
                let ruling =
                    rule(turn, call["tool_use_id"].text(), call["tool_name"].text(), &call["tool_input"]);
                let (decision, reason) =
                    ruling.await?.map_or_else(|reason| ("deny", reason), |()| ("allow", String::new()));
                Ok(json!({"hookSpecificOutput": {
                    "hookEventName": BEFORE_CALL,
                    "permissionDecision": decision,
                    "permissionDecisionReason": reason,
                }}))
            }
            // Claude Code asks again about files that it holds to be sensitive.
            ("can_use_tool", _) => {
                let (id, input) = (request["tool_use_id"].text(), &request["input"]);
                let is_ruled_on = turn.watched.contains_key(id);
                let ruling = if is_ruled_on {
                    Ok(())
                } else {
                    rule(turn, id, request["tool_name"].text(), input).await?
                };
                Ok(match ruling {
                    Ok(()) => json!({"behavior": "allow", "updatedInput": input}),
                    Err(reason) => json!({"behavior": "deny", "message": reason}),
                })
            }
            ("mcp_message", _) => {
                let message = &request["message"];
                let result = serve(turn, message["method"].text(), &message["params"]).await?;
                Ok(json!({"mcp_response": {"jsonrpc": "2.0", "id": message["id"].count(), "result": result}}))
            }
            (other, _) => Err(other),
        };
        let id = &frame["request_id"];
        let response = match answer {
            Ok(answer) => json!({"subtype": "success", "request_id": id, "response": answer}),
            Err(unknown) => {
                turn.skip_unknown(unknown);
                json!({"subtype": "error", "request_id": id, "error": "Collie does not offer this"})
            }
        };
        turn.pipe.send(&json!({"type": "control_response", "response": response}));
        Ok(())
    }
}

pub(super) fn kind_of(tool: &str) -> ToolKind {
    match tool {
        "Read" => ToolKind::Read,
        "Glob" | "Grep" | "WebSearch" => ToolKind::Search,
        "Write" | "Edit" => ToolKind::Edit,
        "WebFetch" => ToolKind::Fetch,
        "TodoWrite" => ToolKind::Plan,
        _ => ToolKind::Other,
    }
}

async fn rule(turn: &mut Turn<'_>, id: &str, tool: &str, input: &Value) -> Result<Result<(), String>, Halt> {
    let (path, access) = match tool {
        "Read" => (&input["file_path"], Access::Read),
        "Glob" => (&input["path"], Access::Read),
        "Grep" => (&input["path"], Access::Search),
        "Write" => (&input["file_path"], Access::Overwrite(input["content"].text())),
        "Edit" => (
            &input["file_path"],
            Access::Replace(vec![(input["old_string"].text(), input["new_string"].text())]),
        ),
        // Ruled on when it is run.
        _ if lent(turn, tool).is_some() => return Ok(Ok(())),
        _ => return Ok(Err(format!("{tool} is not available under Collie."))),
    };
    let ruling = turn.permit_access(id, tool, turn.resolve(path.text().trim()), access).await?;
    if ruling.is_err() {
        turn.watched.remove(id);
    }
    Ok(ruling)
}

/// The little of MCP that lending tools takes.
async fn serve(turn: &mut Turn<'_>, method: &str, params: &Value) -> Result<Value, Halt> {
    Ok(match method {
        "initialize" => json!({
            "protocolVersion": params["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "collie", "version": env!("CARGO_PKG_VERSION")},
        }),
        "tools/list" => {
            let specs = turn.setup.tools.iter().map(|tool| tool.spec()).map(|spec| {
                json!({"name": lent_as(&spec.name), "description": spec.description, "inputSchema": spec.parameters})
            });
            json!({"tools": specs.collect::<Vec<_>>()})
        }
        "tools/call" => {
            let (id, name) = (params["_meta"]["claudecode/toolUseId"].text(), params["name"].text());
            let call = ToolCall::new(id, name, params["arguments"].clone());
            let output = match lent(turn, name) {
                Some(tool) => turn.control.call(tool.as_ref(), &call).await?,
                None => ToolOutput::error(format!("there is no tool {name}.")),
            };
            json!({"content": [{"type": "text", "text": output.text}], "isError": output.is_error})
        }
        _ => json!({}),
    })
}
