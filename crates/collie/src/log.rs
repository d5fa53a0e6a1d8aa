//! `COLLIE_LOG=FILE` has Collie write down how it reaches each verdict, for a bug report.

use std::fs::File;
use std::io::{self, Write};
use std::sync::{LazyLock, Mutex};

use collie_host::KnownSecrets;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

use crate::show;

/// Shared with every host of this process, so that the log leaves out whatever a run has found to be secret.
pub static KNOWN_SECRETS: LazyLock<KnownSecrets> = LazyLock::new(KnownSecrets::default);

/// It is given one whole entry at a time.
struct Masked(File);

impl Write for Masked {
    fn write(&mut self, entry: &[u8]) -> io::Result<usize> {
        let text = String::from_utf8_lossy(entry);
        self.0.write_all(KNOWN_SECRETS.redacted(&text).as_bytes()).map(|()| entry.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

pub fn start_if_asked() {
    let Some(path) = std::env::var_os("COLLIE_LOG").filter(|path| !path.is_empty()) else { return };
    match collie_host::disk::open_private(path.as_ref(), File::options().append(true)) {
        Ok(file) => {
            // Libraries would log requests, which hold keys and the user's code.
            let only_ours = Targets::new().with_target("collie", LevelFilter::DEBUG);
            let lines = tracing_subscriber::fmt::layer().with_writer(Mutex::new(Masked(file)));
            let _ = tracing::subscriber::set_global_default(
                tracing_subscriber::registry().with(lines).with(only_ours),
            );
        }
        Err(error) => {
            show::note(&format!("COLLIE_LOG names {}, which cannot be written: {error}", path.display()))
        }
    }
}
