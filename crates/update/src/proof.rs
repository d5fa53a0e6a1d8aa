//! A release's `SHA256SUMS`, and the Ed25519 signature over it.
//!
//! Every file's name holds its version, so an old release's signature cannot vouch for it under a newer tag.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use ring::signature::{ED25519, UnparsedPublicKey};

use crate::{Result, UpdateError};

pub(crate) const SUMS: &str = "SHA256SUMS";
pub(crate) const SIGNATURE: &str = "SHA256SUMS.sig";
/// What comes before the key itself in OpenSSL's form of it (RFC 8410).
const KEY_HEADER: &[u8] = b"\x30\x2a\x30\x05\x06\x03\x2b\x65\x70\x03\x21\x00";

pub(crate) struct PublicKey([u8; 32]);

/// A list of hashes that the key's owner has signed.
pub(crate) struct SignedSums(String);

impl PublicKey {
    /// Base64 of the bare key, or of OpenSSL's form with or without its PEM lines.
    pub fn parse(text: &str) -> Result<Self> {
        let bare = text.replace("-----BEGIN PUBLIC KEY-----", "").replace("-----END PUBLIC KEY-----", "");
        let bytes = BASE64_STANDARD.decode(bare.trim()).unwrap_or_default();
        let key = bytes.strip_prefix(KEY_HEADER).unwrap_or(&bytes).try_into();
        key.map(Self)
            .map_err(|_| UpdateError::Usage("UPDATE_KEY is not an Ed25519 public key in base64.".into()))
    }

    pub fn vouch_for(&self, sums: &[u8], signature: &[u8]) -> Result<SignedSums> {
        UnparsedPublicKey::new(&ED25519, self.0)
            .verify(sums, signature)
            .map(|()| SignedSums(String::from_utf8_lossy(sums).into()))
            .map_err(|_| UpdateError::Untrusted("it is not signed with this Collie's release key".into()))
    }
}

impl SignedSums {
    /// In lower-case hex.
    pub fn hash_of(&self, name: &str) -> Result<String> {
        let mut lines = self.0.lines().filter_map(|line| line.split_once(' '));
        let line = lines.find(|(_, listed)| listed.strip_prefix([' ', '*']) == Some(name));
        line.map(|(hash, _)| hash.to_lowercase())
            .ok_or_else(|| UpdateError::Untrusted(format!("its signature does not cover {name}")))
    }
}
