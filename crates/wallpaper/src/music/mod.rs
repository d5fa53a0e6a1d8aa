//! Whatever is playing on this computer, by the system's own media controls.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(windows, path = "windows.rs")]
#[cfg_attr(not(any(target_os = "linux", windows)), path = "other.rs")]
mod system;

use std::time::Duration;

use collie_host::Environment;
use collie_protocol::text::{one_line, plain};
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

const TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, Default, Serialize)]
pub struct Playing {
    pub title: String,
    pub artist: String,
    pub is_playing: bool,
    pub has_previous: bool,
    pub has_next: bool,
}

/// The variants are named as MPRIS names its methods.
#[derive(Debug, Clone, Copy, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
pub enum Control {
    PlayPause,
    Next,
    Previous,
}

#[derive(Default)]
pub struct Music(system::Players);

impl Music {
    /// None if there is no player, or it does not answer.
    pub async fn playing(&self, environment: &Environment) -> Option<Playing> {
        let playing = tokio::time::timeout(TIMEOUT, self.0.playing(environment)).await.ok()??;
        let words = |text: &str| one_line(&plain(text), 200);
        Some(Playing { title: words(&playing.title), artist: words(&playing.artist), ..playing })
    }

    /// Goes to the player that [`Self::playing`] tells of.
    pub async fn control(&self, environment: &Environment, control: Control) -> Result<()> {
        let outcome = tokio::time::timeout(TIMEOUT, self.0.control(environment, control)).await;
        let outcome = outcome.unwrap_or_else(|_| Err("it did not answer".into()));
        outcome.map_err(|cause| Error::Failed(format!("cannot control the player: {cause}.")))
    }
}
