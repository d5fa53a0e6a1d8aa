//! `COLLIE_LOG=FILE` has Collie write down how it reaches each verdict, for a bug report.

use std::fs::File;
use std::sync::Mutex;

use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

use crate::show;

pub fn start_if_asked() {
    let Some(path) = std::env::var_os("COLLIE_LOG").filter(|path| !path.is_empty()) else { return };
    match File::options().create(true).append(true).open(&path) {
        Ok(file) => {
            // Libraries would log requests, which hold keys and the user's code.
            let only_ours = Targets::new().with_target("collie", LevelFilter::DEBUG);
            let lines = tracing_subscriber::fmt::layer().with_writer(Mutex::new(file));
            let _ = tracing::subscriber::set_global_default(
                tracing_subscriber::registry().with(lines).with(only_ours),
            );
        }
        Err(error) => {
            show::note(&format!("COLLIE_LOG names {}, which cannot be written: {error}", path.display()))
        }
    }
}
