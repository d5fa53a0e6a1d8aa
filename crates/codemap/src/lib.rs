//! A project's symbols and imports, and a ranked search over its code.
//!
//! A [`CodeMap`] is a cache in SQLite, which is told what files there are and parses those that changed.
//! Surfaces get one that is up to date from `collie_runtime::code_map`, and [`CodeMap::files`] then gives the
//! whole graph. Every call blocks.

mod index;
mod language;
mod outline;
mod resolve;
mod search;
mod source;
mod syntax;

pub use index::{CodeMap, Error, File, Refreshed};
pub use language::Language;
pub use outline::{Kind, Symbol};
pub use search::Hit;
pub use syntax::newly_broken;
