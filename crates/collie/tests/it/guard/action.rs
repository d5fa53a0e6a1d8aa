//! Runs the steps of `action.yml` and of the job for GitLab as their files give them, on shallow clones.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use yaml_rust2::{Yaml, YamlLoader};

use super::*;
use crate::support::{Ran, assert_says};

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// Each part would be a command, a property or markup somewhere, if it were not kept as text.
const ODD_FILE: &str = "::error::[a](b),%0A<b>.js";

fn top() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

fn yaml(path: &str) -> Yaml {
    YamlLoader::load_from_str(&std::fs::read_to_string(top().join(path)).unwrap()).unwrap().remove(0)
}

/// minimist's real fix of 1.2.6 as a pull request, and beside it a signed release of this Collie. Both branches have
/// gone on since they parted, and main has lost a test, which is not the pull request's doing. The tests
/// run on `tape`, since the release of `tap` that they name no longer runs on Node. Given several files, `tape`
/// may finish the first before it has loaded the rest, so it is given one pattern.
fn server() -> Project {
    let project = Project::empty();
    let (top, old, new) = (top(), tool("published/minimist-1.2.5"), tool("published/minimist-1.2.6"));
    let (top, old, new, collie) = (top.display(), old.display(), new.display(), env!("CARGO_BIN_EXE_collie"));
    let script = format!(
        r#"set -e
        more() {{ for n in 1 2 3; do git commit -q --allow-empty -m "$1 $n"; done; }}
        take() {{ cp -r "$1"/. . && sed -i "s|tap test/\*.js|tape 'test/*.js'|" package.json; }}
        take {old} && git init -q && git add . && git commit -qm 1.2.5 && more old
        git checkout -qb 'fix/$(touch${{IFS}}x)' && take {new} && echo 'exports.x = () => 1;' > '{ODD_FILE}'
        git add . && git commit -qm 1.2.6 && more fix && git update-ref refs/pull/1/head HEAD
        git checkout -q main && git rm -q test/whitespace.js && git commit -qm drop && more main
        git checkout -q --detach && git merge -q --no-ff -m merge refs/pull/1/head
        git update-ref refs/pull/1/merge HEAD
        git config uploadpack.allowAnySHA1InWant true

        name=collie-{VERSION}-linux-$(uname -m) release=../hub/our/collie/releases/download/v{VERSION}
        mkdir -p ../$name $release && printf '#!/bin/sh\nexec {collie} "$@"\n' > ../$name/collie
        chmod +x ../$name/collie
        tar -czf $release/$name.tar.gz -C .. $name && openssl genpkey -algorithm ed25519 -out ../key.pem
        DIST=$(realpath $release) {top}/scripts/package sign "$(realpath ../key.pem)"
        cd ../hub/our/collie && cp -r {top}/action.yml {top}/Cargo.toml . && mkdir integrations packaging
        cp -r {top}/integrations/ci integrations
        openssl pkey -in ../../../key.pem -pubout | sed -n 2p > packaging/release-key.pub
        git init -q && git add integrations packaging && git commit -qm release && git tag v{VERSION}"#
    );
    shell(&project, &script);
    project
}

/// Clones one commit, as the services do, and gives the folder.
fn checkout(project: &Project, reference: &str) -> PathBuf {
    let fetch = format!("git fetch -q --depth 1 origin {reference} && git checkout -q FETCH_HEAD");
    let origin = format!("git remote add origin file://{}", project.project().display());
    shell(
        project,
        &format!(
            "cd .. && rm -rf clone runner && mkdir runner && git init -q clone && cd clone && {origin} && {fetch}"
        ),
    );
    project.root().join("clone")
}

fn in_bash(project: &Project, script: &str, folder: &Path, variables: &HashMap<String, String>) -> Ran {
    let mut bash = project.command("bash");
    bash.args(["--noprofile", "--norc", "-eo", "pipefail", "-c", script]).current_dir(folder).envs(variables);
    bash.env("NODE_PATH", tool("js-runners/node_modules")).ran()
}

