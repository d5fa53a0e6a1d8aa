//! A verification as a summary for a pull request. Names and output come from the change under review,
//! so none of them may be read as markup.

use collie_protocol::text::{count, label, plain};
use collie_protocol::{Guarded, HunkRecord, RunRecord};
use collie_runtime::verify::Verification;
use collie_words::hunks::{self, not_proven, standing};
use collie_words::verdict::is_explained_by_output;

use super::{figures, summary};

const MAX_FILES: usize = 100;
const MAX_HUNKS: usize = 20;

pub fn markdown(verification: &Verification) -> String {
    let Verification { verdict, reason, check, diffstat, check_output, .. } = verification;
    let mut parts = vec![format!("### {} Collie: `{verdict}`", summary::look(*verdict).1), escaped(reason)];
    // Where a changed file is kept is a path on this machine, and of no use to the summary's readers.
    let guarded = verification.guarded.iter().map(|report| Guarded { kept: None, ..report.clone() });
    parts.extend(guarded.map(|report| format!("**Warning:** {}.", escaped(&report.to_string()))));
    if let Some(check) = check {
        let row = |when: &str, run: &Option<RunRecord>| {
            let run = run.as_ref()?;
            let result = figures::check_result(run);
            let tree = collie_protocol::text::head(&run.tree, 12);
            Some(format!("\n| {when} | {} {result} | `{tree}` |", if run.passed { "✓" } else { "✗" }))
        };
        let rows: String =
            [row("Before", &check.before), row("After", &check.after)].into_iter().flatten().collect();
        parts.extend([fenced(&check.command), format!("| | Result | Tree |\n|---|---|---|{rows}")]);
    }
    parts.extend(reach(&verification.hunks));
    if !diffstat.is_empty() {
        let files = diffstat
            .iter()
            .take(MAX_FILES)
            .map(|file| format!("- {} (+{} −{})\n", escaped(&file.path), file.added, file.removed));
        parts.push(folded(&format!("{} changed", count(diffstat.len(), "file")), &files.collect::<String>()));
    }
    if let Some(output) = check_output.as_ref().filter(|_| is_explained_by_output(*verdict)) {
        parts.push(folded("Output", &fenced(output)));
    }
    parts.join("\n\n")
}

/// The hunks in sum, and those that a reviewer cannot leave to the tests.
fn reach(all: &[HunkRecord]) -> Option<String> {
    let (mut text, left) = (hunks::summary(all)? + "\n", not_proven(all));
    for hunk in left.iter().take(MAX_HUNKS) {
        text += &format!("\n- {}: {}", escaped(&hunk.place()), escaped(&standing(hunk)));
    }
    if left.len() > MAX_HUNKS {
        text += &format!("\n- and {} more", left.len() - MAX_HUNKS);
    }
    Some(text.trim_end().into())
}

fn folded(title: &str, body: &str) -> String {
    format!("<details><summary>{title}</summary>\n\n{}\n\n</details>", body.trim_end())
}

pub(super) fn fenced(text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}text\n{}\n{fence}", plain(text.trim_end()))
}

fn escaped(text: &str) -> String {
    let escape = |c: char| match c {
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '#' | '~' | '&' | '!' | '@' => {
            format!("\\{c}")
        }
        c => c.to_string(),
    };
    label(text).chars().map(escape).collect()
}
