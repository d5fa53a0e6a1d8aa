//! A comparison: a line for each trial, and a table at the end.

use collie_lab::{Comparison, Ending, Progress, Standing, Trial};
use collie_protocol::text::plain;

use super::{DIM, GREEN, RED, YELLOW, ask, control, figures, live_width, note, paint, progress_line, table};

pub fn progress(progress: &Progress<'_>) {
    let passing = match progress {
        Progress::Vetting(task) => format!("making sure that {task} can be decided"),
        Progress::Starting { number, of, task, harness } => format!("{number}/{of}  {task}  {harness}"),
        Progress::Done { number, of, trial } => {
            clear();
            let spent = format!(
                "{} tokens, {}",
                figures::tokens(trial.usage.total()),
                figures::duration(trial.wall_ms)
            );
            let (task, place) = (plain(&trial.task), paint(DIM, format!("{number}/{of}")));
            return progress_line(&format!(
                "{place}  {task}  {}  {}  {}",
                trial.harness,
                result(trial),
                paint(DIM, spent)
            ));
        }
    };
    if let Some(width) = live_width() {
        clear();
        ask(&paint(DIM, plain(&passing).chars().take(width.saturating_sub(2)).collect::<String>()));
    }
}

pub fn standings(comparison: &Comparison) {
    clear();
    progress_line("");
    let standings = comparison.standings();
    let header = ["HARNESS", "SOLVED", "PASS RATE (95%)", "FALSE DONE", "TOKENS", "CACHED", "COST", "TIME"];
    table(header, standings.iter().map(row), "");
    if standings.iter().any(|standing| standing.usage.estimated) {
        note("~ marks an estimate: the provider reported no usage for some reply");
    }
}

fn row(standing: &Standing) -> [String; 8] {
    let percent = |rate: f64| format!("{:.0}%", rate * 100.0);
    let rate = standing.pass_rate.zip(standing.interval);
    let claims = standing.false_claims.zip(standing.false_claim_rate);
    [
        Some(standing.harness.clone()),
        Some(format!("{}/{}", standing.solved, standing.trials)),
        rate.map(|(rate, [low, high])| format!("{} ({:.0}–{})", percent(rate), low * 100.0, percent(high))),
        claims.map(|(claims, rate)| format!("{claims} ({})", percent(rate))),
        Some(format!(
            "{}{}",
            if standing.usage.estimated { "~" } else { "" },
            figures::tokens(standing.usage.total())
        )),
        standing.cache_rate.map(percent),
        standing.cost_usd.map(|cost| cost.to_string()),
        Some(figures::duration(standing.wall_ms)),
    ]
    .map(|cell| cell.unwrap_or_else(|| "-".into()))
}

fn result(trial: &Trial) -> String {
    match trial.ending {
        Ending::Error => paint(YELLOW, format!("not counted: {}", plain(&trial.detail))),
        _ if trial.solved => paint(GREEN, "solved"),
        _ if trial.is_false_claim() => paint(RED, "not solved, but said done"),
        Ending::Timeout => "not solved: out of time".into(),
        Ending::Limit => "not solved: at its limit".into(),
        _ => "not solved".into(),
    }
}

fn clear() {
    if live_width().is_some() {
        control("\r\x1b[K");
    }
}
