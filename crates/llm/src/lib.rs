//! Model providers: four wire formats, the vendors that speak them, and their prices.
//!
//! A request goes out through `history` (which makes any stored conversation sendable) and one file of
//! `wire`. The answer comes back through `stream`. This crate reads no setting and no variable itself.

mod catalogue;
mod concessions;
mod effort;
mod endpoint;
mod error;
mod failure;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod history;
mod image;
mod models;
mod provider;
mod route;
mod setup;
mod stream;
mod tap;
mod target;
pub mod trial;
mod vendor;
mod wire;

pub use crate::image::prepare_image;
pub use catalogue::list_price;
pub use error::SetupError;
pub use models::{KeyedProvider, keyed_providers, list_models};
pub use route::{Route, Wire};
pub use setup::{Config, connect};
pub use tap::Tap;
pub use vendor::{key_variables, provider_names};
