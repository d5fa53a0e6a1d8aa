//! The system media transport controls, which the volume flyout also uses.

use collie_host::Environment;
use windows::Media::Control::{
    GlobalSystemMediaTransportControlsSession as Session,
    GlobalSystemMediaTransportControlsSessionManager as Manager,
    GlobalSystemMediaTransportControlsSessionPlaybackStatus as Status,
};
use windows::core::Result as Outcome;

use super::{Control, Playing};

#[derive(Default)]
pub(super) struct Players {}

impl Players {
    pub async fn playing(&self, _: &Environment) -> Option<Playing> {
        tokio::task::spawn_blocking(|| describe(&current()?)).await.ok()?.ok()
    }

    pub async fn control(&self, _: &Environment, control: Control) -> Result<(), String> {
        let sending = tokio::task::spawn_blocking(move || {
            let session = current().map_err(|_| "none is running")?;
            let request = match control {
                Control::PlayPause => session.TryTogglePlayPauseAsync(),
                Control::Next => session.TrySkipNextAsync(),
                Control::Previous => session.TrySkipPreviousAsync(),
            };
            let is_taken = request.and_then(|request| request.join()).map_err(|cause| cause.message())?;
            is_taken.then_some(()).ok_or_else(|| "it refused".to_owned())
        });
        sending.await.map_err(|cause| cause.to_string())?
    }
}

fn current() -> Outcome<Session> {
    Manager::RequestAsync()?.join()?.GetCurrentSession()
}

fn describe(session: &Session) -> Outcome<Playing> {
    let (track, playback) = (session.TryGetMediaPropertiesAsync()?.join()?, session.GetPlaybackInfo()?);
    Ok(Playing {
        title: track.Title()?.to_string(),
        artist: track.Artist()?.to_string(),
        is_playing: playback.PlaybackStatus()? == Status::Playing,
        has_previous: playback.Controls()?.IsPreviousEnabled()?,
        has_next: playback.Controls()?.IsNextEnabled()?,
    })
}
