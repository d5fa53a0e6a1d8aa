//! How a tool call looks in an editor.

use std::path::Path;

use agent_client_protocol::v1::schema::{
    Diff, Plan, PlanEntry, PlanEntryPriority, PlanEntryStatus, ToolCall, ToolCallContent, ToolCallLocation,
    ToolCallStatus, ToolKind,
};
use collie_protocol::text::one_line;
use serde_json::Value;

pub(crate) fn begun(id: &str, name: &str, args: &Value, cwd: &Path) -> ToolCall {
    let (kind, verb) = match name {
        "read_file" => (ToolKind::Read, "Read"),
        "write_file" => (ToolKind::Edit, "Write"),
        "edit_file" => (ToolKind::Edit, "Edit"),
        "grep" | "glob" | "web_search" | "code_search" | "memory_search" => (ToolKind::Search, "Search for"),
        "bash" => (ToolKind::Execute, "Run"),
        "verify" => (ToolKind::Execute, "Reproduce with"),
        "web_fetch" => (ToolKind::Fetch, "Fetch"),
        "plan" | "delegate" | "skill" => (ToolKind::Think, name),
        _ => (ToolKind::Other, name),
    };
    let keys = ["command", "pattern", "query", "url", "path", "file_path", "name", "task"];
    let subject = keys.iter().find_map(|key| args[key].as_str()).unwrap_or_default();
    let file = matches!(kind, ToolKind::Read | ToolKind::Edit).then(|| cwd.join(subject));
    let line = args["offset"].as_u64().and_then(|line| u32::try_from(line).ok());
    let new_text = args["new_string"].as_str().or(args["content"].as_str());
    let diff = file.iter().zip(new_text).map(|(file, new)| diff(file, args["old_string"].as_str(), new));
    ToolCall::new(id.to_owned(), format!("{verb} {}", one_line(subject, 120)).trim_end())
        .kind(kind)
        .status(ToolCallStatus::InProgress)
        .content(diff.collect())
        .locations(file.iter().map(|file| ToolCallLocation::new(file).line(line)).collect())
        .raw_input(args.clone())
}

pub(crate) fn diff(file: &Path, old: Option<&str>, new: &str) -> ToolCallContent {
    Diff::new(file, new).old_text(old.filter(|old| !old.is_empty()).map(str::to_owned)).into()
}

/// The line, in the new file, of the first change in unified `hunks`.
pub(crate) fn first_changed_line(hunks: &str) -> Option<u32> {
    let mut lines = hunks.lines();
    let start: u32 = lines.next()?.split_once('+')?.1.split([',', ' ']).next()?.parse().ok()?;
    start.checked_add(u32::try_from(lines.take_while(|line| line.starts_with(' ')).count()).ok()?)
}

pub(crate) fn plan(args: &Value) -> Option<Plan> {
    let entries = args["todos"].as_array()?.iter().map(|todo| {
        let content = todo["content"].as_str().unwrap_or_default();
        let (status, mark) = match todo["status"].as_str() {
            Some("completed" | "done") => (PlanEntryStatus::Completed, ""),
            Some("in_progress") => (PlanEntryStatus::InProgress, ""),
            Some("blocked") => (PlanEntryStatus::Pending, " (blocked)"),
            _ => (PlanEntryStatus::Pending, ""),
        };
        PlanEntry::new(format!("{content}{mark}"), PlanEntryPriority::Medium, status)
    });
    Some(Plan::new(entries.collect()))
}

/// Editors render text as Markdown, so output goes in a fence that nothing in it can close.
pub(crate) fn verbatim(text: &str) -> ToolCallContent {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}\n{}\n{fence}", text.trim_end()).into()
}
