//! Pi in RPC mode, with its file tools only. Those go anywhere, so an extension puts each call to Collie's
//! policy, and the whole program runs in Collie's sandbox.

use std::io::Read;
use std::path::PathBuf;
use std::{fs, io};

use async_trait::async_trait;
use collie_protocol::{Block, Halt, Message, Mode, Money, ToolKind, Usage};
use collie_sandbox::{Reach, Sandbox, SandboxError};
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::edits::Access;
use crate::kind::Vendor;
use crate::machine::KEY_VARIABLE;
use crate::pipe::{Fields, Invocation};
use crate::turn::Turn;
use crate::worker::{Dialect, External, Flow};
use crate::{Machine, Setup};

/// The task that has Pi compact its thread.
pub(crate) const COMPACT: &str = "/compact";
const GUARD: &str = include_str!("../helpers/pi_guard.mjs");
const FLAGS: &str = "--mode rpc --offline --tools read,edit,write,grep,find,ls --no-extensions --no-mcp \
                     --no-skills --no-prompt-templates --no-approve";
/// Events of these families mark progress that others report in full.
const NEEDS_NO_ANSWER: &[&str] = &[
    "agent_",
    "auto_retry_",
    "compaction_",
    "entry_",
    "message_",
    "queue_",
    "session_",
    "summarization_",
    "thinking_",
    "tool_",
    "turn_",
];

#[derive(Default)]
pub(crate) struct Pi {
    /// Held back until Pi has said which model it will use.
    task: Option<Value>,
    /// Pi is waiting for leave to make a request.
    is_waiting: bool,
    is_guarded: bool,
    failure: Option<String>,
    /// The session as it was when it was forked.
    fork_point: Option<NamedTempFile>,
}

/// Holds Pi's sessions, and its configuration when it is sent to a route.
fn folder(machine: &Machine) -> PathBuf {
    machine.folder().join("pi")
}

fn guard(machine: &Machine) -> PathBuf {
    machine.folder().join("pi-guard").join("guard.mjs")
}

/// Writes the guard, unless it is there already.
fn prepare(machine: &Machine) -> io::Result<()> {
    collie_host::create_private_dir(&folder(machine))?;
    if fs::read(guard(machine)).is_ok_and(|present| present == GUARD.as_bytes()) {
        return Ok(());
    }
    collie_host::write_private(&guard(machine), GUARD.as_bytes())
}

/// Unlike a command, Pi needs the network and its own folders in every mode.
pub(crate) fn sandbox(machine: &Machine, setup: &Setup) -> Result<Option<Sandbox>, SandboxError> {
    let Some(mut reach) = setup.reach.clone() else { return Ok(None) };
    // A failure here is met again, and reported, when Pi is started.
    let _ = prepare(machine);
    reach.writable.push(reach.root.clone());
    if setup.mode == Mode::Plan {
        reach.readable.append(&mut reach.writable);
    }
    reach.readable.extend(guard(machine).parent().map(PathBuf::from));
    reach.writable.extend(machine.route.is_none().then(|| machine.folder_of(Vendor::Pi)));
    Sandbox::prepare(&Reach { root: folder(machine), read_only: false, network: true, ..reach })
}

