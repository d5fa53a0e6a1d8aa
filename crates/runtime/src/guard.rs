//! Checks the workspace's git repositories before and after each command, and puts back what it changed in them.

use std::sync::Arc;
use std::time::Duration;

use collie_host::Processes;
use collie_protocol::{EventKind, Guarded};
use collie_sandbox::{Permit, Repositories};

use crate::run::log::Log;

/// How long after its shell a command's last process may take to end, unless it runs in the background.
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

    /// Allows the change that the user approved. Earlier changes are put back first, so they do not count as approved.
    pub async fn before_approved(&self, permit: Permit) {
        if permit == Permit::default() {
            return self.before_commands().await;
        }
        self.review().await;
        self.on_disk(move |repositories| repositories.permit(permit)).await;
    }

    /// Puts earlier changes back. The unconfined command has the user's approval, so its changes are kept.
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
        // What a lingering process changes later is still noticed, and left to the next review.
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
