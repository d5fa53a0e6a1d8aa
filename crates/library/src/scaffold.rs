//! A package to start from, which asks for no authority.

use std::fs;
use std::path::Path;

use collie_host::{FileError, RealPath};

use crate::Package;
use crate::package::MANIFEST_FILE;

const MANIFEST: &str = include_str!("../starter/manifest.json");
const SKILL: &str = include_str!("../starter/skill.md");

/// The id comes from the folder's name.
pub fn scaffold(folder: &Path) -> Result<Package, FileError> {
    let unusable = |error| FileError::new(folder, error);
    if fs::read_dir(folder)
        .is_ok_and(|mut entries| entries.any(|entry| entry.is_ok_and(|it| it.file_name() != ".git")))
    {
        return Err(FileError::new(folder, "it is not empty. Name a new folder"));
    }
    fs::create_dir_all(folder).map_err(unusable)?;
    let name = folder
        .real_path()
        .map_err(unusable)?
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    let words: Vec<&str> =
        name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let id = if words.is_empty() || name.len() > 64 { "starter".into() } else { words.join("-") };
    let fill = |template: &str| {
        template.replace("STARTER_ID", &id).replace("COLLIE_VERSION", env!("CARGO_PKG_VERSION"))
    };
    let skill = folder.join("skills").join(&id);
    fs::create_dir_all(&skill).map_err(unusable)?;
    fs::write(skill.join("SKILL.md"), fill(SKILL)).map_err(unusable)?;
    fs::write(folder.join(MANIFEST_FILE), fill(MANIFEST)).map_err(unusable)?;
    Package::read(folder)
}
