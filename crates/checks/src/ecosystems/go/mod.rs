//! `go test`, with or without `-v` and `-json`. A test is named `package::Test/subtest`.

mod parents;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Deserialize;

use self::parents::OwnOutput;
use crate::Selection;
use crate::ecosystem::{Call, Ecosystem, Folder, Invocation, Names, Outcome, Preparation, TestRunner, Status, Suite};
use crate::env::{self, Env};
use crate::formats::text::{is_number, without_time};

const GO: TestRunner = TestRunner("go test");

pub(super) struct Go;

impl Ecosystem for Go {
    fn names(&self) -> Names {
        Names {
            code: &["go"],
            set_up: &[".golangci*"],
            signs_of_test_runner: &["testing.Testing", "test.v", "test.run"],
            ..Names::default()
        }
    }

    /// `./...` stops at the edge of a module, so each module of a workspace is named.
    fn detect(&self, folder: &Folder) -> Option<String> {
        let modules = workspace_modules(folder);
        if modules.is_empty() {
            return folder.has("go.mod").then(|| "go test ./...".into());
        }
        let patterns = modules
            .iter()
            .map(|module| crate::folder::quoted(&format!("./{module}/...").replace("././", "./")));
        Some(format!("go test {}", patterns.collect::<Vec<_>>().join(" ")))
    }

    fn covers(&self, root: &Folder, member: &str) -> bool {
        workspace_modules(root).iter().any(|module| module == member)
    }

    fn test_runner_of(&self, call: &Call) -> Option<TestRunner> {
        (call.start() == ("go", "test") && !call.has(&["-c"])).then_some(GO)
    }

    /// Unlike `-v`, these flags mean nothing to `go build` or `go run`. The count keeps a cached pass from
    /// being replayed.
    fn prepare(&self, run: &mut Preparation) -> io::Result<()> {
        if !run.may_run(&[GO]) {
            return Ok(());
        }
        if let Some(saved) = saved_go_flags(run.env) {
            env::set_default(run.env, "GOFLAGS", saved);
        }
        env::prepend(run.env, "GOFLAGS", "-test.count=1", " ");
        if run.may_make_verbose(&[GO]) {
            env::prepend(run.env, "GOFLAGS", "-test.v=true", " ");
        }
        run.selection.into_iter().for_each(|selection| narrow(run, selection));
        Ok(())
    }

    fn selectable(&self, _invocation: &Invocation) -> &[TestRunner] {
        &[GO]
    }

    fn read(&self, run: &Outcome) -> Vec<Suite> {
        read(run.lines, run)
    }

    /// A panic ends its package's tests.
    fn stopped_early(&self, run: &Outcome) -> bool {
        let has_failed = run.lines.iter().any(|line| line.starts_with("--- FAIL: "));
        has_failed
            && (run.command.contains("-failfast") || run.lines.iter().any(|line| line.starts_with("panic: ")))
    }
}

/// Each package's tests take time to link, so `./...` gives way to the packages that have picks, if those are known.
fn narrow(run: &mut Preparation, selection: &Selection) {
    let functions: Option<Vec<&str>> = selection.picks.iter().map(|pick| pick.function_name()).collect();
    let Some(functions) = functions else { return };
    env::prepend(run.env, "GOFLAGS", format!("-test.run=^({})$", functions.join("|")), " ");
    let package = |place: &String| match place.ends_with(".go") {
        true => Some(format!("./{}", run.roots[0].join(place).parent()?.strip_prefix(run.start).ok()?.display())),
        false => Some(place.clone()),
    };
    let packages: Option<BTreeSet<String>> = selection.picks.iter().map(|pick| package(pick.place.as_ref()?)).collect();
    let [call] = &run.invocation.calls[..] else { return };
    let patterns = call.command.arguments().iter().filter(|word| word.text.ends_with("/..."));
    if let Some(packages) = packages.filter(|_| call.test_runner == Some(GO)) {
        let list = packages.iter().map(|package| crate::folder::quoted(package)).collect::<Vec<_>>().join(" ");
        let texts = [list].into_iter().chain(std::iter::repeat(String::new()));
        run.edits.extend(patterns.filter_map(|word| word.span.clone()).zip(texts));
    }
}

/// The folders at or below this one that its `go.work` uses.
fn workspace_modules(folder: &Folder) -> Vec<String> {
    let text = folder.text("go.work").unwrap_or_default();
    let lines = text.lines().filter(|line| !line.contains("=>")).filter_map(|line| line.split("//").next());
    let words = lines.flat_map(|line| line.split([' ', '\t', '(', ')', '"'])).filter(|word| !word.is_empty());
    let paths = words.map(|word| word.trim_start_matches("./").trim_end_matches('/'));
    let is_module =
        |path: &&str| folder.has(&if *path == "." { "go.mod".into() } else { format!("{path}/go.mod") });
    paths.filter(|path| !path.starts_with("..")).filter(is_module).map(String::from).collect()
}

