//! Puts an action to the policy, and to a person when the policy wants one.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use collie_host::Dialect;
use collie_policy::{Policy, Ruling};
use collie_protocol::{Answer, Approver, CancellationToken, Decision, Effect, EventKind, Mode, Question};
use collie_sandbox::Repositories;
use tokio::sync::Mutex;

use super::log::Log;
use crate::context::RunContext;
use crate::{ChatHandle, Surface};

pub(super) const DECLINED: &str = "the user declined this. Do not try it another way.";

pub(crate) struct Approval {
    pub policy: Policy,
    pub dialect: Dialect,
    repositories: Option<Repositories>,
    /// Unattended work may be kept off the network, which only the sandbox can do.
    is_online: bool,
    /// The folders on the `PATH` in which a command can put a program.
    project_programs: Vec<PathBuf>,
    approver: Option<Arc<dyn Approver>>,
    chat: Option<ChatHandle>,
    mode_chosen_at_start: Option<Mode>,
    log: Arc<Log>,
    cancel: CancellationToken,
    /// "Always" answers, by risk and target. The lock also keeps questions one at a time.
    always_answers: Mutex<HashMap<(&'static str, Option<String>), Answer>>,
}

impl Approval {
    pub fn new(
        context: &RunContext,
        policy: Policy,
        dialect: Dialect,
        surface: &Surface,
        log: Arc<Log>,
    ) -> Self {
        let path = context.conditions.environment.get("PATH").unwrap_or_default();
        let folders = std::env::split_paths(path).map(|folder| context.cwd.join(folder));
        Self {
            policy,
            dialect,
            repositories: context.repositories.clone(),
            is_online: context.conditions.reach.as_ref().is_some_and(|reach| reach.network),
            project_programs: folders
                .filter(|folder| folder.starts_with(&context.root) && context.root != context.host.paths.home)
                .collect(),
            approver: surface.approver.clone(),
            chat: surface.chat.clone(),
            mode_chosen_at_start: surface.chat.as_ref().and_then(ChatHandle::chosen_mode),
            log,
            cancel: surface.cancel.clone(),
            always_answers: Mutex::default(),
        }
    }

    /// Whether `command` may leave the sandbox to use the user's keys. It may not if, without the user being asked,
    /// that could start a program or hook which the run wrote.
    pub fn may_give_keys(&self, command: &str) -> bool {
        if !self.is_online || !self.policy.needs_keys(self.dialect, command) {
            return false;
        }
        let programs = self.policy.programs_in(self.dialect, command);
        let is_planted = |name: &str| self.project_programs.iter().any(|folder| folder.join(name).is_file());
        let is_allowed = |unconfined| {
            let effect = Effect::Command { command: command.into(), unconfined };
            self.policy.rule_in(self.dialect, &effect) == Ruling::Allow
        };
        // With nobody to ask, a line that may run in the sandbox does so, and is not refused.
        let would_be_refused = self.approver.is_none() && is_allowed(false) && !is_allowed(true);
        if would_be_refused || programs.iter().map(String::as_str).chain(["ssh"]).any(is_planted) {
            return false;
        }
        let runs_git = programs.iter().any(|program| program == "git");
        let Some(repositories) = self.repositories.as_ref().filter(|_| runs_git) else { return true };
        let words: Vec<&str> =
            command.split(|c: char| c.is_whitespace() || ";&|()'\"`".contains(c)).collect();
        let reads_files = words.contains(&"status") || words.contains(&"log");
        let may_run_project_code = || {
            repositories.changed_project_hook().is_some() || (reads_files && repositories.has_file_drivers())
        };
        !(repositories.may_push_into_reach(&words) || (may_run_project_code() && is_allowed(true)))
    }

    /// What to tell the model if `effect` acts outside the project, and yet stayed in the sandbox.
    pub fn hint_about_keys(&self, effect: &Effect) -> Option<String> {
        let Effect::Command { command, unconfined: false } = effect else { return None };
        let part = self.is_online.then(|| self.policy.outward_part(self.dialect, command))??;
        Some(format!(
            "\n[This line ran in the sandbox, without the user's keys. If `{part}` failed, run that part by itself. \
             If it was by itself, retry with unconfined=true.]"
        ))
    }

    /// The error is the reason for refusing.
    pub async fn decide(&self, tool: &str, effect: &Effect) -> Result<(), String> {
        let mut ruling = match self.policy.rule_in(self.dialect, effect) {
            Ruling::Allow => self.rule_in_new_mode(effect),
            ruling => ruling,
        };
        if let (Ruling::Ask(reason), Effect::Command { unconfined: true, .. }) = (&mut ruling, effect)
            && let Some(hook) = self.repositories.as_ref().and_then(Repositories::changed_project_hook)
        {
            reason.push_str(&format!(
                " Git would run the hook {hook} there, which has changed during this run."
            ));
        }
        self.follow(ruling, tool, effect).await
    }

    /// What the mode that the user has chosen since the run began would say.
    fn rule_in_new_mode(&self, effect: &Effect) -> Ruling {
        let chosen = self.chat.as_ref().and_then(ChatHandle::chosen_mode);
        let mode = match chosen.filter(|_| chosen != self.mode_chosen_at_start) {
            None | Some(Mode::Auto) => return Ruling::Allow,
            // Plan mode relies on a read-only sandbox, which this run does not have.
            Some(Mode::Plan) if matches!(effect, Effect::Command { .. }) => Mode::Interactive,
            Some(mode) => mode,
        };
        Policy { mode, ..self.policy.clone() }.rule_in(self.dialect, effect)
    }

    /// Asks the user, for a `reason` that the policy does not know of.
    pub async fn ask(&self, tool: &str, effect: &Effect, reason: String) -> Result<(), String> {
        self.follow(Ruling::Ask(reason), tool, effect).await
    }

    pub async fn follow(&self, ruling: Ruling, tool: &str, effect: &Effect) -> Result<(), String> {
        let report = |decision, reason: Option<&str>, outcome| {
            let (name, risk, reason) = (tool.into(), effect.risk().into(), reason.map(str::to_owned));
            self.log.emit(EventKind::Gate { name, risk, decision, target: effect.target(), reason, outcome });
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
                let mut sentences = vec!["this needs approval, and there is nobody to ask:", &reason];
                sentences.extend(self.policy.advice_without_approval(self.dialect, effect));
                return refuse(sentences.join(" "), None);
            }
            (Ruling::Ask(reason), Some(approver)) => (reason, approver),
        };

        let mut always_answers = self.always_answers.lock().await;
        let key = (effect.risk(), effect.target());
        let answer = match always_answers.get(&key) {
            Some(answer) => *answer,
            None => {
                report(Decision::Asking, Some(&reason), None);
                let asked = approver.ask(Question { tool, effect, reason: &reason });
                self.cancel.run_until_cancelled(asked).await.unwrap_or(Answer::RejectOnce)
            }
        };
        if matches!(answer, Answer::AllowAlways | Answer::RejectAlways) {
            always_answers.insert(key, answer);
        }
        if matches!(answer, Answer::RejectOnce | Answer::RejectAlways) {
            return refuse(DECLINED.into(), Some(answer));
        }
        report(Decision::Approved, None, Some(answer));
        Ok(())
    }
}
