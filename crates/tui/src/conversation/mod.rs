//! The chat itself, whichever face shows it: what typed text means, and what is under way.

pub(crate) mod commands;
mod files;
pub(crate) mod memory;
mod menu;
mod reports;
mod sessions;
mod tally;
mod worktree;

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use collie_host::settings;
use collie_protocol::text::plain;
use collie_protocol::{CancellationToken, Mode};
use collie_runtime::worktrees::Entered;
use collie_runtime::{Host, SessionChoice, StartError, Steering, Task};

pub(crate) use self::menu::Menu;
use self::tally::Tally;
use crate::engine::{Engine, SHELL_ID, Work};
use crate::model;
use crate::render::{Group, Timeline};
use crate::words::{BOLD, DIM, named, paint, phrase, word};

/// How long leaving waits for a turn to wind up. The keepers end whatever is left.
const WIND_UP: Duration = Duration::from_secs(3);

pub(crate) struct Conversation {
    pub host: Host,
    pub cwd: PathBuf,
    pub timeline: Timeline,
    pub busy: Option<Busy>,
    pub menu: Option<Menu>,
    /// Sent to the worker, which has not taken it yet.
    pub steers: VecDeque<String>,
    /// Waiting for the work in hand to end.
    pub queue: VecDeque<String>,
    /// Text that was never acted on, for the face to hand back.
    pub returned: Vec<String>,
    /// The last verdict was `tests_changed` or `suspect`, and can still be accepted.
    pub is_under_review: bool,
    pub is_over: bool,
    /// Whether the face leaves it to the timeline to show what was typed.
    pub echoes: bool,
    /// The keys of the face, each with the id of its message, for `/help`.
    pub keys: &'static [(&'static str, &'static str)],
    root: PathBuf,
    /// What every turn has in common.
    task: Task,
    /// This session last, after those that it was forked from.
    sessions: Vec<String>,
    engine: Engine,
    cancel: CancellationToken,
    steering: Steering,
    /// What has happened since the last turn that the model should know of.
    asides: Vec<String>,
    /// Standing approvals, by risk and target.
    allowed: HashSet<(&'static str, Option<String>)>,
    tally: Tally,
    model: String,
    context_tokens: Option<u64>,
    /// What a persona leaves of the mode that is set, or else the mode of the last turn.
    mode_in_force: Option<Mode>,
    is_unconfined: bool,
    has_just_started: bool,
    /// The worktree that the chat has moved to since it opened.
    worktree: Option<Entered>,
    knows_of_other_run: bool,
    /// Those that a turn has opened with.
    notices: HashSet<String>,
}

pub(crate) struct Busy {
    pub since: Instant,
    pub doing: Doing,
}

#[derive(PartialEq, Eq)]
pub(crate) enum Doing {
    Turn(String),
    Compacting,
    Other,
}

impl Conversation {
    pub fn open(host: Host, task: Task) -> Result<Self, StartError> {
        host.settings.validate()?;
        let (root, cwd) = host.locate(task.cwd.as_deref().unwrap_or(Path::new(".")))?;
        let mut conversation = Self {
            host,
            cwd,
            root,
            task,
            timeline: Timeline::new(),
            engine: Engine::new(),
            busy: None,
            menu: None,
            steers: VecDeque::new(),
            queue: VecDeque::new(),
            returned: Vec::new(),
            is_under_review: false,
            is_over: false,
            echoes: true,
            keys: &[],
            sessions: Vec::new(),
            cancel: CancellationToken::new(),
            steering: Steering::default(),
            asides: Vec::new(),
            allowed: HashSet::new(),
            tally: Tally::default(),
            model: String::new(),
            context_tokens: None,
            mode_in_force: None,
            is_unconfined: false,
            has_just_started: false,
            worktree: None,
            knows_of_other_run: false,
            notices: HashSet::new(),
        };
        conversation.name_model()?;
        conversation.find_first_session()?;
        conversation.narrow_mode()?;
        Ok(conversation)
    }

    /// Shows the greeting and any earlier session, and starts the first task. The width is known by now.
    pub fn greet(&mut self) {
        let place = self.cwd.strip_prefix(&self.host.paths.home).map(|rest| Path::new("~").join(rest));
        let place = place.as_deref().unwrap_or(&self.cwd).components().as_path().display();
        let details = paint(DIM, format!("{} · {place}", env!("CARGO_PKG_VERSION")));
        self.timeline.add(Group::Apart, [format!("{} {details}", paint(BOLD, "Collie"))]);
        self.show_session().unwrap_or_else(|error| self.timeline.error(error));
        let first = std::mem::take(&mut self.task.text);
        self.submit(&first);
    }

