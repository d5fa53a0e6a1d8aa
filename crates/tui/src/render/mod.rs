//! Turns a session's items into lines. Nothing here touches the terminal.

mod highlight;
mod markdown;
mod table;
mod timeline;
mod tool;

pub(crate) use timeline::{Group, Timeline};
