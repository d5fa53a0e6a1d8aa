//! Going back through what the user has sent before.

use std::path::PathBuf;

use collie_session::TypedHistory;

const MAX_SAVED_BYTES: usize = 32 << 10;

pub(super) struct History {
    file: TypedHistory,
    /// Newest first. Read when it is first wanted.
    entries: Option<Vec<String>>,
    /// The entry on show, and the draft that it took the place of.
    browsing: Option<(usize, String)>,
}

impl History {
    pub fn new(folder: PathBuf) -> Self {
        Self { file: TypedHistory::in_folder(&folder), entries: None, browsing: None }
    }

    pub fn add(&mut self, text: &str, session: Option<String>) {
        self.browsing = None;
        let entries = self.entries();
        entries.retain(|entry| entry != text);
        entries.insert(0, text.into());
        if text.len() <= MAX_SAVED_BYTES {
            // A history that cannot be saved is no reason to hold up the message.
            let _ = self.file.add(text, session);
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
        let entries = self.entries.take().unwrap_or_else(|| self.file.read().unwrap_or_default());
        self.entries.insert(entries)
    }
}
