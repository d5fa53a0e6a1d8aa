#![allow(clippy::unwrap_used, clippy::panic)]

mod properties;
mod table;
mod wording;
mod world;
