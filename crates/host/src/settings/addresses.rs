//! A saved `BASE_URL` belongs to one provider. It stays behind when another is chosen, and comes back with its own.

use std::collections::BTreeMap;

use serde_json::Value;

use super::file::{self, Saved};
use super::routes::COMPATIBLE;
use super::{BASE_URL, Given, PROVIDER, Settings, Source, read_value};

const ADDRESSES: &str = "ADDRESSES";
const UNUSED: &str = "BASE_URL_UNUSED";

#[derive(Clone, Default)]
pub(super) struct Addresses {
    /// For the providers that `PROVIDER` does not name.
    by_provider: BTreeMap<String, String>,
    /// `BASE_URL` was saved under a provider that has an address of its own, and no run has used it since.
    is_unused: bool,
}

impl Addresses {
    pub fn take_from(saved: &mut Saved) -> Result<Self, String> {
        let by_provider = saved.shift_remove(ADDRESSES).map(serde_json::from_value).transpose();
        let by_provider = by_provider.map_err(|_| format!("{ADDRESSES} must map providers to addresses"))?;
        let is_unused = saved.shift_remove(UNUSED) == Some(Value::Bool(true));
        Ok(Self { by_provider: by_provider.unwrap_or_default(), is_unused })
    }

    pub fn put_into(self, saved: &mut Saved) {
        if !self.by_provider.is_empty() {
            saved.insert(ADDRESSES.into(), serde_json::json!(self.by_provider));
        }
        if self.is_unused {
            saved.insert(UNUSED.into(), true.into());
        }
    }

    /// The provider that the file's `BASE_URL` stands with, or else the one that a run used it with.
    pub fn owner(&self, saved: &Saved) -> Option<String> {
        let address = file::value(saved, BASE_URL)?;
        let user =
            || self.by_provider.iter().find(|(_, kept)| **kept == address).map(|(name, _)| name.clone());
        provider_in(saved).or_else(user)
    }

    pub fn set_address(&mut self, saved: &mut Saved, address: Option<String>) {
        if address.is_some() && address == file::value(saved, BASE_URL) {
            return;
        }
        if let Some(owner) = self.owner(saved) {
            self.by_provider.remove(&owner);
        }
        self.is_unused = address.is_some() && provider_in(saved).is_some_and(|name| name != COMPATIBLE);
        file::set(saved, BASE_URL, address);
    }

    /// `has_key` says that a key is saved for the present provider and address, which makes them one route.
    pub fn set_provider(&mut self, saved: &mut Saved, provider: Option<String>, has_key: bool) {
        let new = provider.as_deref().map(str::to_lowercase);
        if new != provider_in(saved) {
            let mut address = file::value(saved, BASE_URL);
            // This provider cannot work without an address, so one that was saved just before it is meant for it.
            let is_handed_over = self.is_unused && !has_key && new.as_deref() == Some(COMPATIBLE);
            if let Some(owner) = self.owner(saved).filter(|_| !is_handed_over) {
                self.by_provider.extend(address.take().map(|address| (owner, address)));
            }
            let own = new.and_then(|new| self.by_provider.remove(&new));
            file::set(saved, BASE_URL, address.or(own));
            self.is_unused = false;
        }
        file::set(saved, PROVIDER, provider);
    }

    /// Whether a run has yet to settle whose the file's `BASE_URL` is.
    pub fn is_unsettled(&self, saved: &Saved) -> bool {
        file::value(saved, BASE_URL).is_some() && (self.is_unused || self.owner(saved).is_none())
    }

    pub fn settle(&mut self, saved: &Saved, provider: &str) {
        if self.owner(saved).is_none() {
            self.by_provider.extend(file::value(saved, BASE_URL).map(|address| (provider.into(), address)));
        }
        self.is_unused = false;
    }
}

fn provider_in(saved: &Saved) -> Option<String> {
    file::value(saved, PROVIDER).map(|name| name.trim().to_lowercase())
}

impl Settings {
    /// Puts in force the saved address of the provider in force, unless an address was given in another way.
    pub(super) fn bind_address(&mut self) {
        if self.given.get(BASE_URL.name).is_some_and(|given| given.source != Source::File) {
            return;
        }
        let address = self.saved_address(self.text(PROVIDER));
        self.given.remove(BASE_URL.name);
        if let Some(address) = address {
            let value = read_value(BASE_URL, &address, &format!("BASE_URL in {}", self.path.display()))
                .map_err(|fault| format!("{fault} Mend it with `collie config BASE_URL VALUE`."));
            self.given.insert(BASE_URL.name, Given { source: Source::File, value });
        }
    }

    /// The address that would be in force if `provider` were chosen.
    pub fn address_for(&self, provider: &str) -> Option<String> {
        match self.source(BASE_URL) {
            Source::Flag | Source::Environment => self.get(BASE_URL),
            Source::File | Source::Default => self.saved_address(Some(provider)),
        }
    }

    fn saved_address(&self, provider: Option<&str>) -> Option<String> {
        let addresses = &self.routes.addresses;
        let owner = provider_in(&self.saved).or_else(|| addresses.owner(&self.saved));
        let in_file = file::value(&self.saved, BASE_URL);
        match provider.map(str::to_lowercase) {
            Some(provider) if owner.as_ref() != Some(&provider) => {
                in_file.filter(|_| owner.is_none()).or_else(|| addresses.by_provider.get(&provider).cloned())
            }
            _ => in_file,
        }
    }

    /// The provider that the `BASE_URL` in force is saved for. It is the one to ask when none is named.
    pub fn address_owner(&self) -> Option<String> {
        let named = self.text(PROVIDER).map(str::to_lowercase);
        named
            .or_else(|| self.routes.addresses.owner(&self.saved))
            .filter(|_| self.source(BASE_URL) == Source::File)
    }
}
