//! Finds a worker's program, and asks it short questions.

use std::ffi::OsString;
use std::fs;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::time::Duration;

use collie_host::disk::Stamp;
use collie_host::{Environment, Launch, Processes};
use serde_json::json;

use crate::{Kind, Machine, Unavailable};

const PATIENCE: Duration = Duration::from_secs(20);
const MAX_ANSWER_BYTES: u64 = 256 << 10;

#[derive(Debug, Clone)]
pub(crate) struct Program {
    /// What is started: the command, or for an SDK, its Python.
    pub path: PathBuf,
    /// The vendor's own command.
    pub cli: PathBuf,
}

pub(crate) struct Answer {
    pub succeeded: bool,
    /// Standard output and error together.
    pub text: String,
}

/// The program, with its version if that is known without running it.
pub(crate) fn find(machine: &Machine, kind: Kind) -> Result<(Program, Option<String>), Unavailable> {
    let facts = kind.facts();
    let (found, advice) = match facts.package {
        Some(package) => (
            package.find(machine).map(|(program, version)| (program, Some(version))),
            package.how_to_install(),
        ),
        None => {
            let path = machine.environment.find_program(&facts.vendor.to_string());
            let advice = format!(
                "Run `npm install -g {}`, or put `{}` on the PATH",
                facts.vendor.npm_package(),
                facts.vendor
            );
            (path.map(|path| (Program { cli: path.clone(), path }, None)), advice)
        }
    };
    found.ok_or_else(|| Unavailable(format!("{} is not installed. {advice}.", facts.key)))
}

/// Some programs take longer to print their version than Collie takes over a whole run, so a file that has
/// passed is not asked again until it changes.
pub(crate) fn usable(machine: &Machine, kind: Kind) -> Result<Program, Unavailable> {
    let (program, known) = find(machine, kind)?;
    let facts = kind.facts();
    let identity =
        Stamp::at(&program.cli).map(|file| (file.inode, file.size, file.changed.0, file.changed.1));
    let stamp = json!({"version": 1, "file": identity.ok(), "at_least": facts.oldest}).to_string();
    let record = machine.folder().join(format!("{}.admitted", facts.key));
    if known.is_some() || fs::read_to_string(&record).ok().as_ref() != Some(&stamp) {
        let version = known.or_else(|| version(&program.cli, &machine.environment_for(facts.vendor)));
        check_version(kind, version.as_deref())?;
        // Without the record, the next start is slower and no worse.
        let _ = collie_host::create_private_dir(&machine.folder()).and_then(|()| fs::write(record, stamp));
    }
    Ok(program)
}

pub(crate) fn check_version(kind: Kind, version: Option<&str>) -> Result<(), Unavailable> {
    let facts = kind.facts();
    match version {
        Some(version) if numbers(version) >= numbers(facts.oldest) => Ok(()),
        Some(version) => Err(Unavailable(format!(
            "{} is version {version}, and Collie needs {} or later. Update it.",
            facts.key, facts.oldest
        ))),
        None => Err(Unavailable(format!(
            "{} does not say which version it is. See what `{} --version` prints.",
            facts.key, facts.vendor
        ))),
    }
}

pub(crate) fn version(program: &Path, environment: &Environment) -> Option<String> {
    let answer = ask(program, &["--version"], environment).filter(|answer| answer.succeeded)?;
    let mut words = answer.text.split_whitespace().map(|word| word.trim_start_matches('v'));
    words.find(|word| numbers(word).len() == 3).map(str::to_owned)
}

fn numbers(version: &str) -> Vec<u64> {
    version.split(['.', '-', '+']).take(3).map_while(|part| part.parse().ok()).collect()
}

/// None if the program cannot be started, or does not finish in time.
pub(crate) fn ask(program: &Path, args: &[&str], environment: &Environment) -> Option<Answer> {
    let words = [program.into()].into_iter().chain(args.iter().map(OsString::from)).collect();
    // On a thread of its own, since the caller may or may not be inside a runtime.
    let asking = || {
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(run(words, environment))
    };
    std::thread::scope(|scope| scope.spawn(asking).join()).ok()?.ok()
}

async fn run(words: Vec<OsString>, environment: &Environment) -> io::Result<Answer> {
    let (mut output, processes) = (tempfile::tempfile()?, Processes::default());
    let child = processes.spawn(Launch {
        stdout: output.try_clone()?.into(),
        stderr: output.try_clone()?.into(),
        ..Launch::silent(words, Path::new("/"), environment)
    })?;
    let status = tokio::time::timeout(PATIENCE, child.exited()).await;
    processes.end_all().await;
    let mut bytes = Vec::new();
    output.rewind()?;
    output.take(MAX_ANSWER_BYTES).read_to_end(&mut bytes)?;
    Ok(Answer { succeeded: status? == 0, text: String::from_utf8_lossy(&bytes).into_owned() })
}
