//! Puts an action to the policy, and to a person when the policy wants one.

use std::collections::HashMap;
use std::sync::Arc;

use collie_host::Dialect;
use collie_policy::{Policy, Ruling};
use collie_protocol::{Answer, Approver, CancellationToken, Decision, Effect, EventKind, Question};
use tokio::sync::Mutex;

use super::log::Log;

pub(super) const DECLINED: &str = "the user declined this. Do not try it another way.";

pub(crate) struct Approval {
    pub policy: Policy,
    pub dialect: Dialect,
    approver: Option<Arc<dyn Approver>>,
    /// "Always" answers, by risk and target. The lock also keeps questions one at a time.
    standing: Mutex<HashMap<(&'static str, Option<String>), Answer>>,
}

impl Approval {
    pub fn new(policy: Policy, dialect: Dialect, approver: Option<Arc<dyn Approver>>) -> Self {
        Self { policy, dialect, approver, standing: Mutex::default() }
    }

    /// The error is the reason for refusing.
    pub async fn decide(
        &self,
        tool: &str,
        effect: &Effect,
        log: &Log,
        cancel: &CancellationToken,
    ) -> Result<(), String> {
        self.follow(self.policy.rule_in(self.dialect, effect), tool, effect, log, cancel).await
    }

    /// Asks for a reason that the policy cannot see.
    pub async fn ask(
        &self,
        tool: &str,
        effect: &Effect,
        reason: String,
        log: &Log,
        cancel: &CancellationToken,
    ) -> Result<(), String> {
        self.follow(Ruling::Ask(reason), tool, effect, log, cancel).await
    }

    async fn follow(
        &self,
        ruling: Ruling,
        tool: &str,
        effect: &Effect,
        log: &Log,
        cancel: &CancellationToken,
    ) -> Result<(), String> {
        let report = |decision, reason: Option<&str>, outcome| {
            let (name, risk, reason) = (tool.into(), effect.risk().into(), reason.map(str::to_owned));
            log.emit(EventKind::Gate { name, risk, decision, target: effect.target(), reason, outcome });
        };
        let refuse = |reason: String, outcome| {
            report(Decision::Denied, Some(&reason), outcome);
            Err(reason)
        };
        let (reason, approver) = match (ruling, &self.approver) {
            (Ruling::Allow, _) => {
                report(Decision::Allowed, None, None);
                return Ok(());
            }
            (Ruling::Deny(reason), _) => return refuse(reason, None),
            (Ruling::Ask(reason), None) => {
                return refuse(format!("this needs approval, and there is nobody to ask: {reason}"), None);
            }
            (Ruling::Ask(reason), Some(approver)) => (reason, approver),
        };

        let mut standing = self.standing.lock().await;
        let key = (effect.risk(), effect.target());
        let answer = match standing.get(&key) {
            Some(answer) => *answer,
            None => {
                report(Decision::Asking, Some(&reason), None);
                let asked = approver.ask(Question { tool, effect, reason: &reason });
                cancel.run_until_cancelled(asked).await.unwrap_or(Answer::RejectOnce)
            }
        };
        if matches!(answer, Answer::AllowAlways | Answer::RejectAlways) {
            standing.insert(key, answer);
        }
        if matches!(answer, Answer::RejectOnce | Answer::RejectAlways) {
            return refuse(DECLINED.into(), Some(answer));
        }
        report(Decision::Approved, None, Some(answer));
        Ok(())
    }
}
