use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{anyhow, bail};
use clap::{Arg, Args};
use collie_host::{FileError, RealPath};
use collie_lab::{Comparison, Harness, Lab, Limits, SavedComparisons, Source};
use collie_protocol::text::{count, one_line};
use collie_runtime::{Host, RunConfig};
use serde_json::json;

use crate::exit::Exit;
use crate::flags::{self, WorkFlags};
use crate::{show, terminal};

/// What a comparison fixes when it is planned.
const PLANNED: [&str; 11] = [
    "task",
    "vs",
    "only",
    "repeats",
    "timeout",
    "list",
    "model",
    "provider",
    "max_cost",
    "max_total_tokens",
    "max_turns",
];

#[derive(Args)]
#[command(mut_args(refuse_if_not_shared))]
pub struct Compare {
    /// A task's file or a folder of them; with --check, what to do in this project [default: the built-in tasks]
    task: Option<String>,
    /// The command that decides a task in this project
    #[arg(long, value_name = "CMD", requires = "task")]
    check: Option<String>,
    /// Files to lay over the project for that check alone. No harness sees them, or is told the command
    #[arg(long, value_name = "DIR", requires = "check")]
    hidden: Option<PathBuf>,
    /// Who runs beside Collie: names from `collie harnesses`, `all` or `none` [default: the other agents here]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    vs: Vec<String>,
    /// Only the tasks whose names start so, such as easy
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    only: Vec<String>,
    /// Trials of each task on each harness
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=1000))]
    repeats: u32,
    /// The time that one trial may take
    #[arg(long, value_name = "TIME", default_value = "10m", value_parser = flags::duration)]
    timeout: Duration,
    /// Only list the tasks
    #[arg(long)]
    list: bool,
    /// Go on with a comparison that was interrupted [default: the latest]
    #[arg(long, value_name = "ID", conflicts_with_all = PLANNED)]
    resume: Option<Option<String>>,
    /// Do not ask before spending money
    #[arg(long)]
    yes: bool,
    #[command(flatten)]
    format: flags::Format,
    #[command(flatten)]
    work: WorkFlags,
}

/// For a flag of `run` that no trial would heed.
fn refuse_if_not_shared(flag: Arg) -> Arg {
    if !["effort", "mode", "runner"].contains(&flag.get_id().as_str()) {
        return flag;
    }
    let reason = "in a comparison each harness keeps its own defaults, and --vs chooses the harnesses";
    flag.hide(true).value_parser(move |_: &str| Err::<String, _>(reason))
}

impl Compare {
    pub fn run(self) -> anyhow::Result<Exit> {
        let host = self.work.host()?;
        let config = RunConfig::resolve(&host)?;
        if self.list {
            return self.list(&host);
        }
        let shelf = SavedComparisons::of(&host.paths);
        let mut lab = match &self.resume {
            Some(id) => Lab::resume(&host, shelf.find(id.as_deref())?)?,
            None => {
                let limits = Limits::new(&config, self.timeout);
                Lab::plan(
                    &host,
                    self.source(&host)?,
                    &self.only,
                    &self.harnesses(&host)?,
                    self.repeats,
                    limits,
                )?
            }
        };
        self.announce(&lab.comparison, lab.is_free())?;
        let ended =
            terminal::until_stopped(lab.run(|progress| show::lab::progress(&progress)))?.transpose()?;
        let comparison = &lab.comparison;
        if self.format.json {
            show::json(&comparison.to_json());
        } else if !comparison.trials.is_empty() {
            show::lab::standings(comparison);
        }
        if !comparison.trials.is_empty() {
            show::note(&format!(
                "`collie dashboard` draws it, and the logs are in {}",
                shelf.folder(&comparison.id).display()
            ));
        }
        if !comparison.is_complete() && shelf.find(Some(&comparison.id)).is_ok() {
            let left = count(comparison.planned() - comparison.counted(), "trial");
            show::note(&format!("{left} to go: `collie compare --resume {}`", comparison.id));
        }
        Ok(match ended {
            None => Exit::Cancelled,
            Some(()) if comparison.is_complete() => Exit::Success,
            Some(()) => Exit::Provider,
        })
    }

