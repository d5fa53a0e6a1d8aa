//! `collie web`, over HTTP and in a browser.

mod activity;
mod browser;
mod desktop;
mod guard;
mod identity;
mod pairing;
pub mod rig;
mod runs;
mod settings;
mod threads;
