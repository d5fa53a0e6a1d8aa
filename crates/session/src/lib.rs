//! One session under every surface.
//!
//! A surface gives a [`Session`] a [`Command`], and is told each [`Change`] to the session's [`Item`]s. A run's
//! events become items in one place, [`Items::apply`], and the journal keeps those events. So the [`Thread`] that is
//! read back later has the same items that were seen live, on whichever surface.

mod actor;
mod history;
mod item;
mod items;
mod manage;
mod session;
mod shell;
mod standing;
mod thread;
mod undo;

pub use collie_store::{Choices, SessionInfo};
pub use history::TypedHistory;
pub use item::{Body, Call, Change, Check, Item, Outcome};
pub use items::Items;
pub use manage::{delete, rename};
pub use session::{Command, OnChange, Session, Use};
pub use thread::{Thread, Turn, TurnCheckpoint};
pub use undo::undo_chain;
