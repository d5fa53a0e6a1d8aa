//! Node, with its own runner, Jest, Vitest, Mocha and AVA. They write their results through a hook that
//! `NODE_OPTIONS` loads.

mod detect;
mod jest;
mod spec;
mod vitest;
mod workspaces;

use std::io;

use crate::ecosystem::{Call, Ecosystem, Folder, Invocation, Names, Outcome, Preparation, TestRunner, Status, Suite};
use crate::formats::tap;
use crate::manifests::graft_json;
use crate::names::extension;
use crate::{env, hooks};

const NODE: TestRunner = TestRunner("node");
const JEST: TestRunner = TestRunner("jest");
const VITEST: TestRunner = TestRunner("vitest");
const MOCHA: TestRunner = TestRunner("mocha");
const AVA: TestRunner = TestRunner("ava");
const SCRIPTS: &[&str] = &["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx", "vue", "svelte"];
const HOOKS: &[(&str, &str)] = &[
    ("collie_results.cjs", include_str!("../../../hooks/node/collie_results.cjs")),
    ("ava.cjs", include_str!("../../../hooks/node/ava.cjs")),
    ("jest_vitest.cjs", include_str!("../../../hooks/node/jest_vitest.cjs")),
    ("mocha.cjs", include_str!("../../../hooks/node/mocha.cjs")),
    ("node_test.cjs", include_str!("../../../hooks/node/node_test.cjs")),
    ("options.cjs", include_str!("../../../hooks/node/options.cjs")),
    ("reached.cjs", include_str!("../../../hooks/node/reached.cjs")),
    ("record.cjs", include_str!("../../../hooks/node/record.cjs")),
    ("selection.cjs", include_str!("../../../hooks/node/selection.cjs")),
];
const TEST_KEYS: &[&str] = &[
    "scripts",
    "config",
    "workspaces",
    "jest",
    "vitest",
    "mocha",
    "ava",
    "tap",
    "babel",
    "c8",
    "nyc",
    "eslintConfig",
];

pub(super) struct Node;

impl Ecosystem for Node {
    fn names(&self) -> Names {
        Names {
            code: SCRIPTS,
            tests: &["*.test-d.ts"],
            test_folders: &["__tests__", "__fixtures__", "__snapshots__", "__mocks__"],
            set_up: &[
                ".npmrc",
                ".yarnrc",
                ".yarnrc.yml",
                "node.config.json",
                "biome.json",
                "jest.*",
                "vitest.*",
                "vite.config.*",
                "babel.config.*",
                ".babelrc*",
                ".mocharc*",
                "mocha.opts",
                ".nycrc*",
                ".c8rc*",
                "ava.config.*",
                "karma.conf*",
                "playwright.config.*",
                "tsconfig*",
                "jsconfig*",
                ".eslint*",
                "eslint.config.*",
                "turbo.json",
                "turbo.jsonc",
                "nx.json",
            ],
            manifests: &["package.json"],
            signs_of_test_runner: &[
                "jest",
                "@jest/globals",
                "JEST_WORKER_ID",
                "vitest",
                "VITEST",
                "VITEST_WORKER_ID",
                "VITEST_POOL_ID",
                "__vitest_worker__",
                "node:test",
                "NODE_TEST_CONTEXT",
                "mocha",
                "MOCHA_WORKER_ID",
                "ava",
                "npm_lifecycle_event",
                "npm_lifecycle_script",
            ],
            ..Names::default()
        }
    }

    fn detect(&self, folder: &Folder) -> Option<String> {
        detect::script(folder)
    }

    fn detect_undeclared(&self, folder: &Folder) -> Option<String> {
        detect::bare(folder)
    }

    fn covers(&self, root: &Folder, member: &str) -> bool {
        detect::covers(root, member)
    }

    fn test_runner_of(&self, call: &Call) -> Option<TestRunner> {
        match call.program() {
            "node" | "tsx" if call.has(&["--test"]) => Some(NODE),
            "jest" => Some(JEST),
            "vitest" => Some(VITEST),
            "mocha" | "_mocha" => Some(MOCHA),
            "ava" => Some(AVA),
            _ => None,
        }
    }

