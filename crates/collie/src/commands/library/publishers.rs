//! The verbs about who signed a package.

use std::path::Path;

use collie_library::{Package, PublisherKey};
use collie_protocol::text::plain;
use serde_json::json;

use super::{Consent, Desk, Which};
use crate::show;

impl Desk {
    pub(super) fn payload(&self, dir: &Path) -> anyhow::Result<()> {
        let payload = Package::signing_payload(dir)?;
        self.format.show(&json!({ "payload": payload }), || show::exactly(&payload));
        Ok(())
    }

    pub(super) fn publishers(&self) -> anyhow::Result<()> {
        let keys: Vec<_> = self.library.registry()?.publishers.iter().map(|key| json!(key)).collect();
        self.table("publishers", &keys, ["publisher", "key_id", "public_key"], "No publisher is trusted.");
        Ok(())
    }

    pub(super) fn trust(&self, named: &str, consent: &Consent) -> anyhow::Result<()> {
        let package = match Path::new(named).is_dir() {
            true => Package::read(Path::new(named))?,
            false => self.installed(&Which { id: named.into(), version: None, digest: None })?,
        };
        let key = package
            .signer
            .clone()
            .ok_or_else(|| anyhow::anyhow!("`{named}` is not signed, so it has no key to trust."))?;
        self.review(&package, None)?.lines.iter().for_each(|line| show::progress_line(line));
        consent.obtain("Has the publisher confirmed, by another route, that this key is theirs?")?;
        let key = PublisherKey { publisher: package.manifest.publisher, key };
        self.library.trust_publisher(&key)?;
        self.report(
            &json!(key),
            [format!("Trusted that key for {}. No package was enabled.", plain(&key.publisher))],
        );
        Ok(())
    }

    pub(super) fn untrust(&self, publisher: &str, key_id: Option<&str>) -> anyhow::Result<()> {
        self.library.untrust_publisher(publisher, key_id)?;
        let line = "No longer trusted. Packages that are enabled stay so, until you disable them.";
        self.report(&json!({"publisher": publisher, "key_id": key_id, "trusted": false}), [line.into()]);
        Ok(())
    }
}
