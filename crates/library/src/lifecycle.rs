//! Every change to the library. Files are put in place before the registry names them, and removed after
//! it stops, so a crash at any point leaves the earlier state working.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use collie_host::{FileError, JsonFile, create_private_dir};
use tempfile::TempDir;

use crate::LibraryError::{self, Refused};
use crate::registry::not_installed;
use crate::{Installed, Package, PublisherKey, Record, Registry, Trust};

#[derive(Debug, Clone)]
pub struct Library {
    registry: JsonFile,
    store: PathBuf,
}

impl Library {
    pub fn new(state_dir: &Path) -> Self {
        let folder = state_dir.join("library");
        Self { registry: JsonFile { path: folder.join("registry.json") }, store: folder.join("packages") }
    }

    pub fn registry(&self) -> Result<Registry, FileError> {
        self.registry.read()
    }

    pub fn folder(&self, digest: &str) -> PathBuf {
        self.store.join(digest)
    }

    /// An installed package, if its bytes are still those that were installed.
    pub fn open(&self, digest: &str) -> Result<Package, FileError> {
        let (folder, changed) =
            (self.folder(digest), "its files have changed since it was installed. Install it again");
        let package = Package::read(&folder)?;
        if package.digest == digest { Ok(package) } else { Err(FileError::new(&folder, changed)) }
    }

    /// Copies the package in, and enables nothing. Installing the same bytes again mends a damaged copy.
    pub fn install(&self, package: &Package) -> Result<(), LibraryError> {
        let Package { manifest, digest, signer, .. } = package;
        self.registry.update(|registry: &mut Registry| {
            registry.refuse_revoked(digest)?;
            if let Some(record) = registry.packages.get(&manifest.id) {
                check_succession(registry, record, package)?;
            }
            self.sweep(registry);
            if self.open(digest).is_err() {
                self.put(package).map_err(|error| FileError::new(&self.store, error))?;
            }
            let record = registry.packages.entry(manifest.id.clone()).or_default();
            record.publisher.clone_from(&manifest.publisher);
            if !record.versions.iter().any(|known| known.digest == *digest) {
                let (version, digest, signer) = (manifest.version.clone(), digest.clone(), signer.clone());
                record.versions.push(Installed { version, digest, signer });
            }
            registry.note("install", &manifest.id, digest, &manifest.version);
            Ok(())
        })
    }

    /// Call it only once the user has approved this digest and its scopes.
    pub fn enable(&self, id: &str, digest: &str) -> Result<(), LibraryError> {
        self.registry.update(|registry: &mut Registry| {
            registry.choose(id, None, Some(digest))?;
            registry.refuse_revoked(digest)?;
            let scopes = self.open(digest)?.manifest.scopes().join("; ");
            let record = record(registry, id)?;
            record.history.retain(|earlier| earlier != digest);
            record.history.push(digest.into());
            record.active = Some(digest.into());
            registry.note("enable", id, digest, &scopes);
            Ok(())
        })
    }

    pub fn disable(&self, id: &str) -> Result<(), LibraryError> {
        self.registry.update(|registry: &mut Registry| {
            if let Some(digest) = record(registry, id)?.active.take() {
                registry.note("disable", id, &digest, "");
            }
            Ok(())
        })
    }

    /// The version that was enabled before the latest, passing over any that is revoked or damaged.
    pub fn rollback_target(&self, id: &str) -> Result<Package, LibraryError> {
        let registry = self.registry()?;
        let earlier = registry.record(id)?.history.iter().rev().skip(1);
        let mut usable = earlier.filter(|digest| !registry.revoked.contains_key(*digest));
        usable.find_map(|digest| self.open(digest).ok()).ok_or_else(|| {
            Refused(format!("`{id}` has no earlier version that was once enabled and is still intact."))
        })
    }

    pub fn rollback(&self, id: &str, digest: &str) -> Result<(), LibraryError> {
        self.registry.update(|registry: &mut Registry| {
            registry.refuse_revoked(digest)?;
            let record = record(registry, id)?;
            let place = record.history.iter().position(|earlier| earlier == digest);
            record
                .history
                .truncate(1 + place.ok_or_else(|| Refused(format!("{digest} was never enabled.")))?);
            record.active = Some(digest.into());
            registry.note("rollback", id, digest, "");
            Ok(())
        })
    }

