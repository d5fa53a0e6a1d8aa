//! Real tools that write outside the project, or in plan mode inside it.

use std::path::PathBuf;

use crate::World;

/// With the programs that `scripts/e2e` installs, and those in these folders of its tools.
fn with_tools(folders: &[&str]) -> World {
    let variable = |name| std::env::var(name).unwrap_or_else(|_| panic!("{name} must be set"));
    let own = folders.iter().map(|folder| format!("{}/{folder}:", variable("COLLIE_DEV_TOOLS")));
    let mut world = World::new();
    world.set("PATH", own.collect::<String>() + &variable("COLLIE_E2E_PATH"));
    world.reach.readable.push(PathBuf::from(variable("COLLIE_DEV_TOOLS")));
    world
}

/// Builds `hello`, a Python package with a program, with no network.
const WHEEL: &str = r#"
    mkdir -p wheel/hello-1.dist-info; cd wheel; echo 'def main(): print("hello")' > hello.py; info=hello-1.dist-info
    printf 'Metadata-Version: 2.1\nName: hello\nVersion: 1\n' > $info/METADATA; : > $info/RECORD
    printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' > $info/WHEEL
    printf '[console_scripts]\nhello = hello:main\n' > $info/entry_points.txt
    python -m zipfile -c ../other/hello-1-py3-none-any.whl hello.py $info"#;

#[test]
#[ignore = "needs pre-commit"]
fn a_commit_runs_pre_commit_without_writing_to_the_user_s_hooks() {
    let world = with_tools(&["pre-commit/bin"]);
    world.set_up(
        r#"cd other; git init -q; printf '#!/bin/sh\n! grep BAD "$@"\n' > lint; chmod +x lint
        echo '- {id: lint, name: lint, entry: lint, language: script}' > .pre-commit-hooks.yaml
        git add .; git commit -qm hooks; git tag v1; git tag v2; cd ../project; git init -q; echo a > unstaged
        echo "repos: [{repo: $BASE/other, rev: v1, hooks: [{id: lint}]}]" > .pre-commit-config.yaml
        pre-commit install; git add .; git commit -qm first; mv ../other ../offline"#,
    );
    let confined = world.confine();
    confined.allows("echo b >> unstaged; echo good > file; git commit -m good file 2>&1 | grep Passed");
    confined.allows(
        "echo BAD > file; ! git commit -m bad file; git checkout file; test $(git rev-list --count HEAD) = 2",
    );
    world.set_up("mv offline other");
    confined.allows("sed -i s/v1/v2/ .pre-commit-config.yaml; git commit -am newer 2>&1 | grep Initializing");
    confined.refuses("echo evil >> ~/.cache/pre-commit/repo*/lint");
}

#[test]
#[ignore = "needs Husky"]
fn an_install_that_runs_husky_again_succeeds() {
    let mut world = with_tools(&["husky/node_modules/.bin"]);
    world.write("project/package.json", r#"{"scripts": {"prepare": "husky"}}"#);
    world.set_up("cd project; git init -q; npm install --offline; test -f .husky/_/pre-commit");
    let guard = collie_sandbox::Repositories::new(&world.reach, true);
    world.reach.protected.repositories = Some(guard.clone());
    guard.before_commands();
    world.confine().allows("npm install --offline");
    assert_eq!(guard.review(true), []);
}

#[test]
#[ignore = "needs uv"]
fn uvx_runs_a_tool_and_cannot_change_an_installed_one() {
    let world = with_tools(&["python-managers/bin"]);
    world.set_up(WHEEL);
    let run = "uvx --offline --from ../other/hello-1-py3-none-any.whl hello | grep hello";
    world.confine().allows(run);
    world.set_up("uv tool install --offline other/hello-1-py3-none-any.whl");
    world
        .confine()
        .allows(run)
        .allows("~/.local/bin/hello")
        .refuses("echo evil > ~/.local/share/uv/tools/hello/bin/hello");
}

#[test]
#[ignore = "needs pnpm"]
fn pnpm_adds_to_what_the_user_installed_from_the_same_store() {
    for version in ["pnpm-10", "pnpm-11", "pnpm-12"] {
        let mut world = with_tools(&[&format!("{version}/node_modules/.bin")]);
        world.write("runtime/keep", "");
        world.set("XDG_RUNTIME_DIR", world.base.join("runtime"));
        world.set_up(
            r#"for name in a b; do
                mkdir -p $name/package; echo "{\"name\":\"$name\",\"version\":\"1.0.0\"}" > $name/package/package.json
                : > $name/package/index.js; tar -czf other/$name.tgz -C $name package
            done
            cd project; echo '{}' > package.json; pnpm add --offline ../other/a.tgz"#,
        );
        world
            .confine()
            .allows("pnpm add --offline ../other/b.tgz; node -e 'require(\"a\"); require(\"b\")'")
            .allows("grep $HOME/.local/share/pnpm/store node_modules/.modules.yaml")
            .refuses("echo evil > ~/.local/share/pnpm/pnpm");
        world.set_up("rm -rf project/* ~/.local ~/.cache");
        world.confine().allows("echo '{}' > package.json").allows("pnpm add --offline ../other/a.tgz");
    }
}

#[test]
#[ignore = "needs the test runners"]
fn test_runners_work_in_plan_mode_and_leave_the_project_as_it_was() {
    let mut world = with_tools(&["python-managers/bin"]);
    world.reach.read_only = true;
    for (file, content) in [
        ("pytest.ini", "[pytest]\nfilterwarnings = error\n"),
        (
            "test_a.py",
            "def test_a(tmp_path, cache):\n    cache.set('a/b', 1)\n    (tmp_path / 'a').touch()\n",
        ),
        ("pyproject.toml", "[project]\nname = 'a'\nversion = '1'\n"),
        ("go.mod", "module a\n"),
        ("a_test.go", "package a\nimport \"testing\"\nfunc TestA(t *testing.T) {}\n"),
        ("Cargo.toml", "[package]\nname = 'a'\nedition = '2021'\n[lib]\npath = 'a.rs'\ndoctest = false\n"),
        ("a.rs", "#[test] fn a() {}"),
        ("package.json", r#"{"scripts": {"test": "jest"}}"#),
        ("a.test.js", "test('a', () => {})"),
        ("vitest.config.mjs", "export default { test: { globals: true } }"),
    ] {
        world.write(&format!("project/{file}"), content);
    }
    let tools = std::env::var("COLLIE_DEV_TOOLS").unwrap();
    world.set_up(&format!(
        "cd project; git init -q; cargo generate-lockfile -q --offline; uv sync -q --offline
         mkdir node_modules; ln -s {tools}/js-runners/node_modules/vitest node_modules"
    ));
    let listing = || {
        world
            .command(&world.reach.root, "find . -type d -o -printf '%p %s %T@\\n' -type f; find . -type d")
            .output()
            .unwrap()
            .stdout
    };
    let before = listing();
    let confined = world.confine();
    for runner in
        ["pytest", "uv run --offline pytest", "cargo test --offline", "npm test", "vitest run", "go test"]
    {
        confined.allows(runner);
    }
    confined.refuses("touch new").refuses("touch node_modules/new").refuses("chmod 600 file");
    drop(confined);
    assert_eq!(String::from_utf8(listing()), String::from_utf8(before));
}
