//! Piped input. Many programs hand their children a pipe that they never write to or close, so input is
//! waited for only when the task depends on it.

use std::io::{self, IsTerminal};
use std::time::Duration;

use anyhow::bail;
use collie_host::terminal;
use collie_runtime::{MAX_TASK_BYTES, Task};

use crate::show;

const FIRST_BYTE: Duration = Duration::from_millis(500);
const NEXT_BYTE: Duration = Duration::from_secs(10);

/// A task from its argument and from standard input. With no argument, or one that is or ends in ` -`,
/// all of the input is waited for. Only if `may_speak` is anything printed.
pub fn read_task(argument: Option<String>, may_speak: bool) -> anyhow::Result<Task> {
    let given = argument.as_deref().unwrap_or("-");
    let before_dash = given.strip_suffix('-').filter(|text| text.is_empty() || text.ends_with(' '));
    let text = before_dash.unwrap_or(given).trim().to_owned();
    if io::stdin().is_terminal() {
        return Ok(Task { text, ..Task::default() });
    }
    let (bytes, ended) = read_input(before_dash.is_some())?;
    if !ended && may_speak {
        show::note("going on without waiting for more input; end the task with \" -\" to wait for all of it");
    }
    if bytes.len() > MAX_TASK_BYTES {
        bail!(
            "the piped input is over 1 MiB. Save it to a file and name that in the task, so that it can be read in parts."
        );
    }
    let input = collie_host::decode_lossy(&bytes);
    if input.contains('\0') {
        bail!("the piped input is not text. To attach an image, name it in the task as @path.");
    }
    Ok(Task { text, input: (!input.trim().is_empty()).then_some(input), ..Task::default() })
}

/// Also says whether the input came to its end.
fn read_input(wait: bool) -> io::Result<(Vec<u8>, bool)> {
    let mut bytes = Vec::new();
    while bytes.len() <= MAX_TASK_BYTES {
        let patience = if bytes.is_empty() { FIRST_BYTE } else { NEXT_BYTE };
        if !terminal::has_input(if wait { Duration::MAX } else { patience })? {
            return Ok((bytes, false));
        }
        match terminal::read()? {
            more if more.is_empty() => break,
            more => bytes.extend(more),
        }
    }
    Ok((bytes, true))
}
