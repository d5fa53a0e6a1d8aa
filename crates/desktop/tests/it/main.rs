//! Linux's apps are tested through the binary, in `crates/collie`.
#![cfg(windows)]
#![allow(unsafe_code, clippy::unwrap_used, clippy::panic, clippy::print_stdout)]

mod form;
mod windows;
