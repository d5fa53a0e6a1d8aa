//! The matrix again and again, with a checkpoint after each cycle.

use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, io};

use collie_protocol::CancellationToken;
use collie_runtime::Host;
use serde::{Deserialize, Serialize};

use super::{FORMAT, Outcome, matrix};

const KEPT_FAILURES: usize = 100;
const KEPT_SAMPLES: usize = 1000;

pub struct Soak<'a> {
    pub duration: Duration,
    /// From the start of one cycle to the start of the next.
    pub interval: Duration,
    /// The checkpoint, and in the end the report.
    pub report: &'a Path,
    pub only: &'a [String],
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct SoakReport {
    pub format: String,
    pub kind: String,
    pub complete: bool,
    /// It is complete, and every cycle passed.
    pub passed: bool,
    pub duration_s: f64,
    /// Leaves out sleep, and the time between a stop and a restart.
    pub elapsed_s: f64,
    pub cycles: u64,
    pub failed_cycles: u64,
    pub restarts: u64,
    pub sleeps: u64,
    pub failures: Vec<Outcome>,
    /// Of the latest cycle.
    pub scenarios: Vec<Outcome>,
    pub samples: Vec<Sample>,
}

/// What this process held after a cycle. None where the system does not say.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Sample {
    pub cycle: u64,
    pub rss_kib: Option<u64>,
    pub descriptors: Option<usize>,
}

impl SoakReport {
    /// None if there is no such file. Any other file is refused, so that it is never written over.
    pub fn read(path: &Path) -> io::Result<Option<Self>> {
        let bytes = match collie_host::input::read_document(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            read => read?,
        };
        let report =
            serde_json::from_slice::<Self>(&bytes).ok().filter(|it| it.format == FORMAT && it.kind == "soak");
        let refusal = || {
            io::Error::other(format!(
                "{} is not a soak report that this Collie knows. Name another file.",
                path.display()
            ))
        };
        report.map(Some).ok_or_else(refusal)
    }

    fn save(&self, path: &Path) -> io::Result<()> {
        collie_host::write_private(path, &serde_json::to_vec_pretty(self)?)
    }
}

impl Soak<'_> {
    /// Goes on from the report, if it is that of an unfinished soak.
    pub async fn run(
        &self,
        host: &Host,
        program: &Path,
        stop: &CancellationToken,
        on_cycle: impl Fn(&SoakReport),
    ) -> io::Result<SoakReport> {
        let mut report = match SoakReport::read(self.report)? {
            Some(earlier) if earlier.complete && earlier.elapsed_s >= self.duration.as_secs_f64() => {
                return Ok(earlier);
            }
            Some(earlier) => {
                SoakReport { restarts: earlier.restarts + 1, complete: false, passed: false, ..earlier }
            }
            None => SoakReport { format: FORMAT.into(), kind: "soak".into(), ..SoakReport::default() },
        };
        report.duration_s = self.duration.as_secs_f64();
        report.save(self.report)?;
        let (started, earlier_s) = (Instant::now(), report.elapsed_s);
        while !report.complete {
            let (awake, wall) = (Instant::now(), jiff::Timestamp::now());
            let Some(cycle) = stop.run_until_cancelled(matrix(host, program, self.only)).await else { break };
            report.cycles += 1;
            report.failed_cycles += u64::from(!cycle.passed);
            report.failures.extend(cycle.scenarios.iter().filter(|it| !it.passed()).cloned());
            report.failures.truncate(KEPT_FAILURES);
            report.scenarios = cycle.scenarios;
            if report.samples.len() >= KEPT_SAMPLES {
                report.samples = report.samples.drain(..).step_by(2).collect();
            }
            report.samples.push(sample(report.cycles));
            report.elapsed_s = earlier_s + started.elapsed().as_secs_f64();
            report.complete = report.elapsed_s >= report.duration_s;
            report.passed = report.complete && report.failed_cycles == 0;
            report.save(self.report)?;
            on_cycle(&report);

            let left = Duration::try_from_secs_f64(report.duration_s - report.elapsed_s).unwrap_or_default();
            stop.run_until_cancelled(tokio::time::sleep(
                self.interval.saturating_sub(awake.elapsed()).min(left),
            ))
            .await;
            let by_the_wall = jiff::Timestamp::now().as_second() - wall.as_second();
            report.sleeps += u64::from(by_the_wall > awake.elapsed().as_secs().cast_signed() + 30);
        }
        Ok(report)
    }
}

fn sample(cycle: u64) -> Sample {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let rss_kib =
        status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.split_whitespace().next()?.parse().ok());
    Sample { cycle, rss_kib, descriptors: fs::read_dir("/dev/fd").ok().map(Iterator::count) }
}
