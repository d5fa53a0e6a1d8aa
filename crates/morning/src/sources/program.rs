//! Asks `git` or `gh` a question.

use std::path::Path;
use std::process::Stdio;

use collie_protocol::text::one_line;
use collie_runtime::Host;

pub(super) struct Said {
    pub output: String,
    /// Its last words, if it failed.
    pub failure: Option<String>,
}

/// Dropping the future ends the program.
pub(super) async fn run(
    host: &Host,
    name: &str,
    args: &[&str],
    cwd: &Path,
    more: &[(String, String)],
) -> Result<Said, String> {
    let program = host.environment.find_program(name).ok_or_else(|| format!("`{name}` is not installed."))?;
    let environment = host.secrets().withhold_from(&host.environment).variables.into_iter();
    let mut command = tokio::process::Command::new(program);
    // These would point git at the repository that Collie was started from, whichever is asked about.
    command.env_clear().envs(environment.filter(|(name, _)| !name.as_encoded_bytes().starts_with(b"GIT_")));
    command.envs(more.iter().cloned()).args(args).current_dir(cwd).stdin(Stdio::null()).kill_on_drop(true);
    let done = command.output().await.map_err(|cause| format!("cannot run `{name}`: {cause}."))?;
    let complaint = String::from_utf8_lossy(&done.stderr).split_whitespace().collect::<Vec<_>>().join(" ");
    Ok(Said {
        output: String::from_utf8_lossy(&done.stdout).into_owned(),
        failure: (!done.status.success()).then(|| format!("`{name}` said: {}", one_line(&complaint, 200))),
    })
}
