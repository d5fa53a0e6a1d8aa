//! The user's own runs and their comparisons, summed up for the dashboard or laid out for a spreadsheet.

use std::collections::BTreeMap;

use collie_host::Paths;
use collie_protocol::{Money, Receipt, Verdict};
use collie_runtime::StartError;
use collie_store::Journal;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Serialize;
use serde_json::{Value, json};

use crate::standing::share;
use crate::{Comparison, Result, SavedComparisons, csv};

const DAY_MS: i64 = 86_400_000;

pub struct Dashboard {
    runs: Vec<(i64, Receipt)>,
    comparisons: Vec<Comparison>,
    /// Comparisons that could not be read.
    problems: Vec<String>,
    days: u32,
}

/// The runs of one day, model or worker.
#[derive(Default, Serialize)]
struct Sum {
    name: String,
    runs: u64,
    /// Those that changed something. A question has nothing to verify.
    judged: u64,
    verified: u64,
    failed: u64,
    verified_rate: Option<f64>,
    /// Of those that have a price.
    cost_usd: Option<Money>,
    unpriced: u64,
    tokens: u64,
    cache_rate: Option<f64>,
}

impl Dashboard {
    /// With the runs of the last `days` days, today included.
    pub fn read(paths: &Paths, days: u32) -> Result<Self> {
        let first_day =
            day_of(Timestamp::now().as_millisecond() - i64::from(days.saturating_sub(1)) * DAY_MS);
        let since_ms = Timestamp::now().as_millisecond() - (i64::from(days) + 1) * DAY_MS;
        let receipts = Journal::open(&paths.journal()).and_then(|journal| journal.receipts(since_ms));
        let mut runs = receipts.map_err(StartError::from)?;
        runs.retain(|(at_ms, _)| day_of(*at_ms) >= first_day);
        let (mut comparisons, mut problems) = (Vec::new(), Vec::new());
        for read in SavedComparisons::of(paths).list() {
            read.map_or_else(|error| problems.push(error.to_string()), |it| comparisons.push(it));
        }
        Ok(Self { runs, comparisons, problems, days })
    }

    pub fn to_json(&self) -> Value {
        json!({
            "days": self.days,
            "total": Sum::of(String::new(), &self.runs.iter().map(|(_, run)| run).collect::<Vec<_>>()),
            "by_day": self.sums(|at_ms, _| day_of(at_ms)),
            "by_model": self.sums(|_, run| run.model.clone()),
            "by_worker": self.sums(|_, run| run.runner.clone()),
            "comparisons": self.comparisons.iter().map(Comparison::to_json).collect::<Vec<_>>(),
            "problems": self.problems,
        })
    }

    pub fn runs_csv(&self) -> String {
        let columns = "day session workspace model runner verdict stop input_tokens cache_read cache_creation \
                       output_tokens usage_estimated cost_usd turns wall_ms";
        csv::table(
            columns,
            self.runs.iter().map(|(at_ms, run)| joined(json!(run), json!({"day": day_of(*at_ms)}))),
        )
    }

    pub fn trials_csv(&self) -> String {
        let columns = "comparison model harness task repeat solved claimed ending requests input cache_read \
                       cache_write output estimated cost_usd wall_ms detail";
        let rows = self.comparisons.iter().flat_map(|Comparison { id, model, trials, .. }| {
            let about = json!({"comparison": id, "model": model});
            trials.iter().map(move |trial| joined(joined(json!(trial), json!(trial.usage)), about.clone()))
        });
        csv::table(columns, rows)
    }

    fn sums(&self, name_of: impl Fn(i64, &Receipt) -> String) -> Vec<Sum> {
        let mut groups = BTreeMap::<String, Vec<&Receipt>>::new();
        for (at_ms, run) in &self.runs {
            groups.entry(name_of(*at_ms, run)).or_default().push(run);
        }
        groups.into_iter().map(|(name, runs)| Sum::of(name, &runs)).collect()
    }
}

impl Sum {
    fn of(name: String, runs: &[&Receipt]) -> Self {
        let sum = |of: fn(&Receipt) -> u64| runs.iter().fold(0u64, |sum, run| sum.saturating_add(of(run)));
        let (judged, verified) =
            (sum(|run| (run.verdict != Verdict::Unchanged).into()), sum(|run| run.verified.into()));
        Self {
            name,
            runs: runs.len() as u64,
            judged,
            verified,
            failed: sum(|run| (run.verdict == Verdict::Failed).into()),
            verified_rate: share(verified, judged),
            cost_usd: runs.iter().filter_map(|run| run.cost_usd).reduce(|a, b| a + b),
            unpriced: sum(|run| run.cost_usd.is_none().into()),
            tokens: sum(|run| run.total_tokens),
            cache_rate: share(
                sum(|run| run.cache_read),
                sum(|run| run.total_tokens.saturating_sub(run.output_tokens)),
            ),
        }
    }
}

fn day_of(at_ms: i64) -> String {
    TimeZone::system().to_datetime(Timestamp::from_millisecond(at_ms).unwrap_or_default()).date().to_string()
}

fn joined(mut object: Value, more: Value) -> Value {
    if let (Some(object), Value::Object(more)) = (object.as_object_mut(), more) {
        object.extend(more);
    }
    object
}
