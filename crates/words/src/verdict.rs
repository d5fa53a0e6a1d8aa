//! What a run amounts to.

use anstyle::Style;
use collie_protocol::text::{count, label, plain};
use collie_protocol::{Billing, FileStat, HunkRecord, Receipt, Stop, Verdict};

use crate::{CYAN, DIM, GREEN, RED, YELLOW, figures, named, paint, phrase, word};

const MAX_FILES: usize = 30;
const MAX_OUTPUT_LINES: usize = 20;

pub fn error(message: &str) -> String {
    format!("{} {}", paint(RED.bold(), word("label-error")), plain(message))
}

/// Why the work ended, unless it was simply done.
pub fn stop(receipt: &Receipt) -> Option<String> {
    Some(match receipt.stop {
        Stop::Done => return None,
        Stop::Error => error(&receipt.error),
        Stop::Blocked if receipt.error.is_empty() => paint(YELLOW, word("ended-blocked")),
        Stop::Blocked => paint(YELLOW, phrase!("ended-by-hook", cause = label(&receipt.error))),
        Stop::Cancelled => paint(YELLOW, word("stop-cancelled")),
        Stop::Suspended => paint(YELLOW, &receipt.error),
        Stop::Budget | Stop::MaxTurns | Stop::Stuck => {
            paint(YELLOW, phrase!("ended-stopped", cause = &receipt.error))
        }
    })
}

pub fn outcome(
    verdict: Verdict,
    reason: &str,
    files: &[FileStat],
    hunks: &[HunkRecord],
    check_output: Option<&str>,
) -> Vec<String> {
    let output = check_output.filter(|_| is_explained_by_output(verdict));
    let output: Vec<&str> = output.unwrap_or_default().trim_end().lines().collect();
    let last_of_output = output[output.len().saturating_sub(MAX_OUTPUT_LINES)..].iter();
    let mut lines: Vec<String> = last_of_output.map(|line| paint(DIM, format!("  │ {line}"))).collect();
    lines.extend(diffstat(files));
    lines.extend(crate::hunks::briefly(hunks));
    lines.push(phrase!("outcome", verdict = badge(verdict), reason = label(reason)));
    lines
}

/// For the other verdicts, what there is to read is the change.
pub fn is_explained_by_output(verdict: Verdict) -> bool {
    matches!(verdict, Verdict::Failed | Verdict::Unproven)
}

pub fn badge(verdict: Verdict) -> String {
    let (style, mark) = look(verdict);
    paint(style.bold(), format!("{mark} {}", named("verdict", verdict)))
}

pub fn look(verdict: Verdict) -> (Style, char) {
    match verdict {
        Verdict::Verified => (GREEN, '✓'),
        Verdict::Failed => (RED, '✗'),
        Verdict::TestsChanged | Verdict::Suspect => (YELLOW, '!'),
        Verdict::Unbroken => (CYAN, '~'),
        Verdict::Unproven => (YELLOW, '?'),
        Verdict::Unchanged => (Style::new(), '='),
    }
}

pub fn diffstat(files: &[FileStat]) -> Vec<String> {
    let shown = &files[..files.len().min(MAX_FILES)];
    let width = shown.iter().map(|file| file.path.chars().count()).max().unwrap_or(0).min(60);
    let lines = shown.iter().map(|file| {
        let size = match file.binary {
            true => paint(DIM, word("diff-binary")),
            false => format!(
                "{} {}",
                paint(GREEN, format!("+{}", file.added)),
                paint(RED, format!("-{}", file.removed))
            ),
        };
        format!("  {:width$}  {size}", label(&file.path))
    });
    let more = (files.len() > MAX_FILES)
        .then(|| paint(DIM, format!("  {}", phrase!("diff-more-files", count = files.len() - MAX_FILES))));
    lines.chain(more).collect()
}

pub fn spending(receipt: &Receipt) -> String {
    let mut parts = vec![count(usize::try_from(receipt.turns).unwrap_or(usize::MAX), "turn")];
    if receipt.total_tokens > 0 {
        let about = if receipt.usage_estimated { "about " } else { "" };
        let prompt = receipt.total_tokens.saturating_sub(receipt.output_tokens).max(1);
        let cached = (receipt.cache_read > 0)
            .then(|| format!(" ({:.0}% cached)", 100.0 * receipt.cache_read as f64 / prompt as f64));
        parts.push(format!(
            "{about}{} tokens{}",
            figures::tokens(receipt.total_tokens),
            cached.unwrap_or_default()
        ));
        match receipt.cost_usd {
            Some(cost) if cost.micros > 0 => parts.push(cost.to_string()),
            None if receipt.billing != Billing::Local => parts.push("cost unknown".into()),
            _ => {}
        }
    }
    parts.push(figures::duration(receipt.wall_ms));
    parts.join(" · ")
}
