//! Plans a comparison, and runs the trials that it still lacks.

use collie_host::settings;
use collie_llm::Route;
use collie_runtime::{Host, RunConfig};

use crate::record::new_id;
use crate::trial::{TrialFolder, TrialSetup};
use crate::{Comparison, Ending, Harness, Limits, Result, SavedComparisons, Source, Task, Trial, usage};

/// After this many errors in a row, a harness is left for a later resume.
const MAX_ERRORS: usize = 2;

pub struct Lab<'a> {
    host: &'a Host,
    route: Route,
    tasks: Vec<Task>,
    pub comparison: Comparison,
}

pub enum Progress<'a> {
    Vetting(&'a str),
    Starting { number: usize, of: usize, task: &'a str, harness: &'a str },
    Done { number: usize, of: usize, trial: &'a Trial },
}

impl<'a> Lab<'a> {
    /// Nothing is stored, and nothing is spent, before [`Self::run`] has vetted the tasks.
    pub fn plan(
        host: &'a Host,
        source: Source,
        only: &[String],
        harnesses: &[Harness],
        repeats: u32,
        limits: Limits,
    ) -> Result<Self> {
        let route = collie_runtime::model_route(host, &RunConfig::resolve(host)?)?;
        let (tasks, now) = (source.tasks(only)?, jiff::Timestamp::now());
        if limits.cost.is_some() && route.model.price.is_none() {
            return usage(format!(
                "MAX_COST is set, but {} has no known price. Set PRICE_INPUT and PRICE_OUTPUT.",
                route.model.id
            ));
        }
        let entry = |harness: &Harness| Ok((harness.name(), ready(host, *harness)?.1));
        let comparison = Comparison {
            id: new_id(now, &now.as_nanosecond().to_le_bytes()),
            started_ms: now.as_millisecond(),
            provider: route.model.provider.clone(),
            model: route.model.id.clone(),
            price: route.model.price,
            context_tokens: Some(route.model.context_tokens),
            source: Some(source),
            tasks: tasks.iter().map(|task| (task.name.clone(), task.digest())).collect(),
            harnesses: harnesses.iter().map(entry).collect::<Result<_>>()?,
            repeats,
            limits,
            confined: host.settings.is_on(settings::SANDBOX),
            trials: Vec::new(),
        };
        Ok(Self { host, route, tasks, comparison })
    }

    /// Refuses if anything that would make its trials unlike the earlier ones has changed.
    pub fn resume(host: &'a Host, comparison: Comparison) -> Result<Self> {
        let changed = |what: String| usage(format!("{what} since that comparison began. Start a new one."));
        let Some(source) = &comparison.source else {
            return usage("that comparison was imported, not run here.");
        };
        let mut its_own = RunConfig::resolve(host)?;
        its_own.use_provider(host, &comparison.provider);
        its_own.use_model(&comparison.model);
        let mut tasks = source.tasks(&[])?;
        tasks.retain(|task| comparison.tasks.contains_key(&task.name));
        let is_as_it_was =
            |name: &str, digest: &str| tasks.iter().any(|it| it.name == name && it.digest() == digest);
        if let Some((name, _)) = comparison.tasks.iter().find(|(name, digest)| !is_as_it_was(name, digest)) {
            return changed(format!("the task `{name}` has changed"));
        }
        for (name, version) in &comparison.harnesses {
            if Harness::named(name)
                .map(|harness| ready(host, harness))
                .transpose()?
                .is_none_or(|now| now.1 != *version)
            {
                return changed(format!("the version of {name} has changed"));
            }
        }
        let mut route = collie_runtime::model_route(host, &its_own)?;
        route.model.price = comparison.price;
        route.model.context_tokens = comparison.context_tokens.unwrap_or(route.model.context_tokens);
        Ok(Self { host, route, tasks, comparison })
    }

    pub fn is_free(&self) -> bool {
        self.route.model.billing == collie_protocol::Billing::Local
    }

    /// Drop the future to stop: the trial under way is lost, and no other.
    pub async fn run(&mut self, report: impl Fn(Progress<'_>)) -> Result<()> {
        let (saved, id) = (SavedComparisons::of(&self.host.paths), self.comparison.id.clone());
        let folder = TrialFolder::new(self.host, &mut self.tasks, self.comparison.confined)?;
        for task in &self.tasks {
            report(Progress::Vetting(&task.name));
            folder.vet(task).await?;
        }
        collie_host::create_private_dir(&saved.folder(&id))?;
        let _claim = saved.claim(&id)?;
        // Another process may have got further in the meantime.
        let comparison = &mut self.comparison;
        comparison.trials = saved.find(Some(&id)).map(|kept| kept.trials).unwrap_or_default();
        comparison.trials.retain(|trial| trial.ending != Ending::Error);
        saved.save(comparison)?;

        let harnesses = comparison.harnesses.iter().filter_map(|(name, _)| Harness::named(name));
        let mut harnesses_left =
            harnesses.map(|it| Ok((it, ready(self.host, it)?.0, 0))).collect::<Result<Vec<_>>>()?;
        for (repeat, task) in
            (1..=comparison.repeats).flat_map(|n| self.tasks.iter().map(move |task| (n, task)))
        {
            for (harness, program, errors) in &mut harnesses_left {
                let name = harness.name();
                let is_this = |it: &Trial| (&it.task, &it.harness, it.repeat) == (&task.name, &name, repeat);
                if *errors >= MAX_ERRORS || comparison.trials.iter().any(is_this) {
                    continue;
                }
                let (number, of) = (comparison.trials.len() + 1, comparison.planned());
                report(Progress::Starting { number, of, task: &task.name, harness: &name });
                let log = saved.folder(&id).join(format!("{}.{name}.{repeat}.txt", task.name));
                let setup = TrialSetup {
                    harness: *harness,
                    program,
                    route: &self.route,
                    limits: comparison.limits,
                    log: &log,
                };
                let trial = Trial { repeat, ..folder.run_trial(task, setup).await? };
                *errors = if trial.ending == Ending::Error { *errors + 1 } else { 0 };
                comparison.trials.push(trial.clone());
                saved.save(comparison)?;
                report(Progress::Done { number, of, trial: &trial });
            }
            // The first harness finds the provider's cache cold, so they take turns at going first.
            harnesses_left.rotate_left(1);
        }
        Ok(())
    }
}

/// Its program and version.
fn ready(host: &Host, harness: Harness) -> Result<(std::path::PathBuf, String)> {
    let presence = harness.presence(host);
    match presence.path.zip(presence.version).filter(|_| presence.ready) {
        Some(found) => Ok(found),
        None => {
            usage(format!("{} cannot be compared: {}", presence.name, presence.problem.unwrap_or_default()))
        }
    }
}
