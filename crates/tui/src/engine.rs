//! Runs a chat's work on a thread of its own, so that reading a long session or a large folder never
//! holds up a key press.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use collie_host::{Processes, Script, Shell};
use collie_protocol::{Answer, Approver, CancellationToken, Effect, EventKind, Question};
use collie_runtime::worktrees::{self, Entered, Inside};
use collie_runtime::{Chat, ChatHandle, Finished, Host, StartError, Steering, Surface, Task};
use tokio::sync::{mpsc, oneshot};

use crate::conversation::memory;
use crate::model;
use crate::words::steps;

const SHELL_TIMEOUT: Duration = Duration::from_secs(24 * 3600);
const MAX_SHELL_OUTPUT: usize = 30_000;
pub(crate) const SHELL_ID: &str = "shell";

pub(crate) enum Work {
    Turn(Task),
    Compact(Task),
    AllowTestChanges,
    /// The user's own command, which is not confined.
    Shell {
        command: String,
        cwd: PathBuf,
    },
    ListModels,
    /// What came after `/memory`, and the top of the project.
    Memory(String, PathBuf),
    /// Enters a worktree, in which `task` is to be done unless it is empty.
    Worktree {
        cwd: PathBuf,
        name: Option<String>,
        task: String,
    },
}

/// Each piece of work ends with exactly one of the last five.
pub(crate) enum Report {
    Event(EventKind),
    Question { lines: Vec<String>, effect: Effect, answer: oneshot::Sender<Answer> },
    Finished(Box<Result<Finished, StartError>>),
    Ran { command: String, result: io::Result<collie_host::Finished> },
    Models(Result<Vec<String>, String>),
    Lines(Result<Vec<String>, String>),
    Moved { result: Box<Result<(Entered, PathBuf), StartError>>, task: String },
}

enum Order {
    Work(Box<(Work, Host, Surface)>),
    Leave(oneshot::Sender<()>),
}

pub(crate) struct Engine {
    pub handle: ChatHandle,
    orders: mpsc::UnboundedSender<Order>,
    /// Until the first piece of work, which is when the thread starts.
    inbox: Option<mpsc::UnboundedReceiver<Order>>,
    reporter: Reporter,
    reports: mpsc::UnboundedReceiver<Report>,
}

#[derive(Clone)]
struct Reporter(mpsc::UnboundedSender<Report>);

impl Engine {
    pub fn new() -> Self {
        let ((orders, inbox), (sender, reports)) = (mpsc::unbounded_channel(), mpsc::unbounded_channel());
        Self {
            handle: ChatHandle::default(),
            orders,
            inbox: Some(inbox),
            reporter: Reporter(sender),
            reports,
        }
    }

    fn start(&mut self) -> io::Result<()> {
        let Some(mut inbox) = self.inbox.take() else { return Ok(()) };
        let (handle, reporter) = (self.handle.clone(), self.reporter.clone());
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        // As much stack as a headless run has on the main thread.
        std::thread::Builder::new().name("engine".into()).stack_size(8 << 20).spawn(move || {
            runtime.block_on(async {
                let mut chat = Chat::new(handle);
                while let Some(order) = inbox.recv().await {
                    match order {
                        Order::Work(order) => {
                            let (work, host, surface) = *order;
                            reporter.send(carry_out(&mut chat, work, &host, surface, &reporter).await);
                        }
                        Order::Leave(done) => {
                            chat.leave().await;
                            let _ = done.send(());
                        }
                    }
                }
            });
        })?;
        Ok(())
    }

    pub fn begin(&mut self, work: Work, host: &Host, cancel: &CancellationToken, steering: &Steering) {
        if let Err(cause) = self.start() {
            let (orders, inbox) = mpsc::unbounded_channel();
            (self.orders, self.inbox) = (orders, Some(inbox));
            return self.reporter.send(Report::Finished(Box::new(Err(cause.into()))));
        }
        let reporter = self.reporter.clone();
        let mut surface = Surface::new(move |event| reporter.send(Report::Event(event.kind.clone())));
        surface.approver = crate::is_attended().then(|| Arc::new(self.reporter.clone()) as Arc<dyn Approver>);
        (surface.cancel, surface.steering) = (cancel.clone(), steering.clone());
        let _ = self.orders.send(Order::Work(Box::new((work, host.clone(), surface))));
    }

    /// Ends the background jobs and lets go of the session, once the work in hand has ended.
    pub fn leave(&self) -> oneshot::Receiver<()> {
        let (done, left) = oneshot::channel();
        if self.inbox.is_none() {
            let _ = self.orders.send(Order::Leave(done));
        }
        left
    }

    pub async fn report(&mut self) -> Option<Report> {
        self.reports.recv().await
    }

    pub fn waiting_report(&mut self) -> Option<Report> {
        self.reports.try_recv().ok()
    }
}

async fn carry_out(
    chat: &mut Chat,
    work: Work,
    host: &Host,
    surface: Surface,
    reporter: &Reporter,
) -> Report {
    match work {
        Work::Turn(task) => Report::Finished(chat.turn(host, &task, surface).await.into()),
        Work::Compact(task) => Report::Finished(chat.compact(host, &task, surface).await.into()),
        Work::AllowTestChanges => Report::Finished(chat.accept().await.into()),
        Work::Memory(request, root) => {
            Report::Lines(memory::answer(host, &root, &request).map_err(|cause| cause.to_string()))
        }
        Work::Worktree { cwd, name, task } => {
            Report::Moved { result: worktrees::enter(host, &cwd, name.as_deref(), &task).into(), task }
        }
        Work::ListModels => {
            let config = host.chosen_model();
            let listed = surface.cancel.run_until_cancelled(model::list(host, &config, model::LIST_PATIENCE));
            Report::Models(listed.await.unwrap_or_else(|| Err("cancelled".into())))
        }
        Work::Shell { command, cwd } => {
            let (secrets, processes) = (host.secrets_in(&cwd), Processes::default());
            secrets.refresh();
            let mut environment = secrets.withhold_from(&host.environment);
            if let Ok(Some(inside)) = host.locate(&cwd).and_then(|(root, _)| Inside::of(host, &root))
                && let Err(cause) = inside.redirect(&mut environment)
            {
                return Report::Ran { command, result: Err(cause) };
            }
            let shell = Shell::new(environment, None, processes.clone());
            let max_output = MAX_SHELL_OUTPUT;
            let script =
                Script { command: &command, cwd: &cwd, unconfined: true, pipefail: false, max_output };
            let progress = |text: &str| {
                let text = secrets.redacted(text).into_owned();
                reporter.send(Report::Event(EventKind::Progress { id: SHELL_ID.into(), text }));
            };
            let mut result = shell.run(script, SHELL_TIMEOUT, &surface.cancel, &progress).await;
            processes.end_all().await;
            result.iter_mut().for_each(|finished| secrets.refresh().redact(&mut finished.output));
            Report::Ran { command, result }
        }
    }
}

impl Reporter {
    fn send(&self, report: Report) {
        // Nobody is listening only when the chat is closing.
        let _ = self.0.send(report);
    }
}

#[async_trait]
impl Approver for Reporter {
    async fn ask(&self, question: Question<'_>) -> Answer {
        let (answer, answered) = oneshot::channel();
        self.send(Report::Question {
            lines: steps::question(question),
            effect: question.effect.clone(),
            answer,
        });
        answered.await.unwrap_or(Answer::RejectOnce)
    }
}
