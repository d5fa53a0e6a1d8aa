//! Puts the repository guard around each call, and lets an approved push use the user's keys.

use collie_policy::Ruling;
use collie_protocol::{Effect, Tool, ToolCall, ToolOutput};
use collie_sandbox::{Permit, Repositories};
use serde_json::Value;

use super::control::Controller;

impl Controller {
    /// The same call outside the sandbox, if it only acts outside the project and would fail without the user's keys.
    /// `args` are those that the tool gets, and are changed to match.
    pub(super) fn with_keys(
        &self,
        tool: &dyn Tool,
        call: &ToolCall,
        args: &mut Value,
        effect: &Effect,
    ) -> Option<(ToolCall, Effect)> {
        let Effect::Command { command, unconfined: false } = effect else { return None };
        if !self.approval.may_give_keys(command) {
            return None;
        }
        let leaving = |args: &Value| {
            let mut args = args.as_object()?.clone();
            args.insert("unconfined".into(), true.into());
            Some(Value::Object(args))
        };
        let (freed_args, as_recorded) = (leaving(args)?, leaving(&call.args)?);
        // A tool that cannot leave the sandbox gives the same effect as before.
        let freed = tool.effect(&freed_args).ok().filter(|freed| freed != effect)?;
        *args = freed_args;
        Some((ToolCall { args: as_recorded, ..call.clone() }, freed))
    }

    /// For a call that has been cleared. The error is the reason for not making it after all.
    pub(super) async fn begin_guard(&self, tool: &str, effect: &Effect) -> Result<(), String> {
        let (policy, dialect) = (&self.approval.policy, self.approval.dialect);
        match effect {
            Effect::Internal | Effect::Read { .. } | Effect::Fetch { .. } => {}
            Effect::Command { unconfined: true, .. } | Effect::External { .. } => {
                self.guard.before_unconfined().await
            }
            Effect::Command { .. } => self.guard.before_approved(policy.permit_for(dialect, effect)).await,
            Effect::Write { path, .. } => {
                self.guard.repositories.iter().for_each(Repositories::note_project_hooks);
                let mut permit = policy.permit_for(dialect, effect);
                let steering = self.guard.repositories.as_ref().and_then(|it| it.steering_file(path));
                if let Some(file) = steering.filter(|_| policy.rule(effect) == Ruling::Allow) {
                    let reason = format!(
                        "{} controls what git runs later, so the user must approve a change to it.",
                        file.display()
                    );
                    self.approval.ask(tool, effect, reason).await?;
                    permit.paths.push(file);
                }
                if permit != Permit::default() {
                    self.guard.before_approved(permit).await;
                }
            }
        }
        Ok(())
    }

    pub(super) async fn end_guard(&self, effect: &Effect, output: &mut ToolOutput) {
        output.text.extend(self.approval.hint_about_keys(effect));
        let news = self.guard.review().await;
        if !news.is_empty() {
            let news: Vec<String> = news.iter().map(ToString::to_string).collect();
            output.text.push_str(&format!(
                "\n[Collie guards git's history, hooks and settings: {}. If the task needs that change, retry with \
                 unconfined=true, which asks the user.]",
                news.join("; ")
            ));
        }
    }
}
