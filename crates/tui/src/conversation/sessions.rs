//! Moving between sessions.

use std::path::Path;

use collie_runtime::{SessionChoice, StartError};
use collie_store::{Journal, SessionInfo};

use super::Conversation;
use super::menu::{Menu, Purpose};
use crate::render::cells::pad;
use crate::render::{ENTRIES, replay};
use crate::words::{figures, named, phrase, word};

const LISTED: u32 = 200;

impl Conversation {
    pub(super) fn session(&self) -> Result<&String, StartError> {
        self.sessions.last().ok_or_else(|| StartError::Usage(word("session-empty").into()))
    }

    pub(super) fn find_first_session(&mut self) -> Result<(), StartError> {
        let session = match &self.task.session {
            SessionChoice::New => return Ok(()),
            SessionChoice::Id(id) => self.journal()?.find(id)?,
            SessionChoice::Latest => self.host.latest_session(&self.root)?.ok_or_else(|| {
                let root = self.root.to_string_lossy();
                StartError::Usage(phrase!("session-none-to-continue", folder = root))
            })?,
        };
        self.enter(session)
    }

    pub(super) fn show_session(&mut self) -> Result<(), StartError> {
        let Some(id) = self.sessions.last() else { return Ok(()) };
        let entries = self.journal()?.last_entries(id, ENTRIES)?;
        replay(&mut self.timeline, id, &entries);
        self.timeline.note(&phrase!("session-resumed", id = id));
        Ok(())
    }

    pub(super) fn resume(&mut self, id: &str) -> Result<(), StartError> {
        if !id.is_empty() {
            self.enter(self.journal()?.find(id)?)?;
            return self.show_session();
        }
        let mut sessions = self.latest(LISTED)?;
        sessions.retain(|session| self.sessions.last() != Some(&session.id));
        if sessions.is_empty() {
            self.timeline.note(word("session-no-other"));
            return Ok(());
        }
        let options = sessions.iter().map(|session| {
            let verdict = session.verdict.map_or("unfinished", |verdict| verdict.name());
            format!(
                "{}  {} {}",
                figures::time(session.updated_ms),
                pad(&named("verdict", verdict), 13),
                session.title
            )
        });
        let values = sessions.iter().map(|session| session.id.clone()).collect();
        self.menu =
            Some(Menu::new(word("menu-resume"), options, Purpose::Pick { command: "resume", values }));
        Ok(())
    }

    pub(super) fn fork(&mut self) -> Result<(), StartError> {
        let original = self.session()?.clone();
        let copy = self.journal()?.fork(&original)?.id;
        self.timeline.note(&phrase!("session-forked", copy = &copy, original = original));
        self.sessions.push(copy);
        self.renew();
        Ok(())
    }

    pub(super) fn start_afresh(&mut self) -> Result<(), StartError> {
        self.leave_session();
        self.timeline.note(word("session-new"));
        Ok(())
    }

    /// A conversation is about the files where it began, so it goes back there unless told otherwise.
    fn enter(&mut self, session: SessionInfo) -> Result<(), StartError> {
        if self.task.cwd.is_none() && self.root != Path::new(&session.workspace) {
            (self.root, self.cwd) = self.host.locate(&self.host.folder_of(&session)?)?;
            self.timeline.note(&phrase!("session-moved", folder = self.cwd.to_string_lossy()));
        }
        self.leave_session();
        self.sessions.extend(session.forked_from.into_iter().chain([session.id]));
        Ok(())
    }

    pub(super) fn leave_session(&mut self) {
        drop(self.engine.leave());
        self.renew();
        self.sessions.clear();
        self.asides.clear();
        self.allowed.clear();
        self.tally.context = 0;
    }

    fn latest(&self, limit: u32) -> Result<Vec<SessionInfo>, StartError> {
        Ok(self.journal()?.list(Some(&self.root.to_string_lossy()), limit)?)
    }

    fn journal(&self) -> Result<Journal, StartError> {
        Ok(Journal::open(&self.host.paths.journal())?)
    }
}
