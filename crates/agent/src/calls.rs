//! Runs the calls of one reply.

use collie_protocol::{Block, Control, EventKind, Halt, Message, Stop, ToolCall, ToolOutput, ToolResult};
use futures_util::future::join_all;

use crate::delegate::{self, Delegate};
use crate::repetition::{LoopDetector, Progress, STOP_AT};
use crate::{Agent, toolbox};

const NUDGE: &str = "You are repeating a call and getting the same result. Try something different, or if the \
                     task cannot be done, reply with BLOCKED: and the reason.";

impl Agent {
    /// Neighbouring calls that only read run side by side, and so do delegates. Any other call runs alone.
    pub(crate) async fn run_calls(
        &mut self,
        calls: &[ToolCall],
        detector: &mut LoopDetector,
        control: &dyn Control,
    ) -> Result<(), Halt> {
        let calls: Vec<ToolCall> = calls.iter().map(|call| self.unwrapped(call)).collect();
        let mut progress = Progress::Moving;
        let mut previous = None;
        let batches: Vec<&[ToolCall]> = calls.chunk_by(|a, b| self.run_together([a, b])).collect();
        for batch in batches {
            let prepared: Vec<ToolCall> =
                batch.iter().map(|call| unless_repeated(call, previous.replace(call))).collect();
            prepared.iter().for_each(|call| self.toolbox.load(&call.name));
            let outputs = join_all(prepared.iter().map(|call| self.run_call(call, control))).await;
            for (call, output) in batch.iter().zip(outputs) {
                let output = output?;
                progress = progress.max(detector.observe(call, &output));
                self.conversation.push(Message::result(ToolResult::of(call, output)));
            }
        }
        match progress {
            Progress::Moving => Ok(()),
            Progress::Repeating => {
                control.emit(EventKind::notice("the model is repeating itself; telling it so"));
                self.say(Message::user(NUDGE), control)
            }
            Progress::Stuck => Err(Halt::new(
                Stop::Stuck,
                format!(
                    "the model made the same call, with the same result, {STOP_AT} times. Resume with a hint."
                ),
            )),
        }
    }

    /// A reply is stored and shown before its calls run, so this has to come first.
    pub(crate) async fn mask_passwords(&self, reply: &mut Message, control: &dyn Control) {
        for block in &mut reply.blocks {
            let Block::Call(call) = block else { continue };
            let ToolCall { name, args, .. } = self.unwrapped(call);
            control.mask_passwords(&mut call.args, &self.toolbox.find(&name).passwords(&args).await);
        }
    }

    /// A call that came by way of `load_tools` runs under its own name, so policy and hooks see what it is.
    fn unwrapped(&self, call: &ToolCall) -> ToolCall {
        let prefix = self.conversation.prefix.as_ref();
        let is_loaded =
            |inner: &ToolCall| prefix.is_some_and(|prefix| prefix.told_tool(&inner.name).is_some());
        toolbox::call_within(call).filter(is_loaded).unwrap_or_else(|| call.clone())
    }

    fn only_reads(&self, call: &ToolCall) -> bool {
        self.toolbox.find(&call.name).effect(&call.args).is_ok_and(|effect| effect.is_read_only())
    }

    fn run_together(&self, calls: [&ToolCall; 2]) -> bool {
        calls.iter().all(|call| call.name == delegate::NAME) || calls.iter().all(|call| self.only_reads(call))
    }

    async fn run_call(&self, call: &ToolCall, control: &dyn Control) -> Result<ToolOutput, Halt> {
        if call.name == delegate::NAME && self.toolbox.can_delegate {
            return control.call(&Delegate { parent: self, control, call_id: &call.id }, call).await;
        }
        control.call(self.toolbox.fetch(&call.name, control.cancel()).await.as_ref(), call).await
    }
}

/// Small models stutter, sending one call several times over. It runs once.
fn unless_repeated(call: &ToolCall, previous: Option<&ToolCall>) -> ToolCall {
    let repeated =
        previous.is_some_and(|previous| (&previous.name, &previous.args) == (&call.name, &call.args));
    let fault =
        call.fault.clone().or_else(|| repeated.then(|| "this repeats the call before it; not run.".into()));
    ToolCall { fault, ..call.clone() }
}
