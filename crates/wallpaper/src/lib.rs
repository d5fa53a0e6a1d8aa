//! What the wallpaper's widgets show and do: the layout in `desktop.json`, the weather, the music and the dock.

mod dock;
mod layout;
mod music;
mod weather;

pub use dock::App;
pub use layout::{Layout, LayoutFile};
pub use music::{Control, Music, Playing};
pub use weather::{Forecaster, Place, Weather};

#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    /// What was asked for is wrong.
    #[error("{0}")]
    Refused(String),
    /// A service or a program let it down.
    #[error("{0}")]
    Failed(String),
    #[error(transparent)]
    File(#[from] collie_host::FileError),
}

type Result<T> = std::result::Result<T, Error>;
