//! How a worker is signed in. Only the sort of login and its expiry are taken from a file or an answer.

use std::fs;
use std::path::Path;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use collie_protocol::Billing;
use jiff::Timestamp;
use serde_json::Value;

use super::program::ask;
use crate::Machine;
use crate::kind::Vendor;
use crate::pipe::Fields;

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub(crate) enum Method {
    None,
    Route,
    Subscription,
    ApiKey,
    /// Signed in, in a way that does not say who pays.
    #[strum(serialize = "signed_in")]
    Other,
}

#[derive(Debug, Clone)]
pub(crate) struct Login {
    pub method: Method,
    pub billing: Billing,
    pub expires: Option<Timestamp>,
}

impl Login {
    fn by(method: Method) -> Self {
        let billing = match method {
            Method::Subscription => Billing::SubscriptionAllowance,
            Method::ApiKey => Billing::ApiMetered,
            _ => Billing::Unknown,
        };
        Self { method, billing, expires: None }
    }

    /// An expired one counts, since the programs renew their own.
    pub fn is_usable(&self) -> bool {
        self.method != Method::None
    }
}

/// What the settings and the vendor's login file suggest.
pub(crate) fn stored(machine: &Machine, vendor: Vendor) -> Login {
    if let Some(route) = &machine.route {
        return Login { billing: route.billing(), ..Login::by(Method::Route) };
    }
    let name = if vendor == Vendor::Claude { ".credentials.json" } else { "auth.json" };
    let file = read_json(&machine.folder_of(vendor).join(name));
    let at = |millis: &Value| Timestamp::from_millisecond(millis.as_i64()?).ok();
    match vendor {
        Vendor::Codex if file["auth_mode"] != "chatgpt" && file["OPENAI_API_KEY"].is_string() => {
            Login::by(Method::ApiKey)
        }
        Vendor::Codex if file["tokens"].is_object() => Login {
            expires: expiry_of(file["tokens"]["access_token"].text()),
            ..Login::by(Method::Subscription)
        },
        Vendor::Claude if file["claudeAiOauth"].is_object() => {
            let oauth = &file["claudeAiOauth"];
            let method =
                if oauth["subscriptionType"].is_string() { Method::Subscription } else { Method::Other };
            Login { expires: at(&oauth["expiresAt"]), ..Login::by(method) }
        }
        // Pi makes an empty file before anyone has signed in, and a provider in `models.json` needs none.
        Vendor::Pi => {
            let logins: Vec<&Value> = file.as_object().into_iter().flat_map(|file| file.values()).collect();
            let has_providers =
                read_json(&machine.folder_of(vendor).join("models.json"))["providers"].is_object();
            let method = if logins.is_empty() && !has_providers { Method::None } else { Method::Other };
            Login {
                expires: logins.iter().filter_map(|login| at(&login["expires"])).min(),
                ..Login::by(method)
            }
        }
        _ => Login::by(Method::None),
    }
}

/// What the vendor's own status command says. None for Pi, which has none that names who pays.
pub(crate) fn attested(machine: &Machine, vendor: Vendor, cli: &Path) -> Option<Login> {
    let environment = machine.environment_for(vendor);
    let method = match vendor {
        Vendor::Codex => match ask(cli, &["login", "status"], &environment)? {
            answer if !answer.succeeded => Method::None,
            answer if answer.text.contains("API key") => Method::ApiKey,
            answer if answer.text.contains("ChatGPT") => Method::Subscription,
            _ => Method::Other,
        },
        Vendor::Claude => {
            let answer = ask(cli, &["auth", "status", "--json"], &environment)?;
            let object = &answer.text[answer.text.find('{')?..];
            let status: Value = serde_json::Deserializer::from_str(object).into_iter().next()?.ok()?;
            let is_plan = status["subscriptionType"].is_string() && status["apiProvider"] == "firstParty";
            match status["authMethod"].text() {
                _ if status["loggedIn"] != true => Method::None,
                "claude.ai" if is_plan => Method::Subscription,
                "api_key" | "api_key_helper" => Method::ApiKey,
                _ => Method::Other,
            }
        }
        Vendor::Pi => return None,
    };
    Some(Login::by(method))
}

/// Null for a file that is missing or is not JSON.
pub(crate) fn read_json(path: &Path) -> Value {
    fs::read(path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
}

/// The `exp` claim of a JSON web token.
fn expiry_of(token: &str) -> Option<Timestamp> {
    let claims = BASE64_URL_SAFE_NO_PAD.decode(token.split('.').nth(1)?).ok()?;
    Timestamp::from_second(serde_json::from_slice::<Value>(&claims).ok()?["exp"].as_i64()?).ok()
}
