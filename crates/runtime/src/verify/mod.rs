//! The gate by itself, for a change that anyone made. No model is involved.

mod turn;

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use collie_gate::{CHECKS_FILE, Check, Checks, Gate, Judgement};
use collie_host::{Processes, RealPath};
use collie_protocol::text::some_of;
use collie_protocol::{
    Cause, CheckRecord, CheckSource, Claim, Confinement, EventKind, Explanation, Guarded, HunkRecord,
    RunRecord, Verdict,
};
use collie_workspace::{CommitTrees, FileStat, PutBack, Recording, Tree, Workspace};
use serde::Serialize;

pub use self::turn::{Ending, GuardedTurn, MaskedPrompt, Stopped, Stopping};
use crate::context::RunContext;
use crate::run::log::Log;
use crate::run::millis_since;
use crate::{Host, RunConfig, StartError, Surface};

#[derive(Debug, Clone, Copy)]
pub struct Request<'a> {
    pub cwd: &'a Path,
    /// The git revision to judge against. None is `HEAD`.
    pub base: Option<&'a str>,
    /// The commit to judge. None is the files as they are.
    pub head: Option<&'a str>,
    /// `head` takes the place of `base`, as in a push, so their merge base does not count.
    pub replaces_base: bool,
    /// Of the files as they are, only the commits since `base` are the change. The rest is the set-up's.
    pub only_committed: bool,
    pub check: Option<&'a str>,
    pub allow_test_changes: bool,
    pub allow_suspect: bool,
}

impl<'a> Request<'a> {
    /// The uncommitted work in `cwd`, by the project's own checks.
    pub fn at(cwd: &'a Path) -> Self {
        Self {
            cwd,
            base: None,
            head: None,
            replaces_base: false,
            only_committed: false,
            check: None,
            allow_test_changes: false,
            allow_suspect: false,
        }
    }
}

/// The keys that it shares with a run's receipt mean the same.
#[derive(Debug, Clone, Serialize)]
pub struct Verification {
    pub verified: bool,
    pub verdict: Verdict,
    pub cause: Cause,
    pub reason: String,
    pub claims: Vec<Claim>,
    pub hunks: Vec<HunkRecord>,
    pub check: Option<CheckRecord>,
    pub allow_test_changes: bool,
    pub changed: Vec<String>,
    pub others: Vec<String>,
    /// The files that the check changed, and that are as they were again.
    pub put_back: Vec<String>,
    pub guarded: Vec<Guarded>,
    pub workspace: String,
    /// None if there was no revision to compare with.
    pub base: Option<String>,
    /// None if the files on disk were judged.
    pub head: Option<String>,
    pub sandbox: String,
    pub wall_ms: u64,
    #[serde(skip)]
    pub diffstat: Vec<FileStat>,
    #[serde(skip)]
    pub check_output: Option<String>,
    #[serde(skip)]
    pub explanation: Explanation,
}

/// Whether a saved receipt still describes the files at hand.
#[derive(Debug, Clone, Serialize)]
pub struct Recheck {
    pub matches: bool,
    pub tree_matches: bool,
    pub result_matches: bool,
    /// The files that differ from the receipt's tree, if that tree is still stored.
    pub changed: Option<Vec<String>>,
    pub command: String,
    pub then: RunRecord,
    pub now: RunRecord,
    pub guarded: Vec<Guarded>,
}

pub async fn verify(
    host: &Host,
    config: &RunConfig,
    request: Request<'_>,
    surface: Surface,
) -> Result<Verification, StartError> {
    let started = Instant::now();
    let mut context = RunContext::new(host, config, request.cwd)?;
    context.watch_commands();
    let user = context.choose_check(request.check)?;
    if request.head.is_none() {
        context.validate_checks_file()?;
    }
    let log = Arc::new(Log::new(surface.on_event.clone(), None, context.secrets()));
    host.settings.unknown().iter().for_each(|unknown| log.emit(EventKind::notice(&unknown.message)));
    let workspace = Arc::new(Workspace::open(&context.root, &context.data)?);
    let now = workspace.snapshot()?;
    let (end, start, base) = match (request.head, request.base) {
        (Some(head), Some(base)) if request.replaces_base => {
            (workspace.tree_of_commit(head, &now)?, workspace.tree_of_commit(base, &now)?, Some(base.into()))
        }
        (Some(head), _) => {
            let CommitTrees { head, base, base_commit } = workspace.commit_at(head, request.base, &now)?;
            (head, base, Some(request.base.map_or(base_commit, str::to_owned)))
        }
        (None, Some(base)) if request.only_committed => {
            (now.clone(), without_the_commits(&workspace, &now, base, &log)?, Some(base.into()))
        }
        (None, _) => match base_of_the_files(&workspace, &now, request, &log)? {
            Some(start) => (now.clone(), start, Some(request.base.unwrap_or("HEAD").to_owned())),
            None => (now.clone(), now.clone(), None),
        },
    };
    if start.get(CHECKS_FILE) != end.get(CHECKS_FILE) {
        let notice = format!(
            "{CHECKS_FILE} counts as it is in the base revision, so commit it for your edit to apply"
        );
        log.emit(EventKind::notice(notice));
    }

    let verifier = Verifier { context, workspace, log, surface, started };
    let (gate, recording) = verifier.open_gate(now, &end);
    let Request { allow_test_changes, allow_suspect, .. } = request;
    let checks =
        Checks { is_named: user.is_some(), user, allow_test_changes, allow_suspect, ..Checks::default() };
    let (mut verification, _) = verifier.judge(gate.measuring_from(start), &recording, &end, checks).await?;
    if request.head.is_some() {
        // The files on disk differ from the commit's as a matter of course.
        verification.others.clear();
    }
    Ok(Verification { base, head: request.head.map(str::to_owned), ..verification })
}

