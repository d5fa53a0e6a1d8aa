mod change;
mod inspect;
mod publishers;

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use collie_hooks::Hook;
use collie_host::FileError;
use collie_library::{Package, Plan};
use serde_json::{Value, json};

use crate::exit::Exit;
use crate::{flags, show, terminal};

#[derive(Args)]
pub struct Library {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    format: flags::Format,
}

#[derive(Args)]
struct Consent {
    /// Do not ask
    #[arg(short, long, visible_alias = "approve")]
    yes: bool,
}

#[derive(Args)]
struct Which {
    id: String,
    /// This version [default: the one last installed]
    #[arg(long)]
    version: Option<String>,
    /// Only the version with this digest
    #[arg(long, value_name = "SHA256")]
    digest: Option<String>,
}

#[derive(Subcommand)]
enum Action {
    /// Start a package in a new folder
    Scaffold { dir: PathBuf },
    /// List what is installed (the default)
    List,
    /// Show an installed package's digest, scopes and components
    Show(Which),
    /// Check a package, and print its digests
    Validate { dir: PathBuf },
    /// Compare a package's files and authority with the version that is enabled
    Plan { dir: PathBuf },
    /// Copy a package into the library, without enabling it
    Install {
        dir: PathBuf,
        /// Refuse it unless it has this digest
        #[arg(long, value_name = "SHA256")]
        digest: Option<String>,
    },
    /// Review one exact version, and let it take effect
    Enable {
        #[command(flatten)]
        which: Which,
        #[command(flatten)]
        consent: Consent,
    },
    /// Stop a package at once, in runs that are under way too
    Disable { id: String },
    /// Go back to the version that was enabled before
    Rollback {
        id: String,
        #[command(flatten)]
        consent: Consent,
    },
    /// Remove a package
    Uninstall {
        id: String,
        /// Only this version
        #[arg(long)]
        version: Option<String>,
        /// Even if it is enabled
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        consent: Consent,
    },
    /// Ban one exact digest for good, and stop it at once if it is enabled
    Revoke {
        id: String,
        /// The installed version's digest
        #[arg(long, value_name = "SHA256")]
        digest: String,
        /// Why, for the audit record
        #[arg(long, value_name = "TEXT", value_parser = clap::builder::NonEmptyStringValueParser::new())]
        reason: String,
        #[command(flatten)]
        consent: Consent,
    },
    /// List the MCP connections of the enabled packages
    Connections,
    /// List every change to the library, the latest last
    Audit,
    /// Print the exact bytes that a publisher signs
    PublisherPayload { dir: PathBuf },
    /// List the publishers' keys that you trust
    Publishers,
    /// Trust the key that signed a package. This approves no scope
    PublisherTrust {
        /// A package's folder, or an installed package's id
        package: String,
        #[command(flatten)]
        consent: Consent,
    },
    /// Stop trusting a publisher's keys
    PublisherUntrust {
        publisher: String,
        /// Only this key
        #[arg(long, value_name = "ID")]
        key_id: Option<String>,
    },
}

/// The library, and the form in which to report on it.
struct Desk {
    library: collie_library::Library,
    format: flags::Format,
}

impl Library {
    pub fn run(self) -> anyhow::Result<Exit> {
        let desk =
            Desk { library: collie_library::Library::new(&flags::host()?.paths.state), format: self.format };
        match self.action.unwrap_or(Action::List) {
            Action::Scaffold { dir } => desk.scaffold(&dir),
            Action::List => desk.list(),
            Action::Show(which) => desk.show(&which),
            Action::Validate { dir } => desk.validate(&dir),
            Action::Plan { dir } => desk.plan(&dir),
            Action::Install { dir, digest } => desk.install(&dir, digest.as_deref()),
            Action::Enable { which, consent } => desk.enable(&which, &consent),
            Action::Disable { id } => desk.disable(&id),
            Action::Rollback { id, consent } => desk.rollback(&id, &consent),
            Action::Uninstall { id, version, force, consent } => {
                desk.uninstall(&id, version.as_deref(), force, &consent)
            }
            Action::Revoke { id, digest, reason, consent } => desk.revoke(&id, &digest, &reason, &consent),
            Action::Connections => desk.connections(),
            Action::Audit => desk.audit(),
            Action::PublisherPayload { dir } => desk.payload(&dir),
            Action::Publishers => desk.publishers(),
            Action::PublisherTrust { package, consent } => desk.trust(&package, &consent),
            Action::PublisherUntrust { publisher, key_id } => desk.untrust(&publisher, key_id.as_deref()),
        }?;
        Ok(Exit::Success)
    }
}

