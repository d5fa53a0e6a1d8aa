//! Fires the hooks of events that happen outside any run.

use std::path::Path;
use std::sync::Arc;

use collie_hooks::Event;
use collie_host::Processes;
use collie_protocol::CancellationToken;
use serde_json::Value;

use super::hooks::{Hooks, word_objection};
use super::log::Log;
use crate::context::RunContext;
use crate::extensions::{Extensions, Owner};
use crate::{Host, RunConfig, StartError};

/// Gives `fields` to the hooks for `event` that a run in `cwd` would have. Returns the first objection, where
/// the event is one that can be blocked.
pub async fn announce(
    host: &Host,
    cwd: &Path,
    event: Event,
    fields: Value,
) -> Result<Option<String>, StartError> {
    let mut context = RunContext::new(host, &RunConfig::resolve(host)?, cwd)?;
    let mut extensions = Extensions::find(&context)?;
    extensions.hooks.retain(|(hook, owner)| {
        hook.applies_to(event, None)
            && !matches!(owner, Owner::Package { lease, .. } if lease.check().is_err())
    });
    if extensions.hooks.is_empty() {
        return Ok(None);
    }
    context.extensions = Arc::new(extensions);
    context.guard_repositories();
    let guard =
        context.guard(&Arc::new(Log::new(Arc::new(|_| {}), None, host.secrets())), &Processes::default());
    let (_, sandbox) = context.conditions.shell(&Processes::default())?;
    let Some(hooks) = Hooks::of(&context, sandbox, "", false) else { return Ok(None) };
    let input = hooks.input(event, &fields, &context.secrets());
    for (hook, owner) in &context.extensions.hooks {
        if matches!(owner, Owner::Project) {
            guard.before_commands().await;
        }
        let reaction = hooks.run(hook, owner, &input, &CancellationToken::new()).await;
        guard.review().await;
        if let Some(objection) = reaction.objection.filter(|_| event.can_block()) {
            return Ok(Some(word_objection(hook, &objection)));
        }
    }
    Ok(None)
}
