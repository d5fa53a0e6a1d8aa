//! The verbs that change nothing in the library.

use std::path::Path;

use collie_library::Package;
use collie_protocol::text::plain;
use serde_json::{Value, json};

use super::{Desk, Review, Which};
use crate::show;

impl Desk {
    pub(super) fn scaffold(&self, dir: &Path) -> anyhow::Result<()> {
        let Review { json, .. } = self.review(&collie_library::scaffold(dir)?, None)?;
        self.report(
            &json,
            [format!("Made a package. Edit it, then run `collie library validate {}`.", dir.display())],
        );
        Ok(())
    }

    pub(super) fn validate(&self, dir: &Path) -> anyhow::Result<()> {
        let package = Package::read(dir)?;
        let Review { json, lines } = self.review(&package, None)?;
        let hashes = package.file_hashes().map(|(path, hash)| format!("{hash}  {path}"));
        self.report(&json, lines.into_iter().chain([String::new()]).chain(hashes));
        Ok(())
    }

    pub(super) fn plan(&self, dir: &Path) -> anyhow::Result<()> {
        let Review { json, lines } = self.review_as_upgrade(&Package::read(dir)?)?;
        self.report(&json, lines);
        Ok(())
    }

    pub(super) fn show(&self, which: &Which) -> anyhow::Result<()> {
        let Review { json, lines } = self.review(&self.installed(which)?, None)?;
        let state = if json["enabled"] == true { "  It is enabled." } else { "  It is not enabled." };
        self.report(&json, lines.into_iter().chain([state.into()]));
        Ok(())
    }

    pub(super) fn list(&self) -> anyhow::Result<()> {
        let (registry, mut packages) = (self.library.registry()?, Vec::new());
        for (id, record) in &registry.packages {
            for each in &record.versions {
                let state = match record.active.as_ref() == Some(&each.digest) {
                    _ if registry.revoked.contains_key(&each.digest) => "revoked",
                    _ if self.library.open(&each.digest).is_err() => "damaged",
                    true => "enabled",
                    false => "disabled",
                };
                let trust = registry.trust(&record.publisher, each.signer.as_ref()).into_str();
                packages.push(
                    json!({"id": id, "version": each.version, "state": state, "publisher": record.publisher,
                                     "trust": trust, "digest": each.digest}),
                );
            }
        }
        self.table(
            "packages",
            &packages,
            ["id", "version", "state", "trust", "digest"],
            "No package is installed.",
        );
        Ok(())
    }

    pub(super) fn connections(&self) -> anyhow::Result<()> {
        let mut connections = Vec::new();
        for active in self.library.active()?.into_iter().flatten() {
            for connection in active.package.manifest.connections() {
                let mut described = json!(connection);
                described["package"] = active.package.manifest.id.as_str().into();
                connections.push(described);
            }
        }
        let columns = ["package", "name", "url", "auth", "secret_ref"];
        self.table("connections", &connections, columns, "No enabled package has a connection.");
        Ok(())
    }

    pub(super) fn audit(&self) -> anyhow::Result<()> {
        let audit = self.library.registry()?.audit;
        if self.format.json {
            show::json(&json!({ "audit": audit }));
        } else {
            let rows = audit.into_iter().map(|each| {
                [
                    show::time(each.time_ms),
                    each.action,
                    each.subject,
                    each.digest.chars().take(12).collect(),
                    each.detail,
                ]
            });
            show::table(
                ["WHEN", "ACTION", "SUBJECT", "DIGEST", "DETAIL"],
                rows,
                "The library has never been changed.",
            );
        }
        Ok(())
    }

    /// `rows` under `key` as JSON, or else their `columns` as a table.
    pub(super) fn table<const N: usize>(
        &self,
        key: &str,
        rows: &[Value],
        columns: [&str; N],
        if_empty: &str,
    ) {
        if self.format.json {
            return show::json(&json!({ key: rows }));
        }
        let header = columns.map(|column| column.to_uppercase().replace('_', " "));
        let cells = rows
            .iter()
            .map(|row| columns.map(|column| plain(row[column].as_str().unwrap_or_default()).into()));
        show::table(header.each_ref().map(String::as_str), cells, if_empty);
    }
}