/// Gives the first step that fails, or else the last. `given` has the values of expressions, and `event`.
fn run_action(project: &Project, reference: &str, given: &[(&str, &str)]) -> Ran {
    let (action, clone, root) = (yaml("action.yml"), checkout(project, reference), project.root().display());
    let value = |name: &str| {
        let default =
            name.strip_prefix("inputs.").and_then(|input| action["inputs"][input]["default"].as_str());
        given.iter().find(|(key, _)| *key == name).map(|(_, value)| *value).or(default).unwrap_or_default()
    };
    let evaluate =
        |text: &Yaml| value(text.as_str().unwrap().trim_start_matches("${{ ").trim_end_matches(" }}"));
    let mut last = None;
    for step in action["runs"]["steps"].as_vec().unwrap() {
        let script = step["run"].as_str().unwrap();
        assert!(!script.contains("${{"), "a value is pasted into a script");
        let own = step["env"]
            .as_hash()
            .unwrap()
            .iter()
            .map(|(name, text)| (name.as_str().unwrap(), evaluate(text).into()));
        let of_the_runner = [
            ("GITHUB_EVENT_NAME", value("event").to_owned()),
            ("GITHUB_SERVER_URL", format!("file://{root}/hub")),
            ("GITHUB_REPOSITORY", "our/collie".into()),
            ("GITHUB_ACTION_PATH", format!("{root}/hub/our/collie")),
            ("GITHUB_OUTPUT", format!("{root}/runner/output")),
            ("GITHUB_STEP_SUMMARY", format!("{root}/runner/summary")),
            ("RUNNER_TEMP", format!("{root}/runner")),
        ];
        let variables = own.chain(of_the_runner).map(|(name, value)| (name.to_owned(), value)).collect();
        if last.insert(in_bash(project, script, &clone, &variables)).code != 0 {
            break;
        }
    }
    last.unwrap()
}

/// The Action's judging step alone, on the last commit.
fn judge_step(project: &Project) -> Ran {
    let unset = "CHECK= ACCEPT=unbroken ALLOW_TEST_CHANGES= STRICT= GITHUB_EVENT_NAME=push BASE=HEAD~";
    let (collie, top) = (env!("CARGO_BIN_EXE_collie"), top());
    project.shell(&format!(
        "{unset} RUNNER_TEMP=.. GITHUB_OUTPUT=../output PROGRAM={collie} bash {}/integrations/ci/github.sh",
        top.display()
    ))
}

#[test]
fn what_a_set_up_step_leaves_is_no_part_of_a_pull_request() {
    let project = green_project();
    project.write("test.sh", format!(". ./generated.sh\n{TESTS}")).commit();
    shell(&project, &format!("echo x=1 > generated.sh; {MEND}; git commit -qam tidy"));
    let ran = judge_step(&project);
    assert!(ran.code == 0 && ran.stdout.contains("not judged: generated.sh"), "{ran:#?}");
    assert_says(project.read("../output"), "verdict=unbroken");
    shell(&project, &format!("{BREAK}; git commit -qam break"));
    assert_eq!(judge_step(&project).code, 1);
    assert_says(project.read("../output"), "verdict=failed");
}

