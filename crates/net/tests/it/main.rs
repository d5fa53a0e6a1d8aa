#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod client;
mod filter;
