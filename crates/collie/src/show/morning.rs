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
    let left_out = report.left_out();
    section("Needs you", YELLOW, "•", report.yours.clone());
    more(left_out.yours);
    section("Ready", CYAN, "→", report.ready.clone());
    more(left_out.ready);
    section("Today", DIM, "·", report.today.iter().map(|it| titled(format!("{} ({})", it.title, it.detail))));
    section("Done", GREEN, "✓", report.wins.clone());
    more(left_out.wins);
    let projects = report.projects.iter().map(|it| format!("{}: {}", it.project, it.line));
    section("Projects", DIM, "·", projects.map(titled));
    let reads = report.reads.iter().cloned();
    section(
        "To read",
        DIM,
        "·",
        reads.map(|it| Item { detail: it.why_you_care, link: it.link, ..titled(it.title) }),
    );

    let gaps = report.sources.iter().filter(|source| source.status != Health::Ok);
    let gaps = gaps.map(|source| format!("{}: {}", source.label(), source.reason));
    section("Gaps", YELLOW, "!", gaps.chain(report.provenance.notes.clone()).map(titled));
}

fn titled(title: String) -> Item {
    Item { title, ..Item::default() }
}

fn more(count: usize) {
    if count > 0 {
        out(&format!("    {}", paint(DIM, format!("and {count} more"))));
    }
}

fn section(heading: &str, style: Style, mark: &str, items: impl IntoIterator<Item = Item>) {
    for (index, Item { title, detail, link, .. }) in items.into_iter().enumerate() {
        if index == 0 {
            out(&format!("\n{}", paint(BOLD, heading)));
        }
        out(&format!("  {} {}", paint(style, mark), plain(&title)));
        for line in [Some(detail), link].into_iter().flatten().filter(|line| !line.is_empty()) {
            out(&format!("    {}", paint(DIM, line)));
        }
    }
}
