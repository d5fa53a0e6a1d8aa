//! Codex's app server: JSON-RPC over stdio. The sidecar around the Python SDK speaks the same frames.

use std::io;

use async_trait::async_trait;
use collie_protocol::{Block, Effect, Halt, Message, Mode};
use serde_json::{Map, Value, json};

use super::items::{Items, script, usage};
use crate::edits::Watched;
use crate::pipe::{Fields, Invocation};
use crate::turn::Turn;
use crate::worker::{Dialect, External, Flow};
use crate::{Kind, Setup};

const SIDECAR: &str = include_str!("../../helpers/codex_sdk.py");
const METHOD_NOT_FOUND: i32 = -32601;

/// Each request is made at most once at a time, so its method serves as its id.
#[derive(Default)]
pub(crate) struct AppServer {
    items: Items,
    input: Vec<Value>,
    turn_id: Option<String>,
    /// The model's last item was a message, so the turn may need no further request.
    has_answered: bool,
}

#[async_trait]
impl Dialect for AppServer {
    fn invocation(&mut self, external: &External, _prompt: &Message) -> io::Result<Invocation> {
        let External { worker, setup, .. } = external;
        let command: &[&str] =
            if worker.kind == Kind::CodexSdk { &["-I", "-c", SIDECAR] } else { &["app-server"] };
        let mut invocation = super::invocation(worker, setup, command);
        invocation.option("-c", Some(distrust(setup)));
        Ok(invocation)
    }

    async fn begin(&mut self, turn: &mut Turn<'_>, prompt: Message) -> Result<(), Halt> {
        self.input = vec![json!({"type": "text", "text": prompt.text()})];
        self.input.extend(prompt.blocks.iter().filter_map(|block| match block {
            Block::Image(image) => Some(
                json!({"type": "image", "url": format!("data:{};base64,{}", image.media_type, image.base64)}),
            ),
            _ => None,
        }));
        if let Some(file) = turn.worker.standing_rules().filter(|_| turn.setup.mode != Mode::Auto) {
            turn.notice(&format!(
                "commands get no network, since Codex does not ask about those that {} allows",
                file.display()
            ));
        }
        let client = json!({"name": "collie", "version": env!("CARGO_PKG_VERSION")});
        turn.pipe.send(&request("initialize", json!({"clientInfo": client})));
        Ok(())
    }

    async fn hear(&mut self, turn: &mut Turn<'_>, frame: &Value) -> Result<Flow, Halt> {
        match (frame["method"].as_str(), frame.get("id")) {
            (Some(method), None) => return self.notified(turn, method, &frame["params"]),
            (Some(method), Some(id)) => {
                let reply = match self.is_approved(turn, method, &frame["params"]).await? {
                    Some(yes) => {
                        json!({"id": id, "result": {"decision": if yes { "accept" } else { "decline" }}})
                    }
                    None => {
                        turn.skip_unknown(method);
                        json!({"id": id, "error": {"code": METHOD_NOT_FOUND, "message": "Collie does not offer this"}})
                    }
                };
                turn.pipe.send(&reply);
            }
            (None, Some(id)) => self.answered(turn, id.text(), frame)?,
            (None, None) => turn.skip_unknown(frame["type"].text()),
        }
        Ok(Flow::Working)
    }

    fn is_steerable(&self) -> bool {
        self.turn_id.is_some()
    }

    fn steer(&mut self, turn: &mut Turn<'_>, text: &str) {
        let input = json!([{"type": "text", "text": text}]);
        let params = json!({"threadId": turn.thread(), "expectedTurnId": self.turn_id, "input": input});
        turn.pipe.send(&request("turn/steer", params));
    }

    fn interrupt(&self, turn: &Turn<'_>) -> Option<Value> {
        Some(request("turn/interrupt", json!({"threadId": turn.thread(), "turnId": self.turn_id.as_ref()?})))
    }
}

impl AppServer {
    fn answered(&mut self, turn: &mut Turn<'_>, method: &str, frame: &Value) -> Result<(), Halt> {
        let (result, error) = (&frame["result"], frame["error"]["message"].as_str());
        match (method, error) {
            ("turn/steer", Some(_)) => turn.notice("the turn ended before your message reached it"),
            ("turn/interrupt", _) => {}
            (_, Some(error)) => return Err(turn.failed(&format!("{method}: {error}"))),
            ("initialize", _) => {
                turn.pipe.send(&json!({"method": "initialized"}));
                turn.pipe.send(&request("config/read", json!({"cwd": turn.setup.cwd.to_string_lossy()})));
            }
            ("config/read", _) => {
                let opening = open_thread(turn, &result["config"]);
                turn.pipe.send(&opening);
            }
            ("thread/start" | "thread/resume", _) => {
                let is_confined = result["activePermissionProfile"]["id"] == super::PROFILE;
                if super::is_confined(turn.worker, turn.setup) && !is_confined {
                    return Err(turn.failed("it did not take Collie's sandbox. Look at its config.toml."));
                }
                turn.set_thread(result["thread"]["id"].text())?;
                turn.set_model(result["model"].text())?;
                let params = json!({"threadId": turn.thread(), "input": std::mem::take(&mut self.input)});
                turn.pipe.send(&request("turn/start", params));
            }
            ("turn/start", _) => self.turn_id = result["turn"]["id"].as_str().map(str::to_owned),
            _ => {}
        }
        Ok(())
    }

