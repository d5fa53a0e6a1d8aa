//! The product on Windows, with nothing installed but PowerShell.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command};

use collie_host::{Environment, disk, process};
use collie_testkit::{ModelServer, Step};

use crate::support::*;

const CHECK: &str = "./test.ps1";
const BUGGY: &str = "function add($a, $b) { $a - $b }\r\n";
const TEST: &str = ". ./src/calc.ps1\r\nif ((add 2 3) -ne 5) { exit 1 }\r\n";
/// Starts another shell, writes down both ids, and waits.
const LINGER: &str = "$shell = (Get-Process -Id $PID).Path
    [Diagnostics.Process]::Start($shell, '-NoProfile -Command Start-Sleep 600').Id | Set-Content grandchild
    $PID | Set-Content child
    Start-Sleep 600";

fn without_git(mut command: Command) -> Command {
    let own = Environment::of_this_process();
    let shell = own.find_program("pwsh").and_then(|shell| Some(shell.parent()?.to_owned()));
    let system = Path::new(own.get("SystemRoot").unwrap()).join("System32");
    command.env("PATH", std::env::join_paths(shell.into_iter().chain([system])).unwrap());
    command
}

fn collie(project: &Project, args: &[&str]) -> Command {
    without_git(project.collie(args))
}

fn run(project: &Project, model: &ModelServer, flags: &[&str]) -> Command {
    without_git(project.with_model(model, &[&["run", "Fix it.", "--json"], flags].concat()))
}

fn with_bug() -> Project {
    let project = Project::empty();
    project.write("src/calc.ps1", BUGGY).write("test.ps1", TEST);
    project
}

fn fix() -> Step {
    edit(r"src\calc.ps1", "$a - $b", "$a + $b")
}

/// Ends it if the test does not.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
    }
}