    /// Removes one version, or with none named, all of them.
    pub fn uninstall(&self, id: &str, version: Option<&str>, force: bool) -> Result<(), LibraryError> {
        self.registry.update(|registry: &mut Registry| {
            registry.choose(id, version, None)?;
            let record = record(registry, id)?;
            let goes = |each: &mut Installed| version.is_none_or(|version| version == each.version);
            let gone: Vec<Installed> = record.versions.extract_if(.., goes).collect();
            let is_gone = |digest: &String| gone.iter().any(|each| each.digest == *digest);
            if record.active.take_if(|active| is_gone(active)).is_some() && !force {
                return Err(Refused(format!("`{id}` is enabled. Disable it first, or pass --force.")));
            }
            // The latest stays as a marker of where a rollback starts from.
            let latest = record.history.last().cloned();
            record.history.retain(|digest| !is_gone(digest) || Some(digest) == latest.as_ref());
            registry.packages.retain(|_, record| !record.versions.is_empty());
            gone.iter().for_each(|each| registry.note("uninstall", id, &each.digest, &each.version));
            Ok(())
        })?;
        self.registry.update(|registry: &mut Registry| {
            self.sweep(registry);
            Ok(())
        })
    }

    pub fn revoke(&self, id: &str, digest: &str, reason: &str) -> Result<(), LibraryError> {
        self.registry.update(|registry: &mut Registry| {
            registry.choose(id, None, Some(digest))?;
            record(registry, id)?.active.take_if(|active| active == digest);
            registry.revoked.insert(digest.into(), reason.into());
            registry.note("revoke", id, digest, reason);
            Ok(())
        })
    }

    pub fn trust_publisher(&self, key: &PublisherKey) -> Result<(), LibraryError> {
        self.registry.update(|registry: &mut Registry| {
            if registry.trust(&key.publisher, Some(&key.key)) != Trust::TrustedKey {
                registry.publishers.push(key.clone());
                registry.note("publisher-trust", &key.publisher, "", &key.key.public_key);
            }
            Ok(())
        })
    }

    /// Forgets one of a publisher's keys, or with none named, all of them.
    pub fn untrust_publisher(&self, publisher: &str, key_id: Option<&str>) -> Result<(), LibraryError> {
        self.registry.update(|registry: &mut Registry| {
            let goes = |known: &mut PublisherKey| {
                known.publisher == publisher && key_id.is_none_or(|key_id| key_id == known.key.key_id)
            };
            let gone: Vec<PublisherKey> = registry.publishers.extract_if(.., goes).collect();
            if gone.is_empty() {
                return Err(Refused(format!(
                    "no such key of `{publisher}` is trusted. See `collie library publishers`."
                )));
            }
            gone.iter()
                .for_each(|each| registry.note("publisher-untrust", publisher, "", &each.key.public_key));
            Ok(())
        })
    }

    fn put(&self, package: &Package) -> io::Result<()> {
        create_private_dir(&self.store)?;
        let (staged, folder) =
            (TempDir::with_prefix_in("staged-", &self.store)?, self.folder(&package.digest));
        package.write_to(staged.path())?;
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fs::rename(staged.path(), folder)?;
        // Windows cannot sync a folder; NTFS journals the rename.
        if cfg!(windows) { Ok(()) } else { fs::File::open(&self.store)?.sync_all() }
    }

    /// Removes what the registry does not name. Whatever resists is tried again next time.
    fn sweep(&self, registry: &Registry) {
        let versions = || registry.packages.values().flat_map(|record| &record.versions);
        for entry in fs::read_dir(&self.store).into_iter().flatten().flatten() {
            if !versions().any(|each| entry.file_name() == each.digest.as_str()) {
                let _ = fs::remove_dir_all(entry.path());
            }
        }
    }
}

fn record<'a>(registry: &'a mut Registry, id: &str) -> Result<&'a mut Record, LibraryError> {
    registry.packages.get_mut(id).ok_or_else(|| not_installed(id))
}

/// Whether `package` may stand beside the versions of its id that are installed.
fn check_succession(registry: &Registry, record: &Record, package: &Package) -> Result<(), LibraryError> {
    let (manifest, signer) = (&package.manifest, package.signer.as_ref());
    let (id, version) = (&manifest.id, &manifest.version);
    let keys: Vec<&str> =
        record.versions.iter().filter_map(|each| Some(each.signer.as_ref()?.public_key.as_str())).collect();
    let has_known_key = signer.is_some_and(|signer| keys.contains(&signer.public_key.as_str()))
        || registry.trust(&manifest.publisher, signer) == Trust::TrustedKey;
    Err(Refused(match record.versions.iter().find(|each| each.version == *version) {
        Some(known) if known.digest == package.digest => return Ok(()),
        _ if record.publisher != manifest.publisher => format!(
            "`{id}` is installed from `{}`, and this one is from `{}`. Uninstall it first.",
            record.publisher, manifest.publisher
        ),
        _ if !keys.is_empty() && !has_known_key => {
            format!(
                "`{id}` was signed, and this one is not signed by the same key. Trust the new key, or uninstall it first."
            )
        }
        Some(_) => format!(
            "`{id}` {version} is installed with other bytes. Raise the version, or uninstall that one."
        ),
        None => return Ok(()),
    }))
}
