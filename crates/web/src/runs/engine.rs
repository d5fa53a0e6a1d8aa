//! Each thread of conversation works on a thread of its own, so that one reading a large folder holds up
//! neither the others nor the server.

use std::io;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use collie_protocol::{Answer, Approver, CancellationToken, Question};
use collie_runtime::{Chat, ChatHandle, Surface};
use tokio::sync::mpsc;

use super::{Order, Run, Runs};
use crate::lock;

/// How long an idle engine keeps its MCP servers, a change to the tests open for review, and its last run.
const IDLE: Duration = Duration::from_secs(600);

pub(super) enum Work {
    Turn(Box<Order>),
    AcceptTests,
}

#[derive(Clone)]
pub(super) struct Engine {
    orders: mpsc::UnboundedSender<(Arc<Run>, Work)>,
    /// Has it retire as soon as it is idle.
    pub dismissal: CancellationToken,
}

impl PartialEq for Engine {
    fn eq(&self, other: &Self) -> bool {
        self.orders.same_channel(&other.orders)
    }
}

impl Engine {
    pub fn start(runs: &Arc<Runs>, run: &Arc<Run>, work: Work) -> io::Result<Self> {
        let (orders, inbox) = mpsc::unbounded_channel();
        let _ = orders.send((run.clone(), work));
        let engine = Self { orders, dismissal: CancellationToken::new() };
        let (own, runs, relay) = (engine.clone(), runs.clone(), Relay(Arc::new(Mutex::new(run.clone()))));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        // As much stack as a headless run has on the main thread.
        std::thread::Builder::new().name("engine".into()).stack_size(8 << 20).spawn(move || {
            runtime.block_on(serve(inbox, relay, &own.dismissal));
            drop(runtime);
            if own.dismissal.is_cancelled() {
                std::thread::sleep(IDLE);
            }
            runs.forget(&own);
        })?;
        Ok(engine)
    }

    /// Hands `work` back if this engine has retired.
    pub fn offer(&self, run: &Arc<Run>, work: Work) -> Result<(), Work> {
        self.orders.send((run.clone(), work)).map_err(|refused| refused.0.1)
    }
}

async fn serve(
    mut inbox: mpsc::UnboundedReceiver<(Arc<Run>, Work)>,
    relay: Relay,
    dismissal: &CancellationToken,
) {
    let (handle, servers) = (ChatHandle::default(), collie_mcp::Pool::default());
    let mut chat = Chat::new(handle.clone());
    loop {
        let is_dismissed = dismissal.is_cancelled();
        if is_dismissed && handle.running_jobs() == 0 {
            inbox.close();
        }
        let next = tokio::select! {
            next = tokio::time::timeout(IDLE, inbox.recv()) => next,
            () = dismissal.cancelled(), if !is_dismissed => continue,
        };
        let (run, work) = match next {
            Ok(Some(next)) => next,
            Ok(None) => break,
            Err(_) if handle.running_jobs() > 0 => continue,
            Err(_) => {
                inbox.close();
                continue;
            }
        };
        *lock(&relay.0) = run.clone();
        let _ends_even_on_a_panic = Ending(&run);
        let outcome = match work {
            Work::Turn(mut order) => {
                // A server's connection lives on the runtime that started it, so engines cannot share any.
                order.host.servers = servers.clone();
                run.hide(order.host.secrets());
                chat.turn(&order.host, &order.task, relay.surface(&run)).await
            }
            Work::AcceptTests => chat.accept().await,
        };
        run.end(outcome.map(|finished| finished.receipt).map_err(Into::into));
    }
    chat.leave().await;
}

struct Ending<'a>(&'a Run);

impl Drop for Ending<'_> {
    fn drop(&mut self) {
        self.0.end(Err(io::Error::other("the run ended unexpectedly.").into()));
    }
}

/// Leads to the current run. A review reports to the surface of the turn before it.
#[derive(Clone)]
struct Relay(Arc<Mutex<Arc<Run>>>);

impl Relay {
    fn current(&self) -> Arc<Run> {
        lock(&self.0).clone()
    }

    fn surface(&self, run: &Run) -> Surface {
        let relay = self.clone();
        let mut surface = Surface::new(move |event| relay.current().report(&event.kind));
        surface.approver = Some(Arc::new(self.clone()));
        (surface.cancel, surface.steering) = (run.cancel.clone(), run.steering.clone());
        surface
    }
}

#[async_trait]
impl Approver for Relay {
    async fn ask(&self, question: Question<'_>) -> Answer {
        self.current().ask(question).await
    }
}
