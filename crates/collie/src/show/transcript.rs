//! A stored session as Markdown, which reads well enough in a terminal too.

use collie_protocol::text::one_line;
use collie_protocol::{Block, Event, EventKind, Message, Role, ToolCall};
use collie_store::{Authors, Entry, SessionInfo};

use super::markdown::fenced;
use super::progress::subject;
use super::{figures, summary};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// One line for each call and each result.
    Brief,
    Full,
}

pub fn transcript(
    session: &SessionInfo,
    entries: &[Entry],
    in_flight: &[ToolCall],
    detail: Detail,
) -> String {
    let mut parts = vec![format!(
        "# {}\n\n{} · {} · {}",
        collie_protocol::text::label(&session.title),
        session.id,
        figures::time(session.created_ms),
        collie_protocol::text::label(&session.workspace)
    )];
    let mut authors = Authors::default();
    for entry in entries {
        let author = if authors.is_typed(entry) { "Prompt" } else { "Collie" };
        match entry {
            Entry::Message(message) => parts.extend(message_parts(message, author, detail)),
            Entry::Event(Event { kind, .. }) => parts.extend(event_part(kind, detail)),
            Entry::History(_) => parts.push("_The context was started afresh here._".into()),
        }
    }
    parts.extend(
        in_flight.iter().map(|call| format!("**Outcome unknown:** {} {}", call.name, subject(&call.args))),
    );
    // The items of one list go on neighbouring lines.
    let gaps = parts
        .iter()
        .map(|part| if part.starts_with("- ") || part.starts_with("  - ") { "\n" } else { "\n\n" });
    gaps.zip(&parts).flat_map(|(gap, part)| [gap, part]).skip(1).collect()
}

fn message_parts(message: &Message, author: &str, detail: Detail) -> Vec<String> {
    let last = message.blocks.len().saturating_sub(1);
    let parts =
        message.blocks.iter().enumerate().filter_map(|(index, block)| match (block, message.role, detail) {
            (Block::Text { text }, Role::Assistant, _) => Some(format!("**Model:** {}", text.trim())),
            (Block::Text { text }, Role::User, _) if index == last => {
                Some(format!("**{author}:** {}", text.trim()))
            }
            (Block::Text { text }, Role::User, Detail::Full) => Some(text.clone()),
            (Block::Call(call), _, Detail::Brief) => Some(format!("- {} {}", call.name, subject(&call.args))),
            (Block::Call(call), _, Detail::Full) => {
                Some(format!("**{}**\n{}", call.name, fenced(&format!("{:#}", call.args))))
            }
            (Block::Result(result), _, Detail::Brief) => Some(format!("  - {}", one_line(&result.text, 100))),
            (Block::Result(result), _, Detail::Full) => Some(fenced(&result.text)),
            (Block::Image(_), ..) => Some("_An image was attached._".into()),
            _ => None,
        });
    parts.collect()
}

fn event_part(event: &EventKind, detail: Detail) -> Option<String> {
    match event {
        EventKind::Edit { diff, .. } if detail == Detail::Full => Some(fenced(diff)),
        EventKind::Repro { cmd, on, exit, timed_out, tests, .. } => Some(format!(
            "- check on {on}: {} ({})",
            figures::check_result(*exit, *timed_out, tests.as_ref()),
            one_line(cmd, 60)
        )),
        EventKind::Receipt(receipt) => {
            Some(format!("**{}:** {} ({})", receipt.verdict, receipt.reason, summary::spending(receipt)))
        }
        _ => None,
    }
}
