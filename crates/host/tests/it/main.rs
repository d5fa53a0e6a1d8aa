#![allow(clippy::unwrap_used)]

mod credentials;
mod disk;
mod secrets;
mod settings;
#[cfg(unix)]
mod shell;
#[cfg(windows)]
mod windows;
