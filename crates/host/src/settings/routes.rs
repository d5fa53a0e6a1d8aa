//! Saved keys. Each is stored in `ROUTES` with the provider and the address that it was saved for.
//!
//! People set a provider, an address and a key in any order. So a key that no run has used yet takes the first
//! provider and the first address that are saved after it, if it lacks them. It never changes one that it has.

use collie_protocol::KeyOwner;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::file::{self, Saved};
use super::{API_KEY, BASE_URL, Key, PROVIDER, RUNNER_API_KEY, RUNNER_BASE_URL};

const ROUTES: &str = "ROUTES";
/// The provider that `BASE_URL` was saved for, while `PROVIDER` names another.
const ADDRESS_OWNER: &str = "BASE_URL_SAVED_FOR";
/// Stands for the provider in the route of `RUNNER_API_KEY`.
pub(super) const GATEWAY: &str = "worker-gateway";
/// The provider that has no address of its own.
const COMPATIBLE: &str = "openai-compat";

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct SavedRoute {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provider: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base_url: Option<String>,
    /// The key, or a reference to the keyring.
    pub api_key: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unused: bool,
}

impl SavedRoute {
    pub fn owner(&self) -> KeyOwner {
        KeyOwner { provider: self.provider.clone(), address: self.base_url.clone() }
    }

    /// `API_KEY` or `RUNNER_API_KEY`.
    pub fn setting(&self) -> &'static Key {
        if self.provider.as_deref() == Some(GATEWAY) { RUNNER_API_KEY } else { API_KEY }
    }

    /// Whether no request could be made from what it names.
    pub fn is_incomplete(&self) -> bool {
        self.base_url.is_none() && matches!(self.provider.as_deref(), None | Some(COMPATIBLE | GATEWAY))
    }
}

/// What the file holds besides plain settings.
#[derive(Clone, Default)]
pub(super) struct Routes {
    /// The latest first.
    pub keys: Vec<SavedRoute>,
    pub address_owner: Option<String>,
}

impl Routes {
    /// Takes the routes out of `saved`. A key that stands beside the other settings, as version 1 wrote it and as
    /// people write it by hand, is for the provider and the address that stand with it.
    pub fn take_from(saved: &mut Saved) -> Result<Self, String> {
        let keys = saved.shift_remove(ROUTES).map(serde_json::from_value).transpose();
        let keys = keys.map_err(|_| format!("{ROUTES} must be a list of objects, each with an `api_key`"))?;
        let address_owner = saved.shift_remove(ADDRESS_OWNER).as_ref().and_then(super::kind::as_typed);
        let mut routes = Self { keys: keys.unwrap_or_default(), address_owner };
        for setting in [API_KEY, RUNNER_API_KEY] {
            if let Some(api_key) = file::value(saved, setting) {
                let KeyOwner { provider, address } = owner_in(saved, setting);
                let route = SavedRoute { provider, base_url: address, api_key, unused: false };
                routes.add(SavedRoute { unused: route.is_incomplete() || route.provider.is_none(), ..route });
            }
            file::set(saved, setting, None);
        }
        Ok(routes)
    }

    pub fn put_into(self, saved: &mut Saved) {
        if !self.keys.is_empty() {
            saved.insert(ROUTES.into(), serde_json::json!(self.keys));
        }
        saved.extend(self.address_owner.map(|owner| (ADDRESS_OWNER.into(), Value::from(owner))));
    }

    pub fn add(&mut self, route: SavedRoute) {
        self.remove(&route.owner());
        self.keys.insert(0, route);
    }

    pub fn remove(&mut self, owner: &KeyOwner) {
        self.keys.retain(|route| route.owner() != *owner);
    }

    /// Call this before `setting` takes `value` in `saved`.
    pub fn before_change(&mut self, saved: &Saved, setting: &Key, value: Option<&str>) {
        if setting == BASE_URL {
            self.address_owner = None;
        } else if setting == PROVIDER && file::value(saved, BASE_URL).is_some() {
            let owner = self.address_owner.take().or_else(|| file::value(saved, PROVIDER));
            self.address_owner =
                owner.filter(|owner| !value.is_some_and(|new| new.eq_ignore_ascii_case(owner)));
        }
        let key = if setting == RUNNER_BASE_URL { RUNNER_API_KEY } else { API_KEY };
        let current = owner_in(saved, key);
        let waiting = self.keys.iter().position(|route| route.unused && route.owner() == current);
        let (Some(waiting), Some(value)) = (waiting, value) else { return };
        let mut route = self.keys.remove(waiting);
        if setting == PROVIDER {
            route.provider.get_or_insert_with(|| value.to_lowercase());
        } else if setting == BASE_URL || setting == RUNNER_BASE_URL {
            route.base_url.get_or_insert_with(|| value.into());
        }
        self.add(route);
    }
}

/// The route that the file's own settings name for `key`.
fn owner_in(saved: &Saved, key: &Key) -> KeyOwner {
    owner_by(key, |setting| file::value(saved, setting))
}

/// The route for `key`, given the value of each setting.
pub(super) fn owner_by(key: &Key, value: impl Fn(&Key) -> Option<String>) -> KeyOwner {
    let (provider, address) = match key == RUNNER_API_KEY {
        true => (Some(GATEWAY.into()), value(RUNNER_BASE_URL)),
        false => (value(PROVIDER).map(|name| name.to_lowercase()), value(BASE_URL)),
    };
    KeyOwner { provider, address: address.map(|address| address.trim_end_matches('/').into()) }
}
