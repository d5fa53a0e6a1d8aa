//! Lets a project's own set-up seem to succeed. Many install a hook or a git setting before their tests, and stop if
//! they cannot.

use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io, thread};

use collie_protocol::GuardAction;

use super::review::{mended_settings, put, write_new};
use super::survey::{Content, Contents, record};
use super::{Bounds, Repositories, State, ensure_no_link_leads_to};
use crate::paths::{is_present, small_text};

/// Long enough to write a set of hooks and make them executable.
const LOAN: Duration = Duration::from_secs(2);
const LOANS_FOR_A_COMMAND: u8 = 3;
/// An editor that polls git would run these at once. The others wait for the user to commit, push or check out.
const RUN_UNASKED: &[&str] =
    &["post-index-change", "reference-transaction", "pre-auto-gc", "fsmonitor-watchman"];

/// The hooks that a command may write for a moment.
#[derive(Debug, Default)]
pub(super) struct Loans {
    hooks: BTreeSet<PathBuf>,
    used: u8,
    /// Counts all of the run's, so that a timer ends only its own.
    serial: u64,
}

impl Repositories {
    /// Whether the command may change `hook` until the loan ends.
    pub(super) fn lend(&self, state: &mut State, hook: &Path) -> bool {
        let loans = &mut state.loans;
        let runs_unasked = RUN_UNASKED.iter().any(|name| hook.ends_with(name));
        let cannot_be_put_back = matches!(state.contents.get(hook), Some(Content::Other { .. }));
        if runs_unasked || cannot_be_put_back || hook.symlink_metadata().is_ok_and(|it| it.is_dir()) {
            return false;
        }
        if loans.hooks.is_empty() {
            let (guard, serial) = (self.clone(), loans.serial + 1);
            let end = move || {
                thread::sleep(LOAN);
                if let Some(state) = guard.lock().as_mut().filter(|state| state.loans.serial == serial) {
                    state.end_loan(guard.bounds());
                }
            };
            if loans.used >= LOANS_FOR_A_COMMAND || thread::Builder::new().spawn(end).is_err() {
                return false;
            }
            (loans.used, loans.serial) = (loans.used + 1, serial);
        }
        loans.hooks.insert(hook.into());
        true
    }
}

impl State {
    /// A command that has been refused something is no installer.
    pub(super) fn stop_lending(&mut self, bounds: &Bounds) {
        self.loans.used = LOANS_FOR_A_COMMAND;
        self.end_loan(bounds);
    }

    pub(super) fn renew_loans(&mut self, bounds: &Bounds) {
        self.loans.used = 0;
        self.end_loan(bounds);
    }

    fn end_loan(&mut self, bounds: &Bounds) {
        for hook in std::mem::take(&mut self.loans.hooks) {
            let mut now = Contents::new();
            record(&hook, &mut now);
            let then = self.contents.get(&hook).cloned();
            let is_same = now.get(&hook).zip(then.as_ref()).is_some_and(|(now, then)| now.runs_like(then));
            if is_present(&hook) && !is_same {
                let outcome = put(&hook, then.as_ref(), bounds);
                self.report_outcome(bounds, &hook, outcome);
            } else if let Some(then) = then
                // The command may still hold the file open, so even an unchanged one is replaced.
                && replace(&hook, &hook, &then).is_err()
            {
                self.report(bounds, &hook, GuardAction::NotPutBack, None);
            }
        }
    }
}

/// Git is about to rename `lock` over its `settings`. This takes the new settings that run something out of it first,
/// so they are never in force. `seen` gives where Collie finds each file.
pub(super) fn disarm(settings: &Path, lock: &Path, seen: impl Fn(&Path) -> PathBuf, bounds: &Bounds) -> bool {
    let content = |file: &Path| {
        let mode = seen(file).symlink_metadata().ok().filter(|it| it.is_file())?.permissions().mode();
        let bytes = small_text(&seen(file))?.into_bytes();
        Some(Content::File { bytes, permissions: fs::Permissions::from_mode(mode) })
    };
    let mended = mended_settings(settings, content(settings).as_ref(), content(lock).as_ref(), bounds);
    lock == settings.with_added_extension("lock")
        && mended.is_some_and(|mended| replace(lock, &seen(lock), &mended).is_ok())
}

fn replace(path: &Path, seen: &Path, content: &Content) -> io::Result<()> {
    ensure_no_link_leads_to(path)?;
    if is_present(seen) {
        fs::remove_file(seen)?;
    }
    write_new(seen, content)
}
