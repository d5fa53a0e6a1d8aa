#![allow(clippy::unwrap_used)]

mod bridge;
mod extension;
