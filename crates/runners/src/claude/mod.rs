//! Claude Code, as `claude -p` with JSON in and out.

mod requests;

use std::io;

use async_trait::async_trait;
use collie_host::Environment;
use collie_protocol::{Billing, Block, Effort, Halt, Image, Message, Money, Stop, Usage};
use serde_json::{Value, json};

use self::requests::lent;
use crate::Machine;
use crate::kind::Vendor;
use crate::pipe::{Fields, Invocation};
use crate::turn::{Turn, beyond};
use crate::worker::{Dialect, External, Flow};

/// The list of tools leaves out sub-agents, schedules and the shell, for which Collie lends its own.
const FLAGS: &str = "-p --input-format stream-json --output-format stream-json --verbose \
    --include-partial-messages --tools Read,Edit,Write,Grep,Glob --permission-mode default \
    --permission-prompt-tool stdio --safe-mode --setting-sources= --strict-mcp-config \
    --disable-slash-commands --no-chrome";

const NEEDS_NO_ANSWER: &[&str] =
    &["control_cancel_request", "keep_alive", "rate_limit_event", "tool_progress", "tool_use_summary"];

#[derive(Default)]
pub(crate) struct ClaudeCode {
    /// Words from the user, for the next time that Claude Code waits on Collie.
    steering: Vec<String>,
    /// Held back until the hooks are in place.
    prompt: Option<Value>,
    /// What the reply now streaming has used.
    pending: Option<Usage>,
    /// Since the last result.
    charged: Usage,
    /// What the run had cost at the last result.
    settled: Option<Money>,
}

#[async_trait]
impl Dialect for ClaudeCode {
    fn invocation(&mut self, external: &External, _prompt: &Message) -> io::Result<Invocation> {
        let External { worker, setup, memory, .. } = external;
        let mut invocation =
            Invocation::new(&worker.program.path, environment(&worker.machine, setup.retries));
        // An `@path` in a prompt is read without a tool call, so no hook sees it.
        let unreadable: Vec<String> = setup
            .hidden
            .existing()
            .iter()
            .flat_map(|path| ["", "/**"].map(|beneath| format!("Read(/{}{beneath})", path.display())))
            .collect();
        // Collie's catalogue may lack a model that Claude Code has a price for, but gives only at the end.
        let left = setup.pricing.ceiling.filter(|_| setup.pricing.given.is_none()).map(|ceiling| {
            let micros = ceiling.micros.saturating_sub(memory.cost.unwrap_or_default().micros).max(1);
            f64::from(Money { micros }).to_string()
        });
        let servers = json!({"mcpServers": {"collie": {"type": "sdk", "name": "collie"}}});
        invocation
            .args(FLAGS.split_whitespace())
            .option("--settings", Some(json!({"permissions": {"deny": unreadable}}).to_string()))
            .option("--mcp-config", Some(servers.to_string()))
            .option("--model", setup.model.as_ref())
            .option("--effort", setup.effort.map(level))
            .option("--max-budget-usd", left)
            .option("--resume", memory.thread_id());
        Ok(invocation)
    }

    async fn begin(&mut self, turn: &mut Turn<'_>, prompt: Message) -> Result<(), Halt> {
        self.settled = turn.memory.cost;
        self.prompt = Some(user_frame(content(&prompt.blocks).into()));
        let instructions = turn.setup.instructions_and_rules();
        let request =
            json!({"subtype": "initialize", "hooks": requests::hooks(), "appendSystemPrompt": instructions});
        turn.pipe.send(&json!({"type": "control_request", "request_id": "start", "request": request}));
        Ok(())
    }

    async fn hear(&mut self, turn: &mut Turn<'_>, frame: &Value) -> Result<Flow, Halt> {
        match frame["type"].text() {
            "control_response" if frame["response"]["subtype"] == "error" => {
                return Err(turn.failed(frame["response"]["error"].text()));
            }
            "control_response" => self.prompt.take().iter().for_each(|prompt| turn.pipe.send(prompt)),
            "control_request" => self.answer(turn, frame).await?,
            "system" => system(turn, frame)?,
            "stream_event" => self.streamed(turn, &frame["event"])?,
            // An error comes dressed as a message from the model, and then again in the result.
            "assistant" if frame["error"].is_string() => {
                turn.complaint = Some(frame["message"]["content"].prose())
            }
            "assistant" => {
                for block in frame["message"]["content"].items() {
                    let (id, name) = (block["id"].text(), block["name"].text());
                    match block["type"].text() {
                        "text" => turn.say(block["text"].text())?,
                        "tool_use" if lent(turn, name).is_some() => {
                            turn.record_call(id, name, &block["input"]).map(drop)?
                        }
                        "tool_use" => turn.start_call(id, name, requests::kind_of(name), &block["input"])?,
                        _ => {}
                    }
                }
            }
            "user" => {
                for block in frame["message"]["content"].items() {
                    turn.finish_call(
                        block["tool_use_id"].text(),
                        block["is_error"] != true,
                        &block["content"].prose(),
                    )?;
                }
            }
            "result" => return self.finish(turn, frame),
            other if NEEDS_NO_ANSWER.contains(&other) => {}
            other => turn.skip_unknown(other),
        }
        Ok(Flow::Working)
    }

    fn is_steerable(&self) -> bool {
        self.prompt.is_none()
    }

    fn steer(&mut self, _turn: &mut Turn<'_>, text: &str) {
        self.steering.push(text.into());
    }

