//! Files that a page has had the browser save.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;

#[derive(Deserialize)]
pub(super) struct Download {
    /// Where the browser saved it.
    path: PathBuf,
    bytes: u64,
}

impl Download {
    /// A fresh browser's folder is closed to the run and goes with the browser, so its files are copied to `temp`.
    pub fn line(&self, copy_to: Option<&Path>) -> String {
        match copy_to.map_or_else(|| Ok(self.path.clone()), |temp| self.copy(temp)) {
            Ok(path) => format!("Downloaded {} bytes to {}", self.bytes, path.display()),
            Err(cause) => format!("A file was downloaded, and could not be kept: {cause}."),
        }
    }

    fn copy(&self, temp: &Path) -> io::Result<PathBuf> {
        let folder = temp.join(format!("collie-download-{}", collie_host::random_hex(4)?));
        collie_host::create_private_dir(&folder)?;
        let copy = folder.join(self.path.file_name().unwrap_or("download".as_ref()));
        fs::copy(&self.path, &copy).map(|_| copy)
    }
}