#[async_trait]
impl Dialect for Pi {
    fn invocation(&mut self, external: &External, _prompt: &Message) -> io::Result<Invocation> {
        let External { worker, setup, memory, .. } = external;
        let machine = &worker.machine;
        prepare(machine)?;
        let mut invocation = Invocation::new(&worker.program.path, machine.environment_for(Vendor::Pi));
        // Node would keep this in the temp folder, which a sandbox may have to move for each run.
        invocation.environment.set("NODE_COMPILE_CACHE", folder(machine).join("cache"));
        let mut model = setup.model.clone();
        if let Some(route) = &machine.route {
            let id = model.unwrap_or_else(|| "default".into());
            let free = json!({"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0});
            let provider = json!({
                "baseUrl": route.base_url,
                "apiKey": format!("${KEY_VARIABLE}"),
                "api": "openai-completions",
                "models": [{
                    "id": id, "name": id, "reasoning": setup.effort.is_some(), "input": ["text", "image"],
                    "cost": free, "contextWindow": 128_000, "maxTokens": 16_000,
                }],
            });
            invocation.environment.set("COLLIE_ROUTE", provider.to_string());
            invocation.environment.set(KEY_VARIABLE, route.key());
            invocation.environment.set(Vendor::Pi.folder().0, folder(machine).join("agent"));
            model = Some(format!("collie/{id}"));
        }
        invocation
            .args(FLAGS.split_whitespace())
            .option("--extension", Some(guard(machine)))
            .option("--session-dir", Some(folder(machine).join("sessions")))
            .option("--append-system-prompt", Some(setup.instructions()))
            .option("--model", model)
            .option("--thinking", setup.effort.map(|effort| effort.into_str()));
        match (memory.thread_id(), memory.thread.as_ref().filter(|thread| thread.forked)) {
            (Some(file), Some(thread)) => {
                let mut copy = NamedTempFile::with_suffix_in(".jsonl", folder(machine))?;
                io::copy(&mut fs::File::open(file)?.take(thread.length.unwrap_or_default()), &mut copy)?;
                invocation.option("--fork", Some(self.fork_point.insert(copy).path()))
            }
            (file, _) => invocation.option("--session", file),
        };
        Ok(invocation)
    }

    async fn begin(&mut self, turn: &mut Turn<'_>, prompt: Message) -> Result<(), Halt> {
        let images = prompt.blocks.iter().filter_map(|block| match block {
            Block::Image(image) => {
                Some(json!({"type": "image", "data": image.base64, "mimeType": image.media_type}))
            }
            _ => None,
        });
        let text = prompt.text();
        self.task = Some(match argument_of(COMPACT, &text) {
            Some(focus) => json!({"type": "compact", "customInstructions": focus}),
            None => json!({"type": "prompt", "message": text, "images": images.collect::<Vec<_>>()}),
        });
        turn.pipe.send(&json!({"type": "get_state"}));
        Ok(())
    }

    async fn hear(&mut self, turn: &mut Turn<'_>, frame: &Value) -> Result<Flow, Halt> {
        let id = frame["toolCallId"].text();
        match frame["type"].text() {
            "response" => return self.answered(turn, frame),
            "extension_ui_request" => self.asked(turn, frame).await?,
            "extension_error" => return Err(turn.failed(frame["error"].text())),
            "message_update" => {
                match (&frame["assistantMessageEvent"], frame["assistantMessageEvent"]["type"].text()) {
                    (event, "text_delta") => turn.stream(event["delta"].text()),
                    (event, "thinking_delta") => turn.think(event["delta"].text()),
                    _ => {}
                }
            }
            "message_end" if frame["message"]["role"] == "assistant" => {
                self.replied(turn, &frame["message"])?
            }
            "tool_execution_start" => turn.start_call(
                id,
                frame["toolName"].text(),
                kind_of(frame["toolName"].text()),
                &frame["args"],
            )?,
            "tool_execution_end" => {
                turn.finish_call(id, frame["isError"] != true, &frame["result"]["content"].prose())?
            }
            "auto_retry_start" => {
                turn.retry(
                    &frame["attempt"],
                    &frame["maxAttempts"],
                    &frame["delayMs"],
                    frame["errorMessage"].text(),
                );
            }
            "compaction_end" if frame["result"].is_object() => {
                charge(turn, &frame["result"]["usage"]);
                turn.notice("compacted its context");
            }
            "agent_settled" => {
                return self.failure.take().map_or(Ok(Flow::Finished), |cause| Err(turn.failed(&cause)));
            }
            other if NEEDS_NO_ANSWER.iter().any(|family| other.starts_with(family)) => {}
            other => turn.skip_unknown(other),
        }
        Ok(Flow::Working)
    }

    fn is_steerable(&self) -> bool {
        self.is_guarded
    }

    fn steer(&mut self, turn: &mut Turn<'_>, text: &str) {
        let (kind, message) =
            argument_of("/follow-up", text).map_or(("steer", text), |rest| ("follow_up", rest));
        turn.pipe.send(&json!({"type": kind, "message": message}));
    }

    fn settle(&mut self, turn: &mut Turn<'_>) {
        let length = turn.thread().and_then(|file| fs::metadata(file).ok()).map(|file| file.len());
        // A journal that is failing stops the run at its next step.
        let _ = turn.set_length(length);
    }

    fn interrupt(&self, _turn: &Turn<'_>) -> Option<Value> {
        (self.is_guarded && !self.is_waiting).then(|| json!({"type": "abort"}))
    }
}

impl Pi {
    fn answered(&mut self, turn: &mut Turn<'_>, frame: &Value) -> Result<Flow, Halt> {
        if frame["success"] != true {
            return Err(turn.failed(frame["error"].text()));
        }
        match frame["command"].text() {
            "get_state" => {
                let (state, model) = (&frame["data"], &frame["data"]["model"]);
                turn.set_thread(state["sessionFile"].text())?;
                turn.set_model(&match model["provider"].text() {
                    "collie" | "" => model["id"].text().to_owned(),
                    provider => format!("{provider}/{}", model["id"].text()),
                })?;
                self.task.take().iter().for_each(|task| turn.pipe.send(task));
            }
            "compact" => return turn.say(frame["data"]["summary"].text()).map(|()| Flow::Finished),
            _ => {}
        }
        Ok(Flow::Working)
    }

    async fn asked(&mut self, turn: &mut Turn<'_>, frame: &Value) -> Result<(), Halt> {
        let ruling = match frame["title"].text() {
            "collie:request" => {
                (self.is_guarded, self.is_waiting) = (true, true);
                turn.admit()?;
                if turn.memory.cost.is_none() {
                    turn.go_on_unpriced()?;
                }
                self.is_waiting = false;
                Ok(())
            }
            "collie:call" => {
                rule(turn, &serde_json::from_str(frame["placeholder"].text()).unwrap_or_default()).await?
            }
            _ => return Ok(()),
        };
        let value = ruling.map_or_else(|reason| format!("DENIED: {reason}"), |()| "allow".into());
        turn.pipe.send(&json!({"type": "extension_ui_response", "id": frame["id"], "value": value}));
        Ok(())
    }

    fn replied(&mut self, turn: &mut Turn<'_>, message: &Value) -> Result<(), Halt> {
        charge(turn, &message["usage"]);
        self.failure = match message["stopReason"].text() {
            reason @ ("error" | "aborted") => Some(message["errorMessage"].as_str().unwrap_or(reason).into()),
            _ => None,
        };
        turn.complaint.clone_from(&self.failure);
        turn.say(&message["content"].prose())
    }
}

fn kind_of(tool: &str) -> ToolKind {
    match tool {
        "read" | "ls" => ToolKind::Read,
        "grep" | "find" => ToolKind::Search,
        "write" | "edit" => ToolKind::Edit,
        _ => ToolKind::Other,
    }
}

async fn rule(turn: &mut Turn<'_>, call: &Value) -> Result<Result<(), String>, Halt> {
    let (tool, input) = (call["toolName"].text(), &call["input"]);
    let access = match tool {
        "read" | "find" | "ls" => Access::Read,
        "grep" => Access::Search,
        "write" => Access::Overwrite(input["content"].text()),
        "edit" => Access::Replace(
            input["edits"]
                .items()
                .iter()
                .map(|edit| (edit["oldText"].text(), edit["newText"].text()))
                .collect(),
        ),
        _ => return Ok(Err(format!("{tool} is not available under Collie."))),
    };
    turn.permit_access(call["toolCallId"].text(), tool, turn.resolve(input["path"].text()), access).await
}

fn charge(turn: &mut Turn<'_>, tokens: &Value) {
    let usage = Usage {
        input: tokens["input"].count(),
        cache_read: tokens["cacheRead"].count(),
        cache_write: tokens["cacheWrite"].count(),
        output: tokens["output"].count(),
        estimated: false,
    };
    // Pi says 0 for a model that it has no price for.
    let reported = tokens["cost"]["total"].as_f64().filter(|dollars| *dollars > 0.0).map(Money::from);
    if usage.total() > 0 {
        turn.spend(usage, turn.cost_of(&usage).or(reported));
    }
}

/// What follows `command`, if `text` starts with that word.
fn argument_of<'a>(command: &str, text: &'a str) -> Option<&'a str> {
    let rest = text.trim().strip_prefix(command)?;
    (rest.is_empty() || rest.starts_with(char::is_whitespace)).then(|| rest.trim())
}
