//! Commands that the user trusts to run at points in a run.
//!
//! A hook can block what is about to happen, or give the model more to read. A [`Reaction`] has no way
//! to say "allow", so no hook can add authority.

mod config;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod matcher;
mod reaction;
mod run;
mod trust;

pub use config::{Event, Hook, parse};
pub use reaction::Reaction;
pub use run::HookSetup;
pub use trust::{HookFile, Origin, State, Trust};
