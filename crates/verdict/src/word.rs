//! The one place where a reason becomes a sentence. The sentences are in each language's `verdict.ftl`.
//!
//! A reason is read on every surface, so it names no command-line flag.

use collie_i18n::Language;
use collie_protocol::text::one_line;

use crate::{Ending, Reason};

const SHOWN_NAMES: usize = 3;

impl Reason {
    /// For the user: what was found, and what to do about it.
    pub fn word(&self, language: Language) -> String {
        let (finding, id) = (self.finding(language), format!("advice-{}", self.cause));
        match language.word(&id) {
            advice if advice == id => finding,
            advice => joined(&finding, advice, language),
        }
    }

    /// What was found. A model gets this alone, since the advice is often beyond it.
    pub fn finding(&self, language: Language) -> String {
        let names = some_of(&self.names, language);
        let naming = match self.names.is_empty() {
            true => String::new(),
            false => language.phrase("reason-naming", [("names", names.as_str().into())]),
        };
        let ending = self.ending.map(|ending| word_ending(ending, language)).unwrap_or_default();
        let values = [
            ("check", format!("`{}`", one_line(&self.check, 70)).into()),
            ("count", self.count.into()),
            ("names", names.into()),
            ("naming", naming.into()),
            ("files", some_of(&self.files, language).into()),
            ("quote", one_line(&self.quote, 200).into()),
            ("ending", ending.into()),
        ];
        let mut text = language.phrase(&format!("cause-{}", self.cause), values);
        if self.is_by_changed_tests {
            text = joined(&text, language.word("reason-by-changed-tests"), language);
        }
        if !self.old_failures.is_empty() {
            let names = some_of(&self.old_failures, language);
            text =
                joined(&text, &language.phrase("reason-old-failures", [("names", names.into())]), language);
        }
        text
    }
}

fn joined(first: &str, next: &str, language: Language) -> String {
    language.phrase("reason-and", [("first", first.into()), ("next", next.into())])
}

fn word_ending(ending: Ending, language: Language) -> String {
    match ending {
        Ending::Exit(exit) => language.phrase("ending-exit", [("exit", exit.to_string().into())]),
        Ending::TimedOut => language.word("ending-timed-out").into(),
        Ending::NotFound => language.word("ending-not-found").into(),
        Ending::NoTests => language.word("ending-no-tests").into(),
        Ending::ReportsFailure => language.word("ending-reports-failure").into(),
        Ending::Unfinished => language.word("ending-unfinished").into(),
    }
}

fn some_of(names: &[String], language: Language) -> String {
    let shown: Vec<String> = names.iter().take(SHOWN_NAMES).map(|name| one_line(name, 120)).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => language.phrase("reason-more", [("names", shown.join(", ").into()), ("count", more.into())]),
    }
}
