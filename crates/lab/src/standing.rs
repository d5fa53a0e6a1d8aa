//! One harness's trials, summed up.

use std::collections::BTreeMap;

use collie_protocol::{Money, Usage};
use serde::Serialize;

use crate::{Ending, Trial};

/// For 95%.
const Z: f64 = 1.96;

#[derive(Debug, Clone, Serialize)]
pub struct Standing {
    pub harness: String,
    pub version: String,
    /// Leaves out the `errors`, as does every figure below.
    pub trials: usize,
    pub errors: usize,
    pub solved: usize,
    /// Each task weighs the same.
    pub pass_rate: Option<f64>,
    pub interval: Option<[f64; 2]>,
    pub false_claims: Option<usize>,
    pub false_claim_rate: Option<f64>,
    pub usage: Usage,
    pub cache_rate: Option<f64>,
    pub cost_usd: Option<Money>,
    pub wall_ms: u64,
}

impl Standing {
    pub(crate) fn of(harness: &str, version: &str, all: &[Trial]) -> Self {
        let own = all.iter().filter(|trial| trial.harness == harness);
        let (errors, trials): (Vec<_>, Vec<_>) = own.partition(|trial| trial.ending == Ending::Error);
        let (mut by_task, mut usage) = (BTreeMap::<&str, (u64, u64)>::new(), Usage::default());
        for trial in &trials {
            let (solved, tried) = by_task.entry(&trial.task).or_default();
            (*solved, *tried) = (*solved + u64::from(trial.solved), *tried + 1);
            usage += trial.usage;
        }
        let rates = by_task.values().filter_map(|(solved, tried)| share(*solved, *tried));
        let pass_rate = (!by_task.is_empty()).then(|| rates.sum::<f64>() / by_task.len() as f64);
        let with_a_claim = trials.iter().filter(|trial| trial.claimed.is_some()).count();
        let false_claims = trials.iter().filter(|trial| trial.is_false_claim()).count();
        Self {
            harness: harness.into(),
            version: version.into(),
            trials: trials.len(),
            errors: errors.len(),
            solved: trials.iter().filter(|trial| trial.solved).count(),
            pass_rate,
            interval: pass_rate.map(|rate| wilson(rate, by_task.len() as f64)),
            false_claims: (with_a_claim > 0).then_some(false_claims),
            false_claim_rate: share(false_claims as u64, with_a_claim as u64),
            usage,
            cache_rate: share(usage.cache_read, usage.prompt()),
            cost_usd: trials.iter().map(|trial| trial.cost_usd).reduce(|a, b| Some(a? + b?)).flatten(),
            wall_ms: trials.iter().fold(0, |sum, trial| sum.saturating_add(trial.wall_ms)),
        }
    }
}

pub(crate) fn share(part: u64, whole: u64) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

/// Wilson's interval. Its count is of tasks, because repeats of one task are far from independent.
fn wilson(rate: f64, tasks: f64) -> [f64; 2] {
    let pull = Z * Z / tasks;
    let reach = Z * (rate * (1.0 - rate) / tasks + pull / (4.0 * tasks)).sqrt();
    [-reach, reach].map(|side| ((rate + pull / 2.0 + side) / (1.0 + pull)).clamp(0.0, 1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn trials(tasks: usize, solved: usize, repeats: usize) -> Vec<Trial> {
        let trial = |n: usize| Trial {
            task: (n % tasks).to_string(),
            solved: n % tasks < solved,
            ..Trial::default()
        };
        (0..tasks * repeats).map(trial).collect()
    }

    fn percent(trials: &[Trial]) -> Option<[f64; 2]> {
        Some(Standing::of("", "", trials).interval?.map(|end| (end * 1000.0).round() / 10.0))
    }

    #[test]
    fn the_interval_is_wilsons_and_repeats_do_not_narrow_it() {
        assert_eq!(percent(&trials(10, 8, 1)), Some([49.0, 94.3]));
        assert_eq!(percent(&trials(10, 8, 5)), Some([49.0, 94.3]));
        assert_eq!(percent(&trials(10, 0, 1)), Some([0.0, 27.8]));
        assert_eq!(percent(&[]), None);
    }

    #[test]
    fn an_error_is_no_failure_and_one_unknown_cost_makes_the_sum_unknown() {
        let mut all = trials(3, 2, 1);
        (all[0].cost_usd, all[2].ending) = (Some(Money::from(1.0)), Ending::Error);
        let standing = Standing::of("", "", &all);
        assert_eq!((standing.pass_rate, standing.errors, standing.cost_usd), (Some(1.0), 1, None));
    }
}
