//! Drives a web browser.
//!
//! ```text
//! browser_* tool ──/enqueue──▶ bridge ◀──/poll, /result── extension ──▶ tab
//! ```
//!
//! All that is done in a page is done by the extension, in `extension/`. With none connected, a run
//! starts a headless browser and loads the same extension into it, so there is one set of behaviours.

mod bridge;
mod client;
pub mod extension;
mod fresh;
mod kept;
mod preview;
mod session;
mod token;
mod tools;

pub use bridge::{Bridge, SideChat};
pub use client::{Client, Health};
pub use kept::KeptBrowser;
pub use session::{Setup, Which};
pub use token::Token;
pub use tools::Browser;

/// Why a command gave no result, as a sentence.
#[derive(Debug, PartialEq, thiserror::Error)]
enum CommandError {
    #[error("{0}")]
    Failed(String),
    /// It reached the browser and was never answered, so it may have been done.
    #[error("{0}")]
    Unanswered(String),
}

impl From<String> for CommandError {
    fn from(sentence: String) -> Self {
        Self::Failed(sentence)
    }
}

/// Marks text as a stranger's, so that a model reads it as data.
pub type Fence = fn(&str) -> String;
