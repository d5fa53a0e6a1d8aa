//! The HTTP client, and the guard on addresses that a model asks for.
//!
//! [`client_for`] is for addresses that the user chose. Anything a model chose goes through [`Guard`].

mod address;
mod callback;
mod client;
mod guard;
mod tls;

pub use address::is_loopback;
pub use callback::Callback;
pub use client::{ClientError, cause_of, client_for};
pub use guard::{FetchError, Guard, Page};
pub use reqwest::{Client, Error as HttpError, Response, StatusCode, header};
pub use url::Url;
