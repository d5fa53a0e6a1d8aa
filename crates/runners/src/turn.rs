//! One turn of an external worker, in Collie's terms: events, journal entries and charges to the budget.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::time::Instant;

use collie_protocol::text::{abridge, one_line};
use collie_protocol::{
    Block, CallSummary, Control, Effect, EventKind, Halt, Message, Money, Role, ToolCall, ToolKind,
    ToolResult, Usage,
};
use serde_json::{Value, json};

use crate::edits::Watched;
use crate::kind::Vendor;
use crate::memory::{Memory, Thread};
use crate::pipe::{Ended, Pipe};
use crate::{Admitted, Setup};

const MAX_OUTPUT_BYTES: usize = 30_000;
const MAX_SKIP_NOTICES: usize = 5;

pub(crate) struct Turn<'a> {
    pub worker: &'a Admitted,
    pub setup: &'a Setup,
    pub memory: &'a mut Memory,
    pub control: &'a dyn Control,
    pub pipe: Pipe,
    /// The last error that the program mentioned, in case it then goes without a word.
    pub complaint: Option<String>,
    pub(crate) watched: HashMap<String, Vec<Watched>>,
    calls: HashMap<String, (ToolCall, Instant)>,
    skipped: HashSet<String>,
    answer: String,
    streamed: bool,
    /// The budget has agreed to the request that is now being made.
    admitted: bool,
    charged: bool,
    stopping: bool,
}

impl<'a> Turn<'a> {
    pub fn new(
        worker: &'a Admitted,
        setup: &'a Setup,
        memory: &'a mut Memory,
        control: &'a dyn Control,
        pipe: Pipe,
    ) -> Self {
        let (complaint, watched, calls, skipped, answer, streamed, charged, stopping) = Default::default();
        Self {
            worker,
            setup,
            memory,
            control,
            pipe,
            complaint,
            watched,
            calls,
            skipped,
            answer,
            streamed,
            admitted: true,
            charged,
            stopping,
        }
    }

    pub fn thread(&self) -> Option<&str> {
        self.memory.thread_id()
    }

    pub fn set_thread(&mut self, id: &str) -> Result<(), Halt> {
        if id.is_empty() || self.thread() == Some(id) {
            return Ok(());
        }
        self.memory.thread = Some(Thread::new(id, &self.setup.cwd));
        self.save()
    }

    pub fn set_length(&mut self, length: Option<u64>) -> Result<(), Halt> {
        self.memory
            .thread
            .iter_mut()
            .filter(|thread| !thread.forked)
            .for_each(|thread| thread.length = length);
        self.save()
    }

    fn save(&self) -> Result<(), Halt> {
        self.control.save_state(&json!(self.memory.thread).to_string())
    }

    pub fn set_model(&mut self, model: &str) -> Result<(), Halt> {
        if model.is_empty() {
            return Ok(());
        }
        self.memory.model = Some(model.into());
        // Claude Code and Pi have price lists of their own.
        let is_codex = self.worker.kind.facts().vendor == Vendor::Codex;
        if is_codex && self.setup.pricing.of(model).is_none() { self.go_on_unpriced() } else { Ok(()) }
    }

    /// Fails under a ceiling on cost, which could then never be reached.
    pub fn go_on_unpriced(&self) -> Result<(), Halt> {
        let model = self.memory.model.as_deref().unwrap_or("the model");
        self.setup.pricing.ceiling.map_or(Ok(()), |_| {
            Err(Halt::error(format!(
                "MAX_COST is set, but {model} has no known price. Set PRICE_INPUT and PRICE_OUTPUT, or limit \
                 the run with MAX_TOTAL_TOKENS instead."
            )))
        })
    }

    /// Asks the budget about the next request, unless it has been asked already.
    pub fn admit(&mut self) -> Result<(), Halt> {
        if !self.admitted && !self.stopping {
            self.control.admit(true)?;
            self.admitted = true;
        }
        Ok(())
    }

