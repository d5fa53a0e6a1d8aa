//! Gmail and Google Calendar, through the user's own OAuth client.
//!
//! The one thing that is ever written is a new draft. No request here sends mail, and none of the scopes
//! that are asked for would let Google accept one that did.

mod access;
mod api;
mod calendar;
mod connection;
mod html;
mod mail;
mod message;
mod oauth;

pub use access::{Access, State, Status};
pub use api::Google;
pub use calendar::Event;
pub use connection::{Client, Connection};
pub use mail::{Draft, Thread};
pub use message::{Mail, Person};
pub use oauth::SignIn;

#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    #[error("Google is not set up. Make an OAuth client, and run `collie google connect --client FILE`.")]
    NotSetUp,
    #[error(
        "Google does not accept the OAuth client. Download its file again, for `collie google connect --client`."
    )]
    ClientRefused,
    #[error("cannot reach Google: {0}.")]
    Unreachable(String),
    #[error("Google is not connected. Run `collie google connect`.")]
    NotConnected,
    #[error("Google no longer accepts the connection. Run `collie google connect` again.")]
    Lapsed,
    #[error("Collie is not allowed to {0}. Run `collie google connect`, and tick that box.")]
    NotAllowed(Access),
    #[error("Google has no such thing.")]
    NotFound,
    #[error("{0}")]
    Other(String),
    #[error(transparent)]
    File(#[from] collie_host::FileError),
}

type Result<T> = std::result::Result<T, Error>;
