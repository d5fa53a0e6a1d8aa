#![allow(clippy::unwrap_used)]

mod hunks;
mod test_edits;