    fn notified(&mut self, turn: &mut Turn<'_>, method: &str, params: &Value) -> Result<Flow, Halt> {
        match method {
            "item/started" => {
                turn.admit()?;
                self.has_answered = params["item"]["type"] == "agentMessage";
                self.items.started(turn, &params["item"])?;
            }
            "item/completed" => self.items.completed(turn, &params["item"])?,
            "item/agentMessage/delta" => turn.stream(params["delta"].text()),
            "item/reasoning/summaryTextDelta" => turn.think(params["delta"].text()),
            "thread/tokenUsage/updated" => {
                let total = usage(&params["tokenUsage"]["total"]);
                // A resumed thread first repeats its last figures.
                if self.turn_id.as_deref() != Some(params["turnId"].text()) {
                    turn.count_from(total)?;
                } else {
                    turn.spend_up_to(total)?;
                    if !self.has_answered {
                        turn.admit()?;
                    }
                }
            }
            "model/rerouted" => turn.set_model(params["toModel"].text())?,
            "error" => {
                let message = params["error"]["message"].text();
                if params["willRetry"] == true {
                    turn.notice(message);
                }
                turn.complaint = Some(message.into());
            }
            "turn/completed" => {
                return match params["turn"]["status"].text() {
                    "completed" => Ok(Flow::Finished),
                    status => Err(turn.failed(params["turn"]["error"]["message"].as_str().unwrap_or(status))),
                };
            }
            // There are scores of others, and none needs an answer.
            _ => {}
        }
        Ok(Flow::Working)
    }

    /// None if `method` is not a request for approval.
    async fn is_approved(
        &self,
        turn: &mut Turn<'_>,
        method: &str,
        params: &Value,
    ) -> Result<Option<bool>, Halt> {
        let (tool, effects): (_, Vec<Effect>) = match method {
            "item/commandExecution/requestApproval" => {
                // Codex gives a reason only when it wants more than the sandbox allows.
                let unconfined = params["reason"].is_string();
                let command = params["command"].as_str().map(script);
                ("bash", command.map(|command| Effect::Command { command, unconfined }).into_iter().collect())
            }
            "item/fileChange/requestApproval" => {
                let files = turn.watched.get(&self.items.call_id(&params["itemId"]));
                ("apply_patch", files.into_iter().flatten().map(Watched::effect).collect())
            }
            _ => return Ok(None),
        };
        for effect in &effects {
            if turn.permit(tool, effect).await?.is_err() {
                return Ok(Some(false));
            }
        }
        Ok(Some(!effects.is_empty()))
    }
}

/// Left to itself, the app server records the folder as trusted in the user's configuration. It then starts
/// the project's own MCP servers outside any sandbox, and lets the project's rules skip approval.
fn distrust(setup: &Setup) -> String {
    let folders = setup.cwd.ancestors().map(|folder| super::quoted(&folder.to_string_lossy()));
    let entries: Vec<String> =
        folders.map(|folder| format!("{folder}={{trust_level=\"untrusted\"}}")).collect();
    format!("projects={{{}}}", entries.join(","))
}

fn open_thread(turn: &Turn<'_>, config: &Value) -> Value {
    // The app server reads the user's configuration, and its MCP servers can only be turned off by name.
    let names = config["mcp_servers"].as_object().into_iter().flat_map(Map::keys);
    let servers: Map<String, Value> = names.map(|name| (name.clone(), json!({"enabled": false}))).collect();
    let mut params = json!({
        "cwd": turn.setup.cwd.to_string_lossy(),
        "approvalPolicy": if turn.worker.kind.can_ask() { "untrusted" } else { "never" },
        "approvalsReviewer": "user",
        // Codex reads no AGENTS.md in a project that it does not trust.
        "developerInstructions": turn.setup.instructions_and_rules(),
        "model": turn.setup.model,
        "modelProvider": config["model_provider"],
        "config": {"mcp_servers": servers},
    });
    let Some(thread) = turn.thread() else { return request("thread/start", params) };
    params["threadId"] = thread.into();
    params["excludeTurns"] = true.into();
    request("thread/resume", params)
}

fn request(method: &str, params: Value) -> Value {
    json!({"id": method, "method": method, "params": params})
}
