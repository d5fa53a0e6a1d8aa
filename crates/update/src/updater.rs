//! From the feed to the new program in place.

use std::env::consts::{ARCH, OS};
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use collie_host::settings::{UPDATE_FEED, UPDATE_KEY};
use collie_host::{Environment, JsonFile, Paths, Settings};
use ring::digest::{Context, SHA256};
use semver::Version;
use serde::{Deserialize, Serialize};

use crate::feed::{Feed, Release};
use crate::proof::{PublicKey, SIGNATURE, SUMS};
use crate::{Installation, Result, UpdateError, about, now_ms, running_version};

const MAX_DOWNLOAD_BYTES: u64 = 1 << 30;
const DAY_MS: i64 = 86_400_000;

pub struct Updater<'a> {
    pub settings: &'a Settings,
    pub paths: &'a Paths,
    pub environment: &'a Environment,
}

/// `update.json`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct LastCheck {
    pub checked_ms: Option<i64>,
    pub latest: Option<String>,
    pub page: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Installed {
    InPlace,
    /// Verified and left here, for the system's package manager.
    Package(PathBuf),
}

impl LastCheck {
    pub fn is_newer(&self) -> bool {
        self.latest.as_deref().and_then(|latest| Version::parse(latest).ok()).is_some_and(|it| is_newer(&it))
    }

    /// Also when the clock has been put back.
    pub fn is_a_day_old(&self) -> bool {
        self.checked_ms.is_none_or(|then| !(0..DAY_MS).contains(&now_ms().saturating_sub(then)))
    }
}

impl Release {
    pub fn is_newer(&self) -> bool {
        is_newer(&self.version)
    }
}

impl Updater<'_> {
    /// A release build has its own, which the setting outranks.
    pub fn feed_name(&self) -> Option<&str> {
        self.settings.text(UPDATE_FEED).or(option_env!("COLLIE_RELEASE_FEED")).filter(|name| !name.is_empty())
    }

    pub fn last_check(&self) -> Result<LastCheck> {
        Ok(self.record().read()?)
    }

    /// Asks the feed for its latest release, which may be no newer than this one.
    pub async fn check(&self) -> Result<Release> {
        let release = self.feed()?.latest().await?;
        let (latest, page) = (Some(release.version.to_string()), release.page.clone().map(Into::into));
        self.record().replace(LastCheck { checked_ms: Some(now_ms()), latest, page })?;
        Ok(release)
    }

    pub async fn install(&self, release: &Release, installation: &Installation) -> Result<Installed> {
        let version = &release.version;
        if !release.is_newer() {
            return Err(UpdateError::Usage(format!("{version} is no newer than {}.", running_version())));
        }
        if installation.is_from_deb() {
            let folder = self.paths.state.join("downloads");
            collie_host::create_private_dir(&folder).map_err(about(&folder))?;
            let processor = if ARCH == "x86_64" { "amd64" } else { "arm64" };
            let name = format!("collie_{version}_{processor}.deb");
            return self.fetch(release, &name, &folder).await.map(Installed::Package);
        }
        let workshop = installation.workshop()?;
        let name = format!("collie-{version}-{OS}-{ARCH}.tar.gz");
        let archive = self.fetch(release, &name, &workshop.new_folder()?).await?;
        workshop.swap_in(&workshop.unpack(&archive)?, version, self.environment).await?;
        Ok(Installed::InPlace)
    }

    /// The file gets its name only once it is known to be the one that was signed.
    async fn fetch(&self, release: &Release, name: &str, folder: &Path) -> Result<PathBuf> {
        let (feed, key, source) = (self.feed()?, self.key()?, release.asset(name)?);
        let unsigned = |_| UpdateError::Untrusted(format!("it has no {SUMS} and {SIGNATURE}"));
        let sums = feed.text(release.asset(SUMS).map_err(unsigned)?).await?;
        let signature = feed.text(release.asset(SIGNATURE).map_err(unsigned)?).await?;
        let expected = key.vouch_for(&sums, &signature)?.hash_of(name)?;

        let path = folder.join(name);
        let mut partial = tempfile::NamedTempFile::new_in(folder).map_err(about(folder))?;
        let mut hash = Context::new(&SHA256);
        feed.download(source, MAX_DOWNLOAD_BYTES, |bytes| {
            hash.update(bytes);
            File::write_all(partial.as_file_mut(), bytes).map_err(about(&path))
        })
        .await?;
        if hex::encode(hash.finish()) != expected {
            return Err(UpdateError::Untrusted(format!("{name} does not have the hash that was signed")));
        }
        partial.persist(&path).map_err(|failure| about(&path)(failure.error))?;
        Ok(path)
    }

    fn feed(&self) -> Result<Feed> {
        Feed::named(self.feed_name().ok_or_else(|| {
            UpdateError::Usage("this Collie was built with no feed of releases. Build it again to update it, or set UPDATE_FEED.".into())
        })?)
    }

    fn key(&self) -> Result<PublicKey> {
        let key = self.settings.text(UPDATE_KEY).or(option_env!("COLLIE_RELEASE_KEY"));
        PublicKey::parse(key.filter(|key| !key.is_empty()).ok_or_else(|| {
            UpdateError::Usage(
                "there is no key to verify a release with. Set UPDATE_KEY to its publisher's.".into(),
            )
        })?)
    }

    fn record(&self) -> JsonFile {
        JsonFile { path: self.paths.state.join("update.json") }
    }
}

fn is_newer(version: &Version) -> bool {
    version.cmp_precedence(&running_version()).is_gt()
}
