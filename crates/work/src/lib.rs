//! Missions, jobs and automations: runs that nobody is watching.
//!
//! All three are rows of one table, and one driver takes any of them through `collie_runtime`. Three rules keep
//! that safe across crashes:
//!
//! - A driver holds a lease, and each of its writes checks the lease's token in the same transaction.
//! - An irreversible action is a row, which goes from `approved` to `executing` once, on the disk, before it runs.
//! - Nothing that matters is kept in memory. What comes next is always worked out from the rows.

mod action;
pub mod activity;
pub mod automation;
mod clock;
mod control;
pub mod daemon;
mod drive;
mod error;
mod item;
pub mod job;
mod lease;
mod leftovers;
pub mod mission;
mod names;
pub mod outbox;
pub mod recovery;
mod rewind;
mod spec;
mod store;
pub mod view;

pub use action::{Action, ActionState};
pub use clock::{Clock, SystemClock};
pub use drive::Watcher;
pub use error::{Result, WorkError};
pub use item::{Kind, State};
pub use lease::Lease;
pub use leftovers::Leftover;
pub use store::Work;
