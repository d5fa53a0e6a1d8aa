//! A key in the system's keyring.
//!
//! The keyring holds the key masked by a random pad, and `settings.json` holds the pad, as
//! `keyring:ACCOUNT:PAD`. So neither is the key. That matters because an unlocked keyring answers any program
//! on the session bus, which on most kernels includes a confined command, while the file is hidden from it.

use std::collections::HashMap;
use std::sync::{Arc, mpsc};
use std::time::Duration;

#[cfg(target_os = "macos")]
use apple_native_keyring_store::keychain::Store;
use keyring_core::{CredentialStore, Entry};
use parking_lot::Mutex;
#[cfg(windows)]
use windows_native_keyring_store::Store;
#[cfg(target_os = "linux")]
use zbus_secret_service_keyring_store::Store;

use crate::Environment;

const SERVICE: &str = "collie";
const PREFIX: &str = "keyring:";
/// Long enough to type a password into the system's prompt.
const PATIENCE: Duration = Duration::from_secs(90);

#[derive(Clone, Default)]
pub(super) struct Keyring {
    is_reachable: bool,
    /// Keys by their reference.
    pub fetched: Arc<Mutex<HashMap<String, String>>>,
}

pub(super) fn is_reference(value: &str) -> bool {
    value.starts_with(PREFIX)
}

impl Keyring {
    pub fn new(environment: &Environment) -> Self {
        // On Linux it is the Secret Service, on the session bus: GNOME Keyring, KWallet or KeePassXC.
        let has_bus = ["DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR"]
            .iter()
            .any(|name| environment.get(name).is_some());
        Self { is_reachable: has_bus || !cfg!(target_os = "linux"), fetched: Arc::default() }
    }

    /// Gives the reference to save in the key's place.
    pub fn store(&self, key: &str) -> Result<String, String> {
        let (mut account, mut pad) = ([0; 8], vec![0; key.len()]);
        getrandom::fill(&mut account)
            .and_then(|()| getrandom::fill(&mut pad))
            .map_err(|cause| cause.to_string())?;
        let masked = hex::encode(xor(key.as_bytes(), &pad));
        let reference = format!("{PREFIX}{}:{}", hex::encode(account), hex::encode(pad));
        self.with_entry(&reference, move |entry| entry.set_password(&masked)).map(|()| reference)
    }

    /// The key that `stored` is, or refers to.
    pub fn resolve(&self, stored: &str) -> Result<String, String> {
        if !is_reference(stored) {
            return Ok(stored.into());
        }
        self.fetch(stored).map_err(|cause| {
            format!(
                "cannot get the key from the system's keyring: {cause}. Unlock it, set COLLIE_API_KEY, or run \
                 `collie setup` again."
            )
        })
    }

    /// The keyring is asked until it has answered once.
    fn fetch(&self, reference: &str) -> Result<String, String> {
        if let Some(key) = self.fetched.lock().get(reference) {
            return Ok(key.clone());
        }
        let masked = self.with_entry(reference, Entry::get_password)?;
        let key = match [masked.as_str(), reference.rsplit(':').next().unwrap_or_default()].map(hex::decode) {
            [Ok(masked), Ok(pad)] if masked.len() == pad.len() => String::from_utf8(xor(&masked, &pad)).ok(),
            _ => None,
        };
        let key = key.ok_or("what it holds does not fit the settings file")?;
        self.fetched.lock().insert(reference.into(), key.clone());
        Ok(key)
    }

    /// Deletes the entry that `stored` refers to, if any. What a failure leaves is of no use without its pad.
    pub fn discard(&self, stored: &str) {
        if is_reference(stored) {
            let _ = self.with_entry(stored, Entry::delete_credential);
        }
    }

    /// On a thread, since a keyring that waits for a prompt which nobody can see would wait for ever.
    fn with_entry<T: Send + 'static>(
        &self,
        reference: &str,
        action: impl FnOnce(&Entry) -> keyring_core::Result<T> + Send + 'static,
    ) -> Result<T, String> {
        if !self.is_reachable {
            return Err("this session has none".into());
        }
        let (account, (sender, answer)) =
            (reference.split(':').nth(1).unwrap_or_default().to_owned(), mpsc::channel());
        let ask = move || {
            let entry =
                Store::new().and_then(|store| (store as Arc<CredentialStore>).build(SERVICE, &account, None));
            let _ = sender.send(entry.and_then(|entry| action(&entry)).map_err(|cause| cause.to_string()));
        };
        std::thread::Builder::new().name("keyring".into()).spawn(ask).map_err(|cause| cause.to_string())?;
        answer.recv_timeout(PATIENCE).map_err(|_| "it does not answer".to_owned())?
    }
}

fn xor(a: &[u8], b: &[u8]) -> Vec<u8> {
    a.iter().zip(b).map(|(a, b)| a ^ b).collect()
}
