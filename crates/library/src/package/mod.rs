//! A package, read whole and found to be sound.

mod files;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod manifest;
mod plan;
mod rules;
mod signature;

use std::path::Path;

use collie_host::FileError;
use ring::digest::{Context, SHA256};
use serde_json::{Map, Value};

use self::files::Files;
pub use self::manifest::{Auth, Connection, Manifest};
pub use self::plan::Plan;
pub use self::signature::Signer;
use crate::skills::SKILL_FILE;

pub(crate) const MANIFEST_FILE: &str = "collie-extension.json";

/// Its bytes are read once, so those that were checked are those that are shown and installed.
pub struct Package {
    pub manifest: Manifest,
    /// SHA-256, in hex, over each path and the hash of its file.
    pub digest: String,
    /// Present only if the signature is valid.
    pub signer: Option<Signer>,
    files: Files,
}

impl Package {
    pub fn read(folder: &Path) -> Result<Self, FileError> {
        files_in(folder).and_then(Self::of).map_err(|cause| FileError::new(folder, cause))
    }

    fn of(files: Files) -> Result<Self, String> {
        let (fields, manifest) = unverified(&files)?;
        let verify = |claim| signature::verify(claim, &signature::payload(fields, &files));
        let signer = manifest.publisher_signature.as_ref().map(verify).transpose()?;
        Ok(Self { digest: digest(&files), manifest, signer, files })
    }

    /// The text that a publisher signs. A signature that is already there plays no part.
    pub fn signing_payload(folder: &Path) -> Result<String, FileError> {
        let payload =
            files_in(folder).and_then(|files| Ok(signature::payload(unverified(&files)?.0, &files)));
        payload.map_err(|cause| FileError::new(folder, cause))
    }

    /// Each path, with the SHA-256 of its file in hex.
    pub fn file_hashes(&self) -> impl Iterator<Item = (&str, String)> {
        self.files.iter().map(|(path, file)| (path.as_str(), hex::encode(file.hash)))
    }

    /// Each hook file's path and bytes. Their form is for whoever runs them to check.
    pub fn hook_files(&self) -> impl Iterator<Item = (&str, &[u8])> {
        let paths = self.manifest.components.hooks.iter();
        paths.filter_map(|path| Some((path.as_str(), self.files.get(path)?.bytes.as_slice())))
    }

    pub fn skill_folders(&self) -> impl Iterator<Item = &str> {
        self.manifest.components.skills.iter().map(|path| skill_folder(path))
    }

    pub(crate) fn write_to(&self, folder: &Path) -> std::io::Result<()> {
        files::write(&self.files, folder)
    }
}

/// A skill may be declared by its folder or by its file.
fn skill_folder(declared: &str) -> &str {
    declared.strip_suffix(SKILL_FILE).unwrap_or(declared).trim_end_matches('/')
}

fn files_in(folder: &Path) -> Result<Files, String> {
    if !folder.join(MANIFEST_FILE).exists() {
        return Err(format!("it has no {MANIFEST_FILE}. `collie library scaffold DIR` starts a package"));
    }
    files::read(folder)
}

fn unverified(files: &Files) -> Result<(Map<String, Value>, Manifest), String> {
    let in_manifest = |cause| format!("in {MANIFEST_FILE}, {cause}");
    let bytes = files.get(MANIFEST_FILE).map(|file| file.bytes.as_slice()).unwrap_or_default();
    let fields = collie_host::json_object(bytes).map_err(in_manifest)?;
    let manifest = Manifest::from_fields(&fields).map_err(in_manifest)?;
    rules::check_manifest(&manifest, &fields).map_err(in_manifest)?;
    rules::check_files(&manifest, files)?;
    Ok((fields, manifest))
}

fn digest(files: &Files) -> String {
    let mut context = Context::new(&SHA256);
    for (path, file) in files {
        context.update(&(path.len() as u64).to_be_bytes());
        context.update(path.as_bytes());
        context.update(file.hash.as_ref());
    }
    hex::encode(context.finish())
}
