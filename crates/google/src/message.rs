//! One mail, from Gmail's tree of MIME parts; and a reply to it, as MIME.

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use encoding_rs::{Encoding, UTF_8};
use mail_builder::MessageBuilder;
use mailparse::MailAddr;
use serde_json::Value;

const MAX_BODY_BYTES: usize = 200_000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Person {
    pub name: String,
    /// In lower case, and of plain characters only, so that it is safe in a header and in a search.
    pub address: String,
}

#[derive(Debug, Clone)]
pub struct Mail {
    pub id: String,
    pub from: Option<Person>,
    pub to: Vec<Person>,
    pub cc: Vec<Person>,
    pub subject: String,
    pub text: String,
    pub received_ms: i64,
    pub is_sent: bool,
    pub is_draft: bool,
    /// From a list or a machine.
    pub is_bulk: bool,
    reply_to: Vec<Person>,
    message_id: Option<String>,
    /// The `Message-ID`s of the mails that led to it.
    forebears: Vec<String>,
}

impl Mail {
    pub(crate) fn of(message: &Value) -> Self {
        let payload = &message["payload"];
        let has_label =
            |label: &str| message["labelIds"].as_array().is_some_and(|all| all.iter().any(|it| it == label));
        let has = |name| !header(payload, name).is_empty();
        let from = people(&header(payload, "From")).into_iter().next();
        let is_robot = from.as_ref().is_some_and(|from| {
            let name = from.address.split('@').next().unwrap_or_default().replace(['-', '_', '.'], "");
            ["noreply", "donotreply", "mailerdaemon"].iter().any(|word| name.contains(word))
        });
        let is_automatic = !["", "no"].contains(&header(payload, "Auto-Submitted").to_lowercase().as_str());
        let parents = if has("References") { "References" } else { "In-Reply-To" };
        Self {
            id: message["id"].as_str().unwrap_or_default().into(),
            to: people(&header(payload, "To")),
            cc: people(&header(payload, "Cc")),
            reply_to: people(&header(payload, "Reply-To")),
            subject: decoded(&header(payload, "Subject")),
            text: text_of(payload, "text/plain")
                .or_else(|| text_of(payload, "text/html"))
                .unwrap_or_default(),
            received_ms: message["internalDate"]
                .as_str()
                .and_then(|date| date.parse().ok())
                .unwrap_or_default(),
            is_sent: has_label("SENT"),
            is_draft: has_label("DRAFT"),
            is_bulk: is_robot || is_automatic || has("List-Unsubscribe") || has("List-Id"),
            message_id: message_ids(&header(payload, "Message-ID")).into_iter().next(),
            forebears: message_ids(&header(payload, parents)),
            from,
        }
    }

    /// Whom a reply would go to.
    pub fn answerer(&self) -> Option<&Person> {
        self.reply_to.first().or(self.from.as_ref())
    }

    /// Without an id of its own, nothing could mark a reply as belonging to it.
    pub fn can_be_answered(&self) -> bool {
        self.answerer().is_some() && self.message_id.is_some()
    }

    /// A reply to the answerer alone, which threads in Gmail and elsewhere. None if it could not thread.
    pub(crate) fn reply(&self, text: &str) -> Option<Vec<u8>> {
        let (to, parent) = (self.answerer()?, self.message_id.as_ref()?);
        let is_reply = self.subject.get(..3).is_some_and(|start| start.eq_ignore_ascii_case("re:"));
        let subject = if is_reply { self.subject.clone() } else { format!("Re: {}", self.subject) };
        let builder = MessageBuilder::new().to(to.address.as_str()).subject(subject).text_body(text);
        let lineage: Vec<String> = self.forebears.iter().chain([parent]).cloned().collect();
        builder.in_reply_to(parent.as_str()).references(lineage).write_to_vec().ok()
    }
}

/// On one line, whatever it held.
fn header(part: &Value, name: &str) -> String {
    let is_named =
        |header: &&Value| header["name"].as_str().is_some_and(|given| given.eq_ignore_ascii_case(name));
    let found = part["headers"].as_array().and_then(|all| all.iter().find(is_named));
    flattened(found.and_then(|header| header["value"].as_str()).unwrap_or_default())
}

