//! The server as `collie app` and `collie wallpaper` use it: with windows of its own, and one of each to a user.

mod instance;
pub(crate) mod peers;
pub(crate) mod schedule;

use collie_wallpaper::{Forecaster, Music};
use parking_lot::Mutex;
use tokio::task::AbortHandle;

pub use self::instance::{Instance, Seat};

/// What the server asks of whoever shows its pages. No address here holds the token.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Errand {
    /// Show the workbench at this address.
    App(String),
    Report(String),
    /// Open another site in the user's browser.
    Browser(String),
    /// Bring the first window forward. With no window, open the page again.
    Raise(String),
    Quit,
}

/// What the desktop's routes remember. None of it does anything until it is used.
#[derive(Default)]
pub(crate) struct Desk {
    pub forecaster: Forecaster,
    pub music: Music,
    pub sign_in: Mutex<SignInState>,
}

#[derive(Default)]
pub(crate) enum SignInState {
    #[default]
    Idle,
    Waiting {
        address: String,
        task: AbortHandle,
    },
    Failed(String),
}
