//! The agents that can be compared, and how each is pointed at the meter.
//!
//! Each runs headless with its maker's own prompt and tools, and is never asked for approval. Their own sandboxes
//! are off, because the lab's is around them all alike.

use std::ffi::OsString;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use collie_host::Environment;
use collie_llm::{Route, Wire};
use collie_runners::Kind;
use collie_runtime::Host;
use serde::Serialize;
use serde_json::json;

use crate::task::Task;

const KEY_VARIABLE: &str = "LAB_KEY";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Harness {
    Collie,
    Codex,
    Claude,
    Pi,
    /// Another agent as the worker, under Collie's gate.
    CollieOver(Kind),
}

/// One row of `collie harnesses`.
#[derive(Debug, Clone, Serialize)]
pub struct Presence {
    pub name: String,
    pub ready: bool,
    pub version: Option<String>,
    pub path: Option<PathBuf>,
    /// The API that the model's server must have. None if any will do.
    pub needs: Option<&'static str>,
    pub problem: Option<String>,
}

/// What a harness is started with.
pub(crate) struct Startup<'a> {
    pub program: &'a Path,
    pub task: &'a Task,
    pub route: &'a Route,
    /// The meter's, without `/v1`.
    pub address: &'a str,
    pub key: &'a str,
    pub home: &'a Path,
}

impl Harness {
    pub const ALL: [Self; 7] = [
        Self::Collie,
        Self::Codex,
        Self::Claude,
        Self::Pi,
        Self::CollieOver(Kind::CodexExec),
        Self::CollieOver(Kind::ClaudeCode),
        Self::CollieOver(Kind::Pi),
    ];

    pub fn named(name: &str) -> Option<Self> {
        let name = name.trim().to_lowercase().replace("claude-code", "claude");
        Self::ALL.into_iter().find(|harness| harness.name() == name)
    }

    pub fn name(self) -> String {
        match self {
            Self::Collie => "collie".into(),
            Self::Codex => "codex".into(),
            Self::Claude => "claude".into(),
            Self::Pi => "pi".into(),
            Self::CollieOver(Kind::ClaudeCode) => "collie+claude".into(),
            Self::CollieOver(Kind::Pi) => "collie+pi".into(),
            Self::CollieOver(_) => "collie+codex".into(),
        }
    }

    /// Needs no login: the model is always the comparison's.
    pub fn presence(self, host: &Host) -> Presence {
        let probe = self.worker().and_then(|kind| host.machine().probe(kind.key(), false).ok());
        let ready = probe.as_ref().is_none_or(|probe| probe.installed && probe.version.is_some());
        let own = || Some(env!("CARGO_PKG_VERSION").to_owned());
        Presence {
            name: self.name(),
            ready,
            version: probe.as_ref().map_or_else(own, |probe| probe.version.clone()),
            path: match self {
                Self::Collie | Self::CollieOver(_) => collie_host::this_program().ok(),
                _ => probe.as_ref().and_then(|probe| Some(probe.path.as_ref()?.into())),
            },
            needs: self.wire().map(Wire::route),
            problem: probe.and_then(|probe| probe.problem).filter(|_| !ready),
        }
    }

    fn worker(self) -> Option<Kind> {
        match self {
            Self::Collie => None,
            Self::Codex => Some(Kind::CodexExec),
            Self::Claude => Some(Kind::ClaudeCode),
            Self::Pi => Some(Kind::Pi),
            Self::CollieOver(kind) => Some(kind),
        }
    }

    pub(crate) fn wire(self) -> Option<Wire> {
        match (self, self.worker()?) {
            (Self::Pi, _) => None,
            (_, Kind::Pi) => Some(Wire::Chat),
            (_, Kind::ClaudeCode) => Some(Wire::Messages),
            _ => Some(Wire::Responses),
        }
    }

    /// Gives the command line. Any harness but Collie reads the task from its input.
    pub(crate) fn prepare(
        self,
        startup: &Startup<'_>,
        environment: &mut Environment,
    ) -> io::Result<Vec<OsString>> {
        environment.set(KEY_VARIABLE, startup.key);
        let arguments = match self {
            Self::Collie | Self::CollieOver(_) => collie(startup, self.worker(), environment),
            Self::Codex => codex(startup)?,
            Self::Claude => claude(startup, environment),
            Self::Pi => pi(startup)?,
        };
        Ok(std::iter::once(startup.program.into()).chain(arguments.into_iter().map(Into::into)).collect())
    }

