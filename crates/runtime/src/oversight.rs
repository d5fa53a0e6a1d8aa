//! How work that nobody is watching holds its runs: across restarts, and more tightly than one run's settings can.

use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use collie_protocol::{
    Billing, Effect, Halt, Lineage, Message, ModelInfo, Money, OnDelta, Provider, ProviderError, Reply,
    Request, Tool, ToolCall, ToolOutput, Usage, WorkerInfo,
};
use collie_workspace::Workspace;

use crate::workers::ChosenWorker;
use crate::{Host, RunConfig, StartError};

/// Stands between a run and each of its steps. Whatever the policy refuses never reaches it, so it can only
/// narrow a run, or answer in the place of a person.
pub trait Overseer: Send + Sync {
    fn terms(&self) -> Terms;

    /// Whether the tool, or the source of tools, with this name is offered at all.
    fn offers(&self, name: &str) -> bool;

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

    /// Before a call's intent is committed. Some output stands in for the call, which is then not run.
    fn clear(&self, call: &ToolCall, effect: &Effect, weight: &Weight) -> Result<Option<ToolOutput>, Halt>;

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
    /// Names the work that this run is a stretch of. All of its stretches share one checkpoint.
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

/// What the policy makes of a call that it does not refuse.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Weight {
    Routine,
    /// It would need a person, but for a rule of the user's.
    Vouched,
    NeedsApproval(String),
}

/// Who would serve the model, and who would pay.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Route {
    pub provider: String,
    pub model: String,
    pub billing: Billing,
    /// What the model costs is known.
    pub is_priced: bool,
}

impl Route {
    /// Makes no request.
    pub fn of(host: &Host) -> Result<Self, StartError> {
        Ok(Self::to(ChosenWorker::own_loop(host, &RunConfig::unchecked(host))?.0.model()))
    }

    /// Makes one small request with no tools, if `accept` takes the route.
    pub async fn probe(
        host: &Host,
        accept: impl FnOnce(&Self) -> Result<(), String>,
    ) -> Result<Self, StartError> {
        let (provider, processes) = ChosenWorker::own_loop(host, &RunConfig::unchecked(host))?;
        let route = Self::to(provider.model());
        accept(&route).map_err(StartError::Usage)?;
        let request =
            Request { system: "Reply with the word ok.", tools: &[], messages: &[Message::user("ok?")] };
        let answered = provider.complete(request, &|_| {}).await;
        processes.end_all().await;
        answered.map(|_| route).map_err(|error| StartError::Usage(error.message))
    }

    fn to(model: &ModelInfo) -> Self {
        Self {
            provider: model.provider.clone(),
            model: model.id.clone(),
            billing: model.billing,
            is_priced: model.price.is_some(),
        }
    }
}

/// The tree that a series of runs is judged against.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Starting {
    pub digest: String,
    /// Every file could be recorded.
    pub complete: bool,
    /// The project has a check of its own.
    pub has_check: bool,
}

impl Starting {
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
