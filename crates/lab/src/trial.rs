//! One harness on one task: a fresh copy and a fresh home, inside the sandbox, and then the hidden check.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::{Duration, Instant};

use collie_checks::relocate;
use collie_host::disk::remove;
use collie_host::{Environment, Finished, Launch, Processes, Script, Shell};
use collie_llm::Route;
use collie_protocol::text::{one_line, plain, tail};
use collie_protocol::{CancellationToken, Confinement, Outcome};
use collie_runtime::Host;
use collie_sandbox::{Protected, Reach, Sandbox};

use crate::harness::Startup;
use crate::meter::Meter;
use crate::{Ending, Harness, Limits, Result, Task, Trial, secrets, usage};

const CHECK_TIMEOUT: Duration = Duration::from_secs(600);
const MAX_CHECK_OUTPUT: usize = 1 << 20;
const FIRST_COMMIT: &str =
    "git init -q; git add -A; git -c user.name=lab -c user.email=lab@localhost commit -qm start";
/// Version managers find their toolchains from the home folder, which a trial does not have.
const TOOLCHAIN_HOMES: [(&str, &str); 4] = [
    ("RUSTUP_HOME", ".rustup"),
    ("CARGO_HOME", ".cargo"),
    ("PYENV_ROOT", ".pyenv"),
    ("VOLTA_HOME", ".volta"),
];

/// The folder in which trials run, one at a time. Its paths stay the same, as they are part of every prompt.
pub(crate) struct TrialFolder<'a> {
    host: &'a Host,
    place: tempfile::TempDir,
    hidden: Vec<PathBuf>,
    /// The project that the copy stands in for, in variables and in checks.
    origin: Option<PathBuf>,
    is_confined: bool,
}

/// What one trial needs beyond its task.
pub(crate) struct TrialSetup<'a> {
    pub harness: Harness,
    pub program: &'a Path,
    pub route: &'a Route,
    pub limits: Limits,
    pub log: &'a Path,
}

struct Isolation {
    environment: Environment,
    sandbox: Option<Arc<dyn Confinement>>,
    processes: Processes,
}

impl<'a> TrialFolder<'a> {
    /// Points the checks of `tasks` at its own copy.
    pub fn new(host: &'a Host, tasks: &mut [Task], is_confined: bool) -> Result<Self> {
        let secrets: BTreeSet<&PathBuf> = tasks.iter().flat_map(|task| &task.secrets).collect();
        let mut hidden: Vec<PathBuf> = secrets.into_iter().flat_map(|it| secrets::with_copies(it)).collect();
        hidden.push(host.paths.settings.clone());
        let place = tempfile::Builder::new().prefix("collie-lab-").tempdir_in(&host.paths.temp)?;
        let origin = tasks.iter().find_map(|task| task.origin.clone());
        let folder = Self { host, place, hidden, origin, is_confined };
        for check in tasks.iter_mut().flat_map(|task| task.check.iter_mut().chain([&mut task.hidden_check])) {
            *check = folder.relocate(check, &mut host.environment.clone(), folder.place.path())?;
        }
        if is_confined && folder.isolation()?.sandbox.is_none() {
            return usage(
                "this system has no sandbox to keep the checks hidden. Set SANDBOX=off to compare without one.",
            );
        }
        Ok(folder)
    }

    /// Fails unless the hidden check fails at the start, and passes with the task's solution.
    pub async fn vet(&self, task: &Task) -> Result<()> {
        self.set(task).await?;
        if self.judge(task).await?.0 {
            return usage(format!(
                "the check of `{}` passes before any work, so it can decide nothing.",
                task.name
            ));
        }
        if !task.solution.is_empty() {
            self.set(task).await?;
            task.solution.lay_over(&self.project())?;
            if let (false, output) = self.judge(task).await? {
                let said = one_line(tail(&output, 300), 300);
                return usage(format!(
                    "the check of `{}` fails here even with its solution: {said}",
                    task.name
                ));
            }
        }
        Ok(())
    }

    pub async fn run_trial(&self, task: &Task, setup: TrialSetup<'_>) -> Result<Trial> {
        let TrialSetup { harness, program, route, limits, log } = setup;
        self.set(task).await?;
        let (mut isolation, meter) = (self.isolation()?, Meter::start(route, limits).await?);
        let home = self.place.path().join("home");
        let startup = Startup { program, task, route, address: &meter.address, key: &meter.key, home: &home };
        let words = harness.prepare(&startup, &mut isolation.environment)?;
        let [input, answer, progress] =
            ["input", "answer", "progress"].map(|name| self.place.path().join(name));
        fs::write(&input, if harness.reads_the_task() { task.instructions() } else { String::new() })?;

        let started = Instant::now();
        let child = isolation.processes.spawn(Launch {
            confinement: isolation.sandbox.as_deref(),
            stdin: File::open(input)?.into(),
            stdout: Stdio::from(File::create(&answer)?),
            stderr: Stdio::from(File::create(&progress)?),
            ..Launch::silent(words, &self.project(), &isolation.environment)
        })?;
        let (mut ending, exit) = tokio::select! {
            biased;
            () = meter.over_limit() => (Ending::Limit, None),
            exit = child.exited() => (Ending::Finished, Some(exit)),
            () = tokio::time::sleep(Duration::try_from_secs_f64(limits.seconds).unwrap_or_default()) => (Ending::Timeout, None),
        };
        let wall_ms = u64::try_from(started.elapsed().as_millis()).unwrap_or(u64::MAX);
        isolation.processes.end_all().await;
        let tally = meter.finish().await;

        let (answer, progress) = (end_of(&answer)?, end_of(&progress)?);
        let (solved, verdict) = self.judge(task).await?;
        fs::write(log, format!("== Progress\n{progress}\n== Answer\n{answer}\n== Hidden check\n{verdict}"))?;
        let unanswered = (tally.requests == 0).then(|| {
            let said = || one_line(tail(&(progress + &answer), 300), 300);
            format!("it got no reply from the model: {}", tally.refusal.unwrap_or_else(said))
        });
        let fault = tally.outage.or(unanswered).filter(|_| !solved);
        ending = if fault.is_some() { Ending::Error } else { ending };
        Ok(Trial {
            task: task.name.clone(),
            harness: harness.name(),
            repeat: 1,
            solved,
            claimed: Some(exit == Some(0) && ending == Ending::Finished && !Outcome::says_blocked(&answer)),
            ending,
            detail: fault.unwrap_or_default(),
            requests: tally.requests,
            usage: tally.usage,
            cost_usd: route.model.price.map(|price| price.cost(&tally.usage)),
            wall_ms,
        })
    }

