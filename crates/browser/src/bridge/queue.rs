//! Commands on their way to the extension, and what is known of whether it is there.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::Mutex;
use serde_json::{Map, Value};
use tokio::sync::{Notify, oneshot};
use tokio::time::Instant;

use crate::CommandError;

const SILENCE: Duration = Duration::from_secs(90);
/// Longer than the gap between two polls of one browser.
const HANDOVER: Duration = Duration::from_secs(5);
/// For a space that nobody holds, such as a script's.
const IDLE_SPACE: Duration = Duration::from_secs(300);

type Command = Map<String, Value>;

pub(super) struct Queue {
    state: Mutex<State>,
    arrival: Notify,
    started: Timestamp,
}

#[derive(Default)]
struct State {
    last_id: u64,
    unsent: VecDeque<(String, Command)>,
    waiting: HashMap<String, oneshot::Sender<Value>>,
    presence: Option<Presence>,
    open_polls: usize,
    spaces: HashMap<String, Use>,
}

#[derive(Clone)]
pub(super) struct Presence {
    browser: String,
    pub version: String,
    pub heard: Instant,
    heard_at: Timestamp,
}

struct Use {
    leases: usize,
    last: Instant,
}

impl State {
    fn hear(&mut self) {
        if let Some(presence) = &mut self.presence {
            (presence.heard, presence.heard_at) = (Instant::now(), Timestamp::now());
        }
    }

    fn is_unsent(&self, id: &str) -> bool {
        self.unsent.iter().any(|(each, _)| each == id)
    }

    fn use_of(&mut self, space: &str) -> &mut Use {
        let used = self.spaces.entry(space.into()).or_insert(Use { leases: 0, last: Instant::now() });
        used.last = Instant::now();
        used
    }
}

impl Queue {
    pub fn new() -> Self {
        Self { state: Mutex::default(), arrival: Notify::new(), started: Timestamp::now() }
    }

    pub fn presence(&self) -> Option<Presence> {
        self.state.lock().presence.clone()
    }

    /// Why a command would get no answer. None while the extension is polling, or busy with a command.
    pub fn absence(&self) -> Option<String> {
        let state = self.state.lock();
        let is_busy = state.waiting.keys().any(|id| !state.is_unsent(id));
        let since = match &state.presence {
            Some(presence) if is_busy || presence.heard.elapsed() < SILENCE => return None,
            Some(presence) => format!("it was last heard from at {}", local(presence.heard_at)),
            None => format!("it has not called since the bridge started at {}", local(self.started)),
        };
        Some(format!(
            "the browser extension is not connected: {since}. Open Chrome with the extension enabled."
        ))
    }

    fn push(&self, state: &mut State, space: &str, mut command: Command) -> String {
        state.last_id += 1;
        // The time keeps an answer meant for an earlier bridge from being taken for this one's.
        let id = format!("{:x}-{}", self.started.as_millisecond(), state.last_id);
        command.extend([("id".into(), id.as_str().into()), ("space".into(), space.into())]);
        state.unsent.push_back((id.clone(), command));
        self.arrival.notify_waiters();
        id
    }

    /// Dropping the future withdraws the command, if the extension has not taken it yet.
    pub async fn ask(&self, space: &str, command: Command, timeout: Duration) -> Result<Value, CommandError> {
        self.absence().map_or(Ok(()), Err)?;
        let (sender, mut answer) = oneshot::channel();
        let asked = {
            let mut state = self.state.lock();
            state.use_of(space);
            let id = self.push(&mut state, space, command);
            state.waiting.insert(id.clone(), sender);
            Asked { queue: self, id }
        };
        let deadline = Instant::now() + timeout;
        while Instant::now() < deadline {
            match tokio::time::timeout_at(deadline.min(Instant::now() + HANDOVER), &mut answer).await {
                Ok(data) => return data.map_err(|_| CommandError::Failed("the bridge is stopping.".into())),
                Err(_) => self.absence().map_or(Ok(()), Err)?,
            }
        }
        let late = format!("the browser did not answer in {} seconds.", timeout.as_secs());
        Err(if self.state.lock().is_unsent(&asked.id) {
            CommandError::Failed(format!("{late} Nothing was done."))
        } else {
            CommandError::Unanswered(format!("{late} It may have been done."))
        })
    }

    pub fn answer(&self, id: &str, data: Value) {
        let mut state = self.state.lock();
        state.hear();
        if let Some(waiter) = state.waiting.remove(id) {
            let _ = waiter.send(data);
        }
    }

