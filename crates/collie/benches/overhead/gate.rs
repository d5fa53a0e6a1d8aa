//! The gate's own time: all of `collie verify`, less the checks that it runs.

use std::process::Command;
use std::time::Instant;

use crate::harness::collie_binary;
use crate::{median, repository, within};

const ROUNDS: usize = 11;
const CHECK: &str = "grep -q fixed src/part0/unit0.py";

pub fn run() -> bool {
    at_size(5_000) & at_size(50_000)
}

fn at_size(files: usize) -> bool {
    let home = repository(files);
    let round = |round: usize| {
        home.write("src/part0/unit0.py", format!("VALUE = 'fixed {round}'\n"));
        let git = timed(home.command("git").arg("status"));
        // It runs on the final tree, twice on the starting one, and once as a control.
        let checks = 4.0 * timed(home.command("bash").args(["-c", CHECK]));
        (git, timed(home.command(collie_binary()).args(["verify", "--check", CHECK])) - checks)
    };
    let (_, cold) = round(0);
    let rounds: Vec<(f64, f64)> = (1..=ROUNDS).map(round).collect();
    let (git, gate) =
        (median(rounds.iter().map(|round| round.0)), median(rounds.iter().map(|round| round.1)));
    println!(
        "\nAt {files} files, git status takes {git:.0} ms, and the gate {gate:.0} ms ({cold:.0} ms the first time)."
    );
    within("the gate's milliseconds, against twice git status plus 50", gate, 2.0 * git + 50.0)
}

fn timed(command: &mut Command) -> f64 {
    let started = Instant::now();
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    started.elapsed().as_secs_f64() * 1e3
}
