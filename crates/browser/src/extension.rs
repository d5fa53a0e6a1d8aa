//! The browser extension, which is carried inside the binary.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use collie_host::Paths;
use rust_embed::RustEmbed;
use serde_json::{Value, json};
use zip::write::SimpleFileOptions;

use crate::Token;

/// The extension's manifest has the same; a test holds it to that.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(RustEmbed)]
#[folder = "extension"]
struct Embedded;

fn files() -> impl Iterator<Item = (String, Vec<u8>)> {
    let names = Embedded::iter().filter(|name| name != "tsconfig.json");
    names.filter_map(|name| Some((name.to_string(), Embedded::get(&name)?.data.into_owned())))
}

/// A run's commands cannot read this folder, so the copy in it may hold the token.
pub fn usual_folder(paths: &Paths) -> PathBuf {
    paths.state.join("browser-extension")
}

/// Writes the extension out for "Load unpacked", with no token in it.
pub fn write_folder(folder: &Path) -> io::Result<()> {
    let is_ours = fs::read(folder.join("manifest.json")).is_ok_and(|bytes| {
        serde_json::from_slice::<Value>(&bytes).is_ok_and(|manifest| manifest["name"] == "Collie")
    });
    if !is_ours && fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(io::Error::other("the folder holds other files. Name a new or empty one"));
    }
    // The manifest goes first, so that a folder left half written is still known as ours.
    let mut files: Vec<_> = files().collect();
    files.sort_by_key(|(name, _)| name != "manifest.json");
    for (name, bytes) in files {
        let path = folder.join(name);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(path, bytes)?;
    }
    Ok(())
}

/// Writes it out already connected to the bridge on `port`.
pub fn write_connected(folder: &Path, port: u16, token: &Token) -> io::Result<()> {
    write_with(folder, json!({"port": port, "token": token.reveal()}))
}

pub(crate) fn write_with(folder: &Path, connection: Value) -> io::Result<()> {
    collie_host::create_private_dir(folder)?;
    write_folder(folder)?;
    collie_host::write_private(&folder.join("bridge.json"), connection.to_string().as_bytes())
}

/// The same bytes for the same version, and no token.
pub fn zip() -> io::Result<Vec<u8>> {
    let mut archive = zip::ZipWriter::new(io::Cursor::new(Vec::new()));
    let options =
        SimpleFileOptions::default().last_modified_time(zip::DateTime::default()).unix_permissions(0o644);
    for (name, bytes) in files() {
        archive.start_file(name, options)?;
        archive.write_all(&bytes)?;
    }
    Ok(archive.finish()?.into_inner())
}
