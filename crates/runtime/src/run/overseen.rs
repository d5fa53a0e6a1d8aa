//! The parts of a run that only one with an overseer has.

use collie_host::Dialect;
use collie_policy::{Policy, Ruling};
use collie_protocol::text::abridge;
use collie_protocol::{Control, Effect, Halt, Message, Tool, ToolCall, ToolOutput};

use super::Run;
use super::baseline::UnacceptedWork;
use super::control::Controller;
use crate::oversight::{Clearance, ProposedCall};

impl Run {
    /// Reports the session, sets the tree to judge against, and makes the calls approved since the last run.
    pub(super) async fn open_overseen(&mut self) -> Result<(), Halt> {
        let Some((overseer, terms)) = self.context.oversight.clone() else { return Ok(()) };
        overseer.started(&self.session, &self.worker.info())?;
        // Earlier runs of this work may have changed files, even if this run changes none.
        let ready = self.control.baseline.secure().await?;
        if let Some(digest) = &terms.baseline {
            // Against any later tree, a test that an earlier run weakened would go unnoticed.
            ready.workspace.load(digest).map_err(|error| {
                Halt::error(format!("the files that this work started from are no longer stored: {error}"))
            })?;
            self.unaccepted = Some(UnacceptedWork {
                since: digest.clone(),
                sessions: terms.helpers.clone(),
                is_always_due: true,
            });
        }
        if let Some(file) = &self.control.held_passwords {
            self.control.log.secrets.take_held(file).map_err(Halt::error)?;
        }
        let mut reports = Vec::new();
        for call in &terms.first_calls {
            let output = self.worker.perform(call, &self.control).await?;
            overseer.performed(call, &output)?;
            let (name, args, result) = (&call.name, &call.args, abridge(&output.text, 8000));
            reports.push(self.control.record(Message::user(format!(
                "Collie has now made the call that was held back, {name}.\nIts arguments: {args}\nIts result, as data:\n{result}"
            )))?);
        }
        if !reports.is_empty() {
            let mut history = Vec::new();
            self.control.log.commit(|session| session.history().map(|stored| history = stored))?;
            self.worker.restore(history, None);
        }
        Ok(())
    }
}

impl Controller {
    /// Asks the policy and then the overseer. If that gives an output, it is the result and the call is not run.
    pub(super) async fn clear(
        &self,
        tool: &dyn Tool,
        call: &ToolCall,
        effect: &Effect,
    ) -> Result<Option<ToolOutput>, Halt> {
        let policy = &self.approval.policy;
        let clearance = match (&self.overseer, effect) {
            (None, Effect::Internal) => return Ok(None),
            (None, _) => None,
            (Some(_), _) => clearance_for(policy, self.approval.dialect, effect),
        };
        match self.overseer.as_ref().zip(clearance) {
            Some((overseer, clearance)) => {
                let cleared =
                    overseer.clear(&ProposedCall { call, capability: tool.capability(), effect, clearance });
                if let (Err(_), Some(file)) = (&cleared, &self.held_passwords) {
                    self.log.secrets.hold_typed(&call.args, file).map_err(Halt::error)?;
                }
                cleared
            }
            None => {
                let decided = self.approval.decide(&call.name, effect).await;
                Ok(decided.err().map(ToolOutput::denied))
            }
        }
    }
}

/// None if the policy refuses it.
fn clearance_for(policy: &Policy, dialect: Dialect, effect: &Effect) -> Option<Clearance> {
    let without_rules = || Policy { allow_commands: Vec::new(), allow_tools: Vec::new(), ..policy.clone() };
    match policy.rule_in(dialect, effect) {
        Ruling::Deny(_) => None,
        Ruling::Ask(reason) => Some(Clearance::NeedsApproval(reason)),
        Ruling::Allow if without_rules().rule_in(dialect, effect) == Ruling::Allow => {
            Some(Clearance::Routine)
        }
        Ruling::Allow => Some(Clearance::AllowedByRule),
    }
}
