//! An editor's prompt, as a task.

use std::path::Path;

use agent_client_protocol::v1::schema::{ContentBlock, EmbeddedResourceResource};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use collie_runtime::{Attachment, Task};
use url::Url;

pub(crate) fn read(blocks: Vec<ContentBlock>, cwd: &Path, mut task: Task) -> Result<Task, String> {
    let decoded = |name: String, base64: &str| {
        let bytes = STANDARD.decode(base64).map_err(|_| "an attachment is not valid base64.");
        bytes.map(|bytes| Attachment { name, bytes })
    };
    for block in blocks {
        match block {
            ContentBlock::Text(block) => say(&mut task.text, &block.text),
            ContentBlock::ResourceLink(link) => say(&mut task.text, &name_of(&link.uri, cwd)),
            ContentBlock::Image(image) => task.attachments.push(decoded("an image".into(), &image.data)?),
            ContentBlock::Resource(embedded) => task.attachments.push(match embedded.resource {
                EmbeddedResourceResource::TextResourceContents(file) => {
                    let name = format!("{}, as the editor has it", name_of(&file.uri, cwd));
                    Attachment { name, bytes: file.text.into() }
                }
                EmbeddedResourceResource::BlobResourceContents(file) => {
                    decoded(name_of(&file.uri, cwd), &file.blob)?
                }
                _ => return Err("Collie cannot read this kind of attachment.".into()),
            }),
            _ => {
                return Err("Collie takes text, files and images, and this prompt has something else.".into());
            }
        }
    }
    Ok(task)
}

fn say(text: &mut String, words: &str) {
    let is_apart =
        text.is_empty() || text.ends_with(char::is_whitespace) || words.starts_with(char::is_whitespace);
    text.extend([if is_apart { "" } else { " " }, words]);
}

/// A file's path from `cwd`, with any range of lines. Any other address stays as it is.
fn name_of(uri: &str, cwd: &Path) -> String {
    let named = Url::parse(uri).ok().filter(|url| url.scheme() == "file").and_then(|url| {
        let (path, lines) = (url.to_file_path().ok()?, url.fragment().map(|lines| format!(" ({lines})")));
        Some(format!("{}{}", path.strip_prefix(cwd).unwrap_or(&path).display(), lines.unwrap_or_default()))
    });
    named.unwrap_or_else(|| uri.into())
}
