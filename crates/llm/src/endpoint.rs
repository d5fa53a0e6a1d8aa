//! Where requests go, and with which key.

use collie_net::Url;
use collie_net::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};

use crate::error::SetupError;
use crate::vendor::{Format, Vendor};

const ANTHROPIC_VERSION: &str = "2023-06-01";
const OLLAMA_PORT: u16 = 11434;
/// A shorter key is a placeholder, and masking it would garble ordinary words.
const SHORTEST_SECRET: usize = 4;

/// Looks a variable up by name.
pub(crate) type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

pub(crate) struct Endpoint {
    pub url: Url,
    pub headers: HeaderMap,
    /// The setting or variable that the key came from, or should have.
    pub key_source: &'static str,
    key: Option<String>,
}

impl Endpoint {
    pub fn new(
        vendor: &'static Vendor,
        base_url: Option<&str>,
        key: Option<String>,
        key_source: &'static str,
        variable: Variables<'_>,
    ) -> Result<Self, SetupError> {
        let url = url(vendor, base_url, variable)?;
        let headers =
            headers(vendor.format, key.as_deref()).ok_or(SetupError::BadKey { variable: key_source })?;
        Ok(Self { url, headers, key_source, key })
    }

    /// As a server of `format` would want them.
    pub fn headers_for(&self, format: Format) -> HeaderMap {
        headers(format, self.key.as_deref()).unwrap_or_default()
    }

    pub fn is_local(&self) -> bool {
        collie_net::is_loopback(&self.url)
    }

    /// The address without the parts that can hold a secret.
    pub fn shown(&self) -> String {
        format!("{}{}", self.url.origin().ascii_serialization(), self.url.path())
    }

    /// `text` without the key, which some servers quote back whole or partly masked.
    pub fn redact(&self, text: &str) -> String {
        let key = self.key.as_deref().filter(|key| key.len() >= SHORTEST_SECRET);
        let text = key.map_or_else(|| text.into(), |key| text.replace(key, "[key]"));
        let words = text.split_whitespace().map(|word| if word.contains("****") { "[key]" } else { word });
        words.collect::<Vec<_>>().join(" ")
    }
}

fn url(vendor: &'static Vendor, base_url: Option<&str>, variable: Variables<'_>) -> Result<Url, SetupError> {
    let from_variable = || vendor.base_variable.as_deref().and_then(|name| Some((variable(name)?, name)));
    let (base, setting) = base_url
        .map(|base| (base.into(), "BASE_URL"))
        .or_else(from_variable)
        .or_else(|| Some((vendor.base_url.clone()?, "BASE_URL")))
        .ok_or(SetupError::NoBaseUrl)?;
    let is_ollama = vendor.format == Format::Ollama;
    let parsed = if is_ollama { ollama_host(&base) } else { Url::parse(&base).ok() };
    let mut url = parsed
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or(SetupError::BadBaseUrl { setting })?;

    let route = vendor.format.route();
    let root = url.path().trim_end_matches('/').trim_end_matches(route);
    let root = if is_ollama { root.trim_end_matches("/v1").trim_end_matches("/api") } else { root };
    url.set_path(&format!("{root}{route}"));
    Ok(url)
}

/// `OLLAMA_HOST` is also where the server listens, so it may lack a scheme, a host or a port.
fn ollama_host(host: &str) -> Option<Url> {
    let mut url = match host {
        _ if host.contains("://") => Url::parse(host).ok()?,
        _ if host.parse::<std::net::Ipv6Addr>().is_ok() => Url::parse(&format!("ollama://[{host}]")).ok()?,
        _ if host.starts_with(':') => Url::parse(&format!("ollama://127.0.0.1{host}")).ok()?,
        _ => Url::parse(&format!("ollama://{host}")).ok()?,
    };
    // A scheme with no default port tells a missing port from port 80.
    if url.scheme() == "ollama" {
        let port = url.port().unwrap_or(OLLAMA_PORT);
        url = Url::parse(&format!("http://{}:{port}{}", url.host_str()?, url.path())).ok()?;
    }
    match url.host_str()? {
        "0.0.0.0" => url.set_host(Some("127.0.0.1")).ok()?,
        "[::]" => url.set_host(Some("[::1]")).ok()?,
        _ => {}
    }
    Some(url)
}

/// None if the key cannot be one.
fn headers(format: Format, key: Option<&str>) -> Option<HeaderMap> {
    let mut headers = HeaderMap::new();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    if format == Format::Anthropic {
        headers.insert("anthropic-version", HeaderValue::from_static(ANTHROPIC_VERSION));
    }
    let Some(key) = key else { return Some(headers) };
    let (name, value) = match format {
        Format::Anthropic => (HeaderName::from_static("x-api-key"), key.into()),
        _ => (AUTHORIZATION, format!("Bearer {key}")),
    };
    let mut value =
        HeaderValue::try_from(value).ok().filter(|_| key.bytes().all(|byte| byte.is_ascii_graphic()))?;
    value.set_sensitive(true);
    headers.insert(name, value);
    Some(headers)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn address(provider: &str, base_url: Option<&str>, variable: Option<&str>) -> String {
        let vendor = crate::vendor::named(provider).unwrap();
        url(vendor, base_url, &|_| variable.map(String::from)).unwrap().into()
    }

    #[test]
    fn ollama_host_is_read_in_every_form_that_ollama_takes() {
        for (host, expected) in [
            ("box.test", "http://box.test:11434"),
            ("box.test:80", "http://box.test"),
            (":9000", "http://127.0.0.1:9000"),
            ("0.0.0.0", "http://127.0.0.1:11434"),
            ("::", "http://[::1]:11434"),
            ("[::1]:9000", "http://[::1]:9000"),
            ("https://box.test/llm/v1/", "https://box.test/llm"),
        ] {
            assert_eq!(address("ollama", None, Some(host)), format!("{expected}/api/chat"));
        }
    }

    #[test]
    fn the_route_is_added_once_and_the_query_is_kept() {
        let expected = "https://a.test/v1/chat/completions?version=2";
        for base in ["https://a.test/v1?version=2", "https://a.test/v1/?version=2", expected] {
            assert_eq!(address("openai-compat", Some(base), None), expected);
        }
    }

    #[test]
    fn base_url_beats_a_vendors_variable_which_beats_its_default() {
        assert_eq!(
            address("openai", Some("http://a.test"), Some("http://b.test")),
            "http://a.test/responses"
        );
        assert_eq!(address("openai", None, Some("http://b.test")), "http://b.test/responses");
        assert_eq!(address("openai", None, None), "https://api.openai.com/v1/responses");
    }
}
