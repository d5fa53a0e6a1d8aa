//! The folder that holds Collie's programs, and how another version takes their place.
//!
//! All work is done in `.collie-update` beside them, so that the last step is a rename within one file system.

use std::env::consts::EXE_SUFFIX;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use collie_host::{Environment, JsonFile};
use collie_protocol::text::one_line;
use semver::Version;
use serde::{Deserialize, Serialize};

use crate::{Result, UpdateError, about, running_version};

const COMPANIONS: [&str; 3] = ["collie-window", "collie-window.exe", "WebView2Loader.dll"];
const MAX_PROGRAM_BYTES: u64 = 1 << 30;
const TRIAL_PATIENCE: Duration = Duration::from_secs(60);

#[derive(Debug, Clone)]
pub struct Installation {
    pub program: PathBuf,
}

/// `kept.json`: the version that was last replaced.
#[derive(Default, Serialize, Deserialize)]
struct Kept {
    collie: String,
    folder: String,
}

/// The right to change an installation. What an earlier holder left half done is gone by the time it is had.
pub(crate) struct Workshop<'a> {
    installation: &'a Installation,
    _lock: File,
}

impl Installation {
    pub fn of_this_process() -> Result<Self> {
        Ok(Self { program: collie_host::this_program().map_err(about("collie".as_ref()))? })
    }

    /// Whether dpkg owns the program, in which case only dpkg may replace it.
    pub fn is_from_deb(&self) -> bool {
        let listed = std::process::Command::new("/usr/bin/dpkg-query")
            .args(["--listfiles", "collie"])
            .env_clear()
            .output();
        listed.is_ok_and(|listed| {
            collie_host::decode_lossy(&listed.stdout).lines().any(|file| self.program == Path::new(file))
        })
    }

    /// The version that a rollback would bring back.
    pub fn previous(&self) -> Option<Version> {
        Some(self.kept().ok()??.0)
    }

    /// Brings the previous version back and keeps this one in its place, so a second rollback undoes the first.
    pub async fn roll_back(&self, environment: &Environment) -> Result<Version> {
        let none = || UpdateError::Usage("there is no earlier version here to go back to.".into());
        self.kept()?.ok_or_else(none)?;
        let workshop = self.workshop()?;
        let (version, kept) = self.kept()?.ok_or_else(none)?;
        let staged = workshop.new_folder()?;
        for (name, _) in self.files().filter(|(name, _)| kept.join(name).exists()) {
            duplicate(&kept.join(&name), &staged.join(&name))?;
        }
        workshop.swap_in(&staged, &version, environment).await?;
        Ok(version)
    }

    pub(crate) fn workshop(&self) -> Result<Workshop<'_>> {
        let (folder, path) = (self.folder(), self.folder().join("lock"));
        let lock = fs::create_dir_all(&folder).and_then(|()| File::create(&path)).map_err(|error| {
            UpdateError::Usage(format!(
                "cannot write beside {}: {error}. Update it as whoever installed it.",
                self.program.display()
            ))
        })?;
        lock.try_lock().map_err(|_| UpdateError::Usage("another update is under way.".into()))?;
        self.sweep()?;
        Ok(Workshop { installation: self, _lock: lock })
    }

    /// Each file's name in a release, and its place here. Collie's own is last, as that rename is the commit.
    fn files(&self) -> impl Iterator<Item = (String, PathBuf)> {
        let companions = COMPANIONS.into_iter().map(|name| (name.into(), self.program.with_file_name(name)));
        companions.chain([(main_name(), self.program.clone())])
    }

    fn folder(&self) -> PathBuf {
        self.program.with_file_name(".collie-update")
    }

    fn record(&self) -> JsonFile {
        JsonFile { path: self.folder().join("kept.json") }
    }

    fn kept(&self) -> Result<Option<(Version, PathBuf)>> {
        let Kept { collie, folder } = self.record().read()?;
        let folder = self.folder().join(folder);
        Ok(Version::parse(&collie).ok().filter(|_| folder.join(main_name()).exists()).zip(Some(folder)))
    }

    /// Windows cannot delete a program that is still running, so that one waits for a later sweep.
    fn sweep(&self) -> Result<()> {
        let kept = self.kept()?.map(|(_, folder)| folder);
        for entry in fs::read_dir(self.folder()).map_err(about(&self.folder()))?.flatten() {
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) && Some(entry.path()) != kept {
                let _ = fs::remove_dir_all(entry.path());
            }
        }
        Ok(())
    }
}

