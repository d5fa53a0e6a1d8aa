//! One attempt at a reply over HTTP, in any of the wire formats.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use collie_net::{Client, ClientError, HttpError, Response, cause_of};
use collie_protocol::{
    Delta, ErrorClass, Lineage, ModelInfo, OnDelta, Provider, ProviderError, Reply, Request,
};
use parking_lot::Mutex;
use tokio::time::{Instant, timeout, timeout_at};

use crate::concessions::{Concessions, Extra};
use crate::endpoint::Endpoint;
use crate::failure::Failure;
use crate::stream::{Broken, Phase, Reader};
use crate::target::Target;
use crate::vendor::Format;
use crate::wire::{self, Encoded, Encoder};

/// How long the usage may trail the finish, on a server that sends no end mark and keeps the socket open.
const TRAILER_WAIT: Duration = Duration::from_millis(750);
/// How long the caller is kept waiting for the response's last bytes, which free its connection for reuse.
const CLOSE_WAIT: Duration = Duration::from_millis(20);
const BACKGROUND_CLOSE_WAIT: Duration = Duration::from_secs(2);
const ERROR_BODY_WAIT: Duration = Duration::from_secs(5);
const LARGEST_ERROR_BODY: usize = 64 * 1024;
/// Keeps deadlines within what a clock can count.
const LONGEST_STALL: Duration = Duration::from_secs(86_400);

pub(crate) struct HttpProvider {
    target: Target,
    endpoint: Endpoint,
    stall: Duration,
    client: OnceLock<Result<Client, ClientError>>,
    concessions: Mutex<Concessions>,
    encoder: Mutex<Encoder>,
    told_of_images: AtomicBool,
}

#[async_trait]
impl Provider for HttpProvider {
    fn model(&self) -> &ModelInfo {
        &self.target.info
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
        let (mut response, sent) = self.open(lineage, request, on_delta).await?;
        if sent.images_left_out && !self.told_of_images.swap(true, Ordering::Relaxed) {
            on_delta(Delta::Notice(&format!("Left out images that {} cannot read.", self.target.info.label)));
        }
        let mut reader = Reader::new(wire::decoder(self.target.vendor.format), request.tools, on_delta);
        if let Err(broken) = self.read(&mut response, &mut reader).await {
            let usage = reader.usage_so_far(sent.estimated_tokens);
            return Err(ProviderError { usage, ..self.explain(broken, &sent) });
        }
        release(response).await;
        let reply = reader.into_reply(&self.target.origin, sent.estimated_tokens);
        if self.target.vendor.format == Format::Ollama {
            wire::ollama::check_nothing_was_dropped(request, reply.usage)?;
        }
        Ok(reply)
    }
}

impl HttpProvider {
    pub fn new(target: Target, endpoint: Endpoint, stall: Duration) -> Self {
        Self {
            target,
            endpoint,
            stall: stall.min(LONGEST_STALL),
            client: OnceLock::new(),
            concessions: Mutex::default(),
            encoder: Mutex::default(),
            told_of_images: AtomicBool::new(false),
        }
    }

    /// Gets a response with a good status, leaving out any optional part that the server refuses.
    async fn open(
        &self,
        lineage: Lineage,
        request: Request<'_>,
        on_delta: OnDelta<'_>,
    ) -> Result<(Response, Encoded), ProviderError> {
        let mut concessions = self.concessions.lock().clone();
        let mut conceded: Vec<Extra> = Vec::new();
        loop {
            let mut sent = self.encoder.lock().encode(lineage, request, &self.target, &concessions);
            let response = self.post(std::mem::take(&mut sent.body)).await?;
            if response.status().is_success() {
                if !conceded.is_empty() {
                    *self.concessions.lock() = concessions;
                }
                conceded
                    .into_iter()
                    .filter_map(Extra::notice)
                    .for_each(|notice| on_delta(Delta::Notice(notice)));
                return Ok((response, sent));
            }
            let failure = read_failure(response).await;
            let way_round =
                failure.is_about_form(sent.has_images).then(|| self.concede(&failure, request, &concessions));
            let Some((extra, more)) = way_round.flatten() else {
                return Err(failure.into_error(&self.target, &self.endpoint, sent.has_images));
            };
            conceded.push(extra);
            concessions = more;
        }
    }

    /// The first part that the refusal names and the request really had.
    fn concede(
        &self,
        failure: &Failure,
        request: Request<'_>,
        now: &Concessions,
    ) -> Option<(Extra, Concessions)> {
        let body = |concessions: &Concessions| Encoder::afresh(request, &self.target, concessions).body;
        let refused = body(now);
        let mut options = Extra::named_in(&failure.detail)
            .into_iter()
            .map(|extra| (extra, now.without(extra, request.messages)));
        options.find(|(_, more)| body(more) != refused)
    }

