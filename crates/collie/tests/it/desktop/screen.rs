//! A desktop of the test's own: an X display, a window manager and a session bus.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use collie_testkit::{ModelServer, Step};
use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::Value;

use crate::support::{Project, Run, eventually, last_message, model};

pub struct Screen {
    pub project: Project,
    variables: Vec<(&'static str, String)>,
    children: Vec<Child>,
}

impl Screen {
    pub fn new() -> Self {
        let project = Project::empty();
        let runtime = project.tmp().display().to_string();
        let variables = vec![
            ("LANG", "C.UTF-8".into()),
            ("LC_ALL", "C.UTF-8".into()),
            ("XDG_RUNTIME_DIR", runtime.clone()),
        ];
        let mut screen = Self { project, variables, children: Vec::new() };
        let number = screen.serve(
            "Xvfb",
            &["-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp", "-noreset"],
        );
        screen.variables.push(("DISPLAY", format!(":{number}")));
        let address = format!("--address=unix:path={runtime}/bus");
        let bus = screen.serve("dbus-daemon", &["--session", "--print-address", &address]);
        screen.variables.push(("DBUS_SESSION_BUS_ADDRESS", bus));
        screen.serve("openbox", &["--startup", "echo ready"]);
        screen
    }

    pub fn command(&self, program: &str, args: &[&str]) -> Command {
        let mut command = self.project.command(program);
        command.args(args).envs(self.variables.clone()).process_group(0);
        command
    }

    /// Gives the first line that the server prints.
    fn serve(&mut self, program: &str, args: &[&str]) -> String {
        let child = self.command(program, args).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        self.children.push(child.unwrap_or_else(|cause| panic!("cannot start {program}: {cause}")));
        let mut line = String::new();
        BufReader::new(self.children.last_mut().unwrap().stdout.as_mut().unwrap())
            .read_line(&mut line)
            .unwrap();
        assert!(!line.is_empty(), "{program} did not start");
        line.trim().into()
    }

    /// Starts an app, which prints to a file named `title`, and waits for its window.
    pub fn open(&mut self, title: &str, program: &str, args: &[&str]) -> Pid {
        let printed = File::create(self.project.project().join(title)).unwrap();
        let child = self.command(program, args).stdout(printed).stderr(Stdio::null()).spawn().unwrap();
        let pid = Pid::from_child(&child);
        self.children.push(child);
        let search = ["search", "--onlyvisible", "--name", title];
        eventually("the window opens", || self.command("xdotool", &search).ran().code == 0);
        pid
    }

    pub fn collie(&self, server: &ModelServer, mode: &str) -> Command {
        let mut collie =
            self.project.with_model(server, &["run", "Use the app.", "--stream-json", "--mode", mode]);
        collie
            .envs(self.variables.clone())
            .env("COLLIE_DESKTOP_CONTROL", "on")
            .env("COLLIE_SCREEN_CAPTURE", "on");
        collie
    }

    /// Makes the calls in one run, and gives what the model was told of each.
    pub fn run<const N: usize>(&self, variables: &[(&str, &str)], calls: [(&str, Value); N]) -> [String; N] {
        self.run_gated(variables, calls).0
    }

    /// Also gives the stakes: the targets that "always" for an app would not have covered.
    pub fn run_gated<const N: usize>(
        &self,
        variables: &[(&str, &str)],
        calls: [(&str, Value); N],
    ) -> ([String; N], Vec<String>) {
        let server = model(calls.map(|(tool, args)| Step::call(tool, args)));
        let ran = self.collie(&server, "auto").envs(variables.iter().copied()).ran();
        assert_eq!(ran.code, 0, "{ran:#?}");
        let results = std::array::from_fn(|index| last_message(&server, index + 1));
        results.iter().for_each(|result| println!("{}\n", collie_protocol::text::head(result, 3000)));
        let stake = |gate: &Value| Some(gate["target"].as_str()?.split_once(' ')?.1.to_owned());
        (results, ran.events("gate").iter().filter_map(stake).collect())
    }

    /// Every word that runs have stored in the home.
    pub fn stored(&self) -> String {
        self.command("sh", &["-c", "LC_ALL=C grep -raho '[[:alnum:]]*' \"$HOME\""]).ran().stdout
    }

    #[track_caller]
    pub fn await_printed(&self, title: &str, expected: &str) {
        eventually("the app prints", || self.project.read(title).lines().count() >= expected.lines().count());
        assert_eq!(self.project.read(title), expected);
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        for (index, mut child) in self.children.drain(..).enumerate().rev() {
            // Xvfb has a lock to remove. An app might ask whether to save.
            let _ = kill_process_group(
                Pid::from_child(&child),
                if index == 0 { Signal::TERM } else { Signal::KILL },
            );
            let _ = child.wait();
        }
    }
}
