//! What the user has sent before, in `history.jsonl`. The file is only ever added to, and each line has a
//! version, so a line from a newer Collie is passed over and kept.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use collie_protocol::text::plain;
use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;
const READ_BYTES: u64 = 1 << 20;
const MAX_SAVED_BYTES: usize = 32 << 10;

#[derive(Serialize, Deserialize)]
struct Line {
    version: u32,
    text: String,
}

pub(super) struct History {
    folder: PathBuf,
    /// Newest first. Read when it is first wanted.
    entries: Option<Vec<String>>,
    /// The entry on show, and the draft that it took the place of.
    browsing: Option<(usize, String)>,
}

impl History {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, entries: None, browsing: None }
    }

    pub fn add(&mut self, text: &str) {
        self.browsing = None;
        let entries = self.entries();
        entries.retain(|entry| entry != text);
        entries.insert(0, text.into());
        if text.len() <= MAX_SAVED_BYTES {
            // A history that cannot be saved is no reason to hold up the message.
            let _ = self.save(text);
        }
    }

    pub fn older(&mut self, draft: &str) -> Option<String> {
        self.leave_if_edited(draft);
        let index = self.browsing.as_ref().map_or(0, |(index, _)| index + 1);
        let entry = self.entries().get(index)?.clone();
        self.browsing.get_or_insert_with(|| (0, draft.into())).0 = index;
        Some(entry)
    }

    pub fn newer(&mut self, draft: &str) -> Option<String> {
        self.leave_if_edited(draft);
        let (index, draft) = self.browsing.take()?;
        let Some(index) = index.checked_sub(1) else { return Some(draft) };
        self.browsing = Some((index, draft));
        self.entries().get(index).cloned()
    }

    /// An entry that has been changed is a new draft, which the next step must not throw away.
    fn leave_if_edited(&mut self, draft: &str) {
        let entries = self.entries.as_deref().unwrap_or_default();
        self.browsing.take_if(|(index, _)| entries.get(*index).is_none_or(|entry| entry != draft));
    }

    pub fn entries(&mut self) -> &mut Vec<String> {
        let entries = self.entries.take().unwrap_or_else(|| self.read().unwrap_or_default());
        self.entries.insert(entries)
    }

    fn path(&self) -> PathBuf {
        self.folder.join("history.jsonl")
    }

    fn read(&self) -> io::Result<Vec<String>> {
        let (mut file, mut bytes) = (File::open(self.path())?, Vec::new());
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(READ_BYTES)))?;
        file.read_to_end(&mut bytes)?;
        let lines =
            bytes.rsplit(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice::<Line>(line).ok());
        let mut seen = std::collections::HashSet::new();
        let lines = lines.filter(|line| line.version == VERSION && seen.insert(line.text.clone()));
        Ok(lines.map(|line| plain(&line.text).into()).collect())
    }

    fn save(&self, text: &str) -> io::Result<()> {
        collie_host::create_private_dir(&self.folder)?;
        let line = serde_json::to_string(&Line { version: VERSION, text: text.into() })? + "\n";
        collie_host::disk::open_private(&self.path(), File::options().append(true))?
            .write_all(line.as_bytes())
    }
}
