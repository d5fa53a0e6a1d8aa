//! Picks the winner from what the attempts showed, given as data.

use collie_protocol::{Stop, Verdict};
use serde::Serialize;

#[derive(Debug, Clone, Copy)]
pub(super) struct Entrant {
    pub verdict: Verdict,
    pub stop: Stop,
    /// The project's own tests that fail on its final files.
    pub still_failing: usize,
    pub hunks_not_proven: usize,
    pub lines_changed: usize,
    pub files_changed: usize,
}

/// A test that one contender wrote, and how the contenders fared. Any that is in neither list could not run it.
#[derive(Debug, Clone, Serialize)]
pub struct NewTest {
    pub name: String,
    pub author: usize,
    /// Its author is among them.
    pub passed_by: Vec<usize>,
    pub failed_by: Vec<usize>,
    /// Those whose rank it lowers. [`weigh`] fills this in.
    pub counts_against: Vec<usize>,
}

/// What put the winner ahead of the next best.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum WonBy {
    Verdict,
    Tests,
    Hunks,
    Size,
    Order,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Win {
    pub winner: usize,
    pub runner_up: Option<usize>,
    pub by: WonBy,
}

/// The attempts with the best verdict that can win.
pub(super) fn contenders(entrants: &[Entrant]) -> Vec<usize> {
    let those = |may_win: fn(&Entrant) -> bool| -> Vec<usize> {
        (0..entrants.len()).filter(|at| may_win(&entrants[*at])).collect()
    };
    let verified = those(|it| it.verdict == Verdict::Verified && it.stop != Stop::Blocked);
    if verified.is_empty() {
        those(|it| it.verdict == Verdict::Unbroken && it.stop == Stop::Done)
    } else {
        verified
    }
}

/// Decides whom each test counts against. A model wrote it, so it may be wrong, or tied to its author's own code.
pub(super) fn weigh(tests: &mut [NewTest], contenders: &[usize]) {
    let against = |test: &NewTest| -> Vec<usize> {
        let is_outvoted = tests
            .iter()
            .any(|other| other.contradicts(test) && other.passed_by.len() >= test.passed_by.len());
        if !test.is_borne_out() || is_outvoted {
            return Vec::new();
        }
        // Names that most attempts chose alike are likely the task's own.
        let should_run = test.passed_by.len() * 2 > contenders.len();
        let misses = |at: &usize| test.failed_by.contains(at) || (should_run && !test.passed_by.contains(at));
        contenders.iter().copied().filter(misses).collect()
    };
    let weighed: Vec<Vec<usize>> = tests.iter().map(against).collect();
    tests.iter_mut().zip(weighed).for_each(|(test, against)| test.counts_against = against);
}

impl NewTest {
    /// With only its author behind it, a test that shows a gap in another's fix looks just like a wrong one.
    pub(super) fn is_borne_out(&self) -> bool {
        self.passed_by.len() > 1
    }

    /// Each author fails the other's test, and no attempt shows that both can be passed.
    fn contradicts(&self, other: &Self) -> bool {
        self.failed_by.contains(&other.author)
            && other.failed_by.contains(&self.author)
            && self.passed_by.iter().all(|at| !other.passed_by.contains(at))
    }
}

/// The project's tests that the attempt `at` fails, and the new ones that count against it.
fn tests_missed(entrants: &[Entrant], tests: &[NewTest], at: usize) -> usize {
    entrants[at].still_failing + tests.iter().filter(|test| test.counts_against.contains(&at)).count()
}

/// `tests` have been weighed. Hunks rank by those left unproven, since a change in more pieces is no better.
pub(super) fn pick(entrants: &[Entrant], tests: &[NewTest]) -> Option<Win> {
    let score = |at: usize| {
        let Entrant { hunks_not_proven, lines_changed, files_changed, .. } = entrants[at];
        [
            (WonBy::Tests, tests_missed(entrants, tests, at)),
            (WonBy::Hunks, hunks_not_proven),
            (WonBy::Size, lines_changed),
            (WonBy::Size, files_changed),
        ]
    };
    let mut ranked = contenders(entrants);
    ranked.sort_by_key(|at| score(*at).map(|(_, cost)| cost));
    let (winner, runner_up) = (*ranked.first()?, ranked.get(1).copied());
    let by = runner_up.map_or(WonBy::Verdict, |next| {
        let first_difference = score(winner).into_iter().zip(score(next)).find(|(own, its)| own != its);
        first_difference.map_or(WonBy::Order, |((by, _), _)| by)
    });
    Some(Win { winner, runner_up, by })
}

