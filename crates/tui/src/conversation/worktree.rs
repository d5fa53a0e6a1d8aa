//! Moving the chat to a worktree, which is offered when another run is at work in its folder.

use std::path::PathBuf;

use collie_protocol::text::some_of;
use collie_runtime::StartError;
use collie_runtime::worktrees::{self, Entered};

use super::menu::{Menu, Purpose};
use super::{Conversation, Doing};
use crate::engine::Work;
use crate::words::{phrase, word};

impl Conversation {
    /// Whether the turn has to wait for an answer. A session stays with the files where it began, so only its
    /// first turn can move. The other run is mentioned once.
    pub(super) fn offers_worktree(&mut self, text: &str) -> bool {
        let own = self.sessions.last().map(String::as_str);
        let other =
            (!self.knows_of_other_run).then(|| worktrees::other_run(&self.host, &self.cwd, own)).flatten();
        let Some(task) = other else { return false };
        self.knows_of_other_run = true;
        self.timeline.note(&phrase!("worktree-other-run", task = task));
        if !self.sessions.is_empty() || !crate::is_attended() {
            self.timeline.note(word("worktree-hint"));
            return false;
        }
        let answers = [word("answer-yes"), word("answer-no")];
        self.menu = Some(Menu::new(word("worktree-offer"), answers, Purpose::Worktree(text.into())));
        true
    }

    pub(super) fn answer_offer(&mut self, choice: Option<usize>, text: String) {
        match choice {
            Some(0) => {
                self.begin(Work::Worktree { cwd: self.cwd.clone(), name: None, task: text }, Doing::Other)
            }
            Some(_) => self.start_turn(&text),
            None => self.returned.push(text),
        }
    }

    pub(super) fn move_to_worktree(&mut self, name: &str) -> Result<(), StartError> {
        let name = Some(name.to_owned()).filter(|name| !name.is_empty());
        self.begin(Work::Worktree { cwd: self.cwd.clone(), name, task: String::new() }, Doing::Other);
        Ok(())
    }

    /// `task` is the turn that was waiting, if one was. Gives it back if it can start.
    pub(super) fn arrive(
        &mut self,
        result: Result<(Entered, PathBuf), StartError>,
        task: String,
    ) -> Option<String> {
        let task = Some(task).filter(|task| !task.is_empty());
        let (entered, cwd) = match result {
            Ok(arrived) => arrived,
            Err(error) => {
                self.timeline.error(error);
                self.returned.extend(task);
                return None;
            }
        };
        let is_stopped = self.is_stopping();
        self.leave_session();
        (self.root, self.cwd) = (entered.worktree.folder().into(), cwd);
        self.task.cwd = Some(self.cwd.clone());
        let (name, folder) = (entered.worktree.name(), self.root.to_string_lossy());
        self.timeline.note(&phrase!("worktree-entered", name = name, folder = folder));
        if !entered.shared.is_empty() {
            self.timeline.note(&phrase!("worktree-shared", paths = some_of(&entered.shared)));
        }
        self.worktree = Some(entered);
        if is_stopped {
            self.returned.extend(task);
            return None;
        }
        task
    }

    pub(super) fn say_how_to_bring_it_home(&mut self) {
        if let Some(Entered { worktree, .. }) = &self.worktree {
            let folder = worktree.folder().to_string_lossy();
            self.timeline.note(&phrase!("worktree-farewell", name = worktree.name(), folder = folder));
        }
    }
}
