//! Decides whether a run gets another round after a verdict, and what the worker is told for that round.

use std::collections::HashSet;

use collie_gate::Judgement;
use collie_i18n::Language;
use collie_protocol::text::{abridge, some_of};
use collie_protocol::{Block, HunkRecord, HunkStatus, Message, Role, Stop, Verdict};

use super::briefing::{Briefing, ShortSource};
use crate::Rounds;

/// A loop ends after this many rounds in a row that only reached files it had seen before.
const MAX_IDLE_ROUNDS: u32 = 2;

pub(crate) const REPAIR: &str = "If the task asks for this behaviour to change, update the tests that expect the old \
    one and say so. Otherwise fix the code. If neither can be done, reply with BLOCKED: and the reason.";
pub(crate) const ABOUT_TESTS: &str = "Did the task need that? If it did, leave everything as it is and say why; the \
    user will review it. If not, put the tests back and fix the code.";
pub(crate) const ABOUT_SOURCE: &str = "Code has to work for any input, and the same whether or not it is being \
    tested. If the task needs that line, leave it and say why; the user will review it. If not, take it out and fix \
    the code.";
const ABOUT_HUNKS: &str = "Add a test that runs them, or take them out if the task does not need them. If they cannot \
                           be tested, leave everything as it is. Then give your whole answer again.";
/// Inside a call, a small model tends to copy the code as it stands, even where it can name the fault in words.
/// So its repair has two steps, and the call then copies from its own diagnosis.
const DIAGNOSE: &str =
    "Do not call a tool yet. Say in one sentence which line is wrong and what it should be.";
const REWRITE: &str = "Now make that change: call write_file with the path and the corrected content.";
const EDIT: &str = "Now make that change: call edit_file.";

pub(crate) enum Next {
    /// With a notice for the user, if the verdict does not explain the stop.
    Finish(Option<String>),
    /// Go on in the same conversation.
    Reply { notice: String, prompt: Message },
    /// Start a new conversation.
    Restart { notice: String, prompt: Message },
}

/// The second step of a small model's repair.
struct AfterDiagnosis {
    /// The digest of the tree that was diagnosed.
    tree: String,
    request: &'static str,
}

#[derive(Default)]
pub(crate) struct RoundPlanner {
    rounds: Rounds,
    repairs: u32,
    request: String,
    /// The rounds that have ended.
    pub rounds_done: u32,
    repairs_used: u32,
    is_for_small_model: bool,
    short_source: Option<ShortSource>,
    after_diagnosis: Option<AfterDiagnosis>,
    /// The verdicts that the worker has been asked about. Once is enough for each.
    questioned: Vec<Verdict>,
    has_asked_for_tests: bool,
    has_named_check: bool,
    notes: Vec<String>,
    trees: HashSet<String>,
    idle: u32,
}

impl RoundPlanner {
    pub fn new(rounds: Rounds, repairs: u32, briefing: &Briefing, has_named_check: bool) -> Self {
        Self {
            rounds,
            repairs,
            request: briefing.prompt.text.clone(),
            has_named_check,
            is_for_small_model: briefing.is_for_small_model,
            short_source: briefing.short_source(),
            ..Self::default()
        }
    }

    /// Whether a round that changed nothing is followed by another.
    pub fn repeats_without_a_change(&self) -> bool {
        self.rounds != Rounds::Repair
    }

    pub fn next(&mut self, stop: Stop, answer: &str, judgement: &Judgement) -> Next {
        // A model that has changed files instead of only answering has had its repair.
        if let Some(AfterDiagnosis { tree, request }) = self.after_diagnosis.take()
            && (stop, judgement.verdict()) == (Stop::Done, Verdict::Failed)
            && tree == judgement.tree().digest()
        {
            return Next::Reply { notice: "asking for that change".into(), prompt: Message::user(request) };
        }
        self.rounds_done += 1;
        if let Some(asking) = self.ask_for_tests(stop, judgement) {
            return asking;
        }
        match (self.rounds, judgement.verdict()) {
            (_, Verdict::Verified) => Next::Finish(None),
            (_, verdict) if self.has_named_check && verdict.satisfies_a_named_check() => Next::Finish(None),
            // A fresh context is just what a worker that is stuck needs.
            (Rounds::Fresh { max }, _) if matches!(stop, Stop::Done | Stop::Stuck) => {
                self.restart(max, answer, judgement)
            }
            _ if stop != Stop::Done => Next::Finish(None),
            (_, Verdict::Failed) if self.repairs_used < self.repairs => {
                self.repairs_used += 1;
                let notice =
                    format!("handing the failure back (repair {} of {})", self.repairs_used, self.repairs);
                Next::Reply { notice, prompt: self.ask_for_repair(judgement) }
            }
            (_, verdict)
                if verdict.needs_review() && self.repairs > 0 && !self.questioned.contains(&verdict) =>
            {
                self.questioned.push(verdict);
                let (notice, question) = match verdict {
                    Verdict::Suspect => ("asking about the source that recognises its tests", ABOUT_SOURCE),
                    _ => ("asking whether the task needed the tests to change", ABOUT_TESTS),
                };
                Next::Reply { notice: notice.into(), prompt: prompt(finding(judgement), question) }
            }
            _ => Next::Finish(None),
        }
    }

