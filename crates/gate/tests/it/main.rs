#![cfg(unix)]
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod hunks;
mod judging;
mod projects;
mod shortcuts;
mod stage;
mod world;
