//! A throw-away project, in which the real runners are found on the PATH in `COLLIE_E2E_PATH`.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use collie_checks::{Env, Files, Probe, Report, checks_for, relocate};
use tempfile::TempDir;

use crate::*;

pub struct Project {
    pub home: TempDir,
    pub root: PathBuf,
    pub env: Env,
}

impl Project {
    pub fn empty() -> Self {
        let home = tempfile::tempdir().unwrap();
        let root = home.path().canonicalize().unwrap().join("my project");
        fs::create_dir(&root).unwrap();
        let path = std::env::var("COLLIE_E2E_PATH").expect("set COLLIE_E2E_PATH, or use scripts/e2e");
        Self { env: env_of(&[("PATH", &path), ("HOME", home.path().to_str().unwrap())]), home, root }
    }

    pub fn new(name: &str) -> Self {
        let project = Self::empty();
        project.sh(&format!("cp -R '{}/tests/projects/{name}/.' .", env!("CARGO_MANIFEST_DIR")));
        let _ = fs::rename(project.root.join("Cargo.toml.in"), project.root.join("Cargo.toml"));
        if name == "jest" || name == "vitest" {
            project.sh(&format!("ln -s \"$(dirname \"$(command -v {name})\")/..\" node_modules"));
        }
        project
    }

    pub fn run(&self, command: &str, env: Env) -> (bool, String) {
        let (mut reader, writer) = std::io::pipe().unwrap();
        let mut child = Command::new("timeout")
            .args(["120", "/bin/sh", "-c", command])
            .current_dir(&self.root)
            .env_clear()
            .envs(env)
            .stdin(Stdio::null())
            .stdout(writer.try_clone().unwrap())
            .stderr(writer)
            .spawn()
            .unwrap();
        let mut output = String::new();
        reader.read_to_string(&mut output).unwrap();
        (child.wait().unwrap().success(), output)
    }

    pub fn sh(&self, command: &str) -> String {
        let (succeeded, output) = self.run(command, self.env.clone());
        assert!(succeeded, "{command}: {output}");
        output
    }

    pub fn with_files(files: &[(&str, &str)]) -> Self {
        let project = Self::empty();
        project.write(files);
        project
    }

    pub fn write(&self, files: &[(&str, &str)]) {
        files.iter().for_each(|(path, content)| write(&self.root, path, content));
    }

    pub fn put_on_path(&mut self, folder: &Path) {
        let path = &mut self.env.iter_mut().find(|pair| pair.0 == "PATH").unwrap().1;
        *path = format!("{}:{}", folder.display(), path.to_str().unwrap()).into();
    }

    /// The one check that the project is given.
    pub fn detected(&self) -> String {
        let [check] = checks_for(self, "", &[]).try_into().unwrap();
        check.command
    }

    /// Whether `command` succeeded, and its report.
    pub fn probe(&self, command: &str) -> (bool, Option<Report>) {
        let mut env = self.env.clone();
        let probe =
            Probe::prepare(command, &mut env, &self.root, &self.home.path().join("sup port")).unwrap();
        let (succeeded, output) = self.run(probe.command(), env);
        #[allow(clippy::print_stdout, reason = "shown when the test fails")]
        {
            println!("$ {command}\n{output}");
        }
        (succeeded, probe.report(&output))
    }

    pub fn report(&self, command: &str) -> Report {
        self.probe(command).1.unwrap()
    }

    pub fn check(&self, command: &str) -> Vec<String> {
        match self.probe(command) {
            (_, Some(report)) => describe(&report),
            (succeeded, None) => vec![format!("no report, passed: {succeeded}")],
        }
    }

    /// Goes on in a copy, as a scratch or an attempt does.
    pub fn move_to(&mut self, name: &str) {
        self.move_lending(name, &[]);
    }

    /// The copy has links in place of the folders in `lent`.
    pub fn move_lending(&mut self, name: &str, lent: &[&str]) {
        let copy = self.root.with_file_name(name);
        self.sh(&format!("cp -R . '{}'", copy.display()));
        for folder in lent {
            self.sh(&format!("rm -r '{0}/{folder}' && ln -s \"$PWD/{folder}\" '{0}'", copy.display()));
        }
        relocate("", &mut self.env, &self.root, &copy, &self.home.path().join(format!("support {name}")))
            .unwrap();
        self.root = copy;
    }
}

impl Files for Project {
    fn read(&self, path: &str) -> Option<Vec<u8>> {
        fs::read(self.root.join(path)).ok()
    }

    fn list(&self, dir: &str) -> Vec<(String, bool)> {
        let items = fs::read_dir(self.root.join(dir)).into_iter().flatten().flatten();
        items.map(|item| (item.file_name().into_string().unwrap(), item.path().is_dir())).collect()
    }

    fn exists(&self, path: &str) -> bool {
        self.root.join(path).exists()
    }

    fn on_path(&self, program: &str) -> bool {
        self.run(&format!("command -v {program}"), self.env.clone()).0
    }

    fn location(&self) -> Option<&Path> {
        Some(&self.root)
    }
}

/// A folder that `scripts/lib/tools.sh` installs into.
pub fn tools(name: &str) -> PathBuf {
    Path::new(&std::env::var("COLLIE_DEV_TOOLS").expect("set COLLIE_DEV_TOOLS, or use scripts/e2e"))
        .join(name)
}
