//! `/memory`. It runs off the keyboard's thread, since it may load the embedding model.

use std::path::Path;

use collie_extensions::memory;
use collie_memory::{Access, Draft, Error, Note};
use collie_protocol::text::plain;
use collie_runtime::Host;

use collie_words::{CYAN, DIM, paint, phrase, word};

const LISTED: u32 = 20;
const FOUND: usize = 8;

/// `request` is what came after the command. Gives the lines to show.
pub(crate) fn answer(host: &Host, root: &Path, request: &str) -> Result<Vec<String>, Error> {
    let open = |access| memory::open(host, root, access);
    let remark = |text: &str| paint(DIM, format!("· {text}"));
    let (verb, rest) = request.split_once(char::is_whitespace).unwrap_or((request, ""));
    let (notes, if_empty) = match verb {
        "add" => {
            let mut memory = open(Access::Write)?;
            let (id, _) = memory.add(&Draft { text: rest.into(), ..Draft::default() })?;
            let fault = memory.embed_note(id).err().map(|cause| remark(&cause.to_string()));
            return Ok([remark(&phrase!("memory-added", id = id))].into_iter().chain(fault).collect());
        }
        "forget" => {
            let id = rest.trim().parse().map_err(|_| Error::Refused(word("memory-needs-id").into()))?;
            let forgotten = open(Access::Read)?.forget(&[id])?.into_iter();
            return Ok(forgotten
                .map(|note| remark(&phrase!("memory-forgot", text = note.content.text)))
                .collect());
        }
        "" | "list" => (open(Access::Read)?.list(Some(LISTED))?, word("memory-empty")),
        "search" => (open(Access::Read)?.search(rest, FOUND)?, word("memory-no-match")),
        _ => (open(Access::Read)?.search(request, FOUND)?, word("memory-no-match")),
    };
    let row =
        |note: &Note| format!("{} {}", paint(CYAN, format!("{:>4}", note.id)), plain(&note.content.text));
    let last = notes
        .is_empty()
        .then_some(if_empty)
        .or((notes.len() == LISTED as usize).then(|| word("memory-more")));
    Ok(notes.iter().map(row).chain(last.map(remark)).collect())
}