impl Consent {
    fn obtain(&self, question: &str) -> anyhow::Result<()> {
        anyhow::ensure!(
            self.yes || terminal::confirm(question),
            "nothing was changed. Pass --yes to go ahead."
        );
        Ok(())
    }
}

/// All that there is to know about a package before deciding on it.
struct Review {
    json: Value,
    lines: Vec<String>,
}

impl Desk {
    /// Fails if the package's hooks are not well formed.
    fn review(&self, package: &Package, plan: Option<Plan>) -> anyhow::Result<Review> {
        let (manifest, registry, hooks) = (&package.manifest, self.library.registry()?, hooks_of(package)?);
        let trust = registry.trust(&manifest.publisher, package.signer.as_ref());
        let files: serde_json::Map<_, _> =
            package.file_hashes().map(|(path, hash)| (path.into(), hash.into())).collect();
        let active = registry.packages.get(&manifest.id).and_then(|record| record.active.as_ref());
        let json = json!({
            "id": manifest.id, "name": manifest.name, "version": manifest.version,
            "description": manifest.description, "publisher": manifest.publisher,
            "trust": trust.into_str(), "signer": package.signer, "digest": package.digest,
            "enabled": active == Some(&package.digest), "revoked": registry.revoked.get(&package.digest),
            "scopes": manifest.scopes(), "skills": package.skill_folders().collect::<Vec<_>>(), "hooks": hooks,
            "connections": manifest.connections(), "files": files, "plan": plan,
        });
        let mut lines = show::package(package, trust, &hooks, plan.as_ref());
        if let Some(reason) = registry.revoked.get(&package.digest) {
            lines.push(format!("  This digest is revoked: {}", collie_protocol::text::plain(reason)));
        }
        Ok(Review { json, lines })
    }

    /// With how it differs from the version that is enabled.
    fn review_as_upgrade(&self, package: &Package) -> anyhow::Result<Review> {
        let active =
            self.library.registry()?.packages.remove(&package.manifest.id).and_then(|record| record.active);
        let old = active.and_then(|digest| self.library.open(&digest).ok());
        self.review(package, Some(Plan::between(old.as_ref(), package)))
    }

    fn installed(&self, which: &Which) -> anyhow::Result<Package> {
        let (registry, digest) = (self.library.registry()?, which.digest.as_deref().map(bare));
        Ok(self
            .library
            .open(&registry.choose(&which.id, which.version.as_deref(), digest.as_deref())?.digest)?)
    }

    fn report(&self, json: &Value, lines: impl IntoIterator<Item = String>) {
        self.format.show(json, || lines.into_iter().for_each(|line| show::out(&line)));
    }
}

/// A digest however it was copied.
fn bare(digest: &str) -> String {
    digest.trim().to_lowercase().trim_start_matches("sha256:").into()
}

pub fn hooks_of(package: &Package) -> Result<Vec<Hook>, FileError> {
    let files = package.hook_files().map(|(path, bytes)| {
        collie_hooks::parse(bytes).map_err(|cause| FileError::new(Path::new(path), cause))
    });
    Ok(files.collect::<Result<Vec<_>, _>>()?.concat())
}
