//! Text that an editor holds and the disk does not yet.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use blake3::Hash;
use parking_lot::Mutex;

use super::{Files, MAX_FILE_BYTES};

const BOM: char = '\u{feff}';

#[derive(Debug, Default)]
pub(super) struct Buffers(Mutex<HashMap<PathBuf, Buffer>>);

#[derive(Debug, Default)]
struct Buffer {
    unsaved: Option<String>,
    /// What the file has held. A buffer that shows one of these is behind the disk, not ahead of it.
    saved: HashSet<Hash>,
}

impl Buffers {
    pub fn unsaved(&self, real: &Path) -> Option<Vec<u8>> {
        self.0.lock().get(real)?.unsaved.clone().map(String::into_bytes)
    }
}

impl Files {
    /// The real path of the file that a model means by `written`, if it is in the workspace.
    pub fn in_workspace(&self, written: &str) -> Option<PathBuf> {
        let real = self.existing(written).ok()?.real;
        (real.starts_with(&self.0.root) && real.is_file() && !self.is_hidden(&real)).then_some(real)
    }

    /// From now on the file tools see `text` in place of the file, if it is ahead of it.
    pub fn offer_buffer(&self, real: &Path, text: Option<String>) {
        let on_disk = self.text_on_disk(real);
        let mut buffers = self.0.buffers.0.lock();
        let buffer = buffers.entry(real.into()).or_default();
        buffer.saved.extend(on_disk.as_deref().map(fingerprint));
        let ahead = text.filter(|text| !buffer.saved.contains(&fingerprint(text)));
        buffer.unsaved = ahead.zip(on_disk).map(|(text, on_disk)| in_the_style_of(&on_disk, &text));
    }

    /// Goes back to the file itself after a change. If it had unsaved text, gives what it holds now.
    pub fn take_buffer(&self, real: &Path) -> Option<String> {
        let now = self.text_on_disk(real);
        let mut buffers = self.0.buffers.0.lock();
        let buffer = buffers.get_mut(real)?;
        buffer.saved.extend(now.as_deref().map(fingerprint));
        buffer.saved.insert(fingerprint(&buffer.unsaved.take()?));
        Some(now?.trim_start_matches(BOM).into())
    }

    /// A buffer cannot stand in for a file in another encoding.
    fn text_on_disk(&self, real: &Path) -> Option<String> {
        String::from_utf8(self.read(real, MAX_FILE_BYTES).ok()?).ok().filter(|text| !text.contains('\0'))
    }
}

/// Editors hide the byte-order mark and the kind of line ending, and some add or drop the last one.
fn fingerprint(text: &str) -> Hash {
    let text = text.trim_start_matches(BOM).replace("\r\n", "\n");
    blake3::hash(text.strip_suffix('\n').unwrap_or(&text).as_bytes())
}

fn in_the_style_of(on_disk: &str, text: &str) -> String {
    let mark = if on_disk.starts_with(BOM) { "\u{feff}" } else { "" };
    let text = text.trim_start_matches(BOM);
    let needs_returns = on_disk.contains("\r\n") && !text.contains('\r');
    format!("{mark}{}", if needs_returns { text.replace('\n', "\r\n") } else { text.into() })
}
