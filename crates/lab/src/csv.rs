//! CSV that a spreadsheet opens without running any of it.

use serde_json::Value;

/// What spreadsheets take for the start of a formula, in both widths.
const FORMULA: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

/// `columns` are fields of each row, parted by spaces. The byte-order mark makes Excel read it as UTF-8.
pub(crate) fn table(columns: &str, rows: impl Iterator<Item = Value>) -> String {
    let columns: Vec<&str> = columns.split_whitespace().collect();
    let line =
        |row: Value| columns.iter().map(|column| cell(&row[column])).collect::<Vec<_>>().join(",") + "\r\n";
    format!("\u{feff}{}\r\n{}", columns.join(","), rows.map(line).collect::<String>())
}

fn cell(value: &Value) -> String {
    let Value::String(text) = value else {
        return if value.is_null() { String::new() } else { value.to_string() };
    };
    let mut safe = String::new();
    // Where the separator is a semicolon, a cell is split there whatever its quotes say.
    for piece in text.replace(char::is_control, " ").split_inclusive(';') {
        safe.extend(piece.trim_start_matches([' ', '"']).trim_start().starts_with(FORMULA).then_some('\''));
        safe.push_str(piece);
    }
    format!("\"{}\"", safe.replace('"', "\"\""))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn text_stays_text_and_numbers_stay_numbers() {
        for (value, expected) in [
            (json!("=1+1"), r#""'=1+1""#),
            (json!("\t@SUM(A1)"), r#""' @SUM(A1)""#),
            (json!("a;-2"), r#""a;'-2""#),
            (json!("say \"hi\",\n日本"), r#""say ""hi"", 日本""#),
            (json!(0.25), "0.25"),
            (json!(null), ""),
        ] {
            assert_eq!(cell(&value), expected);
        }
    }
}
