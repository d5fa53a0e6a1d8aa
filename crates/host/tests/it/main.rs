#![allow(clippy::unwrap_used)]

mod disk;
mod settings;
#[cfg(unix)]
mod shell;
#[cfg(windows)]
mod windows;
