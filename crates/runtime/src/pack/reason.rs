//! Says why the winner won, or why there is none.

use collie_protocol::Verdict;
use collie_protocol::text::{count, some_of};
use strum::VariantNames;

use super::Attempt;
use super::rank::{Entrant, NewTest, Win, WonBy};

pub(super) fn of_win(win: Win, entrants: &[Entrant], tests: &[NewTest]) -> String {
    let own = entrants[win.winner];
    let (next, its) = win.runner_up.map_or((0, own), |at| (at, entrants[at]));
    let rival = format!("attempt {}", next + 1);
    let why = match win.by {
        WonBy::Verdict => format!("on its verdict: it is the only {} attempt that can win", own.verdict),
        WonBy::Tests => {
            let sets_apart =
                |test: &&NewTest| test.counts_against.contains(&next) && test.passed_by.contains(&win.winner);
            let mut names: Vec<&str> =
                tests.iter().filter(sets_apart).map(|test| test.name.as_str()).collect();
            names.sort_unstable();
            names.dedup();
            match names.as_slice() {
                [] => format!("on tests: it fails fewer than {rival}"),
                names => format!("on tests: unlike {rival}, it passes {}", some_of(names)),
            }
        }
        WonBy::Hunks => format!(
            "on proven hunks: it leaves {} unproven, and {rival} leaves {}",
            own.hunks_not_proven, its.hunks_not_proven
        ),
        WonBy::Size => {
            let size = |it: Entrant| {
                format!("{} in {}", count(it.lines_changed, "line"), count(it.files_changed, "file"))
            };
            format!("on size: {}, against {} for {rival}, whose evidence is as good", size(own), size(its))
        }
        WonBy::Order => format!("as the earlier one: {rival} has as good evidence, and the same size"),
    };
    let proof = if own.verdict == Verdict::Verified { "" } else { "No attempt was verified. " };
    let alike = entrants.iter().filter(|it| it.verdict == own.verdict).count();
    let doubtful = tests.iter().filter(|test| !test.is_borne_out() && test.failed_by.contains(&win.winner));
    let doubt = match doubtful.map(|test| test.name.as_str()).collect::<Vec<_>>().as_slice() {
        [] => String::new(),
        names => format!(" It fails {}, which no attempt but the author passes.", some_of(names)),
    };
    format!(
        "{proof}Attempt {} wins {why}.{doubt} {alike} of {} {}.",
        win.winner + 1,
        entrants.len(),
        own.verdict
    )
}

pub(super) fn of_no_win(attempts: &[Attempt]) -> String {
    let with =
        |verdict: Verdict| attempts.iter().filter(|attempt| attempt.receipt.verdict == verdict).count();
    let verdicts =
        Verdict::VARIANTS.iter().flat_map(|name| name.parse()).map(|verdict| (with(verdict), verdict));
    let tally: Vec<String> = verdicts
        .filter(|(count, _)| *count > 0)
        .map(|(count, verdict)| format!("{count} {verdict}"))
        .collect();
    format!("No attempt made a verified change ({}), so nothing was changed.", tally.join(", "))
}
