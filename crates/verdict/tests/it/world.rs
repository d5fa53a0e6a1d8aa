//! A made-up project, which answers whatever the decision asks to see.

use std::collections::BTreeMap;
use std::sync::Arc;

use collie_protocol::CheckSource;
use collie_verdict::{
    CheckEvidence, Decision, Evidence, Role, Run, Sides, SpecialCase, Status, Step, StepTests, Want, decide,
    wanted,
};

/// A run in a few words. Steps are parted by ` && `, and tests by `, `.
///
/// `+a` passes, `-a` fails, `~a` is skipped, and `!a` is a file that does not load. `exit=N` sets the status,
/// `says=X` is a line of output, and `hangs`, `stops`, `unfinished`, `empty` and `here` mean what they say.
pub fn run(text: &str) -> Run {
    let mut run = Run::default();
    for (index, text) in text.split(" && ").enumerate() {
        let mut step = Step { name: format!("step {}", index + 1), ..Step::default() };
        let (mut counts, mut exit) = (None::<StepTests>, None);
        for word in text.split(", ") {
            let mut count = |add: fn(&mut StepTests)| {
                add(counts.get_or_insert(StepTests { finished: true, ..StepTests::default() }));
            };
            let mut test = |status| _ = run.tests.insert(word[1..].into(), status);
            match word.split_at(1) {
                ("+", _) => _ = (count(|tests| tests.passed += 1), test(Status::Passed)),
                ("-", _) => _ = (count(|tests| tests.failed += 1), test(Status::Failed)),
                ("~", _) => _ = (count(|tests| tests.skipped += 1), test(Status::Skipped)),
                ("!", file) => _ = (count(|tests| tests.unloadable += 1), run.unloadable.insert(file.into())),
                _ => match word.split_once('=').unwrap_or((word, "")) {
                    ("exit", status) => exit = status.parse().ok(),
                    ("says", line) => *step.complaints.entry(line.into()).or_default() += 1,
                    ("hangs", _) => (step.timed_out, exit) = (true, Some(124)),
                    ("stops", _) => step.may_stop_early = true,
                    ("unfinished", _) => count(|tests| tests.finished = false),
                    ("empty", _) => count(|_| {}),
                    ("here", _) => run.is_in_place = true,
                    _ => panic!("what is `{word}`?"),
                },
            }
        }
        step.tests = counts;
        step.exit = exit.unwrap_or(step.names_a_failure().into());
        run.steps.push(step);
    }
    run
}

#[derive(Debug, Clone)]
pub struct Check {
    pub seen: CheckEvidence,
    pub sides: Sides,
    pub runs: BTreeMap<Role, Run>,
    pub special_cases: Vec<SpecialCase>,
}

impl Check {
    /// The project's check, on a change to one source file.
    pub fn new(start: &str, end: &str) -> Self {
        let source = vec!["calc.py".to_owned()];
        let sides = Sides { subjects: source.clone(), source, ..Sides::default() };
        let check = Self {
            seen: CheckEvidence::new("test", "", CheckSource::Project),
            sides,
            runs: BTreeMap::new(),
            special_cases: Vec::new(),
        };
        check.on(Role::Start, start).on(Role::Final, end)
    }

    pub fn reproduction(before: &str, end: &str) -> Self {
        let seen = CheckEvidence::new("repro", "", CheckSource::Model);
        Self { seen, ..Self::new(before, end) }.on(Role::Before, before)
    }

    pub fn named(mut self) -> Self {
        (self.seen.source, self.seen.is_named) = (CheckSource::User, true);
        self
    }

    pub fn on(mut self, role: Role, text: &str) -> Self {
        self.runs.insert(role, run(text));
        self
    }

    /// The tests were edited too, and the starting ones give `judged` on the final source.
    pub fn edited(mut self, judged: &str) -> Self {
        self.sides.tests = vec!["test_calc.py".into()];
        self.on(Role::Judged, judged)
    }

    /// The edit adds tests, which give `before` on the starting source.
    pub fn adding(mut self, before: &str) -> Self {
        (self.sides.adds_tests, self.sides.asserts) = (true, true);
        self.on(Role::Before, before)
    }

    pub fn with(mut self, change: impl FnOnce(&mut Sides)) -> Self {
        change(&mut self.sides);
        self
    }

    /// Unless told otherwise, a tree gives the same result again and elsewhere, and ruined code does not load.
    fn observe(&self, role: Role) -> Run {
        let role = if role == Role::Mended { Role::Control } else { role };
        let alike = match role {
            Role::Control => Role::Final,
            Role::StartAgain => Role::Start,
            Role::BeforeAgain => Role::Before,
            role => role,
        };
        match (self.runs.get(&role), self.runs.get(&alike)) {
            (Some(run), _) => Run { is_in_place: run.is_in_place || role == Role::Final, ..run.clone() },
            (None, Some(run)) => Run { is_in_place: false, ..run.clone() },
            (None, None) if role == Role::Broken => run("!calc.py"),
            (None, None) => panic!("{role:?} was asked for, and should not have been"),
        }
    }
}

#[derive(Debug, Clone)]
pub struct World {
    pub evidence: Evidence,
    pub checks: Vec<Check>,
}

impl From<Check> for World {
    fn from(check: Check) -> Self {
        Self::of(vec![check])
    }
}

impl World {
    pub fn of(checks: Vec<Check>) -> Self {
        let mut evidence = Evidence::default();
        evidence.change.paths = vec!["calc.py".into()];
        Self { evidence, checks }
    }

    pub fn with(mut self, change: impl FnOnce(&mut Evidence)) -> Self {
        change(&mut self.evidence);
        self
    }

    /// The evidence once nothing more is wanted, and the runs that it took.
    pub fn observe(&self) -> (Evidence, Vec<Role>) {
        let (mut evidence, mut runs) = (self.evidence.clone(), Vec::new());
        evidence.checks = self.checks.iter().map(|check| check.seen.clone()).collect();
        while let Some(next) = wanted(&evidence) {
            let (check, seen) = (&self.checks[next.check], &mut evidence.checks[next.check]);
            let was_known = match next.want {
                Want::Sides => seen.sides.replace(check.sides.clone()).is_some(),
                Want::SpecialCases => seen.special_cases.replace(check.special_cases.clone()).is_some(),
                Want::Run(role) => {
                    runs.push(role);
                    seen.runs.insert(role, Arc::new(check.observe(role))).is_some()
                }
            };
            assert!(!was_known, "{next:?} was asked for twice");
        }
        (evidence, runs)
    }

    pub fn decide(&self) -> Decision {
        decide(&self.observe().0)
    }
}
