//! How work that nobody is watching holds its runs: across restarts, and more tightly than one run's settings can.

use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use collie_protocol::{
    Capability, Effect, Halt, Lineage, Message, ModelInfo, Money, OnDelta, Provider, ProviderError, Reply,
    Request, Tool, ToolCall, ToolOutput, Usage, WorkerInfo,
};
use collie_workspace::Workspace;

use crate::workers::ChosenWorker;
use crate::{Host, RunConfig, StartError};

/// Is asked before each step of a run. It never sees a call that the policy refuses, so it can only narrow a run,
/// or answer in the place of a person.
pub trait Overseer: Send + Sync {
    fn terms(&self) -> Terms;

    /// Whether the tool, or the source of tools, with this name is offered at all.
    fn offers(&self, name: &str, capability: Capability) -> bool;

    /// The run has its session, and has done nothing yet.
    fn started(&self, session: &str, worker: &WorkerInfo) -> Result<(), Halt>;

    /// Asked once a run has been cancelled: what the work waits for, if it will go on in a later run.
    fn suspension(&self) -> Option<String> {
        None
    }

    /// Before each request to a model.
    fn admit(&self, new_turn: bool) -> Result<(), Halt>;

    fn spent(&self, usage: Usage, cost: Option<Money>);

    /// How a request to the model ended. None is success.
    fn model_answered(&self, error: Option<&ProviderError>);

    /// Before a call's intent is committed. If it gives an output, that is the result and the call is not run.
    fn clear(&self, call: &ProposedCall<'_>) -> Result<Option<ToolOutput>, Halt>;

    /// After the intent is committed: the last chance to stop a call that was cleared.
    fn begin_call(&self, call: &ToolCall) -> Result<(), Halt>;

    /// The call has run. `output` has had its secrets taken out.
    fn end_call(&self, call: &ToolCall, output: &ToolOutput) -> Result<(), Halt>;

    /// What came of one of [`Terms::first_calls`], whether or not it got as far as running.
    fn performed(&self, call: &ToolCall, output: &ToolOutput) -> Result<(), Halt>;
}

#[derive(Default)]
pub struct Terms {
    /// Added to the system prompt.
    pub instructions: String,
    pub tools: Vec<Arc<dyn Tool>>,
    /// Names the work that this run is part of. All runs of that work share one checkpoint.
    pub owner: String,
    /// The digest of the tree that the work started from. All that it has changed since is judged with this run.
    pub baseline: Option<String>,
    /// Other sessions whose changes are part of the work.
    pub helpers: Vec<String>,
    /// Calls to make before any model is asked.
    pub first_calls: Vec<ToolCall>,
    /// Confined commands get no network, though the web tools may.
    pub commands_offline: bool,
}

/// A call that the policy does not refuse.
pub struct ProposedCall<'a> {
    pub call: &'a ToolCall,
    /// That of its tool.
    pub capability: Capability,
    pub effect: &'a Effect,
    pub clearance: Clearance,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Clearance {
    Routine,
    /// It would need approval, had the user not allowed it in the settings.
    AllowedByRule,
    NeedsApproval(String),
}

/// The model that unattended work would ask. It makes no request.
pub fn model_of(host: &Host) -> Result<ModelInfo, StartError> {
    Ok(ChosenWorker::own_loop(host, &RunConfig::unchecked(host))?.0.model().clone())
}

/// The same, once `accept` has taken the model and it has answered one small request with no tools.
pub async fn probe_model(
    host: &Host,
    accept: impl FnOnce(&ModelInfo) -> Result<(), String>,
) -> Result<ModelInfo, StartError> {
    let (provider, processes) = ChosenWorker::own_loop(host, &RunConfig::unchecked(host))?;
    accept(provider.model()).map_err(StartError::Usage)?;
    let request =
        Request { system: "Reply with the word ok.", tools: &[], messages: &[Message::user("ok?")] };
    let answered = provider.complete(request, &|_| {}).await;
    processes.end_all().await;
    answered.map(|_| provider.model().clone()).map_err(|error| StartError::Usage(error.message))
}

/// The tree that a series of runs is judged against.
#[derive(Debug, Clone)]
pub struct StartingTree {
    pub digest: String,
    /// Every file could be recorded.
    pub complete: bool,
    /// The project has a check of its own.
    pub has_check: bool,
}

impl StartingTree {
    /// Records the workspace that `cwd` is in, as a checkpoint under the name `owner`.
    pub fn record(host: &Host, cwd: &Path, owner: &str) -> Result<Self, StartError> {
        let context = crate::context::RunContext::new(host, &RunConfig::resolve(host)?, cwd)?;
        let workspace = Arc::new(Workspace::open(&context.root, &context.data)?);
        let tree = workspace.snapshot()?;
        workspace.hold(owner, &tree)?;
        let (digest, complete) = (tree.digest(), tree.complete());
        let gate = context.gate_for_looking(workspace, tree);
        Ok(Self { digest, complete, has_check: !context.project_checks(&gate)?.is_empty() })
    }
}

/// Tells an overseer the class of each failure, which a run's receipt does not keep.
pub(crate) struct ReportingProvider {
    pub provider: Arc<dyn Provider>,
    pub overseer: Arc<dyn Overseer>,
}

#[async_trait]
impl Provider for ReportingProvider {
    fn model(&self) -> &ModelInfo {
        self.provider.model()
    }

    async fn complete(&self, request: Request<'_>, on_delta: OnDelta<'_>) -> Result<Reply, ProviderError> {
        self.complete_in(Lineage::fresh(), request, on_delta).await
    }

    async fn complete_in(
        &self,
        lineage: Lineage,
        request: Request<'_>,
        on_delta: OnDelta<'_>,
    ) -> Result<Reply, ProviderError> {
        let answered = self.provider.complete_in(lineage, request, on_delta).await;
        self.overseer.model_answered(answered.as_ref().err());
        answered
    }
}
