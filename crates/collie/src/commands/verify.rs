use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::anyhow;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use collie_protocol::{CheckRecord, Verdict};
use collie_runtime::verify::{Request, Verification, recheck, verify};
use collie_runtime::{RunConfig, Surface};
use serde_json::Value;
use strum::VariantNames;

use crate::exit::{Demand, Exit};
use crate::flags::{self, StrictFlag};
use crate::show::{self, Progress};
use crate::terminal;

/// A saved `--stream-json` holds every event of its run.
const MAX_RECEIPT_BYTES: u64 = 64 << 20;

#[derive(Args)]
pub struct Verify {
    /// The revision to judge the working tree against [default: HEAD]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// A command that must pass. Without it, the project's check decides
    #[arg(long, visible_alias = "verify-command", value_name = "CMD")]
    check: Option<String>,
    /// Exit 0 for these verdicts too. `unproven` covers `unbroken`
    #[arg(long, value_name = "VERDICTS", value_delimiter = ',',
          value_parser = PossibleValuesParser::new(Verdict::VARIANTS).try_map(|name| name.parse::<Verdict>()))]
    accept: Vec<Verdict>,
    /// Let the final tests judge the change, in place of the starting ones
    #[arg(long)]
    allow_test_changes: bool,
    #[command(flatten)]
    strict: StrictFlag,
    /// Run a saved receipt's check again, and say whether its tree and result still match
    #[arg(long, value_name = "FILE", conflicts_with_all = ["base", "check", "accept", "allow_test_changes", "strict",
          "markdown", "explain"])]
    receipt: Option<PathBuf>,
    /// Work in this folder
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// Also show why: each file's side, each run with its output, each hunk, and each claim
    #[arg(long, conflicts_with = "markdown")]
    explain: bool,
    /// Print a summary for a pull request
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
}

impl Verify {
    pub fn run(self) -> anyhow::Result<Exit> {
        let (host, cwd) = (self.strict.applied_to(flags::host()?), flags::folder(&self.cwd));
        let progress = Arc::new(Progress::default());
        let watching = progress.clone();
        let surface = if self.json {
            Surface::new(|_| {})
        } else {
            Surface::new(move |event| watching.show(&event.kind))
        };
        let cancel = surface.cancel.clone();

        let config = RunConfig::resolve(&host)?;
        if let Some(path) = &self.receipt {
            let rechecked =
                terminal::block_on(cancel, recheck(&host, &config, cwd, &saved_check(path)?, path, surface));
            progress.end();
            let rechecked = rechecked??;
            if self.json {
                show::json(&rechecked)
            } else {
                show::recheck(&rechecked)
            }
            return Ok(Exit::unless(!rechecked.matches));
        }

        let (base, check) = (self.base.as_deref(), self.check.as_deref());
        let request = Request { cwd, base, check, allow_test_changes: self.allow_test_changes };
        let verification = terminal::block_on(cancel, verify(&host, &config, request, surface));
        progress.end();
        let verification = verification??;
        if let Some(path) = host.environment.get("GITHUB_STEP_SUMMARY")
            && let Err(error) = append(Path::new(path), &show::markdown(&verification))
        {
            show::note(&format!("the job's summary could not be written: {error}"));
        }
        let Verification { verdict, explanation, claims, hunks, .. } = &verification;
        if self.json {
            let mut result = serde_json::json!(verification);
            if self.explain {
                result["explanation"] = serde_json::json!(explanation);
            }
            show::json(&result);
        } else if self.markdown {
            show::out(&show::markdown(&verification));
        } else {
            if self.explain {
                show::explanation(explanation, hunks, claims);
            }
            show::verification(&verification);
        }
        let is_accepted = self.accept.contains(verdict)
            || (*verdict == Verdict::Unbroken && self.accept.contains(&Verdict::Unproven));
        Ok(Exit::unless(!is_accepted && !Demand::of(check, Demand::Proof).is_met_by(*verdict)))
    }
}

/// Reads the output of `--json`, or of `--stream-json`, whose last line is the receipt.
fn saved_check(path: &Path) -> anyhow::Result<CheckRecord> {
    let refuse = |why: &str| anyhow!("cannot use the receipt {}: {why}.", path.display());
    let bytes =
        collie_host::input::read_file(path, MAX_RECEIPT_BYTES).map_err(|error| refuse(&error.to_string()))?;
    let text = collie_host::decode_text(&bytes).ok_or_else(|| refuse("it is not text"))?;
    let last =
        serde_json::Deserializer::from_str(&text).into_iter::<Value>().try_fold(Value::Null, |_, next| next);
    let mut receipt = last.map_err(|error| refuse(&format!("it is not JSON ({error})")))?;
    match receipt.get_mut("check").map(Value::take) {
        None => Err(refuse("it is not the output of `collie run --json` or `collie verify --json`")),
        Some(Value::Null) => Err(refuse("that run had no check")),
        Some(check) => {
            serde_json::from_value(check).map_err(|error| refuse(&format!("its check is damaged ({error})")))
        }
    }
}

fn append(path: &Path, text: &str) -> io::Result<()> {
    writeln!(std::fs::File::options().create(true).append(true).open(path)?, "{text}")
}