    pub fn cost_of(&self, usage: &Usage) -> Option<Money> {
        let model = self.memory.model.as_deref().unwrap_or_default();
        Some(self.setup.pricing.of(model)?.cost(usage))
    }

    pub fn spend(&mut self, usage: Usage, cost: Option<Money>) {
        self.control.spend(usage, cost);
        self.memory.cost = self.memory.cost.zip(cost).map(|(so_far, more)| so_far + more);
        (self.admitted, self.charged) = (false, true);
    }

    /// Charges what a thread's running total has grown by.
    pub fn spend_up_to(&mut self, total: Usage) -> Result<(), Halt> {
        let used = self.memory.thread.as_ref().map(|thread| thread.used).unwrap_or_default();
        let more = beyond(total, used);
        if more.total() > 0 {
            self.spend(more, self.cost_of(&more));
        }
        self.count_from(total)
    }

    /// Takes `total` as what the thread had used before this turn.
    pub fn count_from(&mut self, total: Usage) -> Result<(), Halt> {
        self.memory.thread.iter_mut().for_each(|thread| thread.used = total);
        self.save()
    }

    pub fn stream(&mut self, text: &str) {
        self.streamed = true;
        self.control.emit(EventKind::Text { text: text.into() });
    }

    pub fn think(&self, text: &str) {
        if !text.is_empty() {
            self.control.emit(EventKind::Thinking { text: text.into() });
        }
    }

    /// A whole message from the model. The last one is the answer.
    pub fn say(&mut self, text: &str) -> Result<(), Halt> {
        let streamed = std::mem::take(&mut self.streamed);
        if text.trim().is_empty() {
            return Ok(());
        }
        if !streamed {
            self.control.emit(EventKind::Text { text: text.into() });
        }
        self.answer = self.control.record(Message::assistant(text))?.text();
        Ok(())
    }

    /// Takes `text` as the answer, if the program's messages gave none.
    pub fn conclude(&mut self, text: &str) -> Result<(), Halt> {
        if self.answer.is_empty() { self.say(text) } else { Ok(()) }
    }

    pub fn record_call(&mut self, id: &str, name: &str, args: &Value) -> Result<ToolCall, Halt> {
        let call = ToolCall::new(id, name, if args.is_object() { args.clone() } else { json!({}) });
        self.answer.clear();
        self.control.record(Message { role: Role::Assistant, blocks: vec![Block::Call(call.clone())] })?;
        Ok(call)
    }

    /// A call that the program carries out itself. Saying so twice does no harm.
    pub fn start_call(&mut self, id: &str, name: &str, kind: ToolKind, args: &Value) -> Result<(), Halt> {
        if !self.calls.contains_key(id) {
            let call = self.record_call(id, name, args)?;
            self.control.begin_own_call(&call, kind)?;
            self.control.emit(EventKind::ToolStart {
                id: id.into(),
                name: name.into(),
                args: call.args.clone(),
                summary: CallSummary::guess(kind, &call.args),
            });
            self.calls.insert(id.into(), (call, Instant::now()));
        }
        Ok(())
    }

    pub fn finish_call(&mut self, id: &str, ok: bool, output: &str) -> Result<(), Halt> {
        self.end_call(id, ok, output, false)
    }

    /// A call that is left `in_doubt` stays on the list that `collie recovery` shows.
    fn end_call(&mut self, id: &str, ok: bool, output: &str, in_doubt: bool) -> Result<(), Halt> {
        let Some((ToolCall { id, name, args, .. }, started)) = self.calls.remove(id) else { return Ok(()) };
        let output = abridge(output, MAX_OUTPUT_BYTES).into_owned();
        let result = ToolResult { is_error: !ok, ..ToolResult::error(&id, &output) };
        if in_doubt {
            self.control.record(Message::result(result))?;
        } else {
            self.control.finish_own_call(result)?;
        }
        let edits = self.watched.remove(&id).filter(|_| ok).unwrap_or_default();
        let wall_ms = u64::try_from(started.elapsed().as_millis()).unwrap_or(u64::MAX);
        self.control.emit(EventKind::Tool {
            id,
            name,
            args,
            ok,
            result: one_line(&output, 160),
            output,
            wall_ms,
        });
        edits.into_iter().for_each(|file| self.control.emit(file.edit(&self.setup.root)));
        Ok(())
    }

