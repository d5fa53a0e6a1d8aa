//! Reply drafts: at most one to a mail, and only to someone whom the user has written to.

use collie_google::{Access, Draft, Error, Google, Mail, Thread};
use collie_protocol::text::{abridge, head};
use collie_runtime::Writer;

use crate::recent_drafts::RecentDrafts;
use crate::sources::gmail::{Inbox, needs_reply, webmail};
use crate::{Kind, ReplyDraft, Signal, https, vet};

const INSTRUCTIONS: &str = include_str!("prompts/reply.txt");
const MOST_DRAFTS: usize = 3;
/// Bounds what a build can cost when the model declines most of what it is shown.
const MOST_TRIES: usize = 6;

/// Adds to `made` while there is a writer, and turns each thread that has one of `made` into a `ready` signal.
pub(crate) async fn bring_up_to_date(
    google: &Google,
    inbox: &Inbox,
    writer: Option<&mut Writer>,
    made: &mut RecentDrafts,
    signals: &mut [Signal],
    notes: &mut Vec<String>,
) {
    let mut present = Vec::new();
    if made.drafts.iter().any(|draft| draft.account == inbox.account) {
        present = google
            .drafts()
            .await
            .map_err(|cause| notes.push(format!("Drafts were not looked for: {cause}")))
            .unwrap_or_default();
    }
    if let Some(writer) = writer
        && let Err(cause) = add(google, inbox, writer, made, &mut present, notes).await
    {
        notes.push(format!("Drafting stopped: {cause}"));
    }
    // A draft that a later mail has overtaken leaves its thread needing the user.
    let is_latest = |id: &str| inbox.threads.iter().filter_map(Thread::latest).any(|mail| mail.id == id);
    for own in made.drafts.iter().filter(|own| own.account == inbox.account && is_latest(&own.answers)) {
        let id = format!("gmail:{}", own.thread_id);
        let signal = signals.iter_mut().find(|signal| signal.id == id && signal.kind == Kind::NeedsYou);
        if let Some((signal, draft)) = signal.zip(present.iter().find(|draft| draft.id == own.draft_id)) {
            signal.kind = Kind::Ready;
            signal.title = signal.title.replacen("Reply to", "Draft reply to", 1);
            signal.link = https(&webmail(&inbox.account, &format!("drafts?compose={}", draft.message_id)));
        }
    }
}

async fn add(
    google: &Google,
    inbox: &Inbox,
    writer: &mut Writer,
    made: &mut RecentDrafts,
    present: &mut Vec<Draft>,
    notes: &mut Vec<String>,
) -> Result<(), Error> {
    let mut tries = 0;
    for thread in inbox.threads.iter().filter(|thread| !thread.mails.iter().any(|mail| mail.is_draft)) {
        let latest = thread.latest().filter(|mail| needs_reply(mail, &inbox.account));
        let Some(mail) = latest.filter(|mail| mail.can_be_answered()) else { continue };
        let own = || made.drafts.iter().filter(|draft| draft.account == inbox.account);
        if own().filter(|draft| made.is_todays(draft)).count() >= MOST_DRAFTS || tries >= MOST_TRIES {
            break;
        }
        // A draft that the user deleted stays deleted.
        let Some(to) = mail.answerer().filter(|_| own().all(|draft| draft.answers != mail.id)) else {
            continue;
        };
        if !google.may(Access::WriteDrafts) {
            return Err(Error::NotAllowed(Access::WriteDrafts));
        }
        if !google.has_written_to(to).await? {
            continue;
        }
        tries += 1;
        let conversation = transcript(thread);
        let text =
            writer.write(INSTRUCTIONS, &collie_tools::fence(&conversation)).await.map_err(Error::Other)?;
        let text = text.trim();
        if let Some(objection) = vet::objection_to_reply(text, &conversation) {
            notes.push(format!("A draft was thrown away: {objection}."));
        } else if !text.is_empty() && !text.starts_with("SKIP") {
            let draft = google.draft_reply(thread, text).await?;
            let (account, draft_id, thread_id) = (inbox.account.clone(), draft.id.clone(), thread.id.clone());
            present.push(draft);
            made.add(ReplyDraft { account, draft_id, thread_id, answers: mail.id.clone(), date: None })?;
        }
    }
    Ok(())
}

fn transcript(thread: &Thread) -> String {
    let entry = |mail: &Mail| {
        let from =
            if mail.is_sent { "the recipient" } else { mail.from.as_ref().map_or("", |from| &from.name) };
        format!(
            "From: {from}\nSubject: {}\n\n{}\n\n",
            head(&mail.subject, 500),
            abridge(mail.text.trim(), 4000)
        )
    };
    thread.mails.iter().skip(thread.mails.len().saturating_sub(5)).map(entry).collect()
}
