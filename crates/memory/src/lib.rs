//! Notes that outlast a session, found by keyword and, once the embedding model is here, by meaning.
//!
//! Surfaces open a [`Memory`] with `collie_extensions::memory::open`. Only [`Model::install`] does not block.

mod error;
mod exchange;
mod model;
mod project;
mod search;
mod secrets;
mod store;

pub use error::Error;
pub use model::{Encoder, Model};
pub use project::Project;
pub use store::{Access, Counts, Draft, Memory, Note, Origin};
