//! Getting one reply out of a provider, whatever goes wrong on the way.

use std::time::Duration;

use collie_protocol::{
    Block, Control, Delta, ErrorClass, EventKind, Finish, Halt, Lineage, ProviderError, Reply, Request, Stop,
};

use crate::Agent;

/// A provider that asks for a longer wait than this is treated as unavailable.
const LONGEST_WAIT: Duration = Duration::from_secs(300);
/// A provider that says how long to wait is busy and not broken, so it gets this many times the retries.
const PATIENCE_WHEN_TOLD: u32 = 4;
const MAX_OVERFLOWS: u32 = 3;

#[derive(Debug, Clone, Copy)]
pub struct Retries {
    pub max: u32,
    /// The wait before the first retry. It doubles each time.
    pub base: Duration,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// The next step of the work, which people watch.
    Turn,
    /// The same step again, after the conversation was mended.
    Repeat,
    Summary,
}

impl Agent {
    /// Asks for the next step, and adds the reply to the conversation.
    pub(crate) async fn next_reply(&mut self, control: &dyn Control) -> Result<Reply, Halt> {
        let (mut purpose, mut overflows) = (Purpose::Turn, 0);
        self.update_prefix(control)?;
        // The size is an estimate, so a first request is left for the provider to judge.
        if self.conversation.is_too_long(self.prefix_tokens()) && self.conversation.messages().len() > 1 {
            self.compact(control).await?;
        }
        loop {
            self.update_prefix(control)?;
            let prefix_tokens = self.prefix_tokens();
            let (system, tools) = match &self.conversation.prefix {
                Some(prefix) => (prefix.system.as_str(), prefix.tools.as_slice()),
                None => Default::default(),
            };
            let request = Request { system, tools, messages: self.conversation.messages() };
            match self.send(request, purpose, control).await? {
                Ok(mut reply) => {
                    self.conversation.follow_limits(self.provider.model());
                    self.conversation.calibrate(&reply.usage, prefix_tokens);
                    if reply.finish == Finish::Refused {
                        reply.message.blocks.retain(|block| !matches!(block, Block::Call(_)));
                    }
                    if !reply.message.blocks.is_empty() {
                        self.mask_passwords(&mut reply.message, control).await;
                        reply.message = control.record(reply.message)?;
                        self.conversation.push(reply.message.clone());
                    }
                    return Ok(reply);
                }
                Err(error) if error.class == ErrorClass::Overflow && overflows < MAX_OVERFLOWS => {
                    overflows += 1;
                    self.conversation.learn_limit(prefix_tokens);
                    self.compact(control).await.map_err(|halt| match halt.stop {
                        Stop::Error | Stop::Stuck => Halt::new(halt.stop, format!("{halt} {error}")),
                        _ => halt,
                    })?;
                }
                Err(error) if error.class == ErrorClass::BadImage && self.conversation.evict_images() => {
                    control.emit(EventKind::notice(format!("going on without images: {error}")));
                    control.replace_history(self.conversation.messages())?;
                }
                Err(error) => return Err(Halt::new(Stop::Error, error.message)),
            }
            purpose = Purpose::Repeat;
        }
    }

    /// Makes a request, and retries passing faults. The inner error is one that a retry would not mend.
    pub(crate) async fn send(
        &self,
        request: Request<'_>,
        purpose: Purpose,
        control: &dyn Control,
    ) -> Result<Result<Reply, ProviderError>, Halt> {
        let show = |delta: Delta<'_>| match delta {
            Delta::Notice(text) => control.emit(EventKind::notice(text)),
            _ if purpose == Purpose::Summary => {}
            Delta::Text(text) => control.emit(EventKind::Text { text: text.into() }),
            Delta::Thinking(text) => control.emit(EventKind::Thinking { text: text.into() }),
        };
        let lineage = if purpose == Purpose::Summary { Lineage::fresh() } else { self.conversation.lineage };
        let mut attempt = 0;
        loop {
            control.admit(purpose == Purpose::Turn && attempt == 0)?;
            let asking = self.provider.complete_in(lineage, request, &show);
            let answered = control.cancel().run_until_cancelled(asking).await;
            let mut error = match answered.ok_or_else(Halt::cancelled)? {
                Ok(reply) => {
                    control.spend(reply.usage, None);
                    return Ok(Ok(reply));
                }
                Err(error) => error,
            };
            if error.usage.total() > 0 {
                control.spend(error.usage, None);
            }
            let is_told = error.retry_after.is_some_and(|wait| !wait.is_zero());
            let max = self.retries.max * if is_told { PATIENCE_WHEN_TOLD } else { 1 };
            if error.class != ErrorClass::Retry || attempt >= max {
                return Ok(Err(error));
            }
            let backoff = self.retries.base.saturating_mul(2u32.saturating_pow(attempt)).min(LONGEST_WAIT);
            let delay = error.retry_after.unwrap_or(backoff);
            if delay > LONGEST_WAIT {
                error.message +=
                    &format!(" It asks for a wait of {} s; resume the session then.", delay.as_secs());
                return Ok(Err(error));
            }
            attempt += 1;
            let delay_s = delay.as_secs_f64();
            control.emit(EventKind::Retry { attempt, max, delay_s, error: error.message });
            control.cancel().run_until_cancelled(tokio::time::sleep(delay)).await;
        }
    }
}
