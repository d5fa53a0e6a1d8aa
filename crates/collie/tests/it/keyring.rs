//! Keys in a Secret Service, on a session bus of the test's own.

use std::io::{BufRead, BufReader};
#[cfg(target_os = "linux")]
use std::os::unix::net::UnixListener;
use std::process::{Child, Command, Stdio};

use collie_testkit::{ModelServer, Step, Terminal};
#[cfg(target_os = "linux")]
use serde_json::json;

use crate::setup::{KEY, answer, collie, saved};
use crate::support::*;

const BUS: &str = "DBUS_SESSION_BUS_ADDRESS";

/// It ends, with its keyring, when its input is closed.
struct Session {
    child: Child,
    address: String,
}

impl Session {
    fn start(project: &Project) -> Self {
        let mut command = project.command("dbus-run-session");
        command.args(["sh", "-c", include_str!("../peers/keyring.sh")]).env("XDG_RUNTIME_DIR", project.tmp());
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("dbus-run-session");
        let address =
            BufReader::new(child.stdout.take().unwrap()).lines().next().expect("gnome-keyring-daemon");
        Self { child, address: address.unwrap() }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let _ = self.child.wait();
    }
}

/// Gives what set-up printed.
fn paste_key(mut setup: Command, server: &ModelServer) -> String {
    setup.env("COLLIE_KEYRING", "on");
    let mut terminal = Terminal::start(setup, 200, 60);
    answer(&terminal, "Number [1]:", "2");
    answer(&terminal, "/v1:", &server.base_url());
    answer(&terminal, "(not shown):", KEY);
    answer(&terminal, "Model:", "m");
    answer(&terminal, "[n]:", "");
    assert!(terminal.wait().success());
    terminal.expect("to start")
}

fn server() -> ModelServer {
    ModelServer::answering(|request| match request.path.as_str() {
        "/v1/models" => Step::error(404, "no list"),
        _ => Step::say(format!("The key is {KEY}.")),
    })
}

#[test]
#[ignore = "needs gnome-keyring-daemon and dbus-run-session"]
fn a_pasted_key_goes_to_the_keyring_comes_back_for_a_run_and_leaves_when_it_is_cleared() {
    let (project, local, server) = (Project::empty(), ModelServer::start([]), server());
    let session = Session::start(&project);
    let collie = |args: &[&str]| {
        let mut command = collie(&project, &local, args);
        command.env(BUS, &session.address);
        command
    };
    assert_says(paste_key(collie(&["setup"]), &server), "in the system's keyring");
    let settings = saved(&project);
    assert!(!settings.to_string().contains(KEY));

    let ran = collie(&["run", "Hello."]).ran();
    assert!(ran.stdout.starts_with("The key is [redacted:API_KEY:") && !ran.stdout.contains(KEY));
    assert_eq!(server.requests().last().unwrap().header("authorization").unwrap(), format!("Bearer {KEY}"));

    assert_eq!(collie(&["config", "API_KEY", ""]).ran().code, 0);
    project.write(project.home().join(".collie/settings.json"), settings.to_string());
    assert_says(collie(&["run", "Hello."]).ran().stderr, "cannot get the key from the system's keyring");
}

#[test]
#[cfg(target_os = "linux")]
fn with_no_keyring_on_the_bus_the_key_goes_to_the_file() {
    let (project, local, server) = (Project::empty(), ModelServer::start([]), server());
    let mut setup = collie(&project, &local, &["setup"]);
    setup.env(BUS, format!("unix:path={}/absent", project.tmp().display()));
    assert_says(paste_key(setup, &server), "Only you can read that file");
    assert_eq!(saved(&project)["ROUTES"][0]["api_key"], KEY);
}

#[test]
#[cfg(target_os = "linux")]
fn the_bus_is_left_alone_by_whatever_does_not_need_the_key() {
    let (project, server) = (Project::with_bug(), model([]));
    let (socket, path) = (project.tmp().join("bus"), project.home().join(".collie/settings.json"));
    let bus = UnixListener::bind(&socket).unwrap();
    let settings = json!({"PROVIDER": "openai-compat", "MODEL": "m", "BASE_URL": server.base_url(), "API_KEY": "keyring:00:00"});
    project.write(path, settings.to_string());
    let collie = |args: &[&str]| {
        let mut command = project.collie(args);
        command.env(BUS, format!("unix:path={}", socket.display()));
        command
    };
    for args in [&["config"][..], &["mem", "add", "x"], &["init"], &["repl"]] {
        assert_eq!(collie(args).ran().code, 0);
    }
    assert_eq!(collie(&["run", "Hello."]).env("COLLIE_API_KEY", KEY).ran().code, 0);
    assert!(bus.set_nonblocking(true).and_then(|()| bus.accept()).is_err());

    let ran = project.collie(&["run", "Hello."]).ran();
    assert_eq!((ran.code, server.requests().len()), (2, 1));
    assert_says(ran.stderr, "cannot get the key from the system's keyring");
}
