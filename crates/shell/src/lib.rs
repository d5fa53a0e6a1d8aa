//! Reads a shell script without running it or looking at any file.
//!
//! [`commands`] lists what a script runs, and [`chain`] splits it into steps. A caller that needs more, such as
//! every redirection or the folder that each program runs in, gives a [`Visitor`] to [`walk`].

mod chain;
mod command;
mod nested;
pub mod options;
mod quoting;
mod tree;
mod visitor;
mod walk;
mod word;
mod wrappers;

pub use chain::{Link, chain};
pub use command::{Command, commands};
pub use quoting::{Quoting, quote, quoting_after};
pub use visitor::{Doubt, Scope, Visitor};
pub use walk::walk;
pub use word::Word;
pub use wrappers::{program_name, unwrapped};
