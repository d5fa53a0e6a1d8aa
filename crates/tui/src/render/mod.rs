//! Turns events into lines. Nothing here touches the terminal.

pub(crate) mod cells;
mod highlight;
mod markdown;
mod replay;
mod table;
mod timeline;
mod tool;

pub(crate) use replay::{ENTRIES, replay};
pub(crate) use timeline::{Group, Timeline};
