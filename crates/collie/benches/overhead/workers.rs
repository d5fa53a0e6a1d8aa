//! What Collie adds to an external worker's own time, on a task of 20 steps.

use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use collie_testkit::{Home, ModelServer, Step};
use serde_json::json;

use crate::harness::{Harness, collie_binary, native_codex};
use crate::{median, repository, within};

const STEPS: usize = 20;
/// One round swings by more than the tenth that is being looked for.
const ROUNDS: usize = 31;
const TASK: &str = "Run the steps.";
const WITH_THE_SDK: &str = "from openai_codex import ApprovalMode, Codex, Sandbox
with Codex() as codex:
    codex.thread_start(sandbox=Sandbox.workspace_write, approval_mode=ApprovalMode.deny_all).run('Run the steps.')";

pub fn run() -> bool {
    let keys = ["codex-exec", "codex-app-server", "codex-sdk", "claude-code", "pi-rpc"];
    let is_named = |key: &&str| std::env::args().any(|word| word == *key);
    let chosen = keys.into_iter().filter(|key| is_named(key) || !keys.iter().any(is_named));
    chosen.filter(|key| !compare(key)).count() == 0
}

fn compare(key: &str) -> bool {
    let (one, other) = (repository(10), repository(10));
    // The first round only warms each home.
    let rounds: Vec<(f64, f64)> = (0..=ROUNDS)
        .map(|round| {
            (
                time(key, round, |server| alone(key, &one, server)),
                time(key, round, |server| under_collie(key, &other, server)),
            )
        })
        .collect();
    let (own, whole) = (median(rounds[1..].iter().map(|it| it.0)), median(rounds[1..].iter().map(|it| it.1)));
    println!("\n{key} takes {own:.0} ms alone, and {whole:.0} ms under Collie.");
    // The machine's speed drifts, so each time is compared with the one just before it.
    let ratio = median(rounds[1..].iter().map(|(own, whole)| whole / own));
    within("its time under Collie, over its own", ratio, 1.1)
}

fn time(key: &str, round: usize, command: impl FnOnce(&ModelServer) -> Command) -> f64 {
    let step = |step: usize| {
        let echo = format!("echo step-$((1000 + {step}))");
        match key {
            // Under Collie, Pi has no shell.
            "pi-rpc" => Step::call(
                "write",
                json!({"path": format!("step-{}", 1000 + step), "content": round.to_string()}),
            ),
            "claude-code" => Step::call("Bash", json!({"command": echo})),
            _ => Step::call("exec_command", json!({"cmd": echo})),
        }
    };
    let server = ModelServer::start((1..=STEPS).map(step).chain([Step::say("Done.")]));
    let mut command = command(&server);
    let started = Instant::now();
    let output = command.output().unwrap();
    let whole = started.elapsed().as_secs_f64() * 1e3;
    let last = server.requests().last().map(|request| request.text().to_owned()).unwrap_or_default();
    assert!(output.status.success() && last.contains(&format!("step-{}", 1000 + STEPS)), "{key}: {output:?}");
    whole
}

/// The app server has no command line of its own, so `codex exec` stands for it.
fn alone(key: &str, home: &Home, server: &ModelServer) -> Command {
    match key {
        "claude-code" => Harness::ClaudeCode.command(home, server, &[]),
        "pi-rpc" => Harness::Pi.command(home, server, &[]),
        "codex-sdk" => {
            // Making this command writes the configuration, which the SDK reads too.
            Harness::Codex.command(home, server, &[]);
            let config = home.home().join(".codex/config.toml");
            home.write(&config, home.read(&config) + "[features]\nplugins = false\napps = false\n");
            let mut python = home.command(sdks().join("python3"));
            python.args(["-c", WITH_THE_SDK]);
            python
        }
        _ => Harness::Codex.command(home, server, &[]),
    }
}

fn under_collie(key: &str, home: &Home, server: &ModelServer) -> Command {
    let codex = PathBuf::from(native_codex());
    let path = format!(
        "{}:{}:{}",
        codex.parent().unwrap().display(),
        Home::search_path().display(),
        sdks().display()
    );
    let mut collie = home.command(collie_binary());
    collie
        .args(["run", TASK, "--runner", key])
        .env("PATH", path)
        .env("COLLIE_RUNNER_BASE_URL", server.base_url());
    if key != "claude-code" {
        collie.env("COLLIE_MODEL", "m");
    }
    collie
}

fn sdks() -> PathBuf {
    PathBuf::from(std::env::var_os("COLLIE_DEV_TOOLS").unwrap()).join("agent-sdks/bin")
}