#[test]
fn an_error_that_quotes_the_pull_request_stays_text() {
    let project = green_project();
    project.write(".collie/checks.toml", r#""x\n::warning::forged" = 1"#).commit();
    let ran = judge_step(&project);
    assert!(ran.code == 2 && ran.stderr.is_empty(), "{ran:#?}");
    let last = ran.stdout.lines().last().unwrap();
    assert!(last.starts_with("::error title=") && last.contains("x%0A::warning::forged"), "{ran:#?}");
}

#[test]
fn a_backslash_in_a_name_makes_no_link_in_the_sarif() {
    let project = green_project();
    project.write(r"\[a\](b).sh", "echo a\n").commit();
    judge_step(&project);
    assert_says(project.read("../collie.sarif"), r"\\\\\\[a\\\\\\](b).sh");
}

#[test]
#[ignore = "needs Node, published releases, actionlint and schemas"]
fn the_action_and_the_job_for_gitlab_judge_a_pull_request_in_a_shallow_clone() {
    let project = server();
    let commit = |name: &str| project.git(&["rev-parse", name]).trim().to_owned();
    let (head, stale_base, base) = (commit("refs/pull/1/head"), commit("main~4"), commit("main"));
    let pull = |base| {
        vec![
            ("event", "pull_request"),
            ("github.event.pull_request.head.sha", &*head),
            ("github.event.pull_request.base.sha", base),
        ]
    };
    let ran = run_action(&project, "refs/pull/1/merge", &pull(&stale_base));
    assert_eq!(ran.code, 0, "{ran:#?}");
    assert_says(project.read("../runner/output"), "verdict=verified\ncause=tests_mended\n");
    ["`verified`", r"\[a\](b),%0A\<b\>.js"]
        .iter()
        .for_each(|part| assert_says(project.read("../runner/summary"), part));
    let token = ran.stdout.lines().next().unwrap().strip_prefix("::stop-commands::").unwrap();
    let (_, commands) = ran.stdout.split_once(&format!("\n::{token}::\n")).unwrap();
    let place = "file=%3A%3Aerror%3A%3A[a](b)%2C%250A<b>.js,line=1,endLine=1";
    assert_says(commands, &format!("::warning {place},title=Collie%3A no test runs"));
    assert_says(
        project.read("../runner/collie.sarif"),
        r#""uri":"%3A%3Aerror%3A%3A%5Ba%5D%28b%29%2C%250A%3Cb%3E.js""#,
    );
    let validate = |schema: &str, file: &str| {
        shell(&project, &format!("{} {schema} {file}", tool("json-schemas/bin/check-jsonschema").display()));
    };
    let sarif_schema =
        format!("--regex-variant nonunicode --schemafile {}", tool("sarif-schema/schema.json").display());
    validate(&sarif_schema, "../runner/collie.sarif");

    let mut failing = pull(&base);
    failing.push(("inputs.check", "echo '::add-mask::x ##[error]y'; false"));
    let ran = run_action(&project, "refs/pull/1/head", &failing);
    assert!(ran.code == 1 && ran.stdout.lines().last().unwrap().starts_with("::error file="), "{ran:#?}");
    assert!(!project.read("../runner/summary").contains("whitespace"));
    validate(&sarif_schema, "../runner/collie.sarif");
    let by_name = run_action(&project, "main", &[("inputs.base", "fix/$(touch${IFS}x)")]);
    assert!(by_name.code == 1 && !project.exists("../clone/x"), "{by_name:#?}");
    assert_says(project.read("../runner/output"), "verdict=tests_changed");
    assert_says(run_action(&project, "main", &[("event", "pull_request_target")]).stdout, "has your secrets");

    let job = &yaml("integrations/ci/gitlab-ci.yml")["collie"];
    let script: Vec<&str> =
        job["script"].as_vec().unwrap().iter().map(|line| line.as_str().unwrap()).collect();
    let variables = HashMap::from(
        [
            ("REPOSITORY_OF_COLLIE", format!("file://{}/hub/our/collie", project.root().display())),
            ("TAG_OF_COLLIE", format!("v{VERSION}")),
            ("CI_MERGE_REQUEST_DIFF_BASE_SHA", stale_base.clone()),
            ("COLLIE_HUNK_SECONDS", "0".into()),
        ]
        .map(|(name, value)| (name.to_owned(), value)),
    );
    let ran = in_bash(&project, &script.join("\n"), &checkout(&project, "refs/pull/1/head"), &variables);
    assert!(ran.code == 0 && ran.stdout.contains("✓ verified"), "{ran:#?}");

    let other_key = [("inputs.key", "MCowBQYDK2VwAyEAGb9ECWmEzf6FQbrBZ9w7lshQhqowtrbLDFw4rXAxZuE=")];
    assert_says(run_action(&project, "main", &other_key).stderr, "not signed with that key");
    shell(&project, "for file in ../hub/our/collie/releases/download/*/*.tar.gz; do echo >> $file; done");
    assert_says(run_action(&project, "main", &[]).stderr, "not the file that was signed");
    assert!(!project.exists("../runner/collie/collie"));

    let top = top().display().to_string();
    validate("--builtin-schema vendor.github-actions", &format!("{top}/action.yml"));
    validate("--builtin-schema vendor.gitlab-ci", &format!("{top}/integrations/ci/gitlab-ci.yml"));
    shell(&project, &format!("cd {top} && {}", tool("actionlint/bin/actionlint").display()));
}