    pub(crate) fn reads_the_task(self) -> bool {
        matches!(self, Self::Codex | Self::Claude | Self::Pi)
    }
}

fn collie(startup: &Startup<'_>, worker: Option<Kind>, environment: &mut Environment) -> Vec<String> {
    let (model, address) = (&startup.route.model, format!("{}/v1", startup.address));
    // Ollama's own API does not pass the meter.
    let provider = if model.provider == "ollama" { "openai-compat" } else { &model.provider };
    let settings = [
        ("PROVIDER", provider),
        ("MODEL", &model.id),
        ("CONTEXT_TOKENS", &model.context_tokens.to_string()),
        ("BASE_URL", &address),
        ("API_KEY", startup.key),
        ("RUNNER", worker.map_or("collie", Kind::key)),
        ("RUNNER_BASE_URL", &address),
        ("RUNNER_API_KEY", startup.key),
        ("MODE", "auto"),
        ("SANDBOX", "off"),
        ("MAX_TURNS", "0"),
    ];
    settings.into_iter().for_each(|(name, value)| environment.set(format!("COLLIE_{name}"), value));
    let check = startup.task.check.iter().map(|check| format!("--check={check}"));
    std::iter::once("run".into()).chain(check).chain(["--".into(), startup.task.instructions()]).collect()
}

fn codex(startup: &Startup<'_>) -> io::Result<Vec<String>> {
    let (model, address) = (toml_edit::Value::from(&startup.route.model.id), startup.address);
    let config = format!(
        "model = {model}\nmodel_provider = 'lab'\nmodel_context_window = {}\nanalytics.enabled = false\n\
         [model_providers.lab]\nname = 'lab'\nwire_api = 'responses'\nbase_url = '{address}/v1'\nenv_key = '{KEY_VARIABLE}'\n",
        startup.route.model.context_tokens
    );
    write(&startup.home.join(".codex/config.toml"), &config)?;
    Ok(words("exec --disable plugins --disable apps --skip-git-repo-check --sandbox danger-full-access -"))
}

fn claude(startup: &Startup<'_>, environment: &mut Environment) -> Vec<String> {
    environment.set("ANTHROPIC_BASE_URL", startup.address);
    environment.set("ANTHROPIC_API_KEY", startup.key);
    environment.set("ANTHROPIC_MODEL", &startup.route.model.id);
    environment.set("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
    environment.set("CLAUDE_CODE_TMPDIR", startup.home);
    words("-p --permission-mode acceptEdits --allowedTools Bash")
}

fn pi(startup: &Startup<'_>) -> io::Result<Vec<String>> {
    let (model, versioned) = (&startup.route.model, format!("{}/v1", startup.address));
    let (api, address) = match startup.route.wire {
        Wire::Messages => ("anthropic-messages", startup.address),
        Wire::Responses => ("openai-responses", versioned.as_str()),
        _ => ("openai-completions", versioned.as_str()),
    };
    let entry =
        json!({"id": model.id, "contextWindow": model.context_tokens, "maxTokens": model.max_output_tokens});
    let provider = json!({"baseUrl": address, "api": api, "apiKey": startup.key, "models": [entry]});
    write(&startup.home.join(".pi/agent/models.json"), &json!({"providers": {"lab": provider}}).to_string())?;
    // Pi's defaults keep more than a small model's whole context free, so it would compact after every turn.
    let quarter = model.context_tokens / 4;
    let compaction = json!({"reserveTokens": quarter.min(16_384), "keepRecentTokens": quarter.min(20_000)});
    write(&startup.home.join(".pi/agent/settings.json"), &json!({"compaction": compaction}).to_string())?;
    Ok([words("--offline -p --model"), vec![format!("lab/{}", model.id)]].concat())
}

fn words(line: &str) -> Vec<String> {
    line.split(' ').map(Into::into).collect()
}

fn write(path: &Path, text: &str) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, text)
}
