//! Stands in for the worker of a run that only judges, so that accepting a turn needs no model and no key.

use async_trait::async_trait;
use collie_protocol::{Control, Halt, Message, Outcome, Receipt, Worker, WorkerInfo};

pub(crate) struct Absent(pub WorkerInfo);

impl Absent {
    /// `runner` is the session's present one, whose saved state would be dropped for any other.
    pub fn after(receipt: &Receipt, runner: &str) -> Self {
        Self(WorkerInfo {
            runner: runner.into(),
            is_external: false,
            model: receipt.model.clone(),
            billing: receipt.billing,
            price: None,
            reports_cost: true,
            prefix_tokens: 0,
            context_tokens: None,
        })
    }
}

#[async_trait]
impl Worker for Absent {
    fn info(&self) -> WorkerInfo {
        self.0.clone()
    }

    fn restore(&mut self, _history: Vec<Message>, _state: Option<String>) {}

    async fn work(&mut self, _prompt: Message, _control: &dyn Control) -> Result<Outcome, Halt> {
        Err(Halt::error("this run has no worker."))
    }
}
