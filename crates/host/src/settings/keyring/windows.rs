//! The Credential Manager.

use std::sync::Arc;

use keyring_core::{CredentialStore, Result};

use crate::Environment;

pub(super) fn is_reachable(_: &Environment) -> bool {
    true
}

pub(super) fn store() -> Result<Arc<CredentialStore>> {
    Ok(windows_native_keyring_store::Store::new()?)
}