    fn project(&self) -> PathBuf {
        self.place.path().join("project")
    }

    fn relocate(&self, check: &str, environment: &mut Environment, support: &Path) -> io::Result<String> {
        let Some(origin) = &self.origin else { return Ok(check.into()) };
        relocate(check, &mut environment.variables, origin, &self.project(), support)
    }

    async fn set(&self, task: &Task) -> Result<()> {
        remove(&self.project())?;
        fs::create_dir(self.project())?;
        task.files.lay_over(&self.project())?;
        // Agents expect a repository, but can do without.
        self.run(FIRST_COMMIT).await.map(drop)
    }

    async fn judge(&self, task: &Task) -> Result<(bool, String)> {
        let reset = task.origin.as_ref().map_or(Ok(()), |_| task.files.reset_set_up(&self.project()));
        if let Err(error) = reset.and_then(|()| task.hidden.lay_over(&self.project())) {
            return Ok((false, format!("cannot put the hidden files in place: {error}")));
        }
        let Finished { ending, output, .. } = self.run(&task.hidden_check).await?;
        let is_as_expected = task.expect.as_ref().is_none_or(|expected| output.contains(expected));
        Ok((ending == collie_host::Ending::Exited(0) && is_as_expected, output))
    }

    async fn run(&self, command: &str) -> Result<Finished> {
        let Isolation { environment, sandbox, processes } = self.isolation()?;
        let cwd = &self.project();
        let script = Script { command, cwd, unconfined: false, pipefail: true, max_output: MAX_CHECK_OUTPUT };
        let shell = Shell::new(environment, sandbox, processes.clone());
        let finished = shell.run(script, CHECK_TIMEOUT, &CancellationToken::new(), &|_| {}).await;
        processes.end_all().await;
        Ok(finished?)
    }

    /// With an empty home and temp folder, so that nothing passes from one command to the next.
    fn isolation(&self) -> Result<Isolation> {
        let (paths, mut environment) =
            (&self.host.paths, collie_runners::allowed_environment(&self.host.environment));
        let [home, temp] = ["home", "tmp"].map(|name| self.place.path().join(name));
        for folder in [&home, &temp] {
            remove(folder)?;
            fs::create_dir(folder)?;
        }
        fs::create_dir_all(self.project())?;
        let is_personal =
            |name: &std::ffi::OsString| name.to_str().is_some_and(|name| name.starts_with("XDG_"));
        environment.variables.retain(|(name, _)| !is_personal(name) && name != "CARGO_TARGET_DIR");
        for (name, folder) in TOOLCHAIN_HOMES.map(|(name, folder)| (name, paths.home.join(folder))) {
            if environment.get(name).is_none() && folder.is_dir() {
                environment.set(name, folder);
            }
        }
        ["HOME", "USERPROFILE"].into_iter().for_each(|name| environment.set(name, &home));
        ["TMPDIR", "TEMP", "TMP"].into_iter().for_each(|name| environment.set(name, &temp));
        self.relocate("", &mut environment, &temp)?;
        let reach = Reach {
            root: self.project(),
            read_only: false,
            home: paths.home.clone(),
            temp,
            state_dir: paths.state.clone(),
            writable: vec![home],
            readable: Vec::new(),
            network: true,
            variables: environment.variables.clone(),
            watcher: None,
            protected: Protected { secrets: self.hidden.clone(), ..Protected::default() },
        };
        let sandbox = self.is_confined.then(|| Sandbox::prepare(&reach)).transpose();
        let sandbox = sandbox.map_err(io::Error::other)?.flatten();
        sandbox.iter().flat_map(Sandbox::env).for_each(|(name, value)| environment.set(name, value));
        let sandbox = sandbox.map(|sandbox| Arc::new(sandbox) as Arc<dyn Confinement>);
        Ok(Isolation { environment, sandbox, processes: Processes::default() })
    }
}

impl Drop for TrialFolder<'_> {
    fn drop(&mut self) {
        let _ = remove(self.place.path());
    }
}

/// As plain text.
fn end_of(path: &Path) -> io::Result<String> {
    use std::io::{Read, Seek, SeekFrom};
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(MAX_CHECK_OUTPUT as u64)))?;
    file.read_to_end(&mut bytes)?;
    Ok(plain(&String::from_utf8_lossy(&bytes)).into())
}
