//! Fetching an address that a model chose.
//!
//! Each hop's name is resolved once, judged, and pinned for the connection, so a name cannot give one
//! answer to the check and another to the request. A proxy resolves the name again by itself: behind
//! one, the filter judges what the name means on this machine.

use std::net::SocketAddr;
use std::time::Duration;

use reqwest::redirect::Policy;
use reqwest::{Response, header};
use url::{Host, Url};

use crate::address;
use crate::client::{self, ClientError, cause_of};

const MAX_REDIRECTS: usize = 8;
const TIME_LIMIT: Duration = Duration::from_secs(30);
const ACCEPT: &str = "text/markdown, text/html;q=0.9, text/*;q=0.8, */*;q=0.5";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct AddressFilter {
    /// Lets through loopback, private, link-local and other addresses that are not on the internet.
    pub allow_private: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Page {
    /// Where the redirects ended.
    pub url: String,
    pub status: u16,
    /// The header as it was sent, with any charset; empty if there was none.
    pub content_type: String,
    pub body: Vec<u8>,
    pub truncated: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum FetchError {
    #[error("not a web address: {0}")]
    BadUrl(String),
    #[error("{host} is a private address, or resolves to one")]
    Private { host: String },
    #[error("cannot reach {host}: {cause}")]
    Unreachable { host: String, cause: String },
    #[error("gave up after {MAX_REDIRECTS} redirects")]
    TooManyRedirects,
    #[error("no complete answer within {} s", TIME_LIMIT.as_secs())]
    TimedOut,
    #[error(transparent)]
    Client(#[from] ClientError),
}

impl AddressFilter {
    /// Reads at most `max_bytes` of the page. An HTTP error status is a page too.
    /// A redirect to a host that is not `listed` is not followed. It gives an empty page with that address.
    pub async fn get(
        &self,
        url: &str,
        max_bytes: usize,
        listed: &(dyn Fn(&str) -> bool + Sync),
    ) -> Result<Page, FetchError> {
        let is_allowed = |address: &SocketAddr| self.allow_private || address::is_public(address.ip());
        let fetch = Fetch {
            is_allowed: &is_allowed,
            listed,
            must_resolve: !self.allow_private,
            time_limit: TIME_LIMIT,
        };
        fetch.get(url, max_bytes).await
    }
}

struct Fetch<'a> {
    is_allowed: &'a (dyn Fn(&SocketAddr) -> bool + Sync),
    listed: &'a (dyn Fn(&str) -> bool + Sync),
    /// Whether a name that means nothing here is refused, though a proxy might know it.
    must_resolve: bool,
    time_limit: Duration,
}

impl Fetch<'_> {
    async fn get(&self, url: &str, max_bytes: usize) -> Result<Page, FetchError> {
        let page = tokio::time::timeout(self.time_limit, self.follow(url, max_bytes));
        page.await.map_err(|_| FetchError::TimedOut)?
    }

    async fn follow(&self, url: &str, max_bytes: usize) -> Result<Page, FetchError> {
        let mut url = web_address(Url::parse(url.trim()))?;
        for _ in 0..=MAX_REDIRECTS {
            let response = self.hop(&url).await?;
            match response.headers().get(header::LOCATION).filter(|_| response.status().is_redirection()) {
                Some(next) => url = web_address(url.join(&String::from_utf8_lossy(next.as_bytes())))?,
                None => return read(&url, response, max_bytes).await,
            }
            if !(self.listed)(&host_of(&url)) {
                return Ok(Page { url: url.into(), status: response.status().as_u16(), ..Page::default() });
            }
        }
        Err(FetchError::TooManyRedirects)
    }

    async fn hop(&self, url: &Url) -> Result<Response, FetchError> {
        let addresses = self.resolve(url).await?;
        if !addresses.iter().all(self.is_allowed) {
            return Err(FetchError::Private { host: host_of(url) });
        }
        let client = client::build(url, |builder| {
            builder.redirect(Policy::none()).resolve_to_addrs(&host_of(url), &addresses)
        })?;
        let request = client.get(url.clone()).header(header::ACCEPT, ACCEPT);
        let response = request.header(header::ACCEPT_ENCODING, "identity").send().await;
        response.map_err(|error| unreachable(url, cause_of(&error)))
    }

    async fn resolve(&self, url: &Url) -> Result<Vec<SocketAddr>, FetchError> {
        let port = url.port_or_known_default().unwrap_or_default();
        let addresses: Vec<SocketAddr> = match url.host() {
            Some(Host::Ipv4(ip)) => vec![(ip, port).into()],
            Some(Host::Ipv6(ip)) => vec![(ip, port).into()],
            Some(Host::Domain(name)) => {
                tokio::net::lookup_host((name, port)).await.into_iter().flatten().collect()
            }
            None => Vec::new(),
        };
        if addresses.is_empty() && self.must_resolve {
            return Err(unreachable(url, "its name does not resolve".into()));
        }
        Ok(addresses)
    }
}

fn web_address(parsed: Result<Url, url::ParseError>) -> Result<Url, FetchError> {
    let url = parsed.map_err(|cause| FetchError::BadUrl(cause.to_string()))?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err(FetchError::BadUrl(format!("only http and https are fetched, not {}", url.scheme())));
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err(FetchError::BadUrl("it holds a user name or a password".into()));
    }
    Ok(url)
}

async fn read(url: &Url, response: Response, max_bytes: usize) -> Result<Page, FetchError> {
    let content_type = response.headers().get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok());
    let (status, content_type) = (response.status().as_u16(), content_type.unwrap_or_default().into());
    let body = client::read_body(response, max_bytes.saturating_add(1)).await;
    let mut body = body.map_err(|error| unreachable(url, cause_of(&error)))?;
    let truncated = body.len() > max_bytes;
    body.truncate(max_bytes);
    Ok(Page { url: url.to_string(), status, content_type, body, truncated })
}

fn host_of(url: &Url) -> String {
    url.host_str().unwrap_or_default().into()
}

fn unreachable(url: &Url, cause: String) -> FetchError {
    FetchError::Unreachable { host: host_of(url), cause }
}

#[cfg(test)]
mod tests {
    use collie_testkit::{ModelServer, Step};

    use super::*;

    #[tokio::test]
    async fn a_redirect_to_a_refused_address_is_never_requested() {
        let private = ModelServer::start([Step::http(200, "secret")]);
        let public = ModelServer::start([Step::http(302, "").header("location", &private.url())]);
        let allowed = public.address();
        let fetch = Fetch {
            listed: &|_| true,
            is_allowed: &|address| *address == allowed,
            must_resolve: true,
            time_limit: TIME_LIMIT,
        };
        assert_eq!(
            fetch.get(&public.url(), 100).await,
            Err(FetchError::Private { host: "127.0.0.1".into() })
        );
        assert_eq!((public.requests().len(), private.connections()), (1, 0));
    }

    #[tokio::test]
    async fn a_page_that_never_ends_runs_into_the_time_limit() {
        let server = ModelServer::start([Step::raw("start").then_stall()]);
        let fetch = Fetch {
            listed: &|_| true,
            is_allowed: &|_| true,
            must_resolve: true,
            time_limit: Duration::from_millis(100),
        };
        assert_eq!(fetch.get(&server.url(), 100).await, Err(FetchError::TimedOut));
    }
}
