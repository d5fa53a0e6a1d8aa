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
use super::{GuardedArea, Repositories, State, ensure_no_link_leads_to};
use crate::paths::{is_present, small_text};

/// Long enough to write a set of hooks and make them executable.
const HOOK_LIFETIME: Duration = Duration::from_secs(2);
const ALLOWANCES_PER_COMMAND: u8 = 3;
/// An editor that polls git would run these at once. The others wait for the user to commit, push or check out.
const RUN_UNASKED: &[&str] =
    &["post-index-change", "reference-transaction", "pre-auto-gc", "fsmonitor-watchman"];

/// The hooks that a command may write for a moment.
#[derive(Debug, Default)]
pub(super) struct TemporaryHooks {
    hooks: BTreeSet<PathBuf>,
    used: u8,
    /// Counts all of the run's, so that a timer ends only its own.
    serial: u64,
}

impl Repositories {
    /// Whether the command may change `hook` for a moment, before it is put back.
    pub(super) fn allow_briefly(&self, state: &mut State, hook: &Path) -> bool {
        let temporary_hooks = &mut state.temporary_hooks;
        let runs_unasked = RUN_UNASKED.iter().any(|name| hook.ends_with(name));
        let cannot_be_put_back = matches!(state.contents.get(hook), Some(Content::Other { .. }));
        if runs_unasked || cannot_be_put_back || hook.symlink_metadata().is_ok_and(|it| it.is_dir()) {
            return false;
        }
        if temporary_hooks.hooks.is_empty() {
            let (guard, serial) = (self.clone(), temporary_hooks.serial + 1);
            let end = move || {
                thread::sleep(HOOK_LIFETIME);
                if let Some(state) =
                    guard.lock().as_mut().filter(|state| state.temporary_hooks.serial == serial)
                {
                    state.put_hooks_back(guard.area());
                }
            };
            if temporary_hooks.used >= ALLOWANCES_PER_COMMAND || thread::Builder::new().spawn(end).is_err() {
                return false;
            }
            (temporary_hooks.used, temporary_hooks.serial) = (temporary_hooks.used + 1, serial);
        }
        temporary_hooks.hooks.insert(hook.into());
        true
    }
}

impl State {
    /// A command that has been refused something is not taken for an installer, and may write no more hooks.
    pub(super) fn stop_allowing_hooks(&mut self, area: &GuardedArea) {
        self.temporary_hooks.used = ALLOWANCES_PER_COMMAND;
        self.put_hooks_back(area);
    }

    pub(super) fn renew_hook_allowance(&mut self, area: &GuardedArea) {
        self.temporary_hooks.used = 0;
        self.put_hooks_back(area);
    }

    fn put_hooks_back(&mut self, area: &GuardedArea) {
        for hook in std::mem::take(&mut self.temporary_hooks.hooks) {
            let mut now = Contents::new();
            record(&hook, &mut now);
            let then = self.contents.get(&hook).cloned();
            let is_same = now.get(&hook).zip(then.as_ref()).is_some_and(|(now, then)| now.runs_like(then));
            if is_present(&hook) && !is_same {
                let outcome = put(&hook, then.as_ref(), area);
                self.report_outcome(area, &hook, outcome);
            } else if let Some(then) = then
                // The command may still hold the file open, so even an unchanged one is replaced.
                && replace(&hook, &hook, &then).is_err()
            {
                self.report(area, &hook, GuardAction::NotPutBack, None);
            }
        }
    }
}

/// Git is about to rename `lock` over its `settings`. This takes the new settings that run something out of it first,
/// so they are never in force. `seen` gives where Collie finds each file.
pub(super) fn drop_runnable_settings(
    settings: &Path,
    lock: &Path,
    seen: impl Fn(&Path) -> PathBuf,
    area: &GuardedArea,
) -> bool {
    let content = |file: &Path| {
        let mode = seen(file).symlink_metadata().ok().filter(|it| it.is_file())?.permissions().mode();
        let bytes = small_text(&seen(file))?.into_bytes();
        Some(Content::File { bytes, permissions: fs::Permissions::from_mode(mode) })
    };
    let mended = mended_settings(settings, content(settings).as_ref(), content(lock).as_ref(), area);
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
