//! How a session's work stands now, given each turn's verdict and what has been undone.

use std::collections::HashSet;

use collie_protocol::{Cause, Receipt, RunRecord, ToolKind, UndoRecord, Verdict};

use crate::{Body, Item, Outcome, Turn};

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
    if latest.receipt.verdict == Verdict::Failed {
        return Some(Verdict::Failed);
    }
    // A later turn takes the files as it finds them, so its verdict says nothing of what an earlier one left wrong.
    let left_wrong = in_force.iter().filter_map(|(turn, id, outcome)| {
        let mut later = in_force.iter().filter(|(_, later, _)| later > id).map(|(.., later)| &later.receipt);
        match turn.can_accept {
            true => (!is_rewritten(outcome, later)).then_some(outcome.receipt.verdict),
            false if is_unchecked(&outcome.receipt) => (!later.any(passed)).then_some(Verdict::Unproven),
            false => unmended_break(&outcome.receipt, later),
        }
    });
    let worst = left_wrong.min_by_key(|verdict| (*verdict != Verdict::Failed, !verdict.needs_review()));
    // A change to prose runs no check, so it says nothing of the code before it.
    let of_code = in_force.iter().filter(|(.., outcome)| outcome.receipt.cause != Some(Cause::OnlyProse));
    let deciding = of_code.max_by_key(|(_, id, _)| *id).map_or(latest, |(.., outcome)| outcome);
    Some(worst.unwrap_or(deciding.receipt.verdict))
}

/// Whatever such a turn broke, later turns are excused for.
fn is_unchecked(turn: &Receipt) -> bool {
    turn.verdict == Verdict::Unproven && turn.check.as_ref().is_none_or(|check| check.after.is_none())
}

fn passed(turn: &Receipt) -> bool {
    turn.check.as_ref().and_then(|check| check.after.as_ref()).is_some_and(|run| run.passed)
}

/// Whether every test file that awaited review has been changed again, with the user's consent.
fn is_rewritten<'a>(doubted: &Outcome, later: impl Iterator<Item = &'a Receipt>) -> bool {
    let rewritten: Vec<&String> =
        later.filter(|it| it.allow_test_changes).flat_map(|it| &it.changed).collect();
    doubted.receipt.verdict == Verdict::TestsChanged
        && !doubted.test_files.is_empty()
        && doubted.test_files.iter().all(|path| rewritten.contains(&path))
}

/// `failed` if what `turn` broke has only been seen broken since, and `unproven` if no later check looked at it.
fn unmended_break<'a>(turn: &Receipt, later: impl Iterator<Item = &'a Receipt>) -> Option<Verdict> {
    let check = turn.check.as_ref().filter(|_| turn.verdict == Verdict::Failed)?;
    let (before, after) = (check.before.as_ref()?, check.after.as_ref()?);
    let failing =
        |run: &RunRecord| run.tests.iter().flat_map(|it| it.failing.clone()).collect::<HashSet<_>>();
    let broken = &failing(after) - &failing(before);
    if broken.is_empty() && !before.passed {
        return None;
    }
    let looks = later.filter_map(|it| it.check.as_ref()).filter(|it| it.command == check.command);
    let looks: Vec<&RunRecord> = looks.filter_map(|it| it.after.as_ref()).collect();
    let shows_mended = |run: &&RunRecord| {
        run.passed || (!broken.is_empty() && run.tests.is_some() && broken.is_disjoint(&failing(run)))
    };
    (!looks.iter().any(shows_mended)).then_some(if looks.is_empty() {
        Verdict::Unproven
    } else {
        Verdict::Failed
    })
}

/// Whether a later turn's verdict covers this turn's change. It does if it was judged from the same starting files,
/// which is how a headless run goes on from one that was not accepted. A turn that ran while this one was undone has
/// the same start too, but covers nothing once this one is put back.
fn is_judged_again(turns: &[Turn], turn: &Turn) -> bool {
    let Some((_, Outcome { receipt, .. })) = turn.judgement() else { return false };
    let later = turns[turn.index + 1..].iter().filter(|it| !it.is_undone);
    let has_same_start = |(id, it): (usize, &Outcome)| {
        it.receipt.start_tree == receipt.start_tree && !has_flipped(turns, turn, Some(id))
    };
    receipt.start_tree.is_some()
        && turn.has_changes()
        && (is_taken_over(turns, turn) || later.filter_map(Turn::judgement).any(has_same_start))
}

/// Whether a later run of the same unattended work has made this turn's change its own, to be undone with it.
fn is_taken_over(turns: &[Turn], turn: &Turn) -> bool {
    let mut later = turns[turn.index + 1..].iter().flat_map(Turn::outcomes);
    later.any(|(id, it)| it.covers_earlier_runs && !has_flipped(turns, turn, Some(id)))
}

/// Whether `turn` has been undone or put back since the item `since`, and left that way.
fn has_flipped(turns: &[Turn], turn: &Turn, since: Option<usize>) -> bool {
    undos_of(turns, turn).filter(|(id, _)| Some(*id) > since).count() % 2 == 1
}

/// Whether the files are no longer those that the latest verdict was about. `latest` is its turn and its item.
fn has_unjudged_change(turns: &[Turn], latest: Option<(usize, usize)>) -> bool {
    let (latest_turn, judged_at) = latest.unzip();
    let keeps_files =
        |item: &Item| matches!(&item.body, Body::Rewind(rewind) if !rewind.kept_files.is_empty());
    if turns.iter().flat_map(|turn| &turn.items).any(|item| Some(item.id) > judged_at && keeps_files(item)) {
        return true;
    }
    turns.iter().any(|turn| match turn.outcomes().next() {
        // A turn that it covered has been undone or put back since.
        Some((ended_at, _)) => {
            Some(turn.index) != latest_turn
                && Some(ended_at) < judged_at
                && has_flipped(turns, turn, judged_at)
        }
        None if is_taken_over(turns, turn) => false,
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
