//! The `claude-agent-sdk` provider: Collie's own loop, prompt and tools, on a Claude subscription.

mod conversation;
mod incoming;

use std::path::PathBuf;

use async_trait::async_trait;
use collie_host::Processes;
use collie_protocol::{
    Billing, Effort, ErrorClass, Message, ModelInfo, OnDelta, Provider, ProviderError, Reply, Request, Usage,
};
use tokio::sync::{Mutex, OnceCell};

use self::conversation::Conversation;
pub(crate) use self::incoming::Incoming;
use crate::kind::Vendor;
use crate::machine::Route;
use crate::probe::login::{self, Method};
use crate::{Machine, Pricing, Unavailable, sdk};

pub const AGENT_SDK: &str = "claude-agent-sdk";

/// What every current Claude model takes, on every plan.
const CONTEXT_TOKENS: u64 = 200_000;
const OUTPUT_TOKENS: u64 = 32_000;
/// The run's own conversation, and one for a sub-task or a summary.
const MAX_KEPT: usize = 2;

pub struct AgentSdk {
    machine: Machine,
    python: PathBuf,
    info: ModelInfo,
    effort: Option<Effort>,
    processes: Processes,
    probed: OnceCell<()>,
    /// Each has a process, which keeps the prompt cache warm for as long as the conversation only grows.
    kept: Mutex<Vec<Conversation>>,
}

impl AgentSdk {
    /// Refuses any login but a subscription's, unless the user has set a route.
    pub fn connect(
        machine: Machine,
        model: Option<String>,
        effort: Option<Effort>,
        pricing: Pricing,
    ) -> Result<Self, Unavailable> {
        let refuse = |why: String| Unavailable(format!("{AGENT_SDK} {why}."));
        let id = model
            .ok_or_else(|| refuse("has no default model. Pass --model, such as claude-opus-4-8".into()))?;
        let found = sdk::CLAUDE.find(&machine);
        let (program, _) =
            found.ok_or_else(|| refuse(format!("is not installed. {}", sdk::CLAUDE.how_to_install())))?;
        let billing = match &machine.route {
            Some(route) => route.billing(),
            None => {
                let login = login::attested(&machine, Vendor::Claude, &program.cli);
                if login.is_none_or(|login| login.method != Method::Subscription) {
                    let advice = Vendor::Claude.how_to_sign_in();
                    return Err(refuse(format!(
                        "runs only on a Claude subscription, and none is signed in. {advice}"
                    )));
                }
                Billing::SubscriptionAllowance
            }
        };
        let info = ModelInfo {
            provider: AGENT_SDK.into(),
            label: format!("{AGENT_SDK}:{id}"),
            context_tokens: CONTEXT_TOKENS,
            max_output_tokens: OUTPUT_TOKENS,
            price: pricing.of(&id),
            billing,
            id,
        };
        Ok(Self {
            machine,
            python: program.path,
            info,
            effort,
            processes: Processes::default(),
            probed: OnceCell::new(),
            kept: Mutex::default(),
        })
    }

    /// They last from one round to the next, so whoever owns the run ends them.
    pub fn processes(&self) -> Processes {
        self.processes.clone()
    }

    /// Where its requests go, if not to Anthropic.
    pub fn route(&self) -> Option<String> {
        self.machine.route.as_ref().map(Route::shown)
    }

    /// One small request with no tools and nothing of the task, to show that the route works.
    async fn probe(&self) -> Result<Usage, ProviderError> {
        let request =
            Request { system: "Reply with the word ok.", tools: &[], messages: &[Message::user("ok?")] };
        let reply =
            Conversation::open(self, request)?.reply(self, request, &|_| {}).await.map_err(|error| {
                let class = if error.class == ErrorClass::Retry { ErrorClass::Fatal } else { error.class };
                let message =
                    format!("the {AGENT_SDK} probe failed, and nothing else is tried in its place: {error}");
                ProviderError { class, message, ..error }
            })?;
        Ok(reply.usage)
    }
}

#[async_trait]
impl Provider for AgentSdk {
    fn model(&self) -> &ModelInfo {
        &self.info
    }

    async fn complete(&self, request: Request<'_>, on_delta: OnDelta<'_>) -> Result<Reply, ProviderError> {
        let mut extra = Usage::default();
        self.probed.get_or_try_init(|| async { self.probe().await.map(|usage| extra = usage) }).await?;
        let earlier = {
            let mut kept = self.kept.lock().await;
            kept.iter()
                .position(|conversation| conversation.leads_to(request))
                .map(|index| kept.remove(index))
        };
        // Held here while it is in use, so that dropping this future ends its process.
        let was_kept = earlier.is_some();
        let mut conversation = earlier.map_or_else(|| Conversation::open(self, request), Ok)?;
        let mut replied = conversation.reply(self, request, on_delta).await;
        if was_kept && conversation.is_astray {
            conversation = Conversation::open(self, request)?;
            replied = conversation.reply(self, request, on_delta).await;
        }
        match replied {
            Ok(mut reply) => {
                reply.usage += extra;
                let mut kept = self.kept.lock().await;
                kept.insert(0, conversation);
                kept.truncate(MAX_KEPT);
                Ok(reply)
            }
            Err(mut error) => {
                error.usage += extra;
                Err(error)
            }
        }
    }
}