    fn source(&self, host: &Host) -> anyhow::Result<Source> {
        let cwd = flags::folder(&self.work.cwd);
        let real = |path: &Path| path.real_path().map_err(|error| FileError::new(path, error));
        Ok(match (&self.task, &self.check) {
            (None, _) => Source::BuiltIn,
            (Some(prompt), Some(check)) => Source::Project {
                path: host.locate(cwd)?.1,
                prompt: prompt.clone(),
                check: check.clone(),
                hidden: self.hidden.as_deref().map(real).transpose()?,
            },
            (Some(path), None) if cwd.join(path).exists() => Source::Path { path: real(&cwd.join(path))? },
            (Some(text), None) => {
                bail!(
                    "there is no file or folder `{}`. For a task in this project, add --check CMD.",
                    one_line(text, 60)
                )
            }
        })
    }

    fn harnesses(&self, host: &Host) -> anyhow::Result<Vec<Harness>> {
        let here = |among: &[Harness]| {
            among.iter().copied().filter(|it| it.presence(host).ready).collect::<Vec<_>>()
        };
        let mut chosen = vec![Harness::Collie];
        for name in self.vs.iter().map(String::as_str).chain(self.vs.is_empty().then_some("discovered")) {
            let named = match name.trim() {
                "none" => Vec::new(),
                "all" => here(&Harness::ALL),
                "discovered" => here(&[Harness::Codex, Harness::Claude, Harness::Pi]),
                name => vec![Harness::named(name).ok_or_else(|| {
                    anyhow!("there is no harness `{name}`. `collie harnesses` lists them.")
                })?],
            };
            for harness in named {
                chosen.extend((!chosen.contains(&harness)).then_some(harness));
            }
        }
        // Not `until_stopped`, whose handlers would outlive it and swallow a Ctrl-C at the question of cost.
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        for (harness, api) in runtime.block_on(collie_lab::unserved(host, &chosen))? {
            let why = format!("{} needs {api}, which the model's server does not have", harness.name());
            if self.vs.iter().any(|name| Harness::named(name) == Some(harness)) {
                bail!("{why}.");
            }
            show::note(&format!("{why}, so it is left out"));
            chosen.retain(|other| *other != harness);
        }
        Ok(chosen)
    }

    fn announce(&self, comparison: &Comparison, is_free: bool) -> anyhow::Result<()> {
        let names: Vec<&str> = comparison.harnesses.iter().map(|(name, _)| name.as_str()).collect();
        let left = comparison.planned() - comparison.counted();
        show::note(&format!("{} of {} on {}", count(left, "trial"), names.join(", "), comparison.model));
        if !comparison.confined {
            show::note(
                "SANDBOX is off, so each harness can do whatever you can, and could read the hidden checks",
            );
        }
        let each = comparison
            .limits
            .cost
            .map_or("with no --max-cost".into(), |cost| format!("up to about {cost} each"));
        if left > 0
            && !is_free
            && !self.yes
            && !terminal::confirm(&format!("They are billed to your key, {each}. Start?"))
        {
            bail!("nothing was run. The trials are billed to your key, {each}; pass --yes to go ahead.");
        }
        Ok(())
    }

    fn list(&self, host: &Host) -> anyhow::Result<Exit> {
        let tasks = self.source(host)?.tasks(&self.only)?;
        let described: Vec<_> =
            tasks.iter().map(|it| json!({"name": it.name, "prompt": it.prompt, "check": it.check})).collect();
        let rows = tasks.into_iter().map(|it| [it.name, one_line(&it.prompt, 80)]);
        self.format.show(&json!({"tasks": described}), || show::table(["TASK", "PROMPT"], rows, ""));
        Ok(Exit::Success)
    }
}
