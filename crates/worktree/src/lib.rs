//! Git worktrees for runs. Each has a branch and a folder of its own, starts from the files that the user sees,
//! and has its own copy of their dependencies.
//!
//! Git only registers the worktree and its branch. Collie copies, compares and merges the files itself, so none
//! of the repository's hooks or filters is run. Every call blocks.

mod compare;
mod create;
mod error;
mod exchange;
mod fill;
mod git;
mod list;
mod name;
mod record;
mod remove;

pub use compare::Comparison;
pub use create::{Entered, Wanted};
pub use error::{Error, Result};
pub use exchange::{BroughtHome, Update};
pub use list::Worktrees;
pub use name::is_valid_name;
pub use record::Worktree;
pub use remove::{Dropped, Unsaved};
