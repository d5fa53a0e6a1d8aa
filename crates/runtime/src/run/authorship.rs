//! Records each call's changes to files as the run's own, and first saves what they would destroy.

use collie_gate::Judgement;
use collie_host::Child;
use collie_protocol::text::some_of;
use collie_protocol::{Control, Effect, EventKind, Halt, ToolOutput};
use collie_workspace::{Unwatched, Writer};

use super::baseline::on_disk;
use super::control::Controller;
use crate::guard::LAST_PROCESS;

/// How one call's changes are being recorded.
pub(super) enum Tracking {
    /// It changes no file, or its sandbox announces each change.
    Nothing,
    File(Writer),
    /// The files are compared before and after it. The child is the newest process from before the call.
    Folder(Unwatched, Option<Child>),
}

impl Controller {
    /// The inner error is the reason for not making the call: something could not be saved, and may not be lost.
    pub(super) async fn begin_tracking(
        &self,
        tool: &str,
        effect: &Effect,
    ) -> Result<Result<Tracking, String>, Halt> {
        let recording = self.baseline.ready().await?.recording.clone();
        self.name_paths(effect);
        let (tracking, trouble) = match effect.clone() {
            Effect::Internal | Effect::Read { .. } | Effect::Fetch { .. } => (Tracking::Nothing, None),
            Effect::Command { unconfined: false, .. } if self.baseline.is_watched => {
                (Tracking::Nothing, None)
            }
            Effect::Write { path, .. } => {
                let mut writer = recording.writer();
                on_disk(move || {
                    let trouble = writer.will_write(&path).err().map(|error| error.to_string());
                    Ok((Tracking::File(writer), trouble))
                })
                .await?
            }
            Effect::Command { .. } | Effect::External { .. } => {
                let unwatched = on_disk(move || recording.unwatched()).await?;
                let trouble = Some(some_of(&unwatched.at_risk)).filter(|files| !files.is_empty());
                let trouble = trouble.map(|files| format!("no copy could be saved of {files}"));
                (Tracking::Folder(unwatched, self.guard.processes.newest()), trouble)
            }
        };
        let Some(trouble) = trouble else { return Ok(Ok(tracking)) };
        let reason = format!("{trouble}, so undo could not take this back.");
        Ok(self.approval.ask(tool, effect, reason).await.map(|()| tracking))
    }

    pub(super) async fn end_tracking(&self, tracking: Tracking, output: &mut ToolOutput) -> Result<(), Halt> {
        let Some(recording) = self.baseline.recording() else { return Ok(()) };
        for refusal in self.report_refusals() {
            output.text.push_str(&format!(
                "\n[Collie kept the command from changing a file: {refusal}. If it must go on, retry with \
                 unconfined=true, which asks the user.]"
            ));
        }
        match tracking {
            Tracking::Nothing if recording.is_settled() => Ok(()),
            Tracking::Nothing => on_disk(move || recording.catch_up()).await,
            Tracking::File(writer) => {
                tokio::task::spawn_blocking(move || drop(writer)).await.map_err(Halt::error)
            }
            Tracking::Folder(unwatched, earlier) => {
                if let Some(child) =
                    self.guard.processes.newest().filter(|child| Some(child) != earlier.as_ref())
                    && tokio::time::timeout(LAST_PROCESS, child.gone()).await.is_err()
                {
                    let gone = child.gone();
                    tokio::spawn(async move {
                        gone.await;
                        on_disk(move || unwatched.end()).await
                    });
                    return Ok(());
                }
                on_disk(move || unwatched.end()).await
            }
        }
    }

    /// Tells the user of the changes that were refused because nothing could be saved, and gives the reasons.
    pub(super) fn report_refusals(&self) -> Vec<String> {
        let refusals =
            self.baseline.recording().map(|recording| recording.take_refusals()).unwrap_or_default();
        for refusal in &refusals {
            self.emit(EventKind::notice(format!("a command was kept from changing a file: {refusal}")));
        }
        refusals
    }

    /// Tells the recording which files an action says that it changes.
    pub(super) fn name_paths(&self, effect: &Effect) {
        let Some(recording) = self.baseline.recording() else { return };
        match effect {
            Effect::Write { path, .. } => recording.name(std::slice::from_ref(path)),
            Effect::Command { command, .. } => {
                recording.name(&self.approval.policy.paths_changed_by(self.approval.dialect, command));
            }
            _ => {}
        }
    }

    /// An unwatched hook is often a formatter, so its edits to files that the run changed count as the run's.
    pub(super) async fn begin_hook_tracking(
        &self,
        is_confined: bool,
    ) -> Result<Option<(Writer, Unwatched)>, Halt> {
        self.ready_to_write().await?;
        if is_confined && self.baseline.is_watched {
            return Ok(None);
        }
        let recording = self.baseline.ready().await?.recording.clone();
        on_disk(move || {
            let (unwatched, mut writer) = (recording.unwatched()?, recording.writer());
            writer.will_rewrite_own_files().map(|()| Some((writer, unwatched)))
        })
        .await
    }
}

/// What the user is told about other people's changes, a line for each kind.
pub(super) fn remarks(judgement: &Judgement) -> Vec<String> {
    let account = judgement.account();
    let kinds = [
        (&account.others[..], "someone else changed", "meanwhile, which the verdict and undo leave out"),
        (
            judgement.ignored_by_others(),
            "someone else changed",
            "meanwhile. Git ignores that, so the check saw it as it is",
        ),
        (
            &account.shared,
            "someone else changed",
            "too. Both versions are kept, and undo asks before it overwrites theirs",
        ),
        (&account.unsure, "the change to", "may be someone else's, so undo will ask first"),
    ];
    let found = kinds.into_iter().filter(|(paths, ..)| !paths.is_empty());
    found.map(|(paths, start, end)| format!("{start} {} {end}", some_of(paths))).collect()
}