    /// Puts an action to the policy. The inner error is the reason for refusing it.
    pub async fn permit(&mut self, tool: &str, effect: &Effect) -> Result<Result<(), String>, Halt> {
        if self.stopping {
            return Ok(Err("Collie is stopping this run.".into()));
        }
        let ruling = self.control.approve(tool, effect).await;
        if self.control.cancel().is_cancelled() {
            return Err(Halt::cancelled());
        }
        if ruling.is_ok() && !effect.is_read_only() {
            self.control.ready_to_write().await?;
        }
        Ok(ruling)
    }

    /// `path` as the programs read it: from the home folder after a `~`, or else from the working folder.
    pub fn resolve(&self, path: &str) -> PathBuf {
        self.setup.cwd.join(self.worker.machine.paths.expand(path))
    }

    pub fn notice(&self, text: &str) {
        self.control.emit(EventKind::notice(format!("{}: {}", self.worker.kind.key(), one_line(text, 300))));
    }

    pub fn retry(&self, attempt: &Value, max: &Value, delay_ms: &Value, error: &str) {
        let small = |number: &Value| number.as_u64().and_then(|number| number.try_into().ok()).unwrap_or(0);
        let delay_s = delay_ms.as_f64().unwrap_or_default() / 1000.0;
        let error = one_line(error, 300);
        self.control.emit(EventKind::Retry { attempt: small(attempt), max: small(max), delay_s, error });
    }

    /// Says once that something of this sort was passed over.
    pub fn skip(&mut self, sort: &str, example: &str) {
        if self.skipped.len() < MAX_SKIP_NOTICES && self.skipped.insert(sort.into()) {
            self.notice(format!("skipped {sort}: {example}").trim_end_matches([':', ' ']));
        }
    }

    pub fn skip_unknown(&mut self, kind: &str) {
        self.skip(&format!("a frame of unknown type `{}`", one_line(kind, 40)), "");
    }

    /// The program reported that its turn failed.
    pub fn failed(&mut self, cause: &str) -> Halt {
        self.stopping = true;
        let cause = if cause.trim().is_empty() { "it gave no reason" } else { cause.trim() };
        Halt::error(format!("{} failed: {}", self.worker.kind.key(), abridge(cause, 1000)))
    }

    pub async fn lost(&mut self, ended: &Ended) -> Halt {
        self.stopping = true;
        let mut cause = format!("{} {}", self.worker.kind.key(), self.pipe.explain(ended).await);
        if let Some(complaint) = &self.complaint {
            cause = format!("{}. Its last error: {}", cause.trim_end_matches('.'), one_line(complaint, 300));
        }
        Halt::error(cause)
    }

    /// False if the program has already failed or gone.
    pub fn begin_stopping(&mut self) -> bool {
        !std::mem::replace(&mut self.stopping, true)
    }

    /// Returns the answer.
    pub fn close(&mut self) -> String {
        for id in self.calls.keys().cloned().collect::<Vec<_>>() {
            // A journal that is failing stops the run at its next step.
            let unknown = "ERROR: outcome unknown. The worker stopped during this call.";
            let _ = self.end_call(&id, false, unknown, !self.control.cancel().is_cancelled());
        }
        if !self.charged {
            // It may have spent something without saying so, which is not the same as nothing.
            self.spend(Usage::default(), None);
        }
        self.answer.trim().into()
    }
}

/// How far `total` is past `part`.
pub(crate) fn beyond(total: Usage, part: Usage) -> Usage {
    Usage {
        input: total.input.saturating_sub(part.input),
        cache_read: total.cache_read.saturating_sub(part.cache_read),
        cache_write: total.cache_write.saturating_sub(part.cache_write),
        output: total.output.saturating_sub(part.output),
        estimated: false,
    }
}