/// The files as they are, less the commits since `base`. A file that a set-up step made stays, since the start would
/// otherwise fail for want of it, and any change would seem to mend that.
fn without_the_commits(workspace: &Workspace, now: &Tree, base: &str, log: &Log) -> Result<Tree, StartError> {
    let head = workspace.tree_at("HEAD", now)?;
    let uncommitted: Vec<String> = head.diff(now).into_iter().map(|change| change.path).collect();
    if !uncommitted.is_empty() {
        log.emit(EventKind::notice(format!("not committed, and so not judged: {}", some_of(&uncommitted))));
    }
    let committed = workspace.tree_at(base, now)?.diff(&head);
    Ok(now.with(committed.into_iter().map(|change| (change.path, change.before))))
}

/// None if there is no revision to compare with, and the user's own check can do without one.
fn base_of_the_files(
    workspace: &Workspace,
    now: &Tree,
    request: Request<'_>,
    log: &Log,
) -> Result<Option<Tree>, StartError> {
    match workspace.tree_at(request.base.unwrap_or("HEAD"), now) {
        Ok(start) => Ok(Some(start)),
        Err(error) if request.base.is_some() => Err(error.into()),
        Err(error) if crate::ProjectCheck::command_in(request.check).is_some() => {
            log.emit(EventKind::notice(format!("running the check on the files as they are: {error}")));
            Ok(None)
        }
        Err(error) => Err(StartError::Usage(format!(
            "{error}. Name a check with --check to judge the files as they are."
        ))),
    }
}

/// Runs checks on a change that is already made, and leaves the files as it found them.
struct Verifier {
    context: RunContext,
    workspace: Arc<Workspace>,
    log: Arc<Log>,
    surface: Surface,
    started: Instant,
}

impl Verifier {
    /// `on_disk` is the latest snapshot. If `end` is another tree, the checks run on it away from the user's files.
    fn open_gate(&self, on_disk: Tree, end: &Tree) -> (Gate, Recording) {
        let Self { context, workspace, surface, .. } = self;
        let recording = workspace.record("verify", "the check of `collie verify`", on_disk);
        recording.start_from(end.clone());
        context.recorder.connect(&recording);
        let log = self.log.clone();
        let emit = Arc::new(move |event| log.emit(event));
        let setup = context.gate_setup(workspace.clone(), surface.cancel.clone(), emit);
        (Gate::new(setup, recording.clone()), recording)
    }

    /// Adds the project's checks to `checks`, unless the user has named one. The judgement is not masked.
    async fn judge(
        &self,
        mut gate: Gate,
        recording: &Recording,
        end: &Tree,
        mut checks: Checks,
    ) -> Result<(Verification, Judgement), StartError> {
        let Self { context, workspace, log, .. } = self;
        let changes = gate.changes();
        if !changes.is_empty() && checks.user.is_none() {
            checks.project = context.project_checks(&gate)?;
        }
        (checks.may_not_rewrite, checks.hunks) = (true, context.config.hunks);
        let guard = context.guard(log, &Processes::default());
        guard.before_commands().await;
        let judged = gate.judge(&checks).await;
        let guarded = guard.close().await;
        let put_back = put_back(recording, log)?;
        let judgement = judged?;

        let (mut check, mut claims) = (judgement.check(), judgement.claims().to_vec());
        // What the check left behind has gone again.
        check.iter_mut().flat_map(|check| &mut check.after).for_each(|run| run.tree = end.digest());
        let (mut reason, mut explanation) =
            (judgement.reason().word(context.config.language), judgement.explanation().clone());
        log.secrets.redact_all(&mut check);
        log.secrets.redact_all(&mut claims);
        log.secrets.redact_all(&mut explanation);
        log.secrets.redact(&mut reason);
        let verification = Verification {
            verified: judgement.verdict() == Verdict::Verified,
            verdict: judgement.verdict(),
            cause: judgement.reason().cause,
            reason,
            claims,
            hunks: log.masked(&judgement.hunks().to_vec()),
            check,
            explanation,
            allow_test_changes: checks.allow_test_changes,
            changed: changes.iter().map(|change| change.path.clone()).collect(),
            others: judgement.account().others.clone(),
            put_back,
            guarded,
            workspace: context.root.display().to_string(),
            base: None,
            head: None,
            sandbox: self.sandbox()?.into(),
            diffstat: workspace.diffstat(&changes)?,
            check_output: judgement.output().map(|output| log.secrets.redacted(&output).into_owned()),
            wall_ms: millis_since(self.started),
        };
        Ok((verification, judgement))
    }

