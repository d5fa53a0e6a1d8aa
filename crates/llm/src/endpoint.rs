//! Where requests go, and with which headers.

use std::sync::OnceLock;
use std::time::Duration;

use collie_net::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use collie_net::{Client, RequestBuilder, Url};
use collie_protocol::{ErrorClass, ProviderError};
use parking_lot::Mutex;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use tokio::sync::OnceCell;

use crate::address::below;
use crate::auth::Auth;
use crate::error::SetupError;
use crate::vendor::{Cloud, Format, Vendor};

const ANTHROPIC_VERSION: &str = "2023-06-01";
/// A shorter key is a placeholder, and masking it would garble ordinary words.
const SHORTEST_SECRET: usize = 4;
const REGION_PATIENCE: Duration = Duration::from_secs(5);
const IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

/// The regions that are known to take a key. Each turn of a chat has an endpoint of its own, and need not ask again.
static ACCEPTED_PROBES: Mutex<Vec<(Url, HeaderMap)>> = Mutex::new(Vec::new());

pub(crate) struct Endpoint {
    pub vendor: &'static Vendor,
    pub format: Format,
    /// The setting or variable that the key came from, or should have.
    pub key_source: &'static str,
    pub auth: Auth,
    /// The first is used until [`Self::settle`] has chosen.
    first_root: Url,
    other_roots: Vec<Url>,
    settled_root: OnceCell<Url>,
    /// The user's own. They replace any of Collie's that have the same name.
    custom: HeaderMap,
    secrets: Mutex<Vec<String>>,
    client: OnceLock<Client>,
}

impl Endpoint {
    pub fn new(
        vendor: &'static Vendor,
        format: Format,
        roots: Vec<Url>,
        headers: &[(String, String)],
        auth: Auth,
        key_source: &'static str,
    ) -> Result<Self, SetupError> {
        let mut secrets: Vec<String> = collie_host::settings::secrets_in(headers).collect();
        if let Auth::Key(key) | Auth::Token(key) = &auth {
            if !key.bytes().all(|byte| byte.is_ascii_graphic()) {
                return Err(SetupError::BadKey { variable: key_source });
            }
            secrets.push(key.clone());
        }
        let mut custom = HeaderMap::new();
        for (name, value) in headers {
            let header = HeaderName::try_from(name).ok().zip(sensitive(value));
            let (name, value) = header.ok_or(SetupError::BadHeaders { setting: "a header" })?;
            custom.insert(name, value);
        }
        let mut roots = roots.into_iter();
        Ok(Self {
            vendor,
            format,
            key_source,
            auth,
            first_root: roots.next().ok_or(SetupError::NoBaseUrl)?,
            other_roots: roots.collect(),
            settled_root: OnceCell::new(),
            custom,
            secrets: Mutex::new(secrets),
            client: OnceLock::new(),
        })
    }

    pub fn root(&self) -> &Url {
        self.settled_root.get().unwrap_or(&self.first_root)
    }

    /// Where a request for a reply of `model` goes.
    pub fn url(&self, model: &str) -> Url {
        let route = self.format.route();
        match (self.format, self.vendor.cloud) {
            (Format::Converse, _) => {
                below(self.root(), &format!("/model/{}{route}", utf8_percent_encode(model, IN_A_PATH)))
            }
            (Format::Anthropic, Some(Cloud::Google)) => {
                below(self.root(), &format!("/publishers/anthropic/models/{model}:streamRawPredict"))
            }
            _ => below(self.root(), route),
        }
    }

    /// Chooses the region, once.
    pub async fn settle(&self) {
        self.settled_root
            .get_or_init(|| async { self.find_region().await.unwrap_or(self.first_root.clone()) })
            .await;
    }

    async fn find_region(&self) -> Option<Url> {
        if let (Auth::Cloud(signer), Some(Cloud::Aws)) = (&self.auth, self.vendor.cloud) {
            let is_default = self.first_root.host_str()? == "bedrock-runtime.us-east-1.amazonaws.com";
            let region = signer.aws_region().await.filter(|_| is_default)?;
            return Url::parse(&format!("https://bedrock-runtime.{region}.amazonaws.com")).ok();
        }
        if self.other_roots.is_empty() {
            return None;
        }
        let mut probes = Vec::new();
        for root in [&self.first_root].into_iter().chain(&self.other_roots) {
            let url = below(root, self.format.route());
            let headers = self.headers(&url, b"{}").await.ok()?;
            probes.push((root, (url, headers)));
        }
        if let Some((root, _)) = probes.iter().find(|(_, probe)| ACCEPTED_PROBES.lock().contains(probe)) {
            return Some((*root).clone());
        }
        // An empty request shows whether a region knows the key, so a prompt never goes to one that does not.
        for (root, (url, headers)) in probes {
            let probe = collie_net::client_for(&url).ok()?.post(url.clone()).headers(headers.clone());
            let answer = probe.body("{}").timeout(REGION_PATIENCE).send().await;
            if answer.is_ok_and(|answer| !matches!(answer.status().as_u16(), 401 | 403)) {
                ACCEPTED_PROBES.lock().push((url, headers));
                return Some(root.clone());
            }
        }
        None
    }

    pub async fn post(
        &self,
        url: Url,
        body: Vec<u8>,
        betas: &[&str],
    ) -> Result<RequestBuilder, ProviderError> {
        let mut headers = self.headers(&url, &body).await?;
        let own = headers.get("anthropic-beta").and_then(|own| own.to_str().ok());
        let betas = own.into_iter().chain(betas.iter().copied()).collect::<Vec<_>>().join(",");
        if let Some(betas) = HeaderValue::try_from(betas).ok().filter(|betas| !betas.is_empty()) {
            headers.insert("anthropic-beta", betas);
        }
        Ok(self.client()?.post(url).headers(headers).body(body))
    }

