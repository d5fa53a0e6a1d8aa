//! Flags that several commands share. A doc comment on one of these types would replace its commands' descriptions.

use std::path::PathBuf;

use clap::Args;
use clap::builder::PossibleValuesParser;
use collie_host::Environment;
use collie_host::settings;
use collie_protocol::text::plain;
use collie_protocol::{Effort, Mode};
use collie_runtime::Host;
use serde::Serialize;
use strum::VariantNames;

use crate::show;

/// The user's set-up as it is without any flag.
pub fn host() -> anyhow::Result<Host> {
    Ok(Host {
        known_secrets: crate::log::KNOWN_SECRETS.clone(),
        extensions: collie_extensions::all,
        ..Host::load(Environment::of_this_process())?
    })
}

// Who does the work, where, and within what limits. Each overrides the setting of the same name.
#[derive(Args, Default)]
#[command(next_help_heading = "Worker and limits")]
pub struct WorkFlags {
    /// Who serves the model: anthropic, openai, ollama, openai-compat and more
    #[arg(long, value_name = "NAME")]
    provider: Option<String>,
    /// The model's id
    #[arg(long, value_name = "ID")]
    model: Option<String>,
    /// How hard the model thinks
    #[arg(long, value_name = "LEVEL", value_parser = PossibleValuesParser::new(Effort::VARIANTS))]
    effort: Option<String>,
    /// Who carries the task out: a key from `collie runners`, or auto
    #[arg(long, value_name = "KEY")]
    runner: Option<String>,
    /// Work in this folder
    #[arg(long, value_name = "DIR")]
    pub cwd: Option<PathBuf>,
    /// How much may be done without asking
    #[arg(long, value_parser = PossibleValuesParser::new(Mode::VARIANTS))]
    mode: Option<String>,
    /// Stop at this cost
    #[arg(long, value_name = "DOLLARS")]
    max_cost: Option<String>,
    /// Stop at this many tokens
    #[arg(long, value_name = "N")]
    max_total_tokens: Option<String>,
    /// Stop after this many replies from the model
    #[arg(long, value_name = "N")]
    max_turns: Option<String>,
}

impl WorkFlags {
    pub fn host(&self) -> anyhow::Result<Host> {
        let mut host = host()?;
        self.provider.iter().for_each(|provider| host.settings.set_provider_flag(provider));
        for (key, flag, value) in [
            (settings::MODEL, "--model", &self.model),
            (settings::EFFORT, "--effort", &self.effort),
            (settings::RUNNER, "--runner", &self.runner),
            (settings::MODE, "--mode", &self.mode),
            (settings::MAX_COST, "--max-cost", &self.max_cost),
            (settings::MAX_TOTAL_TOKENS, "--max-total-tokens", &self.max_total_tokens),
            (settings::MAX_TURNS, "--max-turns", &self.max_turns),
        ] {
            if let Some(value) = value {
                host.settings.set_flag(key, flag, value);
            }
        }
        Ok(host)
    }
}

#[derive(Args, Clone, Copy, Default)]
pub struct StrictFlag {
    /// Call the change unproven if it has a hunk of code that no test runs
    #[arg(long)]
    strict: bool,
}

impl StrictFlag {
    pub fn applied_to(self, mut host: Host) -> Host {
        if self.strict {
            host.settings.set_flag(settings::STRICT, "--strict", "on");
        }
        host
    }
}

// Whether a command's result is for a script or for a person.
#[derive(Args, Clone, Copy, Default)]
pub struct Format {
    /// Print the result as one JSON object
    #[arg(long, global = true)]
    pub json: bool,
}

impl Format {
    /// Prints `result` as JSON, or has `in_words` print it for a person.
    pub fn show(self, result: &impl Serialize, in_words: impl FnOnce()) {
        if self.json { show::json(result) } else { in_words() }
    }

    /// Prints `result` as JSON, or `sentence` for a person.
    pub fn say(self, result: &impl Serialize, sentence: &str) {
        self.show(result, || show::out(&plain(sentence)));
    }

    pub fn json_only(self, result: &impl Serialize) {
        self.show(result, || {});
    }

    pub fn words_only(self, line: &str) {
        if !self.json {
            show::out(&plain(line));
        }
    }
}

#[derive(Args, Clone, Copy, Default)]
pub struct OutputFlags {
    /// Print the receipt as one JSON object
    #[arg(long)]
    pub json: bool,
    /// Print each event as a line of JSON; the last is the receipt
    #[arg(long, conflicts_with = "json")]
    pub stream_json: bool,
}

/// A length of time such as `90s`, `5m` or `1h30m`. A bare number is seconds.
pub fn duration(typed: &str) -> Result<std::time::Duration, String> {
    let seconds = typed.trim().parse::<f64>().ok().or_else(|| {
        let days = typed.trim().strip_suffix('d').and_then(|days| days.parse::<f64>().ok());
        days.map(|days| days * 86_400.0)
            .or_else(|| Some(typed.parse::<jiff::SignedDuration>().ok()?.as_secs_f64()))
    });
    let seconds = seconds.filter(|seconds| (0.01..=1e8).contains(seconds));
    seconds
        .map(std::time::Duration::from_secs_f64)
        .ok_or_else(|| "give a length of time, such as 90s, 5m or 12h".into())
}

/// The folder that a `--cwd` flag names.
pub fn folder(cwd: &Option<PathBuf>) -> &std::path::Path {
    cwd.as_deref().unwrap_or(".".as_ref())
}
