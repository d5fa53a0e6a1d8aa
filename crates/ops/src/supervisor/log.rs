//! A worker's output, in files of bounded size.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

const OLDER_FILES: u32 = 3;

#[derive(Clone)]
pub(super) struct Log {
    pub path: PathBuf,
    pub max_bytes: u64,
}

impl Log {
    /// A log that cannot be written must not stop its worker.
    pub fn add(&self, bytes: &[u8]) {
        let _ = self.append(bytes);
    }

    pub fn note(&self, text: &str) {
        self.add(format!("{:.0} supervisor: {text}\n", jiff::Timestamp::now()).as_bytes());
    }

    fn append(&self, bytes: &[u8]) -> io::Result<()> {
        if self.path.metadata().is_ok_and(|file| file.len() + bytes.len() as u64 > self.max_bytes) {
            let aged = |age: u32| {
                if age == 0 { self.path.clone() } else { self.path.with_extension(format!("log.{age}")) }
            };
            for age in (0..OLDER_FILES).rev().filter(|age| aged(*age).exists()) {
                fs::rename(aged(age), aged(age + 1))?;
            }
        }
        // The web worker prints its token.
        collie_host::disk::open_private(&self.path, File::options().append(true))?.write_all(bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_log_moves_aside_and_only_three_older_ones_are_kept() {
        let folder = tempfile::tempdir().unwrap();
        let log = Log { path: folder.path().join("jobd.log"), max_bytes: 2 };
        b"abcdefghij".iter().for_each(|byte| log.add(&[*byte]));
        let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
        assert_eq!(["jobd.log", "jobd.log.1", "jobd.log.3"].map(read), ["ij", "gh", "cd"]);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 4);
    }
}