    pub async fn get(&self, url: Url) -> Result<RequestBuilder, ProviderError> {
        let headers = self.headers(&url, b"").await?;
        Ok(self.client()?.get(url).headers(headers))
    }

    fn client(&self) -> Result<&Client, ProviderError> {
        if let Some(client) = self.client.get() {
            return Ok(client);
        }
        let client = collie_net::client_for(self.root());
        let client = client.map_err(|cause| ProviderError::new(ErrorClass::Fatal, cause.to_string()))?;
        Ok(self.client.get_or_init(|| client))
    }

    async fn headers(&self, url: &Url, body: &[u8]) -> Result<HeaderMap, ProviderError> {
        let refused = |cause: String| ProviderError::new(ErrorClass::Auth, self.redact(&cause));
        let mut headers = HeaderMap::new();
        match &self.auth {
            Auth::Cloud(signer) => {
                headers = signer.sign(url, body).await.map_err(refused)?;
                // AWS quotes the whole of a request whose signature it refuses.
                let token = headers.get("x-amz-security-token").or(headers.get(AUTHORIZATION));
                let token = token.and_then(|value| value.to_str().ok()).filter(|it| !it.starts_with("AWS4"));
                token.into_iter().for_each(|token| self.keep_secret(token.trim_start_matches("Bearer ")));
            }
            Auth::Command(command) => {
                let key = command.key().await.map_err(refused)?;
                // What a command prints is a token as often as a key. Azure takes either as a bearer's.
                headers.extend(key_header(None, &key));
                if self.vendor.cloud.is_none() {
                    headers.extend(key_header(self.key_header(self.format), &key));
                }
                self.keep_secret(&key);
            }
            Auth::None | Auth::Key(_) | Auth::Token(_) => {}
        }
        headers.extend(self.fixed_headers(self.format));
        Ok(headers)
    }

    fn keep_secret(&self, secret: &str) {
        let mut secrets = self.secrets.lock();
        if !secrets.iter().any(|known| known == secret) {
            secrets.push(secret.into());
        }
    }

    /// The headers that are the same for every request, as a server of `format` wants them.
    pub fn fixed_headers(&self, format: Format) -> HeaderMap {
        let mut headers = HeaderMap::new();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        if format == Format::Anthropic && self.vendor.cloud.is_none() {
            headers.insert("anthropic-version", HeaderValue::from_static(ANTHROPIC_VERSION));
        }
        match &self.auth {
            Auth::Key(key) => headers.extend(key_header(self.key_header(format), key)),
            Auth::Token(token) => headers.extend(key_header(None, token)),
            _ => {}
        }
        headers.extend(self.custom.clone());
        headers
    }

    fn key_header(&self, format: Format) -> Option<&str> {
        let usual = (format == Format::Anthropic && self.vendor.cloud.is_none()).then_some("x-api-key");
        self.vendor.key_header.as_deref().filter(|_| format == self.format).or(usual)
    }

    pub fn is_local(&self) -> bool {
        collie_net::is_loopback(self.root())
    }

    pub fn has_regions(&self) -> bool {
        !self.other_roots.is_empty()
    }

    /// `text` without the key, which some servers quote back whole or partly masked.
    pub fn redact(&self, text: &str) -> String {
        let secrets = self.secrets.lock();
        let secrets = secrets.iter().filter(|secret| secret.len() >= SHORTEST_SECRET);
        let text = secrets.fold(text.to_owned(), |text, secret| text.replace(secret, "[key]"));
        let words = text.split_whitespace().map(|word| if word.contains("****") { "[key]" } else { word });
        words.collect::<Vec<_>>().join(" ")
    }
}

/// An address without the parts that can hold a secret.
pub(crate) fn shown(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

fn key_header(name: Option<&str>, key: &str) -> Option<(HeaderName, HeaderValue)> {
    let name = name.map_or(Ok(AUTHORIZATION), HeaderName::try_from).ok()?;
    let scheme = if name.as_str().ends_with("authorization") { "Bearer " } else { "" };
    Some((name, sensitive(&format!("{scheme}{key}"))?))
}

fn sensitive(value: &str) -> Option<HeaderValue> {
    let mut value = HeaderValue::try_from(value).ok()?;
    value.set_sensitive(true);
    Some(value)
}

#[cfg(test)]
mod tests {
    use collie_testkit::{ModelServer, Step};

    use super::*;

    async fn settled_root(servers: &[ModelServer], key: &str) -> String {
        let roots = servers.iter().map(|server| server.base_url().parse().unwrap()).collect();
        let vendor = crate::vendor::named("moonshot").unwrap();
        let endpoint = Endpoint::new(vendor, Format::Chat, roots, &[], Auth::Key(key.into()), "").unwrap();
        endpoint.settle().await;
        endpoint.root().to_string()
    }

    #[tokio::test]
    async fn the_region_that_knows_the_key_is_found_without_a_prompt_and_once_for_each_key() {
        let servers =
            [401, 400, 400].map(|status| ModelServer::answering(move |_| Step::error(status, "no")));
        for (key, probes) in [("k", [1, 1, 0]), ("k", [1, 1, 0]), ("other", [2, 2, 0])] {
            assert_eq!(settled_root(&servers, key).await, servers[1].base_url());
            assert_eq!(servers.each_ref().map(|server| server.requests().len()), probes);
        }
        assert_eq!(servers[0].requests()[0].text(), "{}");
    }
}
