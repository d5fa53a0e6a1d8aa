//! One run: its events, kept in order for whoever asks, and its open question.
//!
//! The run only appends. Each listener has its own place in the list, so none can hold up another.

use std::io;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use collie_host::Secrets;
use collie_protocol::{Answer, CancellationToken, Effect, EventKind, Question, Receipt};
use collie_runtime::Steering;
use serde_json::{Value, json};
use tokio::sync::{oneshot, watch};

use super::{Prompt, Pulse};
use crate::app::App;
use crate::failure::Failure;
use crate::{lock, now_ms, secret};

/// Output that is passed on while one command runs. Its result still has the start and the end.
const MAX_PROGRESS: usize = 256 << 10;
const FRAMES_AT_ONCE: usize = 256;

#[derive(Debug, Clone)]
pub(crate) struct Place {
    /// None for a session that has yet to begin.
    pub session: Option<String>,
    pub workspace: String,
    /// The journal's entries after this many are the run's own, and a page has those from its events.
    pub entries_before: usize,
}

impl Place {
    pub fn of_session(app: &App, id: &str) -> Result<Self, Failure> {
        let journal = app.journal()?;
        let info = journal.find(id)?;
        let entries_before = journal.count_entries(&info.id)?;
        Ok(Self { session: Some(info.id), workspace: info.workspace, entries_before })
    }
}

pub(crate) struct Run {
    pub id: String,
    pub place: Place,
    pub cancel: CancellationToken,
    pub steering: Steering,
    /// None for a review of the turn before.
    prompt: Option<Prompt>,
    started_ms: i64,
    state: Mutex<State>,
    changed: watch::Sender<()>,
    pulse: Pulse,
}

#[derive(Default)]
struct State {
    /// Ready to send. The one at index `n` has `seq` `n + 1`.
    frames: Vec<Bytes>,
    session: Option<String>,
    has_started: bool,
    is_over: bool,
    is_under_review: bool,
    refusal: Option<Failure>,
    question: Option<(String, oneshot::Sender<Answer>)>,
    progress_bytes: usize,
    secrets: Option<Secrets>,
}

impl Run {
    pub(super) fn new(place: Place, prompt: Option<Prompt>, pulse: Pulse) -> io::Result<Arc<Self>> {
        Self::with_cancel(place, prompt, pulse, CancellationToken::new())
    }

    /// A review of this run, which still answers to this run's token.
    pub(super) fn sequel(&self, place: Place) -> io::Result<Arc<Self>> {
        let run = Self::with_cancel(place, None, self.pulse.clone(), self.cancel.clone())?;
        let mut state = lock(&run.state);
        state.secrets = lock(&self.state).secrets.clone();
        state.has_started = true;
        run.append(&mut state, json!({"type": "start", "session": run.place.session, "run": run.id}));
        drop(state);
        Ok(run)
    }

    fn with_cancel(
        place: Place,
        prompt: Option<Prompt>,
        pulse: Pulse,
        cancel: CancellationToken,
    ) -> io::Result<Arc<Self>> {
        let state = Mutex::new(State { session: place.session.clone(), ..State::default() });
        let (id, (steering, changed)) = (secret::random_hex::<8>()?, Default::default());
        Ok(Arc::new(Self {
            id,
            place,
            cancel,
            steering,
            prompt,
            started_ms: now_ms(),
            state,
            changed,
            pulse,
        }))
    }

    pub fn session(&self) -> Option<String> {
        lock(&self.state).session.clone()
    }

    pub fn is_over(&self) -> bool {
        lock(&self.state).is_over
    }

    pub fn is_under_review(&self) -> bool {
        lock(&self.state).is_under_review
    }

    /// Says whether there was a review to close.
    pub(super) fn close_review(&self) -> bool {
        std::mem::take(&mut lock(&self.state).is_under_review)
    }

    pub fn summary(&self) -> Value {
        let state = lock(&self.state);
        json!({
            "run": self.id,
            "session": state.session,
            "workspace": self.place.workspace,
            "started_ms": self.started_ms,
            "asking": state.question.is_some(),
            "review": self.prompt.is_none(),
        })
    }

    pub async fn until(&self, holds: impl Fn(&Self) -> bool) {
        let mut changes = self.changed.subscribe();
        while !holds(self) && changes.changed().await.is_ok() {}
    }

    /// Waits until the run has begun, or has been refused.
    pub async fn started(&self) -> Result<(), Failure> {
        self.until(|run| !lock(&run.state).frames.is_empty()).await;
        lock(&self.state).refusal.take().map_or(Ok(()), Err)
    }

    /// Waits for events after `seq`. None once there will be no more.
    pub async fn frames_after(&self, seq: usize) -> Option<Vec<Bytes>> {
        self.until(|run| run.has_news_after(seq) || run.is_over()).await;
        let frames: Vec<Bytes> =
            lock(&self.state).frames.iter().skip(seq).take(FRAMES_AT_ONCE).cloned().collect();
        (!frames.is_empty()).then_some(frames)
    }