fn get(port: u16, path: &str, headers: &str) -> std::io::Result<String> {
    let (mut stream, mut reply) = (TcpStream::connect(("127.0.0.1", port))?, String::new());
    stream.write_all(format!("GET {path} HTTP/1.0\r\nHost: 127.0.0.1:{port}\r\n{headers}\r\n").as_bytes())?;
    stream.read_to_string(&mut reply).map(|_| reply)
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

#[test]
fn selftest_passes() {
    let ran = collie(&Project::empty(), &["selftest"]).ran();
    assert_eq!(ran.code, 0, "{ran:#?}");
}

#[test]
fn a_run_edits_and_verifies_and_undo_takes_it_back() {
    let (project, server) =
        (with_bug(), model([bash("Get-Content test.ps1"), fix(), write("new/文.txt", "x")]));
    let receipt = run(&project, &server, &["--check", CHECK]).ran().has(0, "verified");
    assert_eq!(receipt["changed"], serde_json::json!(["new/文.txt", "src/calc.ps1"]));
    assert_eq!((&receipt["sandbox"], &receipt["check"]["before"]["passed"]), (&"none".into(), &false.into()));
    assert_says(server.requests()[0].json(), "PowerShell (not bash)");
    assert_says(last_message(&server, 1), "add 2 3");
    assert_eq!(project.read("src/calc.ps1"), BUGGY.replace("- $b", "+ $b"));

    assert_eq!(collie(&project, &["undo"]).ran().code, 0);
    assert_eq!((project.read("src/calc.ps1").as_str(), project.exists("new")), (BUGGY, false));
    for stored in [".collie", ".collie/journal.db", ".collie/workspaces"] {
        assert!(disk::is_private(&project.home().join(stored)).unwrap(), "{stored}");
    }
}

#[test]
fn a_weakened_test_is_not_verified() {
    let (project, server) = (with_bug(), model([edit("test.ps1", "exit 1", "exit 0")]));
    assert_eq!(run(&project, &server, &["--check", CHECK]).ran().json()["verified"], false);
}

#[test]
fn a_command_that_is_not_understood_does_not_run_unasked() {
    let (project, server) = (Project::empty(), model([bash("'x' | Set-Content made")]));
    run(&project, &server, &[]).ran();
    assert_says(last_message(&server, 1), "needs approval");
    assert!(!project.exists("made"));
}

#[test]
fn stopping_or_killing_collie_ends_all_that_it_started() {
    for (end, exit) in [(process::ask_to_stop as fn(u32) -> _, 130), (process::kill, 137)] {
        let (project, server) = (Project::empty(), model([bash("./linger.ps1")]));
        project.write("linger.ps1", LINGER);
        let mut running = Running(run(&project, &server, &[]).spawn().unwrap());
        let tree = ["child", "grandchild"].map(|name| project.await_process(name));
        assert!(tree.iter().all(Process::is_alive));
        end(running.0.id()).unwrap();
        assert_eq!(running.0.wait().unwrap().code(), Some(exit));
        eventually("the tree has gone", || !tree.iter().any(Process::is_alive));
    }
}

#[test]
fn piped_input_is_read_and_an_idle_pipe_is_not_waited_for() {
    let (project, server) = (Project::empty(), model([]));
    assert_eq!(run(&project, &server, &[]).ran_with_input("語 piped".as_bytes()).code, 0);
    assert_says(last_message(&server, 0), "語 piped");
    let (idle, _held) = std::io::pipe().unwrap();
    assert_eq!(run(&project, &server, &[]).stdin(idle).ran().code, 0);
}

#[test]
fn the_workbench_serves_its_page_to_the_holder_of_its_token() {
    let project = Project::empty();
    let mut web = Running(collie(&project, &["web", "--no-open", "--port", "0"]).spawn().unwrap());
    let mut line = String::new();
    BufReader::new(web.0.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    let (port, token) = line.split_once("127.0.0.1:").unwrap().1.trim().split_once("/?token=").unwrap();
    let port = port.parse().unwrap();
    assert_says(get(port, "/", &format!("Authorization: Bearer {token}\r\n")).unwrap(), "<html");
    assert_says(get(port, "/api/sessions", "").unwrap(), " 401 ");
    assert!(disk::is_private(&project.home().join(format!(".collie/web/{port}.json"))).unwrap());
}

#[test]
fn the_supervisor_runs_the_workbench_and_the_bridge_until_it_is_stopped() {
    let (project, [web, bridge]) = (Project::empty(), [free_port(), free_port()]);
    project.write(project.home().join(".collie/supervisor.json"), format!(r#"{{"web_port": {web}}}"#));
    let mut command = collie(&project, &["supervisor", "run"]);
    let mut supervisor =
        Running(command.env("COLLIE_BROWSER_BRIDGE_PORT", bridge.to_string()).spawn().unwrap());
    let answers = |port| get(port, "/health", "").is_ok_and(|reply| reply.contains(" 200 "));
    eventually("both answer", || answers(web) && answers(bridge));
    assert_eq!(collie(&project, &["supervisor", "status", "--json"]).ran().json()["pid"], supervisor.0.id());
    assert_eq!(collie(&project, &["supervisor", "uninstall"]).ran().code, 0);
    assert_eq!(supervisor.0.wait().unwrap().code(), Some(0));
    assert!(!answers(web) && !answers(bridge));
}

#[test]
fn the_faults_that_can_be_injected_here_are_survived() {
    let ran = collie(&Project::empty(), &["resilience", "matrix", "--json"]).ran();
    assert_eq!((ran.code, ran.json()["scenarios"].as_array().unwrap().len()), (0, 5), "{ran:#?}");
}

#[test]
#[ignore = "needs a throw-away Windows"]
fn an_autostart_is_a_task_that_uninstalling_removes() {
    let project = Project::empty();
    let task = Path::new(&std::env::var_os("SystemRoot").unwrap()).join(r"System32\Tasks\collie-supervisor");
    let installed = collie(&project, &["supervisor", "install"]).ran();
    assert_eq!((installed.code, task.exists()), (0, true), "{installed:#?}");
    assert_eq!(collie(&project, &["supervisor", "uninstall"]).ran().code, 0);
    assert!(!task.exists());
    assert_eq!(collie(&project, &["supervisor", "status", "--json"]).ran().json()["installed"], false);
}
