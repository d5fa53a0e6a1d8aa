//! How a session's work stands now, given each turn's verdict and what has been undone.

use collie_protocol::{Stop, ToolKind, UndoRecord, Verdict};

use crate::{Body, Outcome, Turn};

/// Says of each turn which outcome counts, whether it is undone, and whether it can be accepted.
pub(crate) fn mark_turns(turns: &mut [Turn]) {
    for at in (0..turns.len()).rev() {
        let turn = &turns[at];
        // Checkpoints age away, and the journal does not.
        let last_undo = || undos_of(turns, turn).last().is_some_and(|(_, undo)| undo.undone);
        let is_undone = turn.checkpoint.map_or_else(last_undo, |checkpoint| checkpoint.undone);
        let needs_review =
            turn.judgement().is_some_and(|(_, outcome)| outcome.receipt.verdict.needs_review());
        let can_accept = needs_review && !is_undone && !is_judged_again(turns, turn);
        turns[at].outcome = turn.judgement().map(|(id, _)| id);
        (turns[at].is_undone, turns[at].can_accept) = (is_undone, can_accept);
    }
}

/// None if the last run has not ended.
pub(crate) fn verdict(turns: &[Turn]) -> Option<Verdict> {
    let last = turns.last()?;
    let last_verdict = last.judgement()?.1.receipt.verdict;
    let in_force: Vec<(&Turn, usize, &Outcome)> = turns
        .iter()
        .filter(|turn| !turn.is_undone && !is_judged_again(turns, turn))
        .filter_map(|turn| turn.judgement().map(|(id, outcome)| (turn, id, outcome)))
        .filter(|(turn, _, outcome)| turn.has_changes() || outcome.receipt.verdict == Verdict::Failed)
        .collect();
    let latest = in_force.iter().max_by_key(|(_, id, _)| *id);
    if has_unjudged_change(turns, latest.map(|(turn, id, _)| (turn.index, *id))) {
        return Some(Verdict::Unproven);
    }
    let Some((_, _, latest)) = latest else {
        return Some(if last.is_undone { Verdict::Unchanged } else { last_verdict });
    };
    // A later turn takes the files as it finds them, so its pass may rest on what still awaits review.
    let awaits_review = in_force.iter().find(|(turn, id, outcome)| {
        let is_changed_again = |path: &String| {
            in_force.iter().any(|(_, later, outcome)| later > id && outcome.receipt.changed.contains(path))
        };
        let has_tests = outcome.receipt.verdict == Verdict::TestsChanged && !outcome.test_files.is_empty();
        let doubted = if has_tests { &outcome.test_files } else { &outcome.receipt.changed };
        turn.can_accept && !doubted.iter().all(is_changed_again)
    });
    Some(match awaits_review {
        Some((_, _, outcome)) if latest.receipt.verdict != Verdict::Failed => outcome.receipt.verdict,
        _ => latest.receipt.verdict,
    })
}

/// Whether a later turn was judged from the same starting files, so that its verdict covers this turn's change.
/// That is how unattended work goes on, and how a headless run goes on from one that was not accepted.
fn is_judged_again(turns: &[Turn], turn: &Turn) -> bool {
    let Some((_, Outcome { receipt, .. })) = turn.judgement() else { return false };
    let mut later =
        turns[turn.index + 1..].iter().filter(|it| receipt.stop == Stop::Suspended || !it.is_undone);
    receipt.start_tree.is_some()
        && turn.has_changes()
        && later.any(|it| it.judgement().is_some_and(|(_, it)| it.receipt.start_tree == receipt.start_tree))
}

/// Whether the files are no longer those that the latest verdict was about. `latest` is its turn and its item.
fn has_unjudged_change(turns: &[Turn], latest: Option<(usize, usize)>) -> bool {
    let (latest_turn, judged_at) = latest.unzip();
    turns.iter().any(|turn| match turn.outcomes().next() {
        // A turn that it covered has been undone or put back since.
        Some((ended_at, _)) => {
            let flips = undos_of(turns, turn).filter(|(id, _)| Some(*id) > judged_at).count();
            Some(turn.index) != latest_turn && Some(ended_at) < judged_at && flips % 2 == 1
        }
        // A run died after it, and had begun to write.
        None => turn.items.iter().fold(false, |has_written, item| match &item.body {
            Body::Call(call) if matches!(call.summary.kind, ToolKind::Edit | ToolKind::Execute) => {
                Some(item.id) > judged_at
            }
            Body::Undo(undo) => has_written && !undo.undone,
            _ => has_written,
        }),
    })
}

/// Each undo and redo of `turn`, with its item's id.
fn undos_of<'a>(turns: &'a [Turn], turn: &Turn) -> impl Iterator<Item = (usize, &'a UndoRecord)> + use<'a> {
    let stored = turn.outcomes().next().and_then(|(_, outcome)| outcome.checkpoint);
    let checkpoint = turn.checkpoint.map(|checkpoint| checkpoint.id).or(stored);
    let later = if checkpoint.is_some() { &turns[turn.index..] } else { &[] };
    later.iter().flat_map(|turn| &turn.items).filter_map(move |item| match &item.body {
        Body::Undo(undo) if Some(undo.checkpoint) == checkpoint => Some((item.id, undo)),
        _ => None,
    })
}
