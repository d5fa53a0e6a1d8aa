//! The runtime's side of [`Control`]: a worker's way to the budget, the policy and the journal.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use async_trait::async_trait;
use collie_protocol::text::{one_line, some_of};
use collie_protocol::{
    CancellationToken, Control, Effect, EventKind, FileEdit, Halt, Message, Money, Password, Role, Stop,
    Tool, ToolCall, ToolContext, ToolKind, ToolOutput, ToolResult, Usage,
};
use collie_sandbox::Permit;
use collie_tools::{Files, Jobs};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::RwLock;

use super::approval::{Approval, DECLINED};
use super::baseline::Baseline;
use super::buffers::Buffers;
use super::hooks::Hooks;
use super::log::Log;
use super::notes::Notes;
use crate::Steering;
use crate::budget::{Meter, Spending};
use crate::guard::RepositoryGuard;
use crate::oversight::Overseer;

const DECLINED_WITH_WORDS: &str = "the user declined this. Their own words follow.";

pub(crate) struct Controller {
    pub log: Arc<Log>,
    pub approval: Approval,
    pub baseline: Arc<Baseline>,
    pub guard: RepositoryGuard,
    pub budget: Spending,
    pub meter: Mutex<Meter>,
    pub cancel: CancellationToken,
    pub steering: Steering,
    pub hooks: Option<Hooks>,
    pub overseer: Option<Arc<dyn Overseer>>,
    /// Where unattended work keeps the password of a call that waits for approval.
    pub held_passwords: Option<PathBuf>,
    pub buffers: Option<Buffers>,
    pub files: Files,
    pub jobs: Jobs,
    pub notes: Notes,
    /// Delegates run at once. Their ordinary commands share this, and any other change takes it alone.
    pub changing: RwLock<()>,
    /// The user has refused a call with words, which the model has yet to read.
    pub is_overruled: AtomicBool,
}

impl Controller {
    fn stop_if_cancelled(&self) -> Result<(), Halt> {
        if self.cancel.is_cancelled() { Err(Halt::cancelled()) } else { Ok(()) }
    }

    async fn fetch_buffer(&self, tool: &dyn Tool, call: &ToolCall) {
        if let Some(buffers) = &self.buffers {
            self.cancel.run_until_cancelled(buffers.fetch(tool, call)).await;
        }
    }

    pub(super) async fn approve_without_hooks(&self, tool: &str, effect: &Effect) -> Result<(), String> {
        self.name_paths(effect);
        self.approval.decide(tool, effect).await?;
        // Another agent's commands stay in its sandbox, whatever it asks for.
        match effect {
            Effect::Command { command, .. } => {
                self.begin_guard(tool, &Effect::Command { command: command.clone(), unconfined: false }).await
            }
            _ => self.begin_guard(tool, effect).await,
        }
    }

