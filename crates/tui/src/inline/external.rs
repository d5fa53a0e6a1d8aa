//! Editing the draft in the user's own editor.

use std::io::{self, Write};
use std::process::Command;

use collie_host::Environment;
use collie_protocol::text::plain;

pub(super) fn edit(draft: &str, environment: &Environment) -> io::Result<String> {
    let editor = environment.text("VISUAL").or(environment.text("EDITOR")).unwrap_or(if cfg!(windows) {
        "notepad"
    } else {
        "vi"
    });
    let mut file = tempfile::Builder::new().prefix("collie-").suffix(".md").tempfile()?;
    file.write_all(draft.as_bytes())?;
    // Closed first, since an editor on Windows may refuse a file that is open elsewhere.
    let file = file.into_temp_path();
    let status = command(editor, environment).arg(&file).status()?;
    if !status.success() {
        return Err(io::Error::other(format!("`{editor}` ended with {status}")));
    }
    Ok(plain(String::from_utf8_lossy(&collie_host::input::read_document(&file)?).trim_end()).into())
}

/// `editor` is a command line, such as `code --wait`. The file is to be its last argument.
fn command(editor: &str, environment: &Environment) -> Command {
    if cfg!(unix) {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", &format!("{editor} \"$1\""), "sh"]);
        return shell;
    }
    let (program, rest) = match editor.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"').unwrap_or((quoted, "")),
        None => editor.split_once(' ').unwrap_or((editor, "")),
    };
    let mut command =
        environment.command(environment.find_program(program).unwrap_or_else(|| program.into()));
    command.args(rest.split_whitespace());
    command
}
