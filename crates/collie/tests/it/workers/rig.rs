//! Runs Collie with a real worker, or with a script in its place.

use std::fs::{self, Permissions};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use collie_testkit::{Home, ModelServer, Step};
use serde_json::json;

use crate::support::Project;

pub const ROUTE_KEY: &str = "dummy-route-key";
const INSIDE: &str = "COLLIE_TEST_IS_OFFLINE";

/// Defines an ignored test that runs in a network namespace with nothing but loopback.
macro_rules! offline_test {
    ($name:ident, $body:expr) => {
        #[test]
        #[ignore = "needs outside programs and network namespaces"]
        fn $name() {
            $crate::workers::rig::offline(concat!(module_path!(), "::", stringify!($name)), $body);
        }
    };
}
pub(crate) use offline_test;

pub fn offline(test: &str, body: impl FnOnce()) {
    if !cfg!(target_os = "linux") || std::env::var_os(INSIDE).is_some() {
        return body();
    }
    let script = r#"PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@""#;
    let mut again = Command::new("unshare");
    again.args(["--map-root-user", "--net", "sh", "-c", script, "sh"]).arg(std::env::current_exe().unwrap());
    again.args(["--ignored", "--exact", test.split_once("::").unwrap().1]).env(INSIDE, "1");
    let output = again.output().expect("unshare is installed");
    let said = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && said.contains(" 1 passed"), "{said}");
}

impl Project {
    /// Collie, with the real agents on its PATH and `server` as their model.
    pub fn with_agents(&self, server: &ModelServer, args: &[&str]) -> Command {
        let tools = PathBuf::from(std::env::var_os("COLLIE_DEV_TOOLS").expect("COLLIE_DEV_TOOLS is set"));
        let mut path = Home::search_path();
        path.push(format!(":{}", tools.join("agent-sdks/bin").display()));
        let mut command = self.collie(args);
        command.env("PATH", path).env("COLLIE_MODEL", "scripted").env("COLLIE_RETRIES", "0");
        command.env("COLLIE_RUNNER_BASE_URL", server.base_url()).env("COLLIE_RUNNER_API_KEY", ROUTE_KEY);
        command
    }

    /// Installs `script` as the program `name`, which only [`Self::with_fakes`] finds.
    pub fn fake(&self, name: &str, version: &str, script: &str) -> &Self {
        let path = self.root().join("bin").join(name);
        // Written by another process: a file open in this one could be inherited by a parallel test's child,
        // and then cannot be run.
        let source =
            format!("#!/bin/sh\n[ \"$1\" = --version ] && echo {name} {version} && exit\n{script}\n");
        self.write(path.with_extension("source"), source);
        assert!(self.command("cp").arg(path.with_extension("source")).arg(&path).status().unwrap().success());
        fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
        self
    }

    /// Collie, with no agent on its PATH but the fakes.
    pub fn with_fakes(&self, args: &[&str]) -> Command {
        let (folder, mut command) = (self.root().join("bin"), self.collie(args));
        fs::create_dir_all(&folder).unwrap();
        for tool in ["sh", "bash", "git", "cat", "sed", "sleep", "env", "head", "mv"] {
            let mut places =
                std::env::split_paths(&Home::search_path()).map(|place| place.join(tool)).collect::<Vec<_>>();
            places.retain(|place| place.is_file());
            places.first().map(|real| std::os::unix::fs::symlink(real, folder.join(tool)));
        }
        command.env("PATH", folder).env("COLLIE_RUNNER_BASE_URL", "http://127.0.0.1:9/v1");
        command
    }

    /// Whether any process is still working in the project.
    pub fn has_processes(&self) -> bool {
        let processes = fs::read_dir("/proc").into_iter().flatten().flatten();
        processes
            .flat_map(|process| fs::read_link(process.path().join("cwd")))
            .any(|cwd| cwd.starts_with(self.root()))
    }
}

/// The model's step that makes `key` write a file with its own tools.
pub fn put(key: &str, project: &Project, path: &str, content: &str) -> Step {
    let path = project.project().join(path);
    match key {
        "claude-code" => Step::call("Write", json!({"file_path": path, "content": content})),
        "pi-rpc" => Step::call("write", json!({"path": path, "content": content})),
        _ => {
            let lines: String = content.lines().map(|line| format!("+{line}\n")).collect();
            let patch = format!("*** Begin Patch\n*** Add File: {}\n{lines}*** End Patch", path.display());
            sh(key, &format!("apply_patch <<'EOF'\n{patch}\nEOF"))
        }
    }
}

pub fn look(key: &str, project: &Project, path: &str) -> Step {
    let path = project.project().join(path);
    match key {
        "claude-code" => Step::call("Read", json!({"file_path": path})),
        "pi-rpc" => Step::call("read", json!({"path": path})),
        _ => sh(key, &format!("cat {}", path.display())),
    }
}

pub fn sh(key: &str, command: &str) -> Step {
    match key {
        "claude-code" => Step::call("Bash", json!({"command": command})),
        _ => Step::call("exec_command", json!({"cmd": command})),
    }
}

/// Runs `command` on a terminal, gives `answers` to its questions in turn, and returns what it showed.
pub fn attended(command: &Command, answers: &[&str]) -> String {
    let mut typist = Command::new("python3");
    typist.env_clear().envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    typist.args(["-c", include_str!("typist.py"), &answers.join(",")]).arg(command.get_program());
    typist.args(command.get_args()).current_dir(command.get_current_dir().unwrap());
    let mut child = typist.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().unwrap();
    let shown: Vec<String> =
        BufReader::new(child.stdout.take().unwrap()).lines().map_while(Result::ok).collect();
    child.wait().unwrap();
    shown.join("\n")
}