    /// Adds to `notes` what the model is to be told beside the result.
    async fn attempt(
        &self,
        tool: &dyn Tool,
        call: &ToolCall,
        notes: &mut Vec<String>,
    ) -> Result<ToolOutput, Halt> {
        self.fetch_buffer(tool, call).await;
        let mut args = call.args.clone();
        let mask_left = self.log.secrets.restore_models_own(&mut args);
        let effect = match &call.fault {
            Some(fault) => Err(fault.clone()),
            None => {
                let looked = self.cancel.run_until_cancelled(tool.live_effect(&args)).await;
                looked.ok_or_else(Halt::cancelled)?
            }
        };
        let effect = match effect.and_then(|effect| unless_it_misuses_a_mask(effect, mask_left)) {
            Ok(effect) => effect,
            Err(fault) => return Ok(ToolOutput::error(fault)),
        };
        if self.is_overruled.load(Ordering::Relaxed) && effect != Effect::Internal && !effect.is_read_only() {
            return Ok(ToolOutput::denied(
                "not run, because the user declined an earlier call. Their own words follow.",
            ));
        }
        let freed = self.with_keys(tool, call, &mut args, &effect);
        let (call, effect) = freed.as_ref().map_or((call, effect), |(call, effect)| (call, effect.clone()));
        let hook_context = match self.hook_before(call, &effect).await? {
            Ok(context) => context,
            Err(reason) => return Ok(ToolOutput::denied(reason)),
        };
        if let Some(instead) = self.clear(tool, call, &effect).await? {
            let has_words = instead == ToolOutput::denied(DECLINED) && self.steering.is_waiting();
            self.is_overruled.fetch_or(has_words, Ordering::Relaxed);
            return Ok(if has_words { ToolOutput::denied(DECLINED_WITH_WORDS) } else { instead });
        }
        let (mut tracking, mut _shared, mut _alone) = (None, None, None);
        if effect != Effect::Internal && !effect.is_read_only() {
            match self.changing.try_read() {
                Ok(shared) if self.is_ordinary_command(&effect) => _shared = Some(shared),
                other => {
                    drop(other);
                    _alone = Some(self.changing.write().await);
                }
            }
            self.ready_to_write().await?;
            if let Effect::Write { path, .. } = &effect {
                self.baseline.ready().await?.gate.lock().await.expect_change(path);
            }
            if let Err(reason) = self.begin_guard(&call.name, &effect).await {
                return Ok(ToolOutput::denied(reason));
            }
            tracking = match self.begin_tracking(&call.name, &effect).await? {
                Ok(tracking) => Some(tracking),
                Err(reason) => {
                    self.guard.review().await;
                    return Ok(ToolOutput::denied(reason));
                }
            };
            // The user may have typed on while they were being asked.
            self.fetch_buffer(tool, call).await;
        }
        self.stop_if_cancelled()?;
        self.log.commit(|session| session.begin_call(&self.log.masked(call), &effect))?;
        if let Some(Err(halt)) = self.overseer.as_ref().map(|overseer| overseer.begin_call(call)) {
            self.log.commit(|session| session.finish_call(ToolResult::error(&call.id, "ERROR: not run.")))?;
            return Err(halt);
        }
        let progress = |text: &str| self.emit(EventKind::Progress { id: call.id.clone(), text: text.into() });
        let mut output = tool.run(&args, ToolContext { cancel: &self.cancel, progress: &progress }).await;
        if let Effect::Command { unconfined, .. } = effect {
            let recording = self.baseline.recording().filter(|_| self.baseline.is_watched && !unconfined);
            if recording.is_none_or(|recording| recording.take_has_written()) {
                self.log.secrets.refresh();
            } else {
                self.log.secrets.glance();
            }
        }
        if let Some(tracking) = tracking {
            self.end_guard(&effect, &mut output).await;
            self.end_tracking(tracking, &mut output).await?;
        }
        if let Some(overseer) = &self.overseer {
            self.log.secrets.redact(&mut output.text);
            // An action that was cut short may or may not have happened, so its intent has to stay.
            let is_cut_short = output.is_unanswered || (output.is_error && self.cancel.is_cancelled());
            if is_cut_short && effect.risk() != "read" {
                return Err(Halt::new(Stop::Cancelled, one_line(&output.text, 300)));
            }
            overseer.end_call(call, &output)?;
        }
        if let Some(buffers) = &self.buffers {
            self.cancel.run_until_cancelled(buffers.settle(tool, call, &output)).await;
        }
        let ((), reformatted) =
            self.around_hooks(self.hook_after(call, &effect, hook_context, &mut output)).await;
        if !reformatted.is_empty() {
            let files = some_of(&reformatted);
            output.text +=
                &format!("\n[A hook then changed {files}. If an edit there does not match, read it again.]");
        }
        self.tend_jobs().await;
        let sub_task = call.id.rsplit_once('/').map_or("", |(sub_task, _)| sub_task);
        notes.extend(self.notes_for(sub_task, &self.paths_of(&effect)));
        Ok(output)
    }

    /// What a hook does to the files is done on the model's behalf, so the model's next edit is not stale.
    pub(super) async fn around_hooks<T>(&self, hooks: impl Future<Output = T>) -> (T, Vec<String>) {
        if self.hooks.is_some() { self.files.as_our_own(hooks).await } else { (hooks.await, Vec::new()) }
    }

    /// Whether `effect` is a confined command with no leave to change a repository.
    fn is_ordinary_command(&self, effect: &Effect) -> bool {
        matches!(effect, Effect::Command { unconfined: false, .. })
            && self.approval.policy.permit_for(self.approval.dialect, effect) == Permit::default()
    }
}

/// `mask` is still in a call's arguments, because it stands for a value that the model has not seen. The file tools
/// replace it with its secret, but a command or a server would use the mask's own text.
fn unless_it_misuses_a_mask(effect: Effect, mask: Option<String>) -> Result<Effect, String> {
    match (mask, &effect) {
        (Some(mask), Effect::Command { .. } | Effect::Fetch { .. } | Effect::External { .. }) => {
            Err(format!(
                "{mask} only stands for a secret, so the call was not made. Commands have the real value in its \
                 variable or file. To move or keep it in a file, use edit_file or write_file."
            ))
        }
        _ => Ok(effect),
    }
}

#[async_trait]
impl Control for Controller {
    fn emit(&self, event: EventKind) {
        match &event {
            EventKind::Tool { .. } => self.meter.lock().tool_calls += 1,
            EventKind::Edit { path, .. } => {
                let path = self.approval.policy.root.join(path);
                self.baseline
                    .recording()
                    .iter()
                    .for_each(|recording| recording.name(std::slice::from_ref(&path)));
            }
            _ => {}
        }
        self.log.emit(event);
    }

