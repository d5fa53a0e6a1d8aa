//! Moving the chat to a worktree, which is offered when another run is at work in its folder.

use std::path::PathBuf;

use collie_protocol::text::some_of;
use collie_runtime::worktrees::{self, Entered};
use collie_runtime::{SessionChoice, StartError};

use super::Conversation;
use super::menu::{Menu, Purpose};
use super::reports::Report;
use collie_words::{phrase, word};

impl Conversation {
    /// Whether the turn has to wait for an answer. A session stays with the files where it began, so only its
    /// first turn can move. The other run is mentioned once.
    pub(super) fn offers_worktree(&mut self, text: &str) -> bool {
        let own = self.session.id();
        let other = (!self.knows_of_other_run)
            .then(|| worktrees::other_run(&self.host, &self.cwd, own.as_deref()))
            .flatten();
        let Some(task) = other else { return false };
        self.knows_of_other_run = true;
        self.timeline.note(&phrase!("worktree-other-run", task = task));
        if own.is_some() || !crate::is_attended() {
            self.timeline.note(word("worktree-hint"));
            return false;
        }
        let answers = [word("answer-yes"), word("answer-no")];
        self.menu = Some(Menu::new(word("worktree-offer"), answers, Purpose::Worktree(text.into())));
        true
    }

    pub(super) fn answer_offer(&mut self, choice: Option<usize>, text: String) {
        match choice {
            Some(0) => self.make_worktree(None, text),
            Some(_) => self.start_turn(&text),
            None => self.returned.push(text),
        }
    }

    pub(super) fn move_to_worktree(&mut self, name: &str) -> Result<(), StartError> {
        let name = Some(name.to_owned()).filter(|name| !name.is_empty());
        self.make_worktree(name, String::new());
        Ok(())
    }

    /// `task` is to be done there, unless it is empty.
    fn make_worktree(&mut self, name: Option<String>, task: String) {
        let cwd = self.cwd.clone();
        self.run_aside(async move |host, _| Report::Moved {
            result: worktrees::enter(&host, &cwd, name.as_deref(), &task).into(),
            task,
        });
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
        (self.root, self.cwd) = (entered.worktree.folder().into(), cwd);
        self.task.cwd = Some(self.cwd.clone());
        self.enter(SessionChoice::New).unwrap_or_else(|error| self.timeline.error(error));
        let (name, folder) = (entered.worktree.name(), self.root.to_string_lossy());
        self.timeline.note(&phrase!("worktree-entered", name = name, folder = folder));
        if !entered.shared.is_empty() {
            self.timeline.note(&phrase!("worktree-shared", paths = some_of(&entered.shared)));
        }
        self.worktree = Some(entered);
        if self.is_stopping() {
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
