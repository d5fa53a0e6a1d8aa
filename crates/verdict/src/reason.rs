//! A cause, with the names that make it specific.

use collie_protocol::{Cause, Verdict};

use crate::Role;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Reason {
    pub cause: Cause,
    /// The command of the check or step that it is about.
    pub check: String,
    /// Tests, or whatever else failed or was mended.
    pub names: Vec<String>,
    /// How many tests it is about, which may be more than are named.
    pub count: usize,
    pub files: Vec<String>,
    /// A line of source, a path or a message that is quoted as it is.
    pub quote: String,
    pub ending: Option<Ending>,
    /// What failed before the change, and still does.
    pub old_failures: Vec<String>,
    /// The user let the changed tests judge.
    pub is_by_changed_tests: bool,
    /// The run whose output says most about it.
    pub shown_by: Option<Role>,
}

/// How a step that did not pass ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Exit(i32),
    TimedOut,
    NotFound,
    NoTests,
    /// It exited 0, though its report has a failure.
    ReportsFailure,
    /// It exited 0 before its report was complete.
    Unfinished,
}

impl Reason {
    pub fn new(cause: Cause) -> Self {
        Self { cause, ..Self::default() }
    }

    pub fn verdict(&self) -> Verdict {
        self.cause.verdict()
    }

    pub fn files(self, files: &[String]) -> Self {
        Self { files: files.to_vec(), ..self }
    }

    pub fn quoting(self, quote: &str) -> Self {
        Self { quote: quote.into(), ..self }
    }

    pub(crate) fn naming<'a>(self, names: impl IntoIterator<Item = &'a str>) -> Self {
        let names: Vec<String> = names.into_iter().map(String::from).collect();
        Self { count: names.len(), names, ..self }
    }

    pub fn ending(self, ending: Ending) -> Self {
        Self { ending: Some(ending), ..self }
    }

    pub(crate) fn shown_by(self, role: Role) -> Self {
        Self { shown_by: Some(role), ..self }
    }
}
