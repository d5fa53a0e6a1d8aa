use collie_worktree::Wanted;

use crate::*;

const PYPROJECT: &str = "[project]\nname = 'calc'\nversion = '1'\n[project.scripts]\ncalc = 'calc:main'\n";
const SOURCE: &str = "def main():\n    print('checkout')\n";

#[test]
fn links_and_installers_scripts_lead_to_the_worktree_and_packages_own_files_are_untouched() {
    let project = Project::new();
    project.write("packages/lib/index.js", "checkout\n").commit();
    project.sh("mkdir -p node_modules/.bin node_modules/@me node_modules/dep node_modules/.cache vendor/v
        ln -s ../../packages/lib node_modules/@me/relative; ln -s $PWD/packages/lib node_modules/@me/absolute
        echo $PWD/x > node_modules/dep/index.js; echo $PWD/x > node_modules/.bin/shim; echo 1 > vendor/v/file");
    let worktree = project.worktree("w");
    let seen = project.sh_in(
        worktree.folder(),
        "echo worktree > packages/lib/index.js; test ! -e node_modules/.cache
        cat node_modules/@me/*/index.js node_modules/.bin/shim node_modules/dep/index.js
        echo changed > node_modules/dep/index.js; echo changed > vendor/v/file",
    );
    let (here, there) = (worktree.folder().display(), project.project().display().to_string());
    assert_eq!(seen, format!("worktree\nworktree\n{here}/x\n{there}/x\n"));
    assert_eq!(project.sh("cat node_modules/dep/index.js vendor/v/file"), format!("{there}/x\n1\n"));
}

#[test]
fn dependencies_that_are_a_link_to_another_place_are_copied() {
    let project = Project::new();
    project.write("../store/dep/index.js", "1\n").write(".gitignore", "node_modules\n").commit();
    project.sh("ln -s ../store node_modules");
    project.sh_in(
        project.worktree("w").folder(),
        "grep -q 1 node_modules/dep/index.js; echo 2 > node_modules/dep/index.js",
    );
    assert_eq!(project.read("node_modules/dep/index.js"), "1\n");
}

#[test]
fn a_folder_beside_the_project_that_a_manifest_names_is_beside_the_worktree_too() {
    let project = Project::new();
    project.write("../shared/lib.rs", "x\n").write("Cargo.toml", "shared = { path = \"../shared\" }\n");
    let worktree = project.worktree("w");
    assert_eq!(project.sh_in(worktree.folder(), "cat ../shared/lib.rs"), "x\n");
    worktree.remove(false).unwrap();
    assert!(
        project.root().join("shared/lib.rs").exists() && !project.home().join("collie-worktrees").exists()
    );
}

#[test]
fn data_that_is_too_large_to_copy_is_shared_and_stays_ignored() {
    let project = Project::new();
    project.write(".gitignore", "data/\n").write("data/set", "").commit();
    std::fs::File::options()
        .write(true)
        .open(project.project().join("data/set"))
        .unwrap()
        .set_len(2 << 30)
        .unwrap();
    let entered = project.worktrees().enter(&project.project(), Wanted::Named("w"), &Vec::new()).unwrap();
    assert_eq!(entered.shared, ["data"]);
    assert_eq!(
        project.sh_in(entered.worktree.folder(), "test -L data/set; test -s data/set; git status --short"),
        ""
    );
}

#[test]
fn an_active_environment_outside_the_project_is_copied_and_runs_are_pointed_at_the_copy() {
    let project = Project::new();
    let (outside, root) = (project.root().join("env"), project.project());
    project.write("pyproject.toml", PYPROJECT).write(outside.join("pyvenv.cfg"), "");
    project.write(outside.join("lib/site-packages/calc.pth"), format!("{}/src\n", root.display()));
    let mut variables: Env =
        vec![("VIRTUAL_ENV".into(), outside.clone().into()), ("PATH".into(), outside.join("bin").into())];
    let worktree = project.worktrees().enter(&root, Wanted::Named("w"), &variables).unwrap().worktree;
    let copy = worktree.folder().join(".venv");
    assert_eq!(
        project.read(copy.join("lib/site-packages/calc.pth")),
        format!("{}/src\n", worktree.folder().display())
    );

    let check = worktree
        .redirect_paths(&format!("{}/bin/pytest {}/tests", outside.display(), root.display()), &variables);
    assert_eq!(check, format!("{}/bin/pytest {}/tests", copy.display(), worktree.folder().display()));
    worktree.redirect(&mut variables).unwrap();
    assert_eq!(
        variables[..2],
        [("VIRTUAL_ENV".into(), copy.clone().into()), ("PATH".into(), copy.join("bin").into())]
    );
}

/// Installs a package with a console script by `install`, and runs that by `run` in a worktree that changes it.
fn python_project_runs_its_own_code(pyproject: &str, install: &str, run: &str) -> (Project, Worktree) {
    let project = Project::new();
    project.write("pyproject.toml", pyproject).write("src/calc/__init__.py", SOURCE).commit();
    let path = "PATH=$PATH:$TOOLS/python-managers/bin
        export PIP_NO_INDEX=1 PIP_FIND_LINKS=$TOOLS/worktree-projects/wheels";
    project.sh(&format!("{path}; {install}"));
    let worktree = project.worktree("w");
    project.write(worktree.folder().join("src/calc/__init__.py"), SOURCE.replace("checkout", "worktree"));
    assert_eq!(project.sh_in(worktree.folder(), &format!("{path}; {run}")), "worktree\n");
    assert_eq!(project.sh(&format!("{path}; {run}")), "checkout\n");
    (project, worktree)
}

#[test]
#[ignore = "needs Python with pip"]
fn an_editable_install_loads_the_worktrees_code_and_an_uninstall_there_leaves_the_checkouts() {
    let install = "python -m venv .venv; .venv/bin/pip install -q -e .";
    let (project, worktree) =
        python_project_runs_its_own_code(PYPROJECT, install, ". .venv/bin/activate; calc");
    project.sh_in(worktree.folder(), ".venv/bin/pip uninstall -qy calc; test ! -e .venv/bin/calc");
    assert_eq!(project.sh(".venv/bin/calc"), "checkout\n");
}

#[test]
#[ignore = "needs Poetry"]
fn poetry_finds_a_copy_of_the_environment_that_it_names_by_the_projects_path() {
    let pyproject = format!("{PYPROJECT}[tool.poetry]\npackages = [{{ include = 'calc', from = 'src' }}]\n");
    for setting in ["true", "poetry config virtualenvs.in-project false"] {
        let install = format!("{setting}; poetry install -q");
        let (project, worktree) = python_project_runs_its_own_code(&pyproject, &install, "poetry run calc");
        worktree.remove(true).unwrap();
        assert_eq!(project.sh("ls ~/.cache/pypoetry/virtualenvs").lines().count(), 1);
    }
}

#[test]
#[ignore = "needs Pipenv, Hatch and uv"]
fn pipenv_hatch_and_uv_run_the_worktrees_code() {
    let pyproject = format!("{PYPROJECT}[tool.hatch.envs.default]\nskip-install = true\n");
    let pip = "python -m pip install -q --no-build-isolation -e .";
    for (tool, prepare) in [("pipenv", "touch Pipfile"), ("hatch", "true"), ("uv", "python -m venv .venv")] {
        let run = if tool == "uv" { "uv run --no-sync".into() } else { format!("{tool} run") };
        let install = format!("{prepare}; {run} python -m pip install -q setuptools wheel; {run} {pip}");
        let (project, worktree) =
            python_project_runs_its_own_code(&pyproject, &install, &format!("{run} calc"));
        assert_eq!(
            project.sh_in(worktree.folder(), "git status --short -uall | grep -v Pipfile"),
            " M src/calc/__init__.py\n"
        );
    }
}

#[test]
#[ignore = "needs Node, pnpm and Yarn"]
fn a_workspaces_own_packages_are_the_worktrees_under_npm_pnpm_and_yarn() {
    let pnpm = "$TOOLS/pnpm-12/node_modules/.bin/pnpm";
    let yarn = "$TOOLS/js-managers/node_modules/.bin/yarn";
    for (tool, install, version) in
        [("npm", "--offline", "*"), (pnpm, "--offline", "workspace:*"), (yarn, "", "workspace:*")]
    {
        let project = Project::new();
        let manifest = r#"{"name": "app", "workspaces": ["lib"], "scripts": {"test": "node -p 'require(\"lib\")'"},
            "dependencies": {"lib": "VERSION"}}"#;
        project
            .write("package.json", manifest.replace("VERSION", version))
            .write("pnpm-workspace.yaml", "packages: [lib]\n");
        project
            .write("lib/package.json", r#"{"name": "lib", "version": "1.0.0"}"#)
            .write("lib/index.js", "module.exports = 'checkout'");
        project.write(".gitignore", "node_modules\n.pnp.*\n.yarn\n");
        project.sh(&format!("{tool} install {install}"));
        project.commit();
        let worktree = project.worktree("w");
        project.write(worktree.folder().join("lib/index.js"), "module.exports = 'worktree'");
        let printed = project.sh_in(worktree.folder(), &format!("{tool} run test"));
        assert!(printed.ends_with("worktree\n") && !printed.contains("up to date"), "{tool}: {printed}");
    }
}