    fn sandbox(&self) -> Result<&'static str, StartError> {
        let (_, sandbox) = self.context.conditions.shell(&Processes::default())?;
        Ok(self.context.name_sandbox(sandbox.map(|sandbox| sandbox.name())))
    }
}

/// Runs the check of the receipt in the file `saved_at` again, on the files as they are now.
pub async fn recheck(
    host: &Host,
    config: &RunConfig,
    cwd: &Path,
    saved: &CheckRecord,
    saved_at: &Path,
    surface: Surface,
) -> Result<Recheck, StartError> {
    let refuse = |why: &str| StartError::Usage(format!("the receipt cannot be checked again: {why}."));
    let then = saved.after.clone().ok_or_else(|| refuse("its check never ran on the final files"))?;
    let mut context = RunContext::new(host, config, cwd)?;
    context.watch_commands();
    if !context.root.join(&saved.dir).real_path().is_ok_and(|dir| dir.starts_with(&context.root)) {
        return Err(refuse(&format!(
            "its check ran in `{}`, which is not a folder of this project",
            saved.dir
        )));
    }
    let log = Arc::new(Log::new(surface.on_event.clone(), None, context.secrets()));
    let workspace = Arc::new(Workspace::open(&context.root, &context.data)?);
    let tree = without_the_receipt(&workspace, saved_at, &then.tree)?;
    let changed = workspace
        .load(&then.tree)
        .ok()
        .map(|old| old.diff(&tree).into_iter().map(|change| change.path).collect());

    let check = Check { command: saved.command.clone(), dir: saved.dir.clone(), source: CheckSource::User };
    let guard = context.guard(&log, &Processes::default());
    let verifier = Verifier { context, workspace, log: log.clone(), surface, started: Instant::now() };
    let (mut gate, recording) = verifier.open_gate(tree.clone(), &tree);
    guard.before_commands().await;
    let ran = gate.run_as_final(&check).await;
    let guarded = guard.close().await;
    put_back(&recording, &log)?;
    let now = log.masked(&ran?.record());
    let tree_matches = now.tree == then.tree;
    let result_matches = (now.passed, now.exit, &now.tests) == (then.passed, then.exit, &then.tests);
    Ok(Recheck {
        matches: tree_matches && result_matches,
        tree_matches,
        result_matches,
        changed,
        command: check.command,
        then,
        now,
        guarded,
    })
}

/// The files as they are, bar the receipt itself if it was saved among them. During its run that file was
/// not there yet, or had just been emptied by the shell.
fn without_the_receipt(workspace: &Workspace, receipt: &Path, digest: &str) -> Result<Tree, StartError> {
    let tree = workspace.snapshot()?;
    let receipt = receipt.real_path().unwrap_or_default();
    let path = collie_host::disk::slashed(receipt.strip_prefix(workspace.root()).unwrap_or(&receipt));
    let Some(entry) = tree.get(&path) else { return Ok(tree) };
    let emptied = tree.with([(path.clone(), Some(workspace.store(b"", &entry)?))]);
    Ok(if emptied.digest() == digest { emptied } else { tree.with([(path, None)]) })
}

/// Takes back what the check wrote, and returns the files that it had changed.
fn put_back(recording: &Recording, log: &Log) -> Result<Vec<String>, StartError> {
    let PutBack { restored, left, checkpoint } = recording.put_back()?;
    if !restored.is_empty() {
        log.emit(EventKind::notice(format!(
            "the check changed {}, which Collie has put back",
            some_of(&restored)
        )));
    }
    if let Some(id) = checkpoint {
        let files = some_of(&left);
        log.emit(EventKind::notice(format!(
            "{files} changed while the check ran, perhaps by someone else. `collie undo {id}` takes that back"
        )));
    }
    Ok(restored)
}
