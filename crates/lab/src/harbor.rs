//! Takes the results of a Harbor job in, as a comparison.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use collie_host::FileError;
use collie_protocol::text::one_line;
use collie_protocol::{Money, Usage};
use jiff::Timestamp;
use serde_json::Value;

use crate::record::new_id;
use crate::{Comparison, Ending, Result, SavedComparisons, Trial, usage};

impl SavedComparisons {
    /// `job` holds a folder for each trial. Importing a job again replaces what was imported before.
    pub fn import_harbor(&self, job: &Path) -> Result<Comparison> {
        let folders = fs::read_dir(job).map_err(|error| FileError::new(job, error))?.flatten();
        let files = folders.map(|folder| folder.path().join("result.json")).filter(|file| file.is_file());
        let mut results = files.map(|file| read(&file)).collect::<Result<Vec<_>>>()?;
        results.retain(|result| result["task_name"].is_string());
        results.sort_by_key(|result| time(&result["started_at"]));
        let Some(first) = results.first() else {
            return usage(format!(
                "{} holds no trial's result.json. Name one job's folder, such as jobs/NAME.",
                job.display()
            ));
        };
        let models: BTreeSet<&str> = results.iter().map(model_of).collect();
        let started = time(&first["started_at"]).unwrap_or_default();
        let mut comparison = Comparison {
            id: new_id(started, first["id"].to_string().as_bytes()),
            started_ms: started.as_millisecond(),
            provider: "harbor".into(),
            model: models.iter().copied().collect::<Vec<_>>().join(", "),
            ..Comparison::default()
        };
        for result in &results {
            let agent = text(result, "/agent_info/name");
            let harness =
                if models.len() > 1 { format!("{agent} on {}", model_of(result)) } else { agent.into() };
            if !comparison.harnesses.iter().any(|(name, _)| *name == harness) {
                comparison.harnesses.push((harness.clone(), text(result, "/agent_info/version").into()));
            }
            let mut trial = trial(result, harness);
            let is_earlier = |it: &&Trial| (&it.task, &it.harness) == (&trial.task, &trial.harness);
            trial.repeat =
                u32::try_from(comparison.trials.iter().filter(is_earlier).count() + 1).unwrap_or(u32::MAX);
            comparison.repeats = comparison.repeats.max(trial.repeat);
            comparison.tasks.insert(trial.task.clone(), text(result, "/task_checksum").into());
            comparison.trials.push(trial);
        }
        self.save(&comparison)?;
        Ok(comparison)
    }
}

fn read(file: &Path) -> Result<Value> {
    let bytes = collie_host::input::read_document(file).map_err(|error| FileError::new(file, error))?;
    let result = Value::from(collie_host::json_object(&bytes).map_err(|cause| FileError::new(file, cause))?);
    match result["schema_version"].as_u64() {
        Some(2..) => Err(FileError::new(file, "it is from a newer Harbor. Update Collie").into()),
        _ => Ok(result),
    }
}

fn trial(result: &Value, harness: String) -> Trial {
    // A task of several steps has these on each step.
    let steps = result["step_results"].as_array().filter(|steps| !steps.is_empty());
    let steps = steps.map_or(std::slice::from_ref(result), Vec::as_slice);
    let sum = |pointer: &str| {
        steps
            .iter()
            .filter_map(|step| step["agent_result"].pointer(pointer)?.as_u64())
            .fold(0, u64::saturating_add)
    };
    let span = |step: &Value| {
        let [from, to] = ["started_at", "finished_at"].map(|end| time(&step["agent_execution"][end]));
        u64::try_from(to?.as_millisecond() - from?.as_millisecond()).ok()
    };
    let rewards =
        result["verifier_result"]["rewards"].as_object().filter(|_| result["reward_valid"] != false);
    let reward = rewards.and_then(|all| {
        all.get("reward").and_then(Value::as_f64).or(all.values().filter_map(Value::as_f64).reduce(f64::min))
    });
    let failure = text(result, "/exception_info/exception_type");
    let (prompt, cached) = (sum("/n_input_tokens"), sum("/n_cache_tokens"));
    Trial {
        task: text(result, "/task_name").into(),
        harness,
        repeat: 1,
        solved: reward.is_some_and(|reward| reward >= 1.0),
        claimed: steps.last().and_then(|step| step["agent_result"]["metadata"]["claimed"].as_bool()),
        ending: match (reward, failure) {
            (None, _) => Ending::Error,
            // Collie's agent raises this only when Collie could not start, or its provider failed.
            (Some(..1.0), "NonZeroAgentExitCodeError") if text(result, "/agent_info/name") == "collie" => {
                Ending::Error
            }
            (_, "AgentTimeoutError") => Ending::Timeout,
            _ => Ending::Finished,
        },
        detail: one_line(&format!("{failure} {}", text(result, "/exception_info/exception_message")), 200),
        requests: sum("/metadata/turns"),
        usage: Usage {
            input: prompt.saturating_sub(cached),
            cache_read: cached,
            output: sum("/n_output_tokens"),
            ..Usage::default()
        },
        cost_usd: steps
            .iter()
            .map(|step| step["agent_result"]["cost_usd"].as_f64())
            .sum::<Option<f64>>()
            .map(Money::from),
        wall_ms: steps.iter().filter_map(span).fold(0, u64::saturating_add),
    }
}

fn model_of(result: &Value) -> &str {
    text(result, "/agent_info/model_info/name")
}

fn text<'a>(result: &'a Value, pointer: &str) -> &'a str {
    result.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
}

/// One with no zone is taken for UTC.
fn time(value: &Value) -> Option<Timestamp> {
    let text = value.as_str()?;
    text.parse().or_else(|_| format!("{text}Z").parse()).ok()
}
