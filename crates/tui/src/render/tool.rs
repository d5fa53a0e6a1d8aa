//! How a call and its output are shown.

use collie_protocol::ToolKind;
use collie_protocol::text::plain;
use collie_session::Call;
use collie_words::cells::clip;
use collie_words::steps::subject;
use collie_words::{BOLD, DIM, GREEN, RED, paint, phrase, word};

const OUTPUT_LINES: usize = 5;

pub(super) fn title(Call { name, summary, .. }: &Call) -> String {
    // A tool with no verb of its own goes by its name.
    let id = format!("tool-{name}");
    let verb = paint(BOLD, word(&id).strip_prefix("tool-").unwrap_or(word(&id)));
    match summary.kind {
        ToolKind::Plan => verb,
        // A command of one line is shown whole, so that it can be copied.
        ToolKind::Execute if !summary.subject.trim().contains('\n') => {
            format!("{verb} {}", plain(summary.subject.trim()))
        }
        _ => format!("{verb} {}", plain(&subject(summary))),
    }
}

pub(super) fn finished(call: &Call, width: usize) -> Vec<String> {
    let ok = call.ok == Some(true);
    let mut title = format!("{} {}", if ok { paint(GREEN, "●") } else { paint(RED, "✗") }, title(call));
    let lines: Vec<&str> = call.output.trim_end().lines().collect();
    let shown = match call.summary.kind {
        ToolKind::Read | ToolKind::Search | ToolKind::Fetch if ok => {
            title.push_str(&paint(DIM, format!(" · {}", phrase!("output-lines", count = lines.len()))));
            return vec![title];
        }
        // The diff follows an edit, and what is loaded is for the model.
        ToolKind::Edit | ToolKind::Load if ok => return vec![title],
        ToolKind::Plan => usize::MAX,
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