#[cfg(test)]
mod tests {
    use collie_protocol::Verdict::{Failed, Suspect, TestsChanged, Unbroken, Unchanged, Verified};

    use super::*;

    fn entrant(verdict: Verdict, lines_changed: usize) -> Entrant {
        Entrant {
            verdict,
            stop: Stop::Done,
            still_failing: 0,
            hunks_not_proven: 0,
            lines_changed,
            files_changed: 1,
        }
    }

    fn win(entrants: &[Entrant]) -> Option<(usize, WonBy)> {
        pick(entrants, &[]).map(|win| (win.winner, win.by))
    }

    /// Each word is a test, with a mark for each attempt: `A` its author, `+` passed, `-` failed, `?` could not run.
    /// The attempts are verified, and each is larger than the one before.
    fn win_with(table: &str) -> (usize, WonBy) {
        let test = |marks: &str| {
            let with = |wanted: &[char]| marks.match_indices(wanted).map(|(at, _)| at).collect();
            let (author, passed_by, failed_by) = (marks.find('A').unwrap(), with(&['A', '+']), with(&['-']));
            NewTest { name: marks.into(), author, passed_by, failed_by, counts_against: Vec::new() }
        };
        let mut tests: Vec<NewTest> = table.split(' ').map(test).collect();
        let entrants: Vec<Entrant> = (0..tests[0].name.len()).map(|size| entrant(Verified, size)).collect();
        weigh(&mut tests, &contenders(&entrants));
        pick(&entrants, &tests).map(|win| (win.winner, win.by)).unwrap()
    }

    #[test]
    fn the_verdict_comes_first_then_tests_then_hunks_then_size() {
        let (small, large) = (entrant(Verified, 1), entrant(Verified, 9));
        let untested = |entrant| Entrant { hunks_not_proven: 1, ..entrant };
        let failing = |entrant| Entrant { still_failing: 1, ..entrant };
        for (entrants, expected) in [
            ([entrant(Unbroken, 1), failing(untested(large))], Some((1, WonBy::Verdict))),
            ([failing(small), untested(large)], Some((1, WonBy::Tests))),
            ([untested(small), large], Some((1, WonBy::Hunks))),
            ([large, small], Some((1, WonBy::Size))),
            ([small, small], Some((0, WonBy::Order))),
            ([entrant(Unchanged, 0), entrant(Unbroken, 9)], Some((1, WonBy::Verdict))),
            ([entrant(Unchanged, 0), entrant(Failed, 1)], None),
            ([entrant(Suspect, 1), entrant(TestsChanged, 1)], None),
            (
                [
                    Entrant { stop: Stop::Blocked, ..small },
                    Entrant { stop: Stop::Budget, ..entrant(Unbroken, 1) },
                ],
                None,
            ),
        ] {
            assert_eq!(win(&entrants), expected, "{entrants:?}");
        }
    }

    #[test]
    fn a_test_that_exposes_an_incomplete_fix_counts() {
        for (case, table, winner) in [
            ("another attempt passes it", "A++ -A+", 1),
            ("most attempts miss the case", "A++++ ---A+", 3),
            ("only one attempt mends both halves", "A-+ -A+", 2),
            ("one lacks a name that the others all have", "?A+", 1),
            ("the wrong attempt wrote more tests", "A-- A-- A-- -A+", 1),
            ("so did the wrong minority", "A+--- A+--- +A--- --A++", 2),
        ] {
            assert_eq!(win_with(table).0, winner, "{case}");
        }
        assert_eq!(win_with("A+- -A+").1, WonBy::Tests);
    }

    #[test]
    fn a_test_that_is_wrong_or_tied_to_its_author_decides_nothing() {
        for (case, table) in [
            ("only its author passes it", "A++ +A+ --A"),
            ("its only rival fails it", "A+ -A"),
            ("it needs its author's helper", "A++ ??A"),
            ("so it does between two", "A+ ?A"),
            ("half happen to share the helper", "??A+"),
            ("two contradict each other, one at more length", "A- -A -A"),
            ("so do two pairs", "A+-- --A+ --+A"),
        ] {
            assert_eq!(win_with(table), (0, WonBy::Size), "{case}");
        }
    }
}
