//! A choice that the user is asked to make.

use collie_protocol::text::{one_line, plain};
use collie_protocol::{Answer, Effect};
use collie_runtime::undo::{History, Plan};
use tokio::sync::oneshot;

use super::Conversation;
use collie_words::word;

pub(crate) struct Menu {
    pub title: String,
    pub options: Vec<String>,
    pub(super) purpose: Purpose,
}

pub(super) enum Purpose {
    Approve {
        effect: Effect,
        answer: oneshot::Sender<Answer>,
    },
    Undo(Box<(History, Plan)>),
    /// Whether to do this turn in a worktree.
    Worktree(String),
    /// The slash command to run, and its argument for each option.
    Pick {
        command: &'static str,
        values: Vec<String>,
    },
}

impl Menu {
    pub(super) fn new(
        title: &str,
        options: impl IntoIterator<Item = impl AsRef<str>>,
        purpose: Purpose,
    ) -> Self {
        let options = options.into_iter().map(|option| one_line(&plain(option.as_ref()), 200)).collect();
        Self { title: plain(title).into(), options, purpose }
    }

    pub(super) fn approval(effect: Effect, answer: oneshot::Sender<Answer>) -> Self {
        let again = match effect {
            Effect::Write { .. } => word("approve-file"),
            Effect::Command { .. } => word("approve-command"),
            _ => word("approve-same"),
        };
        Self::new(
            word("approval-title"),
            [word("answer-yes"), again, word("answer-no")],
            Purpose::Approve { effect, answer },
        )
    }

    /// A question starts with yes, ends with no, and has no default. Any other menu is a list to search.
    pub fn is_question(&self) -> bool {
        !matches!(self.purpose, Purpose::Pick { .. })
    }

    /// The option that `typed` names: by its number, or for a question, by yes or no.
    pub fn named(&self, typed: &str) -> Option<usize> {
        match typed.trim().to_lowercase().as_str() {
            "y" | "yes" if self.is_question() => Some(0),
            "n" | "no" if self.is_question() => self.options.len().checked_sub(1),
            number => {
                number.parse::<usize>().ok()?.checked_sub(1).filter(|index| *index < self.options.len())
            }
        }
    }
}

impl Conversation {
    /// Closes the menu with a choice, or with none.
    pub fn choose(&mut self, choice: Option<usize>) {
        let Some(menu) = self.menu.take() else { return };
        match (menu.purpose, choice) {
            (Purpose::Approve { effect, answer }, _) => {
                if choice == Some(1) {
                    self.allowed.insert((effect.risk(), effect.target()));
                }
                let _ = answer.send(match choice {
                    Some(0) => Answer::AllowOnce,
                    Some(1) => Answer::AllowAlways,
                    _ => Answer::RejectOnce,
                });
            }
            (Purpose::Undo(undo), Some(0)) => {
                self.carry_out_undo(&undo.0, &undo.1).unwrap_or_else(|error| self.timeline.error(error))
            }
            (Purpose::Undo(_), _) => self.timeline.note(word("undo-declined")),
            (Purpose::Worktree(text), _) => self.answer_offer(choice, text),
            (Purpose::Pick { command, values }, _) => choice
                .and_then(|index| values.get(index))
                .into_iter()
                .for_each(|value| self.command(command, value)),
        }
        self.take_up_queue();
    }
}
