//! Making secrets, and comparing them.

use std::io;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use ring::digest::{SHA256, digest};

const TICKET_LIFE: Duration = Duration::from_secs(120);

pub(crate) fn random<const BYTES: usize>() -> io::Result<[u8; BYTES]> {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(bytes)
}

pub(crate) fn fingerprint(secret: &str) -> String {
    hex::encode(digest(&SHA256, secret.as_bytes()))
}

/// Compares hashes, so that the time taken says nothing about the secret.
pub(crate) fn same(given: &str, secret: &str) -> bool {
    fingerprint(given) == fingerprint(secret)
}

/// A secret that is good for one use, soon.
#[derive(Default)]
pub(crate) struct Ticket(Mutex<Option<(String, Instant)>>);

impl Ticket {
    pub fn issue(&self) -> io::Result<String> {
        let secret = collie_host::random_hex(16)?;
        *self.0.lock() = Some((secret.clone(), Instant::now()));
        Ok(secret)
    }

    pub fn redeem(&self, given: &str) -> bool {
        let taken = self.0.lock().take_if(|(secret, _)| same(given, secret));
        taken.is_some_and(|(_, issued)| issued.elapsed() < TICKET_LIFE)
    }
}
