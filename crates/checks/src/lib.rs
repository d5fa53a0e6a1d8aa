//! What a project's check is, and what its output says.
//!
//! [`checks_for`] finds the checks, [`relocate`] points one at a copy of the project, and a [`Probe`] turns
//! one run of it into a [`Report`]. All that is particular to a language or a runner is in `ecosystems`.
//! Nothing here starts a process, or knows what a tree or a verdict is.

mod detect;
mod ecosystem;
mod ecosystems;
mod env;
mod folder;
mod formats;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod hooks;
mod invocation;
mod manifests;
mod names;
mod probe;
mod relocate;
mod report;
mod second_checkout;
mod selection;

pub use detect::{Detected, checks_for};
pub use env::Env;
pub use folder::Files;
pub use invocation::is_test_runner;
pub use manifests::{graft_manifest, is_manifest};
pub use names::{FileKind, is_code, kind_of, test_runner_names};
pub use probe::Probe;
pub use relocate::{relocate, replace_path, rewrite_paths, spellings};
pub use report::{Report, Status};
pub use second_checkout::{OutsideEnvironment, outside_environments, settle_in};
pub use selection::{Pick, Selection};