    pub fn has_news_after(&self, seq: usize) -> bool {
        lock(&self.state).frames.len() > seq
    }

    pub fn steer(&self, text: &str) -> Result<(), Failure> {
        let mut state = lock(&self.state);
        if state.is_over || !state.has_started || self.prompt.is_none() {
            return Err(Failure::conflict("this run is not taking directions now. Send it as a new task."));
        }
        self.steering.send(text);
        let event = state.redacted(json!({"type": "steer_queued", "text": text}));
        self.append(&mut state, event);
        Ok(())
    }

    /// The first answer wins.
    pub fn answer(&self, id: &str, answer: Answer) -> Result<(), Failure> {
        let mut state = lock(&self.state);
        let (_, reply) = (state.question.take_if(|(open, _)| open == id)).ok_or_else(|| {
            Failure::conflict("that question has been answered already, or was never asked.")
        })?;
        self.append(&mut state, json!({"type": "permission_closed", "id": id, "answer": answer}));
        let _ = reply.send(answer);
        self.pulse.beat();
        Ok(())
    }

    pub(super) async fn ask(&self, question: Question<'_>) -> Answer {
        let (reply, answered) = oneshot::channel();
        {
            let mut state = lock(&self.state);
            let id = format!("{}-{}", self.id, state.frames.len() + 1);
            let mut event = state.redacted(describe(question));
            (event["id"], event["session"]) = (json!(id), json!(state.session));
            state.question = Some((id, reply));
            self.append(&mut state, event);
        }
        self.pulse.beat();
        answered.await.unwrap_or(Answer::RejectOnce)
    }

    /// The runtime takes secrets out of its own events. These are for the ones that are added here.
    pub(super) fn hide(&self, secrets: Secrets) {
        lock(&self.state).secrets = Some(secrets);
    }

    pub(super) fn report(&self, kind: &EventKind) {
        let (mut state, mut event) = (lock(&self.state), json!(kind));
        match kind {
            _ if state.is_over => return,
            EventKind::Start { session, .. } => {
                (state.session, state.has_started) = (Some(session.clone()), true);
                (event["run"], event["prompt"]) = (json!(self.id), json!(self.prompt));
                self.pulse.beat();
            }
            EventKind::Text { .. } => event["type"] = "token".into(),
            EventKind::ToolStart { .. } | EventKind::ReproStart { .. } => state.progress_bytes = 0,
            EventKind::Progress { .. } if state.progress_bytes > MAX_PROGRESS => return,
            // Each is charged for its framing too, or a slow drip of single bytes would be unbounded.
            EventKind::Progress { text, .. } => state.progress_bytes += text.len() + 64,
            _ => {}
        }
        self.append(&mut state, event);
    }

    /// Only the first call counts.
    pub(super) fn end(&self, outcome: Result<Receipt, Failure>) {
        let mut state = lock(&self.state);
        if state.is_over {
            return;
        }
        if let Some((id, _)) = state.question.take() {
            self.append(&mut state, json!({"type": "permission_closed", "id": id, "answer": null}));
        }
        let receipt = outcome.unwrap_or_else(|failure| {
            let receipt = Receipt::refused(failure.message.clone());
            state.refusal = Some(failure);
            receipt
        });
        let mut event = json!(receipt);
        (event["type"], event["unsent"]) = ("done".into(), state.redacted(json!(self.steering.take())));
        state.is_under_review = receipt.verdict.needs_review() && !self.cancel.is_cancelled();
        state.is_over = true;
        self.append(&mut state, event);
        self.pulse.beat();
    }

    fn append(&self, state: &mut State, mut event: Value) {
        let seq = state.frames.len() + 1;
        event["seq"] = seq.into();
        let kind = event["type"].as_str().unwrap_or_default();
        state.frames.push(format!("id: {}.{seq}\nevent: {kind}\ndata: {event}\n\n", self.id).into());
        self.changed.send_replace(());
    }
}

impl State {
    fn redacted(&self, mut value: Value) -> Value {
        if let Some(secrets) = &self.secrets {
            secrets.redact_json(&mut value);
        }
        value
    }
}

fn describe(Question { tool, effect, reason }: Question<'_>) -> Value {
    let mut event = json!({
        "type": "permission",
        "name": tool,
        "risk": effect.risk(),
        "target": effect.target(),
        "reason": reason,
    });
    match effect {
        Effect::Write { preview, .. } => event["preview"] = json!(preview),
        Effect::Command { unconfined, .. } => event["unconfined"] = json!(unconfined),
        Effect::External { action, .. } => event["action"] = json!(action),
        _ => {}
    }
    event
}
