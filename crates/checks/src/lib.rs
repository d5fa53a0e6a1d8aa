//! What a project's check is, and what its output says.
//!
//! [`detect`] finds the check, [`relocate`] points it at a copy of the project, and a [`Probe`] turns one
//! run of it into a [`Report`]. Nothing here starts a process, or knows what a tree or a verdict is.

mod detect;
mod env;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod hooks;
mod invocation;
mod probe;
mod read;
mod relocate;
mod report;
mod shell;

pub use detect::{Detected, Files, detect};
pub use env::Env;
pub use probe::Probe;
pub use relocate::relocate;
pub use report::{Report, Status};
