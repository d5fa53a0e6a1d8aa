//! Runs a conversation's commands on a thread of its own, so that reading a long session or a large folder holds up
//! neither a key press nor another conversation.

use std::io;

use collie_protocol::Receipt;
use collie_runtime::{ChatHandle, Host, StartError, Surface};
use tokio::sync::{mpsc, oneshot};

use crate::{Command, OnChange, Session};

/// As much as a headless run has on the main thread.
const STACK_BYTES: usize = 8 << 20;

/// The thread ends its jobs and then itself once this is dropped.
pub(crate) struct Orders {
    sender: mpsc::UnboundedSender<Order>,
    ended: oneshot::Receiver<()>,
}

struct Order {
    session: Session,
    host: Host,
    command: Command,
    surface: Surface,
    on_change: OnChange,
    done: oneshot::Sender<Result<Receipt, StartError>>,
}

impl Session {
    /// Starts `command` on the session's thread, after any that is under way. It goes on if the result is dropped.
    pub fn send(
        &self,
        host: &Host,
        command: Command,
        surface: Surface,
        on_change: OnChange,
    ) -> impl Future<Output = Result<Receipt, StartError>> + Send + use<> {
        let (done, result) = oneshot::channel();
        let order = Order { session: self.clone(), host: host.clone(), command, surface, on_change, done };
        let mut state = self.state();
        let running = state.orders.take().filter(|orders| !orders.sender.is_closed());
        let sent = running.map_or_else(|| start(self.chat()), Ok).map(|orders| {
            let _ = state.orders.insert(orders).sender.send(order);
        });
        async move {
            sent?;
            result.await.map_err(|_| io::Error::other("the run ended unexpectedly."))?
        }
    }

    /// Ends the background jobs and the MCP servers, once the command in hand has ended. A later command starts afresh.
    pub fn rest(&self) -> impl Future<Output = ()> + use<> {
        let ended = self.state().orders.take().map(|orders| orders.ended);
        async move {
            if let Some(ended) = ended {
                let _ = ended.await;
            }
        }
    }
}

fn start(chat: Option<ChatHandle>) -> io::Result<Orders> {
    let ((sender, mut inbox), (has_ended, ended)) = (mpsc::unbounded_channel(), oneshot::channel());
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let serve = async move || {
        // A server's connection lives on the runtime that started it, so sessions cannot share any.
        let servers = collie_mcp::Pool::default();
        while let Some(Order { session, mut host, command, surface, on_change, done }) = inbox.recv().await {
            host.servers = servers.clone();
            let _ = done.send(session.carry_out(&host, command, surface, Some(on_change)).await);
        }
        if let Some(chat) = chat {
            chat.end_jobs().await;
        }
        let _ = has_ended.send(());
    };
    std::thread::Builder::new()
        .name("session".into())
        .stack_size(STACK_BYTES)
        .spawn(move || runtime.block_on(serve()))?;
    Ok(Orders { sender, ended })
}