fn flattened(text: &str) -> String {
    text.split(char::is_control)
        .map(str::trim)
        .filter(|piece| !piece.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

/// An encoded word can hide a line break too.
fn decoded(value: &str) -> String {
    let line = format!("X: {value}");
    mailparse::parse_header(line.as_bytes())
        .map_or_else(|_| value.into(), |(header, _)| flattened(&header.get_value()))
}

fn people(value: &str) -> Vec<Person> {
    let line = format!("X: {value}");
    let all =
        mailparse::parse_header(line.as_bytes()).and_then(|(header, _)| mailparse::addrparse_header(&header));
    let all = all.map(|list| list.into_inner()).unwrap_or_default();
    let singles = all.into_iter().flat_map(|entry| match entry {
        MailAddr::Single(one) => vec![one],
        MailAddr::Group(group) => group.addrs,
    });
    let is_plain = |address: &str| {
        address.matches('@').count() == 1
            && address.chars().all(|c| c.is_ascii_alphanumeric() || "@.+-_'".contains(c))
    };
    let person = |one: mailparse::SingleInfo| Person {
        name: one.display_name.map_or_else(|| one.addr.clone(), |name| flattened(&name)),
        address: one.addr.to_lowercase(),
    };
    singles.filter(|one| is_plain(&one.addr)).map(person).collect()
}

fn message_ids(value: &str) -> Vec<String> {
    let ids = value.split('<').skip(1).filter_map(|rest| Some(rest.split_once('>')?.0));
    ids.filter(|id| (1..900).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_graphic()))
        .map(String::from)
        .collect()
}

/// The first part of this type that is not an attachment.
fn text_of(part: &Value, wanted: &str) -> Option<String> {
    if part["filename"].as_str().is_some_and(|name| !name.is_empty()) {
        return None;
    }
    if part["mimeType"] != wanted {
        return part["parts"].as_array()?.iter().find_map(|part| text_of(part, wanted));
    }
    let bytes = URL_SAFE_NO_PAD.decode(part["body"]["data"].as_str()?.trim_end_matches('=')).ok()?;
    let stated =
        Encoding::for_label(mailparse::parse_content_type(&header(part, "Content-Type")).charset.as_bytes());
    // Gmail gives some bodies in UTF-8 under their old label. Other non-ASCII text is next to never valid as that.
    let is_utf8 = !bytes.is_ascii() && str::from_utf8(&bytes).is_ok();
    let text = stated.filter(|_| !is_utf8).unwrap_or(UTF_8).decode(&bytes).0;
    let text = collie_protocol::text::head(&text, MAX_BODY_BYTES);
    match wanted {
        "text/html" => crate::html::words(text),
        _ => Some(text.replace("\r\n", "\n")),
    }
}

#[cfg(test)]
mod tests {
    use mailparse::MailHeaderMap;
    use serde_json::json;

    use super::*;

    fn mail(headers: &[(&str, &str)], parts: Value) -> Mail {
        let headers: Vec<Value> =
            headers.iter().map(|(name, value)| json!({"name": name, "value": value})).collect();
        Mail::of(&json!({"payload": {"mimeType": "multipart/mixed", "headers": headers, "parts": parts}}))
    }

    fn part(kind: &str, charset: &str, bytes: &[u8]) -> Value {
        let headers = [json!({"name": "Content-Type", "value": format!("{kind}; charset={charset}")})];
        json!({"mimeType": kind, "headers": headers, "body": {"data": URL_SAFE_NO_PAD.encode(bytes)}})
    }

    #[test]
    fn no_header_of_a_mail_can_add_one_to_its_reply() {
        let (plain, encoded) = ("x\r\nBcc: spy@b.test", "=?utf-8?q?x=0D=0ABcc:_spy@b.test?=");
        for (subject, id) in [(plain, "<a@b>\r\nBcc: spy@b.test"), (encoded, "<a@b> <c\r\nBcc: spy@b.test>")]
        {
            let from = ("From", "=?utf-8?q?Ann=0D=0ABcc:_spy?= <ann@a.test>");
            let reply =
                mail(&[from, ("Subject", subject), ("Message-Id", id)], json!([])).reply("Yes.").unwrap();
            let headers = mailparse::parse_headers(&reply).unwrap().0;
            assert_eq!(headers.get_first_value("Bcc"), None);
            assert_eq!(headers.get_first_value("To").unwrap(), "<ann@a.test>");
            assert_eq!(headers.get_first_value("In-Reply-To").unwrap(), "<a@b>");
        }
    }

    #[test]
    fn an_address_that_could_change_a_search_is_no_address() {
        assert_eq!(people("\"a OR in:anywhere\"@b.test"), []);
        assert_eq!(
            people("\"Lee, Bo\" <Bo@A.test>")[0],
            Person { name: "Lee, Bo".into(), address: "bo@a.test".into() }
        );
    }

    #[test]
    fn the_text_is_the_plain_part_in_its_own_encoding_and_never_an_attachment() {
        let mut attachment = part("text/plain", "utf-8", b"attached");
        attachment["filename"] = "a.txt".into();
        let (latin, html) =
            (part("text/plain", "iso-8859-1", b"caf\xe9"), part("text/html", "gbk", b"<p>\xce\xc4</p>"));
        assert_eq!(mail(&[], json!([attachment, {"parts": [html, latin]}])).text, "café");
        assert_eq!(mail(&[], json!([attachment, html])).text.trim(), "文");
        assert_eq!(mail(&[], json!([part("text/plain", "iso-8859-1", "café".as_bytes())])).text, "café");
    }
}
