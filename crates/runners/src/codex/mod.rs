//! Codex, by way of `codex exec`, its app server or its Python SDK. All three take the same configuration.

mod app_server;
mod exec;
mod items;
mod rollout;
mod standing_rules;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use collie_host::disk::paths_in;
use collie_protocol::{Effort, Mode};
use collie_sandbox::Reach;
use serde_json::json;

pub(crate) use self::app_server::AppServer;
pub(crate) use self::exec::Exec;
use crate::kind::Vendor;
use crate::machine::KEY_VARIABLE;
use crate::pipe::Invocation;
use crate::{Admitted, Setup};

const PROFILE: &str = "collie";

/// Codex's own ways to keep working, to hand work on or to load someone else's code; a copy of the
/// environment on disk; and retries that never end.
const FEATURES_OFF: &str = "goals sleep_tool multi_agent plugins apps hooks memories shell_snapshot \
                            unbounded_connection_retries";

/// With the sandbox off, the policy asks about risky commands. A worker that may not ask stays confined.
pub(crate) fn is_confined(worker: &Admitted, setup: &Setup) -> bool {
    setup.reach.is_some() || setup.mode == Mode::Plan || (!worker.always_asks() && setup.mode != Mode::Auto)
}

/// The program with its configuration, after the words in `command`.
fn invocation(worker: &Admitted, setup: &Setup, command: &[&str]) -> Invocation {
    let machine = &worker.machine;
    let mut invocation = Invocation::new(&worker.program.path, machine.environment_for(Vendor::Codex));
    let mut config = vec![
        "agents.enabled=false".to_owned(),
        "analytics.enabled=false".into(),
        // A login shell may reset PATH, and lose the project's own tools.
        "allow_login_shell=false".into(),
        "notify=[]".into(),
        "web_search=\"disabled\"".into(),
        "approval_policy=\"never\"".into(),
        format!("developer_instructions={}", quoted(&setup.instructions())),
        format!("shell_environment_policy.exclude=[{}]", quoted(KEY_VARIABLE)),
    ];
    config.extend(FEATURES_OFF.split_whitespace().map(|feature| format!("features.{feature}=false")));
    config.extend(setup.model.iter().map(|model| format!("model={}", quoted(model))));
    config.extend(setup.effort.map(|effort| format!("model_reasoning_effort={}", quoted(level(effort)))));
    match &machine.route {
        Some(route) => {
            invocation.environment.set(KEY_VARIABLE, route.key());
            config.push("model_provider=\"collie\"".into());
            config.push(format!(
                "model_providers.collie={{name=\"collie\",wire_api=\"responses\",base_url={},env_key={},\
                 request_max_retries=0,stream_max_retries={}}}",
                quoted(&route.base_url),
                quoted(KEY_VARIABLE),
                setup.retries
            ));
        }
        None => {
            config.push("model_provider=\"openai\"".into());
            if !machine.folder_of(Vendor::Codex).join("auth.json").exists() {
                config.push("cli_auth_credentials_store=\"auto\"".into());
            }
        }
    }
    if is_confined(worker, setup) {
        config.push(format!("default_permissions={}", quoted(PROFILE)));
        config.push(format!("permissions.{PROFILE}={}", permissions(worker, setup)));
    } else {
        config.push("sandbox_mode=\"danger-full-access\"".into());
    }
    invocation.args(command).args(config.into_iter().flat_map(|setting| ["-c".into(), setting]));
    invocation
}

/// Codex starts its sandbox with helpers from its own folder. The rest of it holds the login and earlier sessions.
const NEEDED_BY_COMMANDS: [&str; 5] = ["tmp", ".tmp", "bin", "packages", "shell_snapshots"];

/// SQLite removes these when it closes, and Codex's sandbox cannot hide a file that has gone.
fn is_short_lived(path: &Path) -> bool {
    path.to_string_lossy().ends_with("-wal") || path.to_string_lossy().ends_with("-shm")
}

/// Collie's limits as a Codex permission profile. Because it denies some reads, Codex runs nothing outside
/// it, approved or not.
fn permissions(worker: &Admitted, setup: &Setup) -> String {
    let (machine, reach) = (&worker.machine, setup.reach.as_ref());
    let (codex, paths) = (machine.folder_of(Vendor::Codex), &machine.paths);
    let mut access: BTreeMap<PathBuf, &str> = BTreeMap::from([(":root".into(), "read")]);
    let is_needed = |path: &PathBuf| NEEDED_BY_COMMANDS.iter().any(|name| path.ends_with(name));
    let own = paths_in(&codex).filter(|path| !is_needed(path) && !path.is_symlink() && !is_short_lived(path));
    let hidden = setup.hidden.existing().into_iter().filter(|path| !path.starts_with(&codex));
    let hidden: Vec<PathBuf> = hidden.chain(own).filter(|path| path.exists()).collect();
    let needed = [machine.folder().join(worker.kind.key()), setup.root.clone()];
    let needed: Vec<PathBuf> = needed.into_iter().filter(|path| path.exists()).collect();
    let denied = hidden.iter().flat_map(|path| around(path, &needed));
    access.extend(denied.map(|path| (path, "deny")));

    let own = reach.iter().flat_map(|reach| &reach.writable).chain([&setup.root]);
    let is_plan = setup.mode == Mode::Plan;
    access.extend(own.map(|path| (path.clone(), if is_plan { "read" } else { "write" })));
    if !is_plan && !paths.home.starts_with(&paths.temp) {
        access.insert(paths.temp.clone(), "write");
    }

    // A command that nobody has ruled on might push or publish, which only auto mode leaves to the worker.
    let may_connect = worker.always_asks() || setup.mode == Mode::Auto;
    let network = may_connect && reach.is_some_and(|reach: &Reach| reach.network);
    let entries = access.iter().map(|(path, how)| format!("{}=\"{how}\"", quoted(&path.to_string_lossy())));
    format!("{{filesystem={{{}}},network={{enabled={network}}}}}", entries.collect::<Vec<_>>().join(","))
}

/// All of `path` but what is `needed`. An SDK and a pack's copies live in Collie's state folder, and Codex
/// cannot always open a folder inside a denied one.
fn around(path: &Path, needed: &[PathBuf]) -> Vec<PathBuf> {
    if !needed.iter().any(|inner| inner.starts_with(path)) {
        return vec![path.into()];
    }
    paths_in(path).filter(|entry| !needed.contains(entry)).flat_map(|entry| around(&entry, needed)).collect()
}

fn level(effort: Effort) -> &'static str {
    match effort {
        Effort::Off | Effort::Low => "low",
        Effort::Medium => "medium",
        Effort::High => "high",
        Effort::Max => "xhigh",
    }
}

/// A TOML string. JSON's escapes are all TOML's too, and TOML wants one more.
fn quoted(text: &str) -> String {
    json!(text).to_string().replace('\u{7f}', "\\u007f")
}
