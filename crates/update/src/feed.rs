//! GitHub's releases API, and downloads from it. Nothing that comes from here is trusted yet.

use std::time::Duration;

use collie_net::{Response, StatusCode, Url, header, is_loopback};
use collie_protocol::text::one_line;
use semver::Version;
use serde::Deserialize;
use tokio::time::timeout;

use crate::{Result, UpdateError};

const MAX_REDIRECTS: usize = 5;
const MAX_TEXT_BYTES: u64 = 4 << 20;
const MAX_SILENCE: Duration = Duration::from_secs(30);

pub(crate) struct Feed(Url);

#[derive(Debug, Clone)]
pub struct Release {
    pub version: Version,
    /// Its notes, if they are at an https address.
    pub page: Option<Url>,
    assets: Vec<Asset>,
}

#[derive(Debug, Clone, Deserialize)]
struct Asset {
    name: String,
    browser_download_url: String,
}

#[derive(Deserialize)]
struct Listing {
    tag_name: String,
    html_url: Option<String>,
    assets: Vec<Asset>,
}

impl Feed {
    /// `name` is `OWNER/REPOSITORY`, or an address that answers as GitHub's "latest release" does.
    pub fn named(name: &str) -> Result<Self> {
        let is_word = |word: &str| {
            !word.trim_matches('.').is_empty()
                && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        let short = name.strip_prefix("https://github.com/").unwrap_or(name).trim_end_matches('/');
        let address = match short.split_once('/') {
            Some((owner, repository)) if is_word(owner) && is_word(repository) => {
                format!("https://api.github.com/repos/{short}/releases/latest")
            }
            _ => name.into(),
        };
        let url = Url::parse(&address).ok().filter(|url| url.scheme() == "https" || is_local(url));
        url.map(Self).ok_or_else(|| {
            UpdateError::Usage(format!(
                "UPDATE_FEED is `{name}`. Give OWNER/REPOSITORY, or an https address."
            ))
        })
    }

    pub async fn latest(&self) -> Result<Release> {
        let text = self.text(self.0.clone()).await?;
        let unreadable = |cause| UpdateError::Feed(format!("{} is not a feed of releases: {cause}.", self.0));
        let Listing { tag_name, html_url, assets } =
            serde_json::from_slice(&text).map_err(|error| unreadable(error.to_string()))?;
        let version = Version::parse(tag_name.trim_start_matches('v'))
            .map_err(|_| unreadable(format!("its tag `{}` is no version", one_line(&tag_name, 40))))?;
        let page = html_url.and_then(|page| Url::parse(&page).ok()).filter(|page| page.scheme() == "https");
        Ok(Release { version, page, assets })
    }

    pub async fn text(&self, url: Url) -> Result<Vec<u8>> {
        let mut text = Vec::new();
        self.download(url, MAX_TEXT_BYTES, |bytes| {
            text.extend_from_slice(bytes);
            Ok(())
        })
        .await?;
        Ok(text)
    }

    pub async fn download(
        &self,
        url: Url,
        limit: u64,
        mut keep: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let (mut response, mut length) = (self.get(url.clone()).await?, 0);
        while let Some(bytes) = in_time(&url, response.chunk()).await? {
            length += bytes.len() as u64;
            if length > limit {
                return Err(failed(&url, format!("it is over {} MB", limit >> 20)));
            }
            keep(&bytes)?;
        }
        Ok(())
    }

    /// Follows redirects itself, because GitHub keeps files on another host and each hop has to be checked.
    async fn get(&self, mut url: Url) -> Result<Response> {
        for _ in 0..=MAX_REDIRECTS {
            if !self.may_lead_to(&url) {
                return Err(failed(&url, "it is not an https address"));
            }
            let client = collie_net::client_for(&url).map_err(|error| failed(&url, error))?;
            let response = in_time(&url, client.get(url.clone()).send()).await?;
            let location = response.headers().get(header::LOCATION).and_then(|value| value.to_str().ok());
            match (response.status(), location.and_then(|location| response.url().join(location).ok())) {
                (StatusCode::OK, _) => return Ok(response),
                (status, Some(next)) if status.is_redirection() => url = next,
                (StatusCode::NOT_FOUND, _) => return Err(failed(&url, "nothing is published there")),
                (StatusCode::FORBIDDEN | StatusCode::TOO_MANY_REQUESTS, _) => {
                    return Err(failed(&url, "too many requests have come from here. Try again in an hour"));
                }
                (status, _) => return Err(failed(&url, format!("it answered {status}"))),
            }
        }
        Err(failed(&url, "it redirects too often"))
    }

    /// Only a feed on this computer may point at this computer.
    fn may_lead_to(&self, url: &Url) -> bool {
        if is_loopback(url) { is_local(&self.0) && is_local(url) } else { url.scheme() == "https" }
    }
}

impl Release {
    pub(crate) fn asset(&self, name: &str) -> Result<Url> {
        let asset = self.assets.iter().find(|asset| asset.name == name);
        asset.and_then(|asset| Url::parse(&asset.browser_download_url).ok()).ok_or_else(|| {
            UpdateError::Feed(format!(
                "release {} has no {name}, so it cannot be installed here.",
                self.version
            ))
        })
    }
}

fn is_local(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https") && is_loopback(url)
}

async fn in_time<T>(
    url: &Url,
    step: impl Future<Output = std::result::Result<T, collie_net::HttpError>>,
) -> Result<T> {
    let answer = timeout(MAX_SILENCE, step).await.map_err(|_| failed(url, "it stopped answering"))?;
    answer.map_err(|error| failed(url, collie_net::cause_of(&error)))
}

/// Leaves the query out, since that of a download is a long signature.
fn failed(url: &Url, cause: impl std::fmt::Display) -> UpdateError {
    UpdateError::Feed(format!("cannot get {}: {cause}.", &url[..url::Position::AfterPath]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_feed_is_a_repository_or_a_safe_address() {
        let address = |name| Feed::named(name).ok().map(|feed| feed.0.to_string());
        let latest = Some("https://api.github.com/repos/a-b/c.d/releases/latest".to_owned());
        assert_eq!(address("a-b/c.d"), latest);
        assert_eq!(address("https://github.com/a-b/c.d/"), latest);
        assert_eq!(address("https://mirror.test/latest").as_deref(), Some("https://mirror.test/latest"));
        for refused in ["", "collie", "a/..", "a/b?c", "a/b/c", "http://mirror.test/latest", "file:///latest"]
        {
            assert_eq!(address(refused), None, "{refused}");
        }
    }

    #[test]
    fn a_public_feed_cannot_lead_to_plain_http_or_to_this_computer() {
        let leads = |feed, to| {
            Feed::named(feed).is_ok_and(|feed| Url::parse(to).is_ok_and(|to| feed.may_lead_to(&to)))
        };
        assert!(leads("a/b", "https://files.test/x"));
        assert!(!leads("a/b", "http://files.test/x"));
        assert!(!leads("a/b", "https://127.0.0.1:1/x"));
        assert!(leads("http://127.0.0.1:2/latest", "http://127.0.0.1:1/x"));
    }
}