/// What `go env -w` saved, which the variable would otherwise hide.
fn saved_go_flags(env: &Env) -> Option<String> {
    let home = env::get(env, "HOME").map(Path::new);
    let settings = match cfg!(target_os = "macos") {
        true => home.map(|home| home.join("Library/Application Support")),
        false => {
            env::get(env, "XDG_CONFIG_HOME").map(PathBuf::from).or(home.map(|home| home.join(".config")))
        }
    };
    let file = env::get(env, "GOENV").map(PathBuf::from).or(settings.map(|folder| folder.join("go/env")))?;
    fs::read_to_string(file).ok()?.lines().find_map(|line| line.strip_prefix("GOFLAGS=")).map(String::from)
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Event {
    package: String,
    test: Option<String>,
    output: String,
}

fn read(lines: &[&str], outcome: &Outcome) -> Vec<Suite> {
    let mut by_package: BTreeMap<String, String> = BTreeMap::new();
    let events = lines.iter().filter(|line| line.starts_with("{\"Time\""));
    for event in events.filter_map(|line| serde_json::from_str::<Event>(line).ok()) {
        let text = by_package.entry(event.package).or_default();
        // As JSON, a field takes the place of the line that says whose output follows.
        if let Some(test) = event.test.filter(|_| text.ends_with('\n')) {
            text.push_str(&format!("=== NAME  {test}\n"));
        }
        text.push_str(&event.output);
    }
    if by_package.is_empty() {
        return read_text(lines, outcome);
    }
    read_text(&by_package.values().flat_map(|output| output.lines()).collect::<Vec<_>>(), outcome)
}

fn read_text(lines: &[&str], outcome: &Outcome) -> Vec<Suite> {
    let was_asked = !outcome.invocation.uses_its_output && !outcome.command.contains("GOFLAGS=");
    let is_verbose =
        (was_asked && outcome.invocation.names(GO)) || lines.iter().any(|line| line.starts_with("=== RUN "));
    let (mut suites, mut suite, mut running) = (Vec::new(), Suite::new(GO), BTreeSet::new());
    let mut own_output = OwnOutput::default();
    for &line in lines {
        own_output.read(line);
        if let Some(name) = line.strip_prefix("=== RUN ") {
            running.insert(name.trim());
        } else if let Some((name, status)) = test_result(line) {
            running.remove(name);
            suite.add(name, status);
        } else if let Some((verdict, package, note)) = package_result(line) {
            suite.ended = running.is_empty();
            std::mem::take(&mut own_output).judge_parents(&mut suite);
            suite
                .tests
                .extend(std::mem::take(&mut running).into_iter().map(|name| (name.into(), Status::Failed)));
            suite.keep_worst();
            for name in suite.tests.iter_mut().map(|test| &mut test.0).chain(&mut suite.broken) {
                *name = format!("{package}::{name}");
            }
            if verdict == "FAIL" && suite.named().failed == 0 {
                suite.broken.push(package.into());
            } else if !is_verbose && verdict != "?" && !note.contains("[no tests to run]") {
                // Without `-v`, a package is the smallest thing that is seen to pass.
                suite.add(package, if verdict == "ok" { Status::Passed } else { Status::Failed });
            }
            suites.push(std::mem::replace(&mut suite, Suite::new(GO)));
        }
    }
    if !running.is_empty() || !suite.tests.is_empty() {
        suite.keep_worst();
        suites.push(suite);
    }
    suites
}

fn test_result(line: &str) -> Option<(&str, Status)> {
    let (word, name) = without_time(line)?.rsplit_once("--- ")?.1.split_once(": ")?;
    let statuses = [("PASS", Status::Passed), ("FAIL", Status::Failed), ("SKIP", Status::Skipped)];
    statuses.into_iter().find(|(known, _)| *known == word).map(|(_, status)| (name, status))
}

fn package_result(line: &str) -> Option<(&str, &str, &str)> {
    let (verdict, rest) = line.split_once('\t')?;
    let (package, note) = rest.split_once(['\t', ' '])?;
    let is_time = note.split(['s', '\t']).next().is_some_and(is_number);
    let is_known =
        is_time || note.starts_with("(cached)") || note.ends_with(" failed]") || note == "[no test files]";
    (is_known && ["ok  ", "FAIL", "?   "].contains(&verdict)).then_some((verdict.trim(), package, note))
}