    async fn post(&self, body: Vec<u8>) -> Result<Response, ProviderError> {
        let client = self.client.get_or_init(|| collie_net::client_for(&self.endpoint.url));
        let client =
            client.as_ref().map_err(|cause| ProviderError::new(ErrorClass::Fatal, cause.to_string()))?;
        let request =
            client.post(self.endpoint.url.clone()).headers(self.endpoint.headers.clone()).body(body);
        let response = timeout(self.stall, request.send()).await.map_err(|_| self.stalled())?;
        response.map_err(|error| self.unreachable(error))
    }

    async fn read(&self, response: &mut Response, reader: &mut Reader<'_>) -> Result<(), Broken> {
        let mut deadline = Instant::now() + self.stall;
        while reader.phase() != Phase::Done {
            let progress = reader.progress();
            match timeout_at(deadline, response.chunk()).await {
                Ok(Ok(Some(bytes))) => reader.feed(&bytes)?,
                Err(_) if reader.phase() == Phase::Open => return Err(Broken::Stalled),
                _ => return reader.end(),
            }
            // Pings keep a socket alive without the model getting anywhere, so they buy no time.
            if reader.progress() != progress {
                deadline =
                    Instant::now() + if reader.phase() == Phase::Open { self.stall } else { TRAILER_WAIT };
            }
        }
        Ok(())
    }

    fn explain(&self, broken: Broken, sent: &Encoded) -> ProviderError {
        let provider = &self.target.info.provider;
        let (class, message) = match broken {
            Broken::Reported(failure) => {
                return failure.into_error(&self.target, &self.endpoint, sent.has_images);
            }
            Broken::Stalled => return self.stalled(),
            Broken::Unfinished => {
                (ErrorClass::Retry, format!("{provider}'s reply ended before it was finished"))
            }
            Broken::Garbled => {
                (ErrorClass::Retry, format!("{provider}'s reply held an event that is not JSON"))
            }
            Broken::TooLarge => {
                (ErrorClass::Fatal, format!("{provider}'s reply is far larger than any model writes"))
            }
            Broken::WebPage => {
                let address = self.endpoint.shown();
                (
                    ErrorClass::Fatal,
                    format!("{address} answered with a web page, not a model's reply. Check BASE_URL"),
                )
            }
        };
        ProviderError::new(class, message)
    }

    fn stalled(&self) -> ProviderError {
        let message = format!("{} made no progress for {:?}", self.target.info.provider, self.stall);
        ProviderError::new(ErrorClass::Retry, message)
    }

    fn unreachable(&self, error: HttpError) -> ProviderError {
        let never_connected = error.is_connect();
        let cause = self.endpoint.redact(&cause_of(&error.without_url()));
        // A server on this machine that is not running will not start by itself, nor a certificate turn good.
        let is_lasting = never_connected && (self.endpoint.is_local() || cause.contains("certificate"));
        let next_step = match self.target.vendor.format {
            _ if !never_connected => "",
            Format::Ollama => ". Start Ollama with `ollama serve`, or set OLLAMA_HOST to where it runs",
            _ if self.endpoint.is_local() => ". Start the server, or check BASE_URL",
            _ => ". Check the network, any proxy, and BASE_URL",
        };
        let class = if is_lasting { ErrorClass::Fatal } else { ErrorClass::Retry };
        ProviderError::new(class, format!("cannot reach {}: {cause}{next_step}", self.endpoint.shown()))
    }
}

async fn read_failure(mut response: Response) -> Failure {
    let deadline = Instant::now() + ERROR_BODY_WAIT;
    let mut body = Vec::new();
    while body.len() < LARGEST_ERROR_BODY
        && let Ok(Ok(Some(bytes))) = timeout_at(deadline, response.chunk()).await
    {
        body.extend_from_slice(&bytes);
    }
    Failure::of_response(response.status().as_u16(), response.headers(), &body)
}

/// Reads the response to its end, without which its connection would be closed instead of reused.
async fn release(mut response: Response) {
    async fn drain(response: &mut Response) {
        while let Ok(Some(_)) = response.chunk().await {}
    }
    if timeout(CLOSE_WAIT, drain(&mut response)).await.is_err() {
        tokio::spawn(async move { timeout(BACKGROUND_CLOSE_WAIT, drain(&mut response)).await });
    }
}