    fn prepare(&self, run: &mut Preparation) -> io::Result<()> {
        if !run.may_run(&[NODE, JEST, VITEST, MOCHA, AVA]) {
            return Ok(());
        }
        run.remove_options(NODE, &["--watch"]);
        workspaces::prepare(run);
        match run.invocation.uses_its_output {
            true => env::set(run.env, "COLLIE_OUTPUT_IS_USED", "1"),
            false => env::unset(run.env, "COLLIE_OUTPUT_IS_USED"),
        }
        let hook = hooks::install(run.support_dir, HOOKS)?.join(HOOKS[0].0);
        let quoted = hook.to_string_lossy().replace('\\', "\\\\").replace('"', "\\\"");
        env::prepend(run.env, "NODE_OPTIONS", format!("--require \"{quoted}\""), " ");
        Ok(())
    }

    fn selectable(&self, _invocation: &Invocation) -> &[TestRunner] {
        &[NODE, JEST, VITEST, MOCHA]
    }

    /// Where the hook has loaded, output that looks like one of its runners was printed by a test.
    fn read(&self, run: &Outcome) -> Vec<Suite> {
        let mut suites = Vec::new();
        for test_runner in [JEST, VITEST] {
            suites.extend(run.files_of(test_runner).iter().map(|json| jest::read_json(test_runner, json)));
        }
        if suites.is_empty() {
            suites.extend(jest::read(run.lines));
            suites.extend(vitest::read(run.lines));
        } else if let Some(unwritten) = suites.iter_mut().find(|suite| suite.test_runner == JEST && !suite.ended) {
            // Jest writes no report when it bails.
            if let Some(bailed) = jest::read(run.lines)
                .into_iter()
                .rfind(|suite| suite.totals.is_some_and(|totals| totals.failed > 0))
            {
                *unwritten = bailed;
            }
        }
        suites.extend([MOCHA, AVA].into_iter().flat_map(|test_runner| run.recorded(test_runner)));
        let recorded = run.recorded(NODE);
        let printed = spec::read(run).into_iter().chain(read_tap(run));
        suites.extend(printed.filter(|suite| suite.test_runner != NODE || recorded.is_empty()));
        suites.extend(recorded);
        suites
    }

    fn stopped_early(&self, run: &Outcome) -> bool {
        let vitest_bailed =
            (run.command.contains("--bail") || run.mentions(" --bail")) && run.mentions(" FAIL  ");
        vitest_bailed || run.mentions("`--fail-fast` is on") || workspaces::stopped_early(run)
    }

    fn graft(&self, _file_name: &str, source: &str, tests: &str) -> Option<String> {
        graft_json(source, tests, TEST_KEYS)
    }
}

fn read_tap(run: &Outcome) -> Vec<Suite> {
    // `node --test` runs Tape files, and Vitest has a TAP reporter.
    let expects_plain_tap = !run.invocation.may_run(tap::TAP)
        && [NODE, VITEST].iter().any(|test_runner| run.invocation.names(*test_runner));
    let mut suites = Vec::new();
    for mut stream in tap::streams(run.lines) {
        if stream.is_node {
            let files = stream.take_lone_points(|title| is_test_file(title, run));
            let broken = files.into_iter().filter(|file| file.1 == Status::Failed).map(|file| file.0);
            let mut suite = stream.suite(NODE);
            suite.broken.extend(broken);
            suites.push(suite);
        } else if expects_plain_tap {
            suites.push(stream.suite(tap::TAP));
        }
    }
    suites
}

/// Node reports a file as a test of its own when the file holds none, or fails outside of any.
fn is_test_file(name: &str, run: &Outcome) -> bool {
    let looks_like_one = !name.contains(' ') && (name.contains("test") || name.contains("spec"));
    SCRIPTS.contains(&extension(name))
        && (name.starts_with('/') || looks_like_one || run.command.contains(name))
}