    fn ask_for_repair(&mut self, judgement: &Judgement) -> Message {
        if !self.is_for_small_model {
            return prompt(finding(judgement), REPAIR);
        }
        let source = self.short_source.as_ref().and_then(ShortSource::quoted);
        let request = if source.is_some() { REWRITE } else { EDIT };
        self.after_diagnosis = Some(AfterDiagnosis { tree: judgement.tree().digest(), request });
        let material: Vec<String> = [finding(judgement)].into_iter().chain(source).collect();
        prompt(material.join("\n\n"), DIAGNOSE)
    }

    /// The worker gets one chance to test the hunks that nothing runs.
    fn ask_for_tests(&mut self, stop: Stop, judgement: &Judgement) -> Option<Next> {
        let unrun = judgement.hunks().iter().filter(|hunk| hunk.status == HunkStatus::NotRun);
        let places: Vec<String> = unrun.map(HunkRecord::place).collect();
        let may_ask = stop == Stop::Done && self.repairs > 0 && !places.is_empty();
        if !may_ask || std::mem::replace(&mut self.has_asked_for_tests, true) {
            return None;
        }
        let found = format!(
            "Collie ran the check. No test runs these changed lines: {}.",
            abridge(&places.join(", "), 2000)
        );
        Some(Next::Reply {
            notice: format!("asking for a test of {}", some_of(&places)),
            prompt: prompt(found, ABOUT_HUNKS),
        })
    }

    fn restart(&mut self, max: u32, answer: &str, judgement: &Judgement) -> Next {
        let is_new = self.trees.insert(judgement.tree().digest()) && !judgement.changes().is_empty();
        self.idle = if is_new { 0 } else { self.idle + 1 };
        if self.rounds_done >= max {
            return Next::Finish(Some(format!("stopping: all {max} rounds are used")));
        }
        if self.idle >= MAX_IDLE_ROUNDS {
            return Next::Finish(Some(format!(
                "stopping: the last {MAX_IDLE_ROUNDS} rounds made no progress"
            )));
        }
        self.notes.push(format!(
            "Round {} reported: {}\nCollie found: {}",
            self.rounds_done,
            abridge(answer, 1500),
            judgement.reason().finding(Language::English)
        ));
        let changed: Vec<&str> = judgement.changes().iter().map(|change| change.path.as_str()).collect();
        let notes = format!(
            "Earlier rounds have worked on this. Files they changed: {}.\n\n{}\n\n{}",
            if changed.is_empty() { "none".into() } else { some_of(&changed) },
            abridge(&self.notes.join("\n\n"), 8000),
            finding(judgement),
        );
        Next::Restart {
            notice: format!("round {} of {max}", self.rounds_done + 1),
            prompt: prompt(notes, &self.request),
        }
    }
}

pub(crate) fn finding(judgement: &Judgement) -> String {
    let output = judgement.output().filter(|output| !output.trim().is_empty());
    let output = output.map(|output| format!("\n```\n{}\n```", output.trim_end())).unwrap_or_default();
    let theirs = [&judgement.account().others[..], &judgement.account().shared].concat();
    let apart =
        (!theirs.is_empty()).then(|| format!(" It ran without others' edits to {}.", some_of(&theirs)));
    let (apart, finding) = (apart.unwrap_or_default(), judgement.reason().finding(Language::English));
    format!("Collie ran the check.{apart} {finding}{output}")
}

fn prompt(material: String, request: &str) -> Message {
    Message { role: Role::User, blocks: vec![Block::text(material), Block::text(request)] }
}
