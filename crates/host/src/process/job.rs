//! A command that runs in the background while its output is kept for later.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::io::AsyncReadExt;
use tokio::sync::watch;

use super::capture::Capture;
use super::shell::DRAIN;
use super::{Child, CommandLine};
use crate::pipe;

#[derive(Debug, Clone)]
pub struct Job {
    child: Child,
    unread: Arc<Mutex<Capture>>,
    exit: watch::Receiver<Option<i32>>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct JobOutput {
    /// What was printed since the last read.
    pub output: String,
    /// None while it is running.
    pub exit: Option<i32>,
}

impl Job {
    /// `line` is only kept, since the shell uses what it holds.
    pub(super) fn follow(child: Child, output: pipe::Receiver, line: CommandLine, max_output: usize) -> Self {
        let unread = Arc::new(Mutex::new(Capture::new(max_output)));
        let (sender, exit) = watch::channel(None);
        let reading = tokio::spawn(collect(output, unread.clone()));
        let exited = child.exited();
        tokio::spawn(async move {
            let code = exited.await;
            let _ = tokio::time::timeout(DRAIN, reading).await;
            drop(line);
            sender.send_replace(Some(code));
        });
        Self { child, unread, exit }
    }

    pub fn exit(&self) -> Option<i32> {
        *self.exit.borrow()
    }

    /// Waits up to `patience` for the command to end, then takes its new output.
    pub async fn read(&self, patience: Duration) -> JobOutput {
        let _ = tokio::time::timeout(patience, self.exit.clone().wait_for(Option::is_some)).await;
        let exit = self.exit();
        JobOutput { output: self.unread.lock().take(), exit }
    }

    /// Ends the command and all that it started, then takes its last output.
    pub async fn stop(&self) -> JobOutput {
        self.child.end().await;
        self.read(Duration::from_secs(1)).await
    }
}

async fn collect(mut output: pipe::Receiver, unread: Arc<Mutex<Capture>>) {
    let mut buffer = Vec::with_capacity(64 << 10);
    while let Ok(1..) = output.read_buf(&mut buffer).await {
        let flooding = {
            let mut unread = unread.lock();
            unread.push(&buffer);
            unread.is_full()
        };
        buffer.clear();
        if flooding {
            // The command waits on the full pipe meanwhile, so a flood cannot take a whole core.
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    }
}
