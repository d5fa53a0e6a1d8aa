//! How a tool call looks in an editor.

use std::path::Path;

use agent_client_protocol::v1::schema::{
    Diff, Plan, PlanEntry, PlanEntryPriority, PlanEntryStatus, ToolCall, ToolCallContent, ToolCallLocation,
    ToolCallStatus, ToolKind,
};
use collie_protocol::ToolKind as Kind;
use collie_protocol::text::one_line;
use collie_session::Call;
use serde_json::Value;

pub(crate) fn begun(id: usize, Call { name, args, summary, .. }: &Call, cwd: &Path) -> ToolCall {
    let (kind, verb) = match summary.kind {
        Kind::Read => (ToolKind::Read, "Read"),
        Kind::Edit => (ToolKind::Edit, "Edit"),
        Kind::Search => (ToolKind::Search, "Search for"),
        Kind::Execute => (ToolKind::Execute, "Run"),
        Kind::Fetch => (ToolKind::Fetch, "Fetch"),
        Kind::Plan | Kind::Load => (ToolKind::Think, name.as_str()),
        Kind::Other => (ToolKind::Other, name.as_str()),
    };
    let file = summary.path.as_ref().map(|path| cwd.join(path));
    let line = args["offset"].as_u64().and_then(|line| u32::try_from(line).ok());
    let new_text = args["new_string"].as_str().or(args["content"].as_str());
    let diff = file.iter().zip(new_text).map(|(file, new)| diff(file, args["old_string"].as_str(), new));
    ToolCall::new(call_id(id), format!("{verb} {}", one_line(&summary.subject, 120)).trim_end())
        .kind(kind)
        .status(ToolCallStatus::InProgress)
        .content(diff.collect())
        .locations(file.iter().map(|file| ToolCallLocation::new(file).line(line)).collect())
        .raw_input(args.clone())
}

/// An item's id is unique in its session, as an editor needs a call's to be.
pub(crate) fn call_id(item: usize) -> String {
    format!("item-{item}")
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
