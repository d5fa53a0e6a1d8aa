//! What the user has typed in the chat, in `history.jsonl`. Each line has a version, so a line from a newer Collie is
//! passed over and kept.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use collie_protocol::text::plain;
use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;
const READ_BYTES: u64 = 1 << 20;

#[derive(Serialize, Deserialize)]
struct Line {
    version: u32,
    text: String,
    /// The session that it was typed in, if that had begun.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    session: Option<String>,
}

pub struct TypedHistory(PathBuf);

impl TypedHistory {
    pub fn in_folder(state: &Path) -> Self {
        Self(state.join("history.jsonl"))
    }

    /// Newest first, and each text once.
    pub fn read(&self) -> io::Result<Vec<String>> {
        let (mut file, mut bytes) = (File::open(&self.0)?, Vec::new());
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(READ_BYTES)))?;
        file.read_to_end(&mut bytes)?;
        let mut seen = HashSet::new();
        let texts = bytes
            .rsplit(|byte| *byte == b'\n')
            .filter_map(parse)
            .map(|line| line.text)
            .filter(|text| seen.insert(text.clone()));
        Ok(texts.map(|text| plain(&text).into()).collect())
    }

    pub fn add(&self, text: &str, session: Option<String>) -> io::Result<()> {
        self.0.parent().map(collie_host::create_private_dir).transpose()?;
        let line = serde_json::to_string(&Line { version: VERSION, text: text.into(), session })? + "\n";
        collie_host::disk::open_private(&self.0, File::options().append(true))?.write_all(line.as_bytes())
    }

    /// Removes what was typed in `session`. For a line that names no session, `is_unwanted` decides from its text.
    pub(crate) fn forget(&self, session: &str, is_unwanted: impl Fn(&str) -> bool) -> io::Result<()> {
        if !self.0.exists() {
            return Ok(());
        }
        let bytes = fs::read(&self.0)?;
        let lines = bytes.split_inclusive(|byte| *byte == b'\n');
        let is_its = |line: Line| line.session.map_or_else(|| is_unwanted(&line.text), |id| id == session);
        let kept: Vec<&[u8]> = lines.filter(|line| !parse(line).is_some_and(is_its)).collect();
        collie_host::write_private(&self.0, &kept.concat())
    }
}

fn parse(line: &[u8]) -> Option<Line> {
    serde_json::from_slice::<Line>(line).ok().filter(|line| line.version == VERSION)
}
