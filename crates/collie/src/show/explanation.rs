//! Why a verdict was given: each file's side, each run with its output, each hunk, and each claim.

use collie_protocol::text::{label, one_line, plain};
use collie_protocol::{
    Claim, ClaimKind, ClaimRun, ClaimStatus, ExplainedFile, ExplainedRun, Explanation, Ground, HunkRecord,
    StepRecord,
};
use collie_words::hunks::{style, table};
use collie_words::named;
use collie_words::steps::role;

use super::{BOLD, DIM, GREEN, RED, figures, out, paint};

/// Of a step that passed, the summary at its end is enough.
const PASSING_LINES: usize = 6;

pub fn explanation(Explanation { files, runs, .. }: &Explanation, hunks: &[HunkRecord], claims: &[Claim]) {
    let width = files.iter().map(|file| file.path.chars().count()).max().unwrap_or(0).min(60);
    section("Files", files.iter().map(|file| file_line(file, width)));
    section("Runs", runs.iter().enumerate().flat_map(|(index, run)| run_lines(index + 1, run)));
    section("Hunks", hunk_lines(hunks));
    section("Claims", claims.iter().map(|claim| claim_line(claim, runs)));
}

fn section(title: &str, lines: impl Iterator<Item = String>) {
    let lines: Vec<String> = lines.collect();
    if !lines.is_empty() {
        out(&format!("{}\n{}\n", paint(BOLD, title), lines.join("\n")));
    }
}

fn file_line(ExplainedFile { path, side, ground }: &ExplainedFile, width: usize) -> String {
    let why = match ground {
        Ground::Declared => ".collie/checks.toml says so",
        Ground::HoldsTests => "the runner found tests in it",
        Ground::PartOfCheck => "the check runs it or names it",
        Ground::UsedByTests => "only tests use it",
        Ground::Name => "by its name",
        Ground::Content => "split by its content",
        Ground::Default => "",
    };
    let line = format!("  {side:6}  {:width$}", label(path));
    if why.is_empty() { line.trim_end().into() } else { format!("{line}  {}", paint(DIM, why)) }
}

fn run_lines(number: usize, run: &ExplainedRun) -> Vec<String> {
    let ExplainedRun { command, dir, on, place, result, steps, .. } = run;
    let outcome = figures::check_result(result);
    let folder = if dir.is_empty() { String::new() } else { format!(" in {}", label(dir)) };
    let details =
        format!("{}{folder} · {place} · {}", one_line(command, 100), figures::duration(result.wall_ms));
    let mut lines =
        vec![format!("  {number}. {} {outcome} {}", role(*on), paint(DIM, format!("· {details}")))];
    for StepRecord { command, exit, output } in steps {
        if steps.len() > 1 {
            lines.push(format!(
                "     $ {} {}",
                plain(&one_line(command, 100)),
                paint(DIM, format!("exit {exit}"))
            ));
        }
        let printed: Vec<&str> = output.trim_matches('\n').lines().collect();
        let has_passed = *exit == 0 && (result.passed || steps.len() > 1);
        let hidden = if has_passed { printed.len().saturating_sub(PASSING_LINES) } else { 0 };
        lines.extend((hidden > 0).then(|| paint(DIM, "     │ …")));
        lines.extend(printed[hidden..].iter().map(|line| paint(DIM, format!("     │ {line}").trim_end())));
    }
    lines
}

fn hunk_lines(hunks: &[HunkRecord]) -> impl Iterator<Item = String> {
    let describe = |hunk: &HunkRecord| {
        let tests = hunk.tests.iter().map(|test| format!("\n     {}", paint(DIM, label(test))));
        paint(style(hunk.status), named("hunk", hunk.status)) + &tests.collect::<String>()
    };
    table(&Vec::from_iter(hunks), describe).into_iter().map(|line| format!("  {line}"))
}

fn claim_line(claim: &Claim, runs: &[ExplainedRun]) -> String {
    let statement = match claim.kind {
        ClaimKind::NamedCheckPasses => "The named check passes",
        ClaimKind::NothingBroke => "Nothing that passed at the start now fails",
        ClaimKind::TestsHideNothing => "No edit to the tests hides anything",
        ClaimKind::SourceIgnoresRunner => "The source does not recognise its test runner",
        ClaimKind::CheckIsSound => "The check's result can be trusted",
        ClaimKind::FailuresAreOld => "Any failure is old, and keeps nothing from running",
        ClaimKind::RedToGreen => "Something fails without the change and passes with it",
        ClaimKind::ReachesChange => "A check reaches the change",
        ClaimKind::SourceIsGeneral => "The source does not special-case the tests",
        ClaimKind::EveryHunkRuns => "A test runs every hunk",
    };
    let status = match claim.status {
        ClaimStatus::Held => paint(GREEN, "✓ held       "),
        ClaimStatus::Broken => paint(RED, "✗ broken     "),
        ClaimStatus::NotChecked => paint(DIM, "- not checked"),
    };
    let shows = |run: &ExplainedRun| {
        let is_it = |ClaimRun { command, dir, on }: &ClaimRun| {
            (command, dir, on) == (&run.command, &run.dir, &run.on)
        };
        claim.runs.iter().any(is_it)
    };
    let numbers: Vec<String> = runs
        .iter()
        .enumerate()
        .filter(|(_, run)| shows(run))
        .map(|(index, _)| (index + 1).to_string())
        .collect();
    let shown_by = match numbers.len() {
        0 => String::new(),
        1 => paint(DIM, format!(" (run {})", numbers.concat())),
        _ => paint(DIM, format!(" (runs {})", numbers.join(", "))),
    };
    format!("  {status}  {statement}{shown_by}")
}