    /// None while another browser is the connected one: a run's commands must all reach the same tabs.
    pub fn begin_poll(&self, browser: &str, version: &str) -> Option<Polling<'_>> {
        let mut state = self.state.lock();
        let is_about = |other: &Presence| state.open_polls > 0 || other.heard.elapsed() < HANDOVER;
        if state.presence.as_ref().is_some_and(|other| other.browser != browser && is_about(other)) {
            return None;
        }
        let (heard, heard_at) = (Instant::now(), Timestamp::now());
        state.presence = Some(Presence { browser: browser.into(), version: version.into(), heard, heard_at });
        state.open_polls += 1;
        let idle =
            state.spaces.iter().filter(|(_, used)| used.leases == 0 && used.last.elapsed() > IDLE_SPACE);
        for space in idle.map(|(space, _)| space.clone()).collect::<Vec<_>>() {
            self.release(&mut state, &space);
        }
        Some(Polling(self))
    }

    pub fn lease(self: &Arc<Self>, space: &str) -> Lease {
        self.state.lock().use_of(space).leases += 1;
        Lease { queue: self.clone(), space: space.into() }
    }

    fn release(&self, state: &mut State, space: &str) {
        state.spaces.remove(space);
        self.push(state, space, Command::from_iter([("action".into(), "release".into())]));
    }
}

fn local(time: Timestamp) -> String {
    time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%H:%M:%S on %-d %B").to_string()
}

struct Asked<'a> {
    queue: &'a Queue,
    id: String,
}

impl Drop for Asked<'_> {
    fn drop(&mut self) {
        let mut state = self.queue.state.lock();
        state.unsent.retain(|(id, _)| *id != self.id);
        state.waiting.remove(&self.id);
    }
}

pub(super) struct Polling<'a>(&'a Queue);

impl Polling<'_> {
    pub async fn next(&self) -> Command {
        loop {
            let arrival = self.0.arrival.notified();
            if let Some((_, command)) = self.0.state.lock().unsent.pop_front() {
                return command;
            }
            arrival.await;
        }
    }
}

impl Drop for Polling<'_> {
    fn drop(&mut self) {
        let mut state = self.0.state.lock();
        state.open_polls -= 1;
        state.hear();
    }
}

pub(super) struct Lease {
    queue: Arc<Queue>,
    space: String,
}

impl Drop for Lease {
    fn drop(&mut self) {
        let mut state = self.queue.state.lock();
        let used = state.use_of(&self.space);
        used.leases = used.leases.saturating_sub(1);
        if used.leases == 0 {
            self.queue.release(&mut state, &self.space);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn age(queue: &Queue, seconds: u64) {
        let (mut state, time) = (queue.state.lock(), Duration::from_secs(seconds));
        state.presence.iter_mut().for_each(|presence| presence.heard -= time);
        state.spaces.values_mut().for_each(|used| used.last -= time);
    }

    #[tokio::test]
    async fn ninety_seconds_of_silence_is_an_absence_unless_a_command_is_out() {
        let queue = Queue::new();
        queue.begin_poll("a", "1");
        age(&queue, 85);
        assert_eq!(queue.absence(), None);

        let mut asked = Box::pin(queue.ask("s", Command::new(), SILENCE));
        let polling = queue.begin_poll("a", "1").unwrap();
        tokio::select! { biased; _ = &mut asked => panic!("nobody answered"), _ = polling.next() => {} }
        drop(polling);
        age(&queue, 95);
        assert_eq!(queue.absence(), None);

        drop(asked);
        let refusal = queue.ask("s", Command::new(), SILENCE).await.unwrap_err().to_string();
        assert!(refusal.contains("not connected: it was last heard from at"), "{refusal}");
    }

    #[tokio::test]
    async fn an_idle_space_is_released_unless_it_is_held() {
        let queue = Arc::new(Queue::new());
        let _lease = queue.lease("held");
        queue.state.lock().use_of("idle");
        age(&queue, 301);
        let command = queue.begin_poll("a", "1").unwrap().next().await;
        assert_eq!((&command["action"], &command["space"]), (&"release".into(), &"idle".into()));
        assert!(queue.state.lock().unsent.is_empty());
    }

    #[test]
    fn a_second_browser_connects_only_once_the_first_has_gone() {
        let queue = Queue::new();
        let first = queue.begin_poll("a", "1");
        age(&queue, 20);
        assert!(queue.begin_poll("b", "1").is_none());
        drop(first);
        age(&queue, 6);
        assert!(queue.begin_poll("b", "1").is_some());
    }
}
