//! What is installed, enabled, revoked and trusted. It is one file, so a change and its audit record are
//! committed together or not at all.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{LibraryError, Signer};

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Registry {
    pub packages: BTreeMap<String, Record>,
    /// The reason, by digest. An entry outlives its package.
    pub revoked: BTreeMap<String, String>,
    pub publishers: Vec<PublisherKey>,
    pub audit: Vec<AuditRecord>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Record {
    pub publisher: String,
    /// In the order of installing.
    pub versions: Vec<Installed>,
    /// The digest that is enabled.
    pub active: Option<String>,
    /// The digests that have been enabled, latest last.
    pub(crate) history: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Installed {
    pub version: String,
    pub digest: String,
    pub signer: Option<Signer>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PublisherKey {
    pub publisher: String,
    #[serde(flatten)]
    pub key: Signer,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct AuditRecord {
    pub time_ms: i64,
    pub action: String,
    /// A package's id, or a publisher.
    pub subject: String,
    pub digest: String,
    pub detail: String,
}

/// Who a package is known to come from. It says nothing about what the package may do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum Trust {
    Unsigned,
    #[strum(serialize = "signature_verified_untrusted")]
    UntrustedKey,
    #[strum(serialize = "publisher_verified")]
    TrustedKey,
}

pub(crate) fn not_installed(id: &str) -> LibraryError {
    LibraryError::Refused(format!(
        "no package `{id}` is installed. `collie library list` shows those that are."
    ))
}

impl Registry {
    pub fn record(&self, id: &str) -> Result<&Record, LibraryError> {
        self.packages.get(id).ok_or_else(|| not_installed(id))
    }

    /// The version last installed, of those that fit `version` and `digest`.
    pub fn choose(
        &self,
        id: &str,
        version: Option<&str>,
        digest: Option<&str>,
    ) -> Result<&Installed, LibraryError> {
        let versions = &self.record(id)?.versions;
        let fits = |each: &&Installed| {
            version.is_none_or(|version| version == each.version)
                && digest.is_none_or(|digest| digest == each.digest)
        };
        versions.iter().rfind(fits).ok_or_else(|| {
            let known: Vec<String> =
                versions.iter().map(|each| format!("{} ({})", each.version, each.digest)).collect();
            LibraryError::Refused(format!(
                "`{id}` has no such version or digest. It has {}.",
                known.join(", ")
            ))
        })
    }

    pub fn trust(&self, publisher: &str, signer: Option<&Signer>) -> Trust {
        let Some(signer) = signer else { return Trust::Unsigned };
        let is_it =
            |known: &PublisherKey| known.publisher == publisher && known.key.public_key == signer.public_key;
        if self.publishers.iter().any(is_it) { Trust::TrustedKey } else { Trust::UntrustedKey }
    }

    pub(crate) fn refuse_revoked(&self, digest: &str) -> Result<(), LibraryError> {
        self.revoked.get(digest).map_or(Ok(()), |reason| {
            Err(LibraryError::Refused(format!(
                "{digest} was revoked ({reason}), and can never be used again."
            )))
        })
    }

    pub(crate) fn note(&mut self, action: &str, subject: &str, digest: &str, detail: &str) {
        let [action, subject, digest, detail] = [action, subject, digest, detail].map(String::from);
        let time_ms = jiff::Timestamp::now().as_millisecond();
        self.audit.push(AuditRecord { time_ms, action, subject, digest, detail });
    }
}
