//! .NET, read from the TRX reports that `dotnet test` writes when MSBuild's variables ask for them. A test is
//! named `Assembly > Namespace.Class.Method`.

use std::collections::HashMap;
use std::{fs, io};

use roxmltree::Document;

use crate::ecosystem::{Call, Ecosystem, Folder, Names, Outcome, Preparation, TestRunner, Status, Suite};
use crate::env;
use crate::folder::quoted;
use crate::names::matches_any;

const DOTNET: TestRunner = TestRunner("dotnet test");
const PROJECTS: &[&str] = &["*.csproj", "*.fsproj", "*.vbproj"];
const SOLUTIONS: &[&str] = &["*.sln", "*.slnx"];

pub(super) struct Dotnet;

impl Ecosystem for Dotnet {
    fn names(&self) -> Names {
        Names {
            code: &["cs", "fs", "vb", "razor"],
            test_folders: &["*.Tests", "*.Test", "*.UnitTests", "*.IntegrationTests", "*.Specs"],
            set_up: &["*.runsettings", "xunit.runner.json", "testconfig.json"],
            manifests: &[
                "*.csproj",
                "*.fsproj",
                "*.vbproj",
                "Directory.Build.props",
                "Directory.Build.targets",
            ],
            set_up_words: &["test", "vstest", "xunit", "nunit", "mstest", "runsettings"],
            signs_of_test_runner: &[
                "Xunit",
                "NUnit",
                "testhost",
                "Microsoft.VisualStudio.TestTools",
                "VSTestLogger",
            ],
            ..Names::default()
        }
    }

    /// A project with no tests of its own is left to the solution above it.
    fn detect(&self, folder: &Folder) -> Option<String> {
        let mut files = folder.files_below("", 0);
        files.sort();
        let has_tests = |name: &str| {
            ["Test.Sdk", "IsTestProject>true", "MSTest", "xunit", "TUnit"]
                .iter()
                .any(|sign| folder.mentions(name, sign))
        };
        let solution = files.iter().find(|name| matches_any(SOLUTIONS, name));
        let file =
            solution.or_else(|| files.iter().find(|name| matches_any(PROJECTS, name) && has_tests(name)))?;
        let target = match (uses_testing_platform(folder), solution) {
            (true, Some(_)) => "--solution ",
            (true, None) => "--project ",
            (false, _) => "",
        };
        Some(format!("dotnet test {target}{}", quoted(file)))
    }

    fn covers(&self, root: &Folder, member: &str) -> bool {
        let solution = root.files_below("", 0).into_iter().filter(|name| matches_any(SOLUTIONS, name)).min();
        let text = solution.and_then(|name| root.text(&name)).unwrap_or_default();
        text.replace('\\', "/").contains(&format!("\"{member}/"))
    }

    fn test_runner_of(&self, call: &Call) -> Option<TestRunner> {
        (call.start() == ("dotnet", "test") && !call.has(&["--list-tests", "-t"])).then_some(DOTNET)
    }

    fn prepare(&self, run: &mut Preparation) -> io::Result<()> {
        if run.may_make_verbose(&[DOTNET]) {
            env::set(run.env, "VSTestLogger", "trx");
            env::set(run.env, "VSTestResultsDirectory", run.records);
            // Build servers would outlive the check.
            env::set_default(run.env, "MSBUILDDISABLENODEREUSE", "1");
            env::set_default(run.env, "UseSharedCompilation", "false");
        }
        Ok(())
    }

    fn read(&self, run: &Outcome) -> Vec<Suite> {
        let mut files: Vec<_> = collie_host::disk::paths_in(run.records).collect();
        files.retain(|path| path.extension().is_some_and(|extension| extension == "trx") && path.is_file());
        let mut suites: Vec<Suite> =
            files.iter().filter_map(|path| read_trx(&fs::read_to_string(path).ok()?)).collect();
        suites.sort_by(|a, b| a.tests.cmp(&b.tests));
        // As in `Calc.cs(3,9): error CS1002: ; expected [/work/Calc.csproj]`.
        let errors = run.lines.iter().filter(|line| line.contains("): error "));
        let projects =
            errors.filter_map(|line| line.strip_suffix(']')?.rsplit_once(" [")?.1.split("::").next());
        let broken: Vec<String> = projects.map(String::from).collect();
        if !broken.is_empty() && run.invocation.names(DOTNET) {
            suites.push(Suite { broken, ..Suite::new(DOTNET) });
        }
        suites
    }
}

fn uses_testing_platform(folder: &Folder) -> bool {
    folder.and_above().any(|folder| folder.mentions("global.json", "Microsoft.Testing.Platform"))
}

fn read_trx(xml: &str) -> Option<Suite> {
    let document = Document::parse(xml).ok()?;
    let elements =
        |name: &'static str| document.descendants().filter(move |node| node.tag_name().name() == name);
    let methods: HashMap<_, _> = elements("TestMethod")
        .filter_map(|method| Some((method.parent()?.attribute("id")?, method)))
        .collect();
    let mut suite = Suite { is_private: true, ..Suite::new(DOTNET) };
    for result in elements("UnitTestResult") {
        let method = result.attribute("testId").and_then(|id| methods.get(id));
        let of_method = |key: &str| method.and_then(|method| method.attribute(key)).unwrap_or_default();
        let assembly =
            of_method("codeBase").rsplit(['/', '\\']).next().unwrap_or_default().trim_end_matches(".dll");
        let (class, title) = (of_method("className"), result.attribute("testName").unwrap_or_default());
        // xUnit's titles have the class already, and NUnit's and MSTest's do not.
        let title = if title.starts_with(class) { title.into() } else { format!("{class}.{title}") };
        let status = match result.attribute("outcome") {
            Some("Passed") => Status::Passed,
            Some("NotExecuted" | "Inconclusive") => Status::Skipped,
            _ => Status::Failed,
        };
        suite.add(format!("{assembly} > {title}"), status);
    }
    suite.tests.sort();
    // A test host that crashes fails the run and no test.
    let has_failed = elements("ResultSummary").next()?.attribute("outcome") != Some("Completed");
    let is_aborted = |text: &str| text.contains("test run was aborted");
    let has_crashed = elements("RunInfo")
        .flat_map(|info| info.descendants())
        .any(|node| node.text().is_some_and(is_aborted));
    suite.ended = !has_crashed && (!has_failed || suite.named().failed > 0);
    Some(suite)
}
