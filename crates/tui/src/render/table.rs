//! A Markdown table, in columns if it fits and as one record to a row if it does not.

use super::markdown::inline;
use collie_words::cells::{width, wrap};
use collie_words::{BOLD, DIM, paint};

pub(super) fn table(lines: &[String], max: usize) -> Vec<String> {
    let is_rule = |line: &str| line.contains('-') && line.chars().all(|c| "|-: ".contains(c));
    // Further down, a row of dashes is data.
    let rows = lines.iter().enumerate().filter(|(index, line)| *index != 1 || !is_rule(line));
    let rows = rows.map(|(index, line)| {
        // A NUL cannot be in the text, so it can stand for an escaped bar meanwhile.
        let line = line.trim().replace("\\|", "\0");
        let line = line.strip_prefix('|').unwrap_or(&line);
        let style = if index == 0 { BOLD } else { anstyle::Style::new() };
        let cells = line.strip_suffix('|').unwrap_or(line).split('|');
        cells
            .map(|cell| {
                inline(&cell.trim().replace('\0', "|"), style).replace(collie_words::cells::GLUE, " ")
            })
            .collect()
    });
    let rows: Vec<Vec<String>> = rows.collect();
    let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
    let widest =
        |column| rows.iter().filter_map(|row| row.get(column)).map(|cell: &String| width(cell)).max();
    let widths: Vec<usize> = (0..columns).map(|column| widest(column).unwrap_or(0)).collect();
    if let [header, records @ ..] = rows.as_slice()
        && !records.is_empty()
        && widths.iter().sum::<usize>() + 2 * columns > max
    {
        let field = |(column, cell): (usize, &String)| {
            wrap(&format!("{}: {cell}", header.get(column).map_or("", String::as_str)), max, "  ")
        };
        let records = records.iter().map(|row| row.iter().enumerate().flat_map(field).collect::<Vec<_>>());
        return records.collect::<Vec<_>>().join(&String::new());
    }
    let padded = |(cell, full): (&String, &usize)| format!("{cell}{}", " ".repeat(full + 2 - width(cell)));
    let mut lines: Vec<String> = rows
        .iter()
        .map(|row| row.iter().zip(&widths).map(padded).collect::<String>().trim_end().into())
        .collect();
    if lines.len() > 1 {
        lines.insert(
            1,
            paint(DIM, widths.iter().map(|full| "─".repeat(*full)).collect::<Vec<_>>().join("  ")),
        );
    }
    lines
}
