//! From what a page asked for to a task that the runtime can take.

use std::path::Path;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use collie_host::settings;
use collie_runtime::{Host, SessionChoice, Task};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::Place;
use crate::app::App;
use crate::failure::Failure;

const MAX_ATTACHMENTS: usize = 10;
const UPLOAD_PREFIX: &str = "collie-upload-";

/// The same fields serve a query string and a JSON body. An empty one is as good as none.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Request {
    #[serde(alias = "q")]
    pub text: String,
    session: Option<String>,
    cwd: Option<String>,
    model: Option<String>,
    runner: Option<String>,
    mode: Option<String>,
    /// The check that judges the turn, or `off` for no check at all.
    check: Option<String>,
    allow_test_changes: Option<bool>,
    attachments: Vec<Attachment>,
}

#[derive(Deserialize)]
struct Attachment {
    name: String,
    base64: String,
}

pub(crate) struct Order {
    pub host: Host,
    pub task: Task,
    pub place: Place,
    pub prompt: Prompt,
    _uploads: Vec<TempDir>,
}

/// A task as its author saw it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub(crate) struct Prompt {
    pub text: String,
    pub attachments: Vec<String>,
}

impl Prompt {
    /// Takes out the lines by which [`Request::prepare`] attached files.
    pub fn of(task: &str) -> Self {
        let upload = |line: &str| {
            let path = Path::new(line.strip_prefix("@\"")?.strip_suffix('"')?);
            path.parent()?.file_name()?.to_str()?.strip_prefix(UPLOAD_PREFIX)?;
            Some(path.file_name()?.to_str()?.to_owned())
        };
        let typed: Vec<&str> = task.lines().filter(|line| upload(line).is_none()).collect();
        Self { text: typed.join("\n").trim().into(), attachments: task.lines().filter_map(upload).collect() }
    }
}

impl Request {
    pub fn prepare(self, app: &App) -> Result<Order, Failure> {
        if self.text.trim().is_empty() {
            return Err(Failure::bad("the task is empty. Say what to do."));
        }
        let mut host = app.host()?;
        for (key, field, value) in [
            (settings::MODEL, "model", &self.model),
            (settings::RUNNER, "runner", &self.runner),
            (settings::MODE, "mode", &self.mode),
        ] {
            given(value).inspect(|value| host.settings.set_flag(key, field, value));
        }
        let mut task = Task { text: self.text, ..app.options.task.clone() };
        task.allow_test_changes = self.allow_test_changes.unwrap_or(task.allow_test_changes);
        match given(&self.check) {
            Some(off) if off.eq_ignore_ascii_case("off") => {
                host.settings.set_flag(settings::CHECK, "check", off);
                task.check = None;
            }
            Some(command) => task.check = Some(command.into()),
            None => {}
        }

        let mut cwd = app.folder(given(&self.cwd));
        let earlier = given(&self.session).map(|id| Place::of_session(app, id)).transpose()?;
        // A conversation is about the files where it began.
        if let Some(Place { workspace, .. }) = &earlier
            && !host.locate(&cwd).is_ok_and(|(root, _)| root == Path::new(workspace))
        {
            cwd = workspace.into();
        }
        let workspace = host.locate(&cwd)?.0.to_string_lossy().into_owned();
        let place = earlier.unwrap_or(Place { session: None, workspace, entries_before: 0 });
        task.session = place.session.clone().map_or(SessionChoice::New, SessionChoice::Id);
        task.cwd = Some(cwd);

        if self.attachments.len() > MAX_ATTACHMENTS {
            return Err(Failure::bad(format!("a task can have at most {MAX_ATTACHMENTS} attachments.")));
        }
        let uploads = self.attachments.iter().map(|file| file.attach_to(&mut task, &host.paths.temp));
        let uploads = uploads.collect::<Result<_, _>>()?;
        if host.settings.text(settings::RUNNER) == Some("collie") {
            // A key in the keyring is not known as a secret until it has been fetched.
            host.settings.unlock_key()?;
        }
        let prompt = Prompt::of(&host.secrets_in(place.workspace.as_ref()).redacted(&task.text));
        Ok(Order { host, task, place, prompt, _uploads: uploads })
    }
}

impl Attachment {
    fn attach_to(&self, task: &mut Task, temp: &Path) -> Result<TempDir, Failure> {
        let name = file_name(&self.name);
        let bytes = STANDARD.decode(&self.base64);
        let bytes = bytes.map_err(|_| Failure::bad(format!("the attachment {name} is not base64.")))?;
        let folder = tempfile::Builder::new().prefix(UPLOAD_PREFIX).tempdir_in(temp)?;
        let path = folder.path().join(name);
        collie_host::write_private(&path, &bytes)?;
        task.text.push_str(&format!("\n@\"{}\"", path.display()));
        Ok(folder)
    }
}

/// A name that stays in its folder, and inside the quotes that name it in the task.
fn file_name(given: &str) -> String {
    let last = collie_protocol::text::tail(given.rsplit(['/', '\\']).next().unwrap_or_default(), 120);
    let name = last.replace(|c: char| c == '"' || c == '@' || c.is_control(), "_");
    if name.trim_matches(['.', ' ']).is_empty() { "attachment".into() } else { name }
}

fn given(field: &Option<String>) -> Option<&str> {
    field.as_deref().map(str::trim).filter(|value| !value.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_attachment_cannot_name_another_file() {
        for (given, kept) in [
            ("../../a.txt", "a.txt"),
            ("C:\\b\\文 a.png", "文 a.png"),
            ("..", "attachment"),
            ("", "attachment"),
            ("a\" @secret\n.txt", "a_ _secret_.txt"),
        ] {
            assert_eq!(file_name(given), kept);
        }
    }
}