    fn settle(&mut self, turn: &mut Turn<'_>) {
        if let Some(usage) = self.pending.take() {
            turn.spend(usage, turn.cost_of(&usage));
            self.charged += usage;
        }
    }
}

impl ClaudeCode {
    fn streamed(&mut self, turn: &mut Turn<'_>, event: &Value) -> Result<(), Halt> {
        match event["type"].text() {
            "message_start" => {
                self.settle(turn);
                self.pending = Some(usage(&event["message"]["usage"], Usage::default()));
                turn.admit()?;
            }
            "content_block_delta" => match event["delta"]["text"].as_str() {
                Some(text) => turn.stream(text),
                None => turn.think(event["delta"]["thinking"].text()),
            },
            "message_delta" => self.pending = self.pending.map(|so_far| usage(&event["usage"], so_far)),
            "message_stop" => self.settle(turn),
            _ => {}
        }
        Ok(())
    }

    fn finish(&mut self, turn: &mut Turn<'_>, result: &Value) -> Result<Flow, Halt> {
        self.settle(turn);
        // Requests that were not streamed show only in this total.
        let counted = std::mem::take(&mut self.charged);
        let rest = beyond(usage(&result["usage"], Usage::default()), counted);
        if rest.total() > 0 {
            turn.spend(rest, turn.cost_of(&rest));
        }
        if let Some(total) = self.settled.zip(listed_cost(result)).map(|(before, more)| before + more)
            && turn.setup.pricing.given.is_none()
        {
            turn.memory.cost = Some(total);
            turn.control.restate_cost(total);
        }
        self.settled = turn.memory.cost;
        if result["subtype"] == "error_max_budget_usd" {
            let reached =
                Halt::new(Stop::Budget, "Claude Code reached MAX_COST. Raise it and resume to go on.");
            return turn.control.admit(false).and(Err(reached));
        }
        // A failed request still has the subtype `success`.
        if result["is_error"] == true || result["subtype"] != "success" {
            let errors = result["errors"].items().iter().map(Fields::text);
            let cause = result["result"].as_str().into_iter().chain(errors).next();
            return Err(turn.failed(cause.unwrap_or(result["subtype"].text())));
        }
        turn.conclude(result["result"].text())?;
        let Some(late) = self.take_steering() else { return Ok(Flow::Finished) };
        turn.admit()?;
        turn.pipe.send(&user_frame(late.into()));
        Ok(Flow::Working)
    }
}

/// What this turn cost, unless Claude Code had to guess at a price.
fn listed_cost(result: &Value) -> Option<Money> {
    let models = result["model_usage_since_last_result"].as_object().filter(|models| !models.is_empty())?;
    let costs =
        models.values().map(|model| model["costUSD"].as_f64().filter(|_| model["costBasis"] == "list"));
    costs.sum::<Option<f64>>().map(Money::from)
}

fn system(turn: &mut Turn<'_>, frame: &Value) -> Result<(), Halt> {
    match frame["subtype"].text() {
        "init" => {
            turn.set_thread(frame["session_id"].text())?;
            turn.set_model(frame["model"].text())?;
            let has_key = frame["apiKeySource"].as_str().is_some_and(|source| source != "none");
            if has_key && turn.worker.machine.route.is_none() {
                turn.memory.billing = Billing::ApiMetered;
            }
        }
        "api_retry" => {
            turn.retry(
                &frame["attempt"],
                &frame["max_retries"],
                &frame["retry_delay_ms"],
                frame["error"].text(),
            );
        }
        "compact_boundary" => turn.notice("compacted its context"),
        _ => {}
    }
    Ok(())
}

pub(crate) fn environment(machine: &Machine, retries: u32) -> Environment {
    let mut environment = machine.environment_for(Vendor::Claude);
    environment.set("CLAUDE_CODE_MAX_RETRIES", retries.to_string());
    // Collie's tools keep their own names, where they would be `mcp__collie__NAME`.
    environment.set("CLAUDE_AGENT_SDK_MCP_NO_PREFIX", "1");
    if let Some(route) = &machine.route {
        environment.set("ANTHROPIC_BASE_URL", route.base_url.strip_suffix("/v1").unwrap_or(&route.base_url));
        environment.set("ANTHROPIC_API_KEY", route.key());
    }
    environment
}

pub(crate) fn level(effort: Effort) -> &'static str {
    if effort == Effort::Off { "low" } else { effort.into_str() }
}

/// `so_far`, with whichever figures `tokens` brings up to date.
pub(crate) fn usage(tokens: &Value, so_far: Usage) -> Usage {
    Usage {
        input: tokens["input_tokens"].count().max(so_far.input),
        cache_read: tokens["cache_read_input_tokens"].count().max(so_far.cache_read),
        cache_write: tokens["cache_creation_input_tokens"].count().max(so_far.cache_write),
        output: tokens["output_tokens"].count().max(so_far.output),
        estimated: false,
    }
}

pub(crate) fn content(blocks: &[Block]) -> Vec<Value> {
    let blocks = blocks.iter().filter_map(|block| match block {
        Block::Text { text } => Some(json!({"type": "text", "text": text})),
        Block::Image(Image { media_type, base64 }) => Some(
            json!({"type": "image", "source": {"type": "base64", "media_type": media_type, "data": base64}}),
        ),
        _ => None,
    });
    blocks.collect()
}

fn user_frame(content: Value) -> Value {
    json!({"type": "user", "message": {"role": "user", "content": content}})
}
