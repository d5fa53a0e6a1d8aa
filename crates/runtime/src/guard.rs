//! Has the guard of the workspace's repositories look before and after whatever a run starts.

use std::sync::Arc;
use std::time::Duration;

use collie_host::Processes;
use collie_protocol::{EventKind, Guarded};
use collie_sandbox::{Permit, Repositories};

use crate::run::log::Log;

/// A command's last process goes within this long of its shell, unless it has left one in the background.
pub(crate) const LAST_PROCESS: Duration = Duration::from_millis(50);

pub(crate) struct RepositoryGuard {
    /// None where commands can write nothing.
    pub repositories: Option<Repositories>,
    pub log: Arc<Log>,
    /// What may go on running between calls.
    pub processes: Processes,
}

impl RepositoryGuard {
    pub async fn before_commands(&self) {
        self.on_disk(Repositories::before_commands).await;
    }

    /// Lets through what the user approved, and nothing that happened before.
    pub async fn before_approved(&self, permit: Permit) {
        if permit == Permit::default() {
            return self.before_commands().await;
        }
        self.review().await;
        self.on_disk(move |repositories| repositories.permit(permit)).await;
    }

    /// Puts everything back first. What then changes is the user's own doing, or has their approval.
    pub async fn before_unconfined(&self) {
        self.last_process().await;
        self.review().await;
        self.repositories.iter().for_each(Repositories::expect_unconfined_command);
    }

    /// Puts back what has changed, tells the user, and gives what it told them.
    pub async fn review(&self) -> Vec<Guarded> {
        if !self.repositories.as_ref().is_some_and(Repositories::is_active) {
            return Vec::new();
        }
        // Whatever a straggler does is heard, and is left to the next review.
        if !self.repositories.as_ref().is_some_and(Repositories::is_at_rest) {
            self.last_process().await;
        }
        let is_idle = self.processes.is_idle();
        let news = self.on_disk(move |repositories| repositories.review(is_idle)).await;
        news.iter().for_each(|report| self.log.emit(EventKind::notice(report.to_string())));
        news
    }

    /// Reviews once more, and gives all that the guard has done.
    pub async fn close(&self) -> Vec<Guarded> {
        self.last_process().await;
        self.review().await;
        self.repositories.iter().flat_map(Repositories::reports).collect()
    }

    async fn last_process(&self) {
        let is_active = self.repositories.as_ref().is_some_and(Repositories::is_active);
        if let Some(child) = self.processes.newest().filter(|_| is_active) {
            let _ = tokio::time::timeout(LAST_PROCESS, child.gone()).await;
        }
    }

    async fn on_disk<T: Default + Send + 'static>(
        &self,
        work: impl FnOnce(&Repositories) -> T + Send + 'static,
    ) -> T {
        let Some(repositories) = self.repositories.clone() else { return T::default() };
        if repositories.is_at_rest() {
            return work(&repositories);
        }
        tokio::task::spawn_blocking(move || work(&repositories)).await.unwrap_or_default()
    }
}
