//! The Secret Service, on the session bus: GNOME Keyring, KWallet or KeePassXC.

use std::sync::Arc;

use keyring_core::{CredentialStore, Result};

use crate::Environment;

pub(super) fn is_reachable(environment: &Environment) -> bool {
    ["DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR"].iter().any(|name| environment.get(name).is_some())
}

pub(super) fn store() -> Result<Arc<CredentialStore>> {
    Ok(zbus_secret_service_keyring_store::Store::new()?)
}
