use collie_google::{Error, Google, Mail, Person, Thread};
use jiff::Timestamp;

use super::Found;
use crate::{Kind, Signal};

const MOST_THREADS: usize = 25;

pub(crate) struct Inbox {
    pub account: String,
    pub threads: Vec<Thread>,
}

pub(super) async fn read(
    google: &Google,
    since: Timestamp,
    inbox: &mut Option<Inbox>,
) -> Result<Found, Error> {
    let (listed, has_more) = google.inbox(since, MOST_THREADS).await?;
    let account = google.account().await?;
    let failure = listed.iter().filter_map(|thread| thread.as_ref().err()).next_back();
    let gap = failure.map(|cause| format!("a thread could not be read: {cause}"));
    let gap = gap.or(has_more.then(|| format!("only the newest {MOST_THREADS} threads were read.")));
    let threads: Vec<Thread> = listed.into_iter().flatten().collect();
    let signals = threads.iter().filter_map(|thread| signal(thread, &account)).collect();
    *inbox = Some(Inbox { account, threads });
    Ok(Found { signals, gap })
}

/// A person wrote it, and did not merely copy the user in. Whom it is to may be an alias of the account.
pub(crate) fn needs_reply(mail: &Mail, account: &str) -> bool {
    let is_among = |people: &[Person]| people.iter().any(|person| person.address == account);
    let is_addressed = is_among(&mail.to) || !(mail.to.is_empty() || is_among(&mail.cc));
    is_addressed && !mail.is_sent && !mail.is_bulk
}

fn signal(thread: &Thread, account: &str) -> Option<Signal> {
    let mail = thread.latest()?;
    let (from, subject) = (mail.from.as_ref().map_or("someone", |from| &from.name), &mail.subject);
    let (kind, title) = match mail.to.first() {
        Some(to) if mail.is_sent => (Kind::WaitingOnOthers, format!("Waiting for {}: {subject}", to.name)),
        _ if needs_reply(mail, account) => (Kind::NeedsYou, format!("Reply to {from}: {subject}")),
        _ => (Kind::Fyi, format!("{from}: {subject}")),
    };
    let own_words: Vec<&str> = mail.text.lines().filter(|line| !line.starts_with('>')).take(40).collect();
    let opening = own_words.join(" ").split_whitespace().take(30).collect::<Vec<_>>().join(" ");
    let link = webmail(account, &format!("all/{}", thread.id));
    Some(Signal::new("gmail", &thread.id, kind, &title, &opening).linked(&link).at(mail.received_ms))
}

/// Names the account, since a browser may be signed in to several.
pub(crate) fn webmail(account: &str, place: &str) -> String {
    let account: String = url::form_urlencoded::byte_serialize(account.as_bytes()).collect();
    format!("https://mail.google.com/mail/?authuser={account}#{place}")
}
