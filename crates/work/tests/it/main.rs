//! Long stretches of time, on a clock that the test moves, against a scripted model in this process.
#![cfg(unix)]
#![allow(clippy::unwrap_used, clippy::panic)]

mod clock;
mod night;
mod scripted;
mod webhooks;

use std::path::PathBuf;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use collie_host::Environment;
use collie_protocol::{
    Billing, Block, Delta, Finish, Message, ModelInfo, Provider, ProviderError, Reply, Request, Role,
    ToolCall, Usage,
};
use collie_runtime::Host;
use collie_work::{Clock, Work};
use serde_json::Value;

const MINUTE: i64 = 60_000;
const HOUR: i64 = 60 * MINUTE;

#[derive(Default)]
struct Simulated {
    awake: AtomicI64,
    asleep: AtomicI64,
}

impl Simulated {
    fn pass(&self, millis: i64) {
        self.awake.fetch_add(millis, Ordering::Relaxed);
    }

    fn sleep(&self, millis: i64) {
        self.asleep.fetch_add(millis, Ordering::Relaxed);
    }
}

impl Clock for Simulated {
    fn now(&self) -> i64 {
        1_800_000_000_000 + self.awake() + self.asleep.load(Ordering::Relaxed)
    }

    fn awake(&self) -> i64 {
        self.awake.load(Ordering::Relaxed)
    }
}

/// A call, or None for "done".
type Turn = Result<Option<(&'static str, Value)>, ProviderError>;
type Script = Arc<Mutex<dyn FnMut(Request<'_>) -> Turn + Send>>;

struct Model {
    info: ModelInfo,
    script: Script,
}

#[async_trait]
impl Provider for Model {
    fn model(&self) -> &ModelInfo {
        &self.info
    }

    async fn complete(
        &self,
        request: Request<'_>,
        _on_delta: &(dyn for<'d> Fn(Delta<'d>) + Send + Sync),
    ) -> Result<Reply, ProviderError> {
        let turn = if request.tools.is_empty() { None } else { self.script.lock().unwrap()(request)? };
        let id = format!("call_{}", request.messages.len());
        let block =
            turn.map_or(Block::text("Done."), |(name, args)| Block::Call(ToolCall::new(id, name, args)));
        let message = Message { role: Role::Assistant, blocks: vec![block] };
        Ok(Reply { message, finish: Finish::Complete, usage: Usage::default() })
    }
}

struct World {
    folder: tempfile::TempDir,
    clock: Arc<Simulated>,
    script: Script,
}

impl World {
    fn new(clock: &Arc<Simulated>, script: impl FnMut(Request<'_>) -> Turn + Send + 'static) -> Self {
        let world = Self {
            folder: tempfile::tempdir().unwrap(),
            clock: clock.clone(),
            script: Arc::new(Mutex::new(script)),
        };
        ["home", "project", "tmp"]
            .into_iter()
            .for_each(|name| std::fs::create_dir(world.path(name)).unwrap());
        world
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// As a newly started Collie would find things.
    fn work(&self) -> Work {
        self.billed_as(Billing::SubscriptionAllowance)
    }

    fn billed_as(&self, billing: Billing) -> Work {
        let mut environment =
            Environment::from_iter([("HOME", self.path("home")), ("TMPDIR", self.path("tmp"))]);
        for (name, value) in [
            ("PATH", "/usr/bin:/bin"),
            ("COLLIE_NOTIFICATIONS", "off"),
            ("COLLIE_PROVIDER", "claude-agent-sdk"),
        ] {
            environment.set(name, value);
        }
        let (provider, id, label) = ("claude-agent-sdk".into(), "scripted".into(), "scripted".into());
        let info = ModelInfo {
            provider,
            id,
            label,
            context_tokens: 1_000_000,
            max_output_tokens: 1000,
            price: None,
            billing,
        };
        let host = Host {
            provider: Some(Arc::new(Model { info, script: self.script.clone() })),
            ..Host::load(environment).unwrap()
        };
        Work::open(&host).unwrap().with_clock(self.clock.clone())
    }
}
