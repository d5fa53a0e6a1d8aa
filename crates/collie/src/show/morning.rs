//! The morning report, for a terminal.

use anstyle::Style;
use collie_morning::{Health, Item, Report};
use collie_protocol::text::plain;

use super::{BOLD, CYAN, DIM, GREEN, YELLOW, out, paint};

pub fn morning_report(report: &Report) {
    out(&paint(DIM, format!("{} · {}", report.greeting, report.date)));
    out(&paint(BOLD, &report.headline));
    if !report.summary.is_empty() {
        out(&plain(&report.summary));
    }
    let items =
        |all: &[Item]| all.iter().map(|it| (it.title.clone(), it.detail.clone(), it.link.clone())).collect();
    let left_out = report.left_out();
    section("Needs you", YELLOW, "•", items(&report.yours));
    more(left_out.yours);
    section("Ready", CYAN, "→", items(&report.ready));
    more(left_out.ready);
    section(
        "Today",
        DIM,
        "·",
        report
            .today
            .iter()
            .map(|it| (format!("{} ({})", it.title, it.detail), String::new(), None))
            .collect(),
    );
    section("Done", GREEN, "✓", items(&report.wins));
    more(left_out.wins);
    section(
        "Projects",
        DIM,
        "·",
        report
            .projects
            .iter()
            .map(|it| (format!("{}: {}", it.project, it.line), String::new(), None))
            .collect(),
    );
    section(
        "To read",
        DIM,
        "·",
        report.reads.iter().map(|it| (it.title.clone(), it.why_you_care.clone(), it.link.clone())).collect(),
    );

    let gaps = report.sources.iter().filter(|source| source.status != Health::Ok);
    let gaps = gaps.map(|source| format!("{}: {}", source.label(), source.reason));
    section(
        "Gaps",
        YELLOW,
        "!",
        gaps.chain(report.provenance.notes.clone()).map(|gap| (gap, String::new(), None)).collect(),
    );
}

fn more(count: usize) {
    if count > 0 {
        out(&format!("    {}", paint(DIM, format!("and {count} more"))));
    }
}

/// Each entry is a title, a detail and a link.
fn section(heading: &str, style: Style, mark: &str, entries: Vec<(String, String, Option<String>)>) {
    if !entries.is_empty() {
        out(&format!("\n{}", paint(BOLD, heading)));
    }
    for (title, detail, link) in entries {
        out(&format!("  {} {}", paint(style, mark), plain(&title)));
        for line in [Some(detail), link].into_iter().flatten().filter(|line| !line.is_empty()) {
            out(&format!("    {}", paint(DIM, line)));
        }
    }
}
