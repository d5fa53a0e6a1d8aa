//! Some of a check's tests, for a run that does not need the rest.
//!
//! A selection is only a request. A runner that cannot be told runs every test, so the caller compares the report
//! with what it asked for.

use std::collections::BTreeSet;
use std::path::Path;
use std::{fs, io};

use crate::ecosystems::ALL;
use crate::env::{self, Env};
use crate::invocation::Invocation;
use crate::names::is_code;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Selection {
    pub picks: BTreeSet<Pick>,
    /// All the files in which the runner finds tests, so that those with no pick need not even be loaded.
    pub test_files: BTreeSet<String>,
}

/// A test function with all of its cases, or a whole file of tests.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pick {
    /// A file from the top of the project, a Go package or a crate.
    pub place: Option<String>,
    /// It may have its class or its modules before it, joined by `::`.
    pub function: Option<String>,
}

impl Pick {
    /// The test that a report calls `name`. Each ecosystem's file says how it names them.
    pub fn of_test(name: &str) -> Option<Self> {
        let separators = ["::", " > ", " - "].into_iter();
        let (place, function) = match separators.filter_map(|it| Some((name.find(it)?, it))).min() {
            Some((at, "::")) => (&name[..at], name[at + 2..].split(['[', ' ', '/']).next()),
            Some((at, _)) if is_code(&name[..at]) => (&name[..at], None),
            _ if is_code(name) => (name, None),
            _ => (
                "",
                Some(name.split(' ').next()?.rsplit('.').next().filter(|last| last.starts_with("test"))?),
            ),
        };
        Some(Self { place: (!place.is_empty()).then(|| place.into()), function: function.map(String::from) })
    }

    /// The test `function` of the file `path`. JavaScript's tests have no names to go by, so there it is the file.
    pub fn in_file(path: &str, function: &str) -> Self {
        let has_names = [".py", ".rs", ".go"].iter().any(|extension| path.ends_with(extension));
        Self { place: Some(path.into()), function: has_names.then(|| function.into()) }
    }

    /// Whether the test that a report calls `name` is one that this asks for.
    pub fn covers(&self, name: &str) -> bool {
        let Some(test) = Self::of_test(name) else { return false };
        // Go and Cargo do not name a test after the file that it is in.
        let is_elsewhere = self.place.as_ref().zip(test.place.as_ref()).is_some_and(|(own, its)| {
            own != its && !(self.function.is_some() && (own.ends_with(".go") || own.ends_with(".rs")))
        });
        !is_elsewhere && self.function_name().is_none_or(|function| Some(function) == test.function_name())
    }

    pub(crate) fn function_name(&self) -> Option<&str> {
        self.function.as_deref()?.rsplit("::").next()
    }
}

impl Selection {
    /// Whether the runner that a report calls `test_runner` can be kept to some tests, when `command` starts it.
    pub fn is_possible(command: &str, test_runner: &str) -> bool {
        let invocation = Invocation::of(command);
        let mut runners = ALL.iter().flat_map(|ecosystem| ecosystem.selectable(&invocation));
        !invocation.uses_its_output && runners.any(|runner| runner.0 == test_runner)
    }

    /// Writes the file that hooks read, and names it in `COLLIE_ONLY`. A line is `pick`, a file and a function, or
    /// `skip` and a file, with tabs between. Files are absolute, and either part of a pick may be empty.
    pub(crate) fn tell_hooks(&self, env: &mut Env, root: &Path, records: &Path) -> io::Result<()> {
        let absolute = |path: &String| root.join(path).to_string_lossy().into_owned();
        let picks = self.picks.iter().map(|pick| {
            let file = pick.place.as_ref().map(absolute).unwrap_or_default();
            format!("pick\t{file}\t{}\n", pick.function_name().unwrap_or_default())
        });
        let has_no_pick = |file: &&String| {
            self.picks.iter().all(|pick| pick.place.as_ref().is_some_and(|place| place != *file))
        };
        let skips =
            self.test_files.iter().filter(has_no_pick).map(|file| format!("skip\t{}\n", absolute(file)));
        let path = records.join("selection");
        fs::write(&path, picks.chain(skips).collect::<String>())?;
        env::set(env, "COLLIE_ONLY", path);
        Ok(())
    }
}
