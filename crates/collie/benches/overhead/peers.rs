//! The same task of 20 shell steps on Collie and on three other agents.

use crate::harness::Harness::{self, ClaudeCode, Codex, Collie, Pi};
use crate::harness::Timing;
use crate::{median, repository, within};

const HARNESSES: [Harness; 4] = [Collie, Codex, ClaudeCode, Pi];
const STEPS: usize = 20;
const ROUNDS: usize = 5;

pub fn run() -> bool {
    let homes = HARNESSES.map(|_| repository(10));
    // The first round only warms each home.
    let rounds: Vec<[Timing; 4]> =
        (0..=ROUNDS).map(|_| std::array::from_fn(|at| HARNESSES[at].time(&homes[at], STEPS))).collect();
    let column = |figure: fn(&Timing) -> f64| -> [f64; 4] {
        std::array::from_fn(|at| median(rounds[1..].iter().map(|round| figure(&round[at]))))
    };
    let (start, step) = (column(|run| run.first_request), column(|run| median(run.steps.iter().copied())));
    let (whole, bytes) = (column(|run| run.whole), column(|run| run.first_request_bytes));
    let memory: [f64; 4] = std::array::from_fn(|at| HARNESSES[at].peak_memory(&homes[at], STEPS));

    println!(
        "\n| | Start to first request | A step | Whole task | Peak memory | First request |\n|---|---|---|---|---|---|"
    );
    for (at, name) in ["Collie", "Codex", "Claude Code", "Pi"].iter().enumerate() {
        println!(
            "| {name} | {:.1} ms | {:.1} ms | {:.0} ms | {:.0} MB | {} B |",
            start[at], step[at], whole[at], memory[at], bytes[at]
        );
    }
    let to_best = |figures: [f64; 4]| figures[0] / figures[1..].iter().copied().fold(f64::MAX, f64::min);
    within("start to first request, over the best peer's", to_best(start), 1.0 / 8.0)
        & within("whole task, over the best peer's", to_best(whole), 0.2)
        & within("peak memory, over the best peer's", to_best(memory), 0.2)
        & within("first request, over Pi's", bytes[0] / bytes[3], 1.0)
}