    pub fn submit(&mut self, text: &str) {
        let text = text.trim();
        let command = commands::parse(text);
        match (&self.busy, command) {
            _ if text.is_empty() => {}
            (Some(_), Some((name, argument))) if commands::is_immediate(name) => self.command(name, argument),
            (Some(Busy { doing: Doing::Turn(_), .. }), None) if !text.starts_with('!') => {
                self.steering.send(text);
                self.steers.push_back(text.into());
            }
            (Some(_), _) => self.queue.push_back(text.into()),
            (None, _) => {
                self.echo(text);
                match (command, text.strip_prefix('!')) {
                    (Some((name, argument)), _) => self.command(name, argument),
                    (_, Some(command)) => self.run_shell(command.trim()),
                    _ if self.offers_worktree(text) => {}
                    _ => self.start_turn(text),
                }
            }
        }
    }

    /// Stops the work in hand, and everything that it started.
    pub fn stop(&mut self) {
        if self.busy.is_some() {
            self.cancel.cancel();
            self.menu = None;
        }
    }

    pub fn is_stopping(&self) -> bool {
        self.cancel.is_cancelled()
    }

    pub async fn close(&mut self) {
        self.stop();
        self.queue.clear();
        let _ = tokio::time::timeout(WIND_UP, self.engine.leave()).await;
        self.hear_waiting();
        self.timeline.end_work();
        self.say_how_to_bring_it_home();
        if let Some(session) = self.sessions.last() {
            self.timeline.add(Group::Apart, [paint(DIM, phrase!("session-farewell", id = session))]);
        }
    }

    pub fn mode(&self) -> Mode {
        self.mode_in_force.or(self.host.settings.get(settings::MODE)).unwrap_or(Mode::Project)
    }

    /// The model first, and then the rest of the status line.
    pub fn status(&self) -> (String, Vec<String>) {
        let mut parts = vec![named("mode", self.mode())];
        let is_unchecked =
            self.host.settings.text(settings::CHECK).is_some_and(|check| check.eq_ignore_ascii_case("off"));
        parts.extend(self.is_unconfined.then(|| word("status-no-sandbox").into()));
        parts.extend(is_unchecked.then(|| word("status-check-off").into()));
        parts.extend(self.tally.brief(self.context_tokens));
        let jobs = self.engine.handle.running_jobs();
        parts.extend((jobs > 0).then(|| phrase!("status-jobs", count = jobs)));
        (plain(&self.model).into(), parts)
    }

    fn echo(&mut self, text: &str) {
        if self.echoes {
            self.timeline.prompt(&self.host.secrets_in(&self.cwd).redacted(text));
        }
    }

    fn narrow_mode(&mut self) -> Result<(), StartError> {
        self.mode_in_force = self.task.narrowed_mode(
            &self.host,
            collie_runtime::RunConfig::unchecked(&self.host).mode,
            &self.root,
        )?;
        Ok(())
    }

    fn name_model(&mut self) -> Result<(), StartError> {
        (self.model, self.context_tokens) = match model::other_worker(&self.host) {
            Some(worker) => (worker.into(), None),
            None => {
                let provider = model::connect(&self.host, &model::outline(&self.host))?;
                (provider.model().id.clone(), Some(provider.model().context_tokens))
            }
        };
        Ok(())
    }

    fn next_task(&self) -> Task {
        let session = self.sessions.last().cloned().map_or(SessionChoice::New, SessionChoice::Id);
        Task { session, cwd: Some(self.cwd.clone()), ..self.task.clone() }
    }

    fn start_turn(&mut self, text: &str) {
        let input = (!self.asides.is_empty()).then(|| self.asides.join("\n\n"));
        self.renew();
        self.begin(
            Work::Turn(Task { text: text.into(), input, ..self.next_task() }),
            Doing::Turn(text.into()),
        );
    }

    fn run_shell(&mut self, command: &str) {
        if command.is_empty() {
            return self.timeline.note(word("shell-empty"));
        }
        self.timeline.start(SHELL_ID, plain(command).into());
        self.begin(Work::Shell { command: command.into(), cwd: self.cwd.clone() }, Doing::Other);
    }

    /// A turn under review still answers to its own token, so that is kept until the review is over.
    fn renew(&mut self) {
        (self.cancel, self.is_under_review) = (CancellationToken::new(), false);
    }

    fn begin(&mut self, work: Work, doing: Doing) {
        self.engine.begin(work, &self.host, &self.cancel, &self.steering);
        self.busy = Some(Busy { since: Instant::now(), doing });
    }

    fn take_up_queue(&mut self) {
        while self.busy.is_none() && self.menu.is_none() {
            let Some(text) = self.queue.pop_front() else { return };
            self.submit(&text);
        }
    }
}
