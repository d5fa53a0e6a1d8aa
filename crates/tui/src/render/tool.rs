//! How a call and its output are shown.

use collie_protocol::text::plain;
use serde_json::Value;

use super::cells::clip;
use crate::words::steps::subject;
use crate::words::{BOLD, DIM, GREEN, RED, paint, phrase, word};

const OUTPUT_LINES: usize = 5;

pub(super) fn title(name: &str, args: &Value) -> String {
    if name == "plan" {
        return paint(BOLD, word("tool-plan"));
    }
    // A tool with no verb of its own goes by its name.
    let id = format!("tool-{name}");
    let verb = word(&id).strip_prefix("tool-").unwrap_or(word(&id));
    // A command of one line is shown whole, so that it can be copied.
    let command = args["command"].as_str().map(str::trim).filter(|command| !command.contains('\n'));
    format!("{} {}", paint(BOLD, verb), plain(&command.map_or_else(|| subject(args), str::to_owned)))
}

pub(super) fn finished(name: &str, args: &Value, ok: bool, output: &str, width: usize) -> Vec<String> {
    let mut title = format!("{} {}", if ok { paint(GREEN, "●") } else { paint(RED, "✗") }, title(name, args));
    let lines: Vec<&str> = output.trim_end().lines().collect();
    let shown = match name {
        "read_file" | "grep" | "glob" | "web_fetch" | "web_search" | "code_search" if ok => {
            title.push_str(&paint(DIM, format!(" · {}", phrase!("output-lines", count = lines.len()))));
            return vec![title];
        }
        // The diff says the rest.
        "write_file" | "edit_file" if ok => {
            let warnings = lines.iter().filter(|line| line.starts_with("Warning:"));
            return [title].into_iter().chain(warnings.map(|line| clip(&quoted(line), width))).collect();
        }
        "load_tools" if ok => return vec![title],
        "plan" => usize::MAX,
        _ => OUTPUT_LINES,
    };
    let row = |line: &&str| clip(&quoted(line), width);
    let mut rows = vec![title];
    if lines.len() <= shown {
        rows.extend(lines.iter().map(row));
    } else {
        // The first line has the exit status, and the last ones usually have the result.
        rows.extend(lines.iter().take(1).map(row));
        rows.push(paint(DIM, format!("  │ … {}", phrase!("output-more", count = lines.len() - shown + 1))));
        rows.extend(lines[lines.len() - shown + 2..].iter().map(row));
    }
    rows
}

pub(super) fn quoted(line: &str) -> String {
    paint(DIM, format!("  │ {line}").trim_end())
}
