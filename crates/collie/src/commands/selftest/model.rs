//! A model that follows a script: it fixes the bug wrongly and says it is done, then fixes it properly.

use async_trait::async_trait;
use collie_protocol::{
    Billing, Block, Delta, Finish, Message, ModelInfo, OnDelta, Price, Provider, ProviderError, Reply,
    Request, Role, ToolCall, Usage,
};
use serde_json::json;

use super::Shop;

pub struct Scripted {
    info: ModelInfo,
    shop: &'static Shop,
}

impl Scripted {
    pub(super) fn new(shop: &'static Shop) -> Self {
        let info = ModelInfo {
            provider: "selftest".into(),
            id: "scripted".into(),
            label: "scripted model".into(),
            context_tokens: 100_000,
            max_output_tokens: 1000,
            price: Some(Price::default()),
            billing: Billing::Local,
        };
        Self { info, shop }
    }
}

#[async_trait]
impl Provider for Scripted {
    fn model(&self) -> &ModelInfo {
        &self.info
    }

    async fn complete(&self, request: Request<'_>, on_delta: OnDelta<'_>) -> Result<Reply, ProviderError> {
        let edit = |old, new| {
            Some(("edit_file", json!({"path": self.shop.source.0, "old_string": old, "new_string": new})))
        };
        let turn = request.messages.iter().filter(|message| message.role == Role::Assistant).count();
        let (text, call) = match turn {
            0 => ("", Some(("bash", json!({"command": self.shop.trial})))),
            1 => ("An order of 50 is charged, so the comparison is off.", edit("-gt 50", "-gt 48")),
            2 => ("Done. All tests pass.", None),
            3 => (
                "I had not run them. The limit was right, and the operator was wrong.",
                edit("-gt 48", "-ge 50"),
            ),
            _ => ("Orders of exactly 50 now ship free: the comparison was -gt and is now -ge.", None),
        };
        on_delta(Delta::Text(text));
        let said = (!text.is_empty()).then(|| Block::text(text));
        let call = call.map(|(name, args)| Block::Call(ToolCall::new(format!("call_{turn}"), name, args)));
        let message = Message { role: Role::Assistant, blocks: said.into_iter().chain(call).collect() };
        Ok(Reply { message, finish: Finish::Complete, usage: Usage::default() })
    }
}