impl Workshop<'_> {
    pub fn new_folder(&self) -> Result<PathBuf> {
        let parent = self.installation.folder();
        Ok(tempfile::Builder::new().prefix("v").tempdir_in(&parent).map_err(about(&parent))?.keep())
    }

    /// Takes only Collie's own programs out of a `.tar.gz`, and by name, so no path in it is ever followed.
    pub fn unpack(&self, archive: &Path) -> Result<PathBuf> {
        let staged = self.new_folder()?;
        let unpack = || -> io::Result<()> {
            let permissions = fs::metadata(&self.installation.program)?.permissions();
            for entry in tar::Archive::new(flate2::read::GzDecoder::new(File::open(archive)?)).entries()? {
                let entry = entry?;
                let path = entry.path()?.into_owned();
                let wanted = self.installation.files().find(|(name, _)| path.ends_with(name));
                if let Some((name, _)) = wanted.filter(|_| entry.header().entry_type().is_file()) {
                    let mut file = File::create(staged.join(name))?;
                    io::copy(&mut entry.take(MAX_PROGRAM_BYTES), &mut file)?;
                    file.set_permissions(permissions.clone())?;
                    file.sync_all()?;
                }
            }
            Ok(())
        };
        unpack().map_err(about(archive))?;
        Ok(staged)
    }

    /// Puts the programs in `staged` in place, once the main one has started here and given the right version.
    pub async fn swap_in(&self, staged: &Path, version: &Version, environment: &Environment) -> Result<()> {
        let Self { installation, .. } = self;
        let refusal = |cause| {
            UpdateError::Untrusted(format!("Collie {version} does not start on this computer ({cause})"))
        };
        let given = version_of(&staged.join(main_name()), environment).await.map_err(refusal)?;
        if given != *version {
            return Err(refusal(format!("it says that it is {given}")));
        }
        // After `--no-restart`, a workbench is of another version than its file.
        let present = version_of(&installation.program, environment).await;
        let present = present.unwrap_or_else(|_| running_version());
        if present == *version {
            return Ok(());
        }
        let (kept, aside) = (self.new_folder()?, self.new_folder()?);
        for (name, place) in installation.files().filter(|(_, place)| place.exists()) {
            duplicate(&place, &kept.join(name))?;
        }
        let folder = kept.file_name().unwrap_or_default().to_string_lossy().into();
        let earlier = installation.record().replace(Kept { collie: present.to_string(), folder })?;
        let files: Vec<_> = installation.files().filter(|(name, _)| staged.join(name).exists()).collect();
        replace_all(&files, staged, &kept, &aside)
            .inspect_err(|_| drop(installation.record().replace(earlier)))
    }
}

impl Drop for Workshop<'_> {
    fn drop(&mut self) {
        let _ = self.installation.sweep();
    }
}

fn main_name() -> String {
    format!("collie{EXE_SUFFIX}")
}

/// What the program says when it is started, or why it gave no version.
async fn version_of(program: &Path, environment: &Environment) -> std::result::Result<Version, String> {
    let mut command = tokio::process::Command::new(program);
    command.arg("--version").env_clear().envs(environment.variables.clone());
    let trial =
        tokio::time::timeout(TRIAL_PATIENCE, command.stdin(Stdio::null()).kill_on_drop(true).output());
    let output = trial.await.map_err(|_| "it hung")?.map_err(|error| error.to_string())?;
    let [out, err] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    let version = out.trim().strip_prefix("collie ").and_then(|version| Version::parse(version).ok());
    version.ok_or_else(|| format!("it said {:?}", one_line(&format!("{out}{err}"), 200)))
}

/// A link where that is possible, since it needs no room on the disk.
fn duplicate(from: &Path, to: &Path) -> Result<()> {
    let link = if cfg!(windows) { Err(io::ErrorKind::Unsupported.into()) } else { fs::hard_link(from, to) };
    link.or_else(|_| fs::copy(from, to).map(drop)).map_err(about(to))
}

/// If one cannot be replaced, as when a virus scanner holds it, those before it are put back from `kept`.
fn replace_all(files: &[(String, PathBuf)], staged: &Path, kept: &Path, aside: &Path) -> Result<()> {
    for (index, (name, place)) in files.iter().enumerate() {
        if let Err(error) = replace(&staged.join(name), place, &aside.join(name)) {
            for (name, place) in files.iter().take(index) {
                let _ = match kept.join(name) {
                    old if old.exists() => replace(&old, place, &staged.join(name)),
                    _ => fs::remove_file(place),
                };
            }
            return Err(about(place)(error));
        }
    }
    Ok(())
}

/// One rename. Windows will not rename over a running program but will rename one away, so there it can be two.
fn replace(new: &Path, place: &Path, aside: &Path) -> io::Result<()> {
    match fs::rename(new, place) {
        Err(_) if cfg!(windows) => {
            fs::rename(place, aside)?;
            fs::rename(new, place).inspect_err(|_| drop(fs::rename(aside, place)))
        }
        renamed => renamed,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_swap_that_fails_at_its_last_file_leaves_every_file_as_it_was() {
        let [bin, staged, kept, aside] = [(); 4].map(|()| tempfile::tempdir().unwrap());
        for name in ["window", "collie"] {
            fs::write(bin.path().join(name), "old").unwrap();
            duplicate(&bin.path().join(name), &kept.path().join(name)).unwrap();
        }
        for name in ["window", "added"] {
            fs::write(staged.path().join(name), "new").unwrap();
        }
        let files = ["window", "added", "collie"].map(|name| (name.into(), bin.path().join(name)));
        assert!(replace_all(&files, staged.path(), kept.path(), aside.path()).is_err());
        let left = files.map(|(_, place)| fs::read_to_string(place).ok());
        assert_eq!(left, [Some("old".into()), None, Some("old".into())]);
    }
}
