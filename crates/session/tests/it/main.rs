//! Sessions against a scripted model, in a shell project that needs no other language.
#![cfg(unix)]
#![allow(clippy::unwrap_used, clippy::panic)]

mod manage;
mod migration;
mod replay;
mod rig;
mod standing;
