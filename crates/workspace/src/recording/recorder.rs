//! Takes what a sandbox hears from its commands to the run's recording.

use std::io;
use std::sync::{Arc, OnceLock, Weak};

use collie_protocol::{CommandWatcher, FileChange, Watcher};
use parking_lot::Mutex;

use super::{Recording, RecordingState, Writer};

/// A sandbox is prepared before its run has a recording, and a background job may outlive that, so this holds
/// the recording only while there is one.
#[derive(Clone, Debug, Default)]
pub struct Recorder(Arc<OnceLock<Weak<Mutex<RecordingState>>>>);

impl Recorder {
    pub fn connect(&self, recording: &Recording) {
        self.0.get_or_init(|| Arc::downgrade(&recording.0));
    }

    fn recording(&self) -> Option<Recording> {
        self.0.get()?.upgrade().map(Recording)
    }
}

impl Watcher for Recorder {
    fn watch_command(&self) -> Box<dyn CommandWatcher> {
        Box::new(WatchedCommand { recorder: self.clone(), writer: None })
    }
}

struct WatchedCommand {
    recorder: Recorder,
    writer: Option<Writer>,
}

impl WatchedCommand {
    /// None before the run has begun to write and after it has finished, when a change is no longer its own.
    fn writer(&mut self) -> Option<&mut Writer> {
        let recording = self.recorder.recording().filter(|recording| recording.notes().log.is_some());
        match recording {
            Some(recording) => Some(self.writer.get_or_insert_with(|| recording.writer())),
            None => {
                self.writer = None;
                None
            }
        }
    }
}

impl CommandWatcher for WatchedCommand {
    fn before(&mut self, change: &FileChange) -> io::Result<()> {
        let Some(writer) = self.writer() else { return Ok(()) };
        writer.announce(change).map_err(|error| {
            let (refusals, refusal) = (&mut writer.recording.notes().refusals, error.to_string());
            refusals.extend(Some(refusal).filter(|refusal| !refusals.contains(refusal)));
            io::ErrorKind::PermissionDenied.into()
        })
    }

    fn paused(&mut self) -> bool {
        self.writer().is_some_and(|writer| writer.has_paused().unwrap_or(false))
    }
}