    fn cancel(&self) -> &CancellationToken {
        &self.cancel
    }

    fn take_steering(&self) -> Vec<String> {
        // After a cancel no worker would read the steering, so it is left for the surface to take back.
        let steering = if self.cancel.is_cancelled() { Vec::new() } else { self.steering.take() };
        self.is_overruled.store(false, Ordering::Relaxed);
        steering.iter().for_each(|text| self.emit(EventKind::Steer { text: text.clone() }));
        steering
    }

    async fn record_steering(&self, text: String) -> Result<Option<Message>, Halt> {
        self.hook_steering(text).await?.map(|message| self.log.record(message)).transpose()
    }

    async fn steered(&self) {
        self.steering.arrival().await;
    }

    fn admit(&self, new_turn: bool) -> Result<(), Halt> {
        self.stop_if_cancelled()?;
        self.budget.admit(&self.meter.lock(), new_turn)?;
        self.overseer.as_ref().map_or(Ok(()), |overseer| overseer.admit(new_turn))?;
        self.meter.lock().turns += u64::from(new_turn);
        Ok(())
    }

    fn spend(&self, usage: Usage, cost: Option<Money>) {
        let cost_usd = self.budget.spend(&mut self.meter.lock(), usage, cost);
        self.overseer.iter().for_each(|overseer| overseer.spent(usage, cost_usd));
        let Usage {
            input: input_tokens, output: output_tokens, cache_read, cache_write: cache_creation, ..
        } = usage;
        self.emit(EventKind::Usage { input_tokens, output_tokens, cache_read, cache_creation, cost_usd });
    }

    fn restate_cost(&self, total: Money) {
        self.budget.restate(&mut self.meter.lock(), total);
    }

    fn mask_passwords(&self, args: &mut Value, passwords: &[Password]) {
        passwords.iter().for_each(|it| self.log.secrets.mask_typed(args, &it.text, it.is_certain));
    }

    fn record(&self, message: Message) -> Result<Message, Halt> {
        let message = self.log.record(message)?;
        // Prompts and steering are recorded elsewhere, so any words on the user's side are Collie's own.
        if message.role == Role::User && !message.text().is_empty() {
            self.emit(EventKind::Told { text: message.text() });
        }
        Ok(message)
    }

    fn replace_history(&self, history: &[Message]) -> Result<(), Halt> {
        self.log.commit(|session| session.replace_history(&self.log.masked(&history.to_vec())))?;
        self.notes.forget_what_was_told();
        if let [_summary] = history {
            self.emit(EventKind::Summarised);
        }
        Ok(())
    }

    fn save_state(&self, state: &str) -> Result<(), Halt> {
        self.log.commit(|session| session.save_worker_state(&self.log.secrets.redacted(state)))
    }

    async fn ready_to_write(&self) -> Result<(), Halt> {
        self.baseline.hand_over().await
    }

    async fn approve(&self, tool: &str, effect: &Effect) -> Result<(), String> {
        self.hook_before_action(tool, effect).await?;
        self.approve_without_hooks(tool, effect).await
    }

    fn begin_own_call(&self, call: &ToolCall, kind: ToolKind) -> Result<(), Halt> {
        let only_looks = matches!(kind, ToolKind::Read | ToolKind::Search | ToolKind::Fetch | ToolKind::Plan);
        self.log.commit(|session| {
            session.begin_foreign_call(&self.log.masked(call), if only_looks { "read" } else { "exec" })
        })
    }

    fn finish_own_call(&self, mut result: ToolResult) -> Result<(), Halt> {
        self.log.secrets.refresh().redact(&mut result.text);
        self.log.commit(|session| session.finish_call(result))
    }

    async fn call(&self, tool: &dyn Tool, call: &ToolCall) -> Result<ToolOutput, Halt> {
        self.stop_if_cancelled()?;
        let ToolCall { id, name, args, .. } = call.clone();
        self.emit(EventKind::ToolStart {
            id: id.clone(),
            name: name.clone(),
            args: args.clone(),
            summary: tool.summary(&args),
        });
        let started = Instant::now();
        let mut notes = Vec::new();
        let mut output = self.attempt(tool, call, &mut notes).await?;
        self.log.secrets.redact(&mut output.text);
        let shown = output.text.clone();
        notes.iter().for_each(|note| output.text += &format!("\n\n{}", self.log.secrets.redacted(note)));
        self.log.commit(|session| session.finish_call(ToolResult::of(call, output.clone())))?;

        let (ok, result, wall_ms) = (!output.is_error, one_line(&shown, 160), super::millis_since(started));
        self.emit(EventKind::Tool { id, name, args, ok, result, output: shown, wall_ms });
        if let Some(FileEdit { path, old, new, diff, warning }) = output.edit.take() {
            self.emit(EventKind::Edit { path, old, new, diff, warning });
        }
        Ok(output)
    }
}
