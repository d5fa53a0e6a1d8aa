//! The real tools that people install Python projects with.

use crate::project::{Project, tools};
use crate::*;

const TEST: &str =
    "import unittest, calc, only_installed\nclass A(unittest.TestCase):\n def test(self): assert calc.mended";
const METADATA: &str = "[project]\nname = 'calc'\nversion = '1'\nrequires-python = '>=3.9'\n";

fn project(files: &[(&str, &str)]) -> Project {
    let mut project = Project::with_files(&[("src/calc/__init__.py", "mended = False"), ("test_a.py", TEST)]);
    project.write(files);
    // Only the tools, and not the Python that they are installed in.
    let programs = project.home.path().join("programs");
    let installed = tools("python-managers/bin");
    project.sh(&format!(
        "mkdir ../programs && for tool in poetry pipenv hatch tox uv maturin; do ln -s \"{}/$tool\" ../programs; done",
        installed.display()
    ));
    project.put_on_path(&programs);
    project.env.extend(env_of(&[("PIP_NO_INDEX", "1"), ("UV_OFFLINE", "1"), ("LANG", "C.UTF-8")]));
    project
}

/// Gives the environment of `python` a dependency, and the project itself as an editable install would.
fn install(project: &Project, python: &str) {
    let program = "import os, sysconfig\nsite = sysconfig.get_path('purelib')\nassert os.environ['HOME'] in site\n\
        open(site + '/only_installed.py', 'w')\nopen(site + '/calc.pth', 'w').write(os.path.abspath('src'))";
    project.write(&[("../install.py", program)]);
    project.sh(&format!("{python} '{}/install.py'", project.home.path().display()));
}

#[test]
#[ignore = "needs poetry, pipenv, hatch and uv"]
fn a_copy_uses_the_environment_of_the_original_and_makes_none() {
    let with = |section: &str| format!("{METADATA}{section}");
    for (file, text, python) in [
        ("pyproject.toml", with("[tool.poetry]"), "poetry run python"),
        ("Pipfile", String::new(), "pipenv run python"),
        (
            "pyproject.toml",
            with("[tool.hatch.envs.default]\nskip-install = true"),
            "hatch run default:python",
        ),
        ("pyproject.toml", with(""), "uv run python"),
    ] {
        let mut project = project(&[(file, &text)]);
        if python.starts_with("uv") {
            project.sh("uv lock");
        }
        let command = project.detected();
        assert_eq!(command, format!("{python} -m unittest discover"));
        install(&project, python);
        let environments = |project: &Project| project.sh("find .. -name pyvenv.cfg | sort");
        let before = environments(&project);

        project.move_lending("copy", if python.starts_with("uv") { &[".venv"] } else { &[] });
        project.write(&[("src/calc/__init__.py", "mended = True")]);
        assert_eq!(project.check(&command), ["unittest 1/0/0", "+ test_a.A.test"], "{python}");
        assert_eq!(environments(&project), before, "{python}");
    }
}

#[test]
#[ignore = "needs tox"]
fn the_hook_gets_through_tox() {
    let ini = "[testenv]\nskip_install = true\ncommands = python -m unittest";
    let toml = "[tool.tox.env_run_base]\nskip_install = true\ncommands = [['python', '-m', 'unittest']]";
    for (file, text) in [("tox.ini", ini), ("pyproject.toml", toml)] {
        let test = "import unittest\nclass A(unittest.TestCase):\n def test(self): pass";
        let project = project(&[(file, text), ("test_a.py", test), (".tox/.keep", "")]);
        assert_eq!(project.detected(), "tox -e py");
        assert_eq!(project.check("tox -e py"), ["unittest 1/0/0", "+ test_a.A.test"], "{file}");
    }
}

#[test]
#[ignore = "needs python and git"]
fn a_linked_worktree_uses_the_environment_of_its_checkout() {
    let mut project = project(&[("pyproject.toml", METADATA)]);
    project.sh("git init -q && git add . && git -c user.name=a -c user.email=a@example.test commit -qm a");
    project.sh("git worktree add -q ../tree && python -m venv --without-pip .venv");
    install(&project, ".venv/bin/python");
    let checkout = std::mem::take(&mut project.root);
    project.root = checkout.with_file_name("tree");
    // The editable install still names the checkout, and the report shows that.
    let loaded = project.report(&project.detected()).loaded;
    assert!(loaded.contains(checkout.join("src/calc/__init__.py").to_str().unwrap()), "{loaded:?}");
}

#[test]
#[ignore = "needs maturin"]
fn a_maturin_project_is_built_before_its_python_tests() {
    // With these bindings maturin builds a program, and needs no crate from a registry.
    let pyproject = format!(
        "{METADATA}[build-system]\nrequires = ['maturin']\nbuild-backend = 'maturin'\n[tool.maturin]\nbindings = 'bin'"
    );
    let test = "import glob, os, subprocess\ndef test():\n [path] = glob.glob('target/collie/site/*/scripts/calc')\n \
        os.chmod(path, 0o700)\n subprocess.run(path, check=True)";
    let project = project(&[
        ("pyproject.toml", &pyproject),
        ("Cargo.toml", "[package]\nname = 'calc'\nversion = '1.0.0'\nedition = '2021'"),
        ("test_a.py", test),
    ]);
    project.sh("rm -r src/calc");
    let checks = collie_checks::checks_for(&project, "", &["src/main.rs"]);
    assert_eq!((checks.len(), &*checks[0].command), (2, "cargo test --no-fail-fast"));
    for (body, result) in [("panic!()", "- test_a.py::test"), ("", "+ test_a.py::test")] {
        project.write(&[("src/main.rs", &format!("fn main() {{ {body} }}"))]);
        assert_eq!(project.check(&checks[1].command)[1], result);
    }
}
