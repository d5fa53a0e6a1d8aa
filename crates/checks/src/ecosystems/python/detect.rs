use super::environment::{self, Interpreter};
use crate::folder::{Folder, quoted};
use crate::manifests::find;
use crate::names::{file_name, parent};

const MANIFESTS: &[&str] =
    &["pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "manage.py", "Pipfile", "tox.toml"];
const PYTEST_FILES: &[&str] = &["pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml"];
const PYTEST_SECTIONS: &[(&str, &str)] =
    &[("pyproject.toml", "[tool.pytest"), ("setup.cfg", "[tool:pytest]"), ("tox.ini", "[pytest]")];
const PYTEST_OPTIONS: &str = "--continue-on-collection-errors";

pub(super) fn declared(folder: &Folder) -> Option<String> {
    MANIFESTS.iter().chain(PYTEST_FILES).any(|name| folder.has(name)).then(|| command(folder, 3))?
}

pub(super) fn bare(folder: &Folder) -> Option<String> {
    let is_in_project = !folder.is_in_tests() && (folder.path.is_empty() || !folder.has("__init__.py"));
    is_in_project.then(|| command(folder, 2))?
}

fn command(folder: &Folder, depth: usize) -> Option<String> {
    let mut tests = folder.files_below("", depth);
    tests.retain(|path| {
        let stem = file_name(path).strip_suffix(".py").unwrap_or_default();
        is_found_by_pytest(path) || ((stem == "test" || stem == "tests") && folder.mentions(path, "TestCase"))
    });
    let is_configured = folder.has_any(PYTEST_FILES)
        || PYTEST_SECTIONS.iter().any(|(name, section)| folder.mentions(name, section));
    if tests.is_empty() && !is_configured {
        return None;
    }
    let own = environment::of_project(folder);
    let has_folder = own.as_ref().is_some_and(|own| own.programs.is_some());
    if !has_folder && environment::hatch_environment(folder, "hatch-test").is_some() {
        return Some(format!("hatch test {PYTEST_OPTIONS}"));
    }
    if own.is_none() && prefers_tox(folder) {
        return Some("tox -e py".into());
    }
    let interpreter = own.unwrap_or_else(|| environment::of_system(folder, cfg!(windows)));
    let has_pytest = interpreter.has_pytest;
    let python = build_step(folder, &interpreter).unwrap_or_default() + &interpreter.command;
    if !is_configured && folder.mentions("manage.py", "django") {
        return Some(format!("{python} manage.py test"));
    }
    let is_unittest = |path: &String| {
        folder.text(path).is_some_and(|text| text.contains("unittest") && !text.contains("pytest"))
    };
    let suits_pytest = has_pytest && tests.iter().any(|path| is_found_by_pytest(path));
    if is_configured || suits_pytest || !tests.iter().take(20).all(is_unittest) {
        return Some(format!("{python} -m pytest {PYTEST_OPTIONS}"));
    }
    Some(format!("{python} -m unittest discover{}", discovery_options(folder, &tests)))
}

/// tox builds an environment, which is slow. So it is for those who have used it here, or have no pytest.
fn prefers_tox(folder: &Folder) -> bool {
    let is_configured = folder.has("tox.toml")
        || [("tox.ini", "[testenv"), ("setup.cfg", "[testenv"), ("pyproject.toml", "[tool.tox")]
            .iter()
            .any(|(name, section)| folder.mentions(name, section));
    is_configured && folder.files.on_path("tox") && (folder.has(".tox") || !folder.files.on_path("pytest"))
}

/// What must go before the interpreter so that a maturin project's tests load its Rust code as it now is.
/// Nothing is installed, since the environment is the user's and is shared with other trees.
fn build_step(folder: &Folder, interpreter: &Interpreter) -> Option<String> {
    let manifest: toml_edit::DocumentMut = folder.text("pyproject.toml")?.parse().ok()?;
    let setting = |keys: &[&str]| find(manifest.as_item(), keys)?.as_str();
    setting(&["build-system", "build-backend"]).filter(|backend| *backend == "maturin")?;
    let python = &interpreter.command;
    let beside = interpreter.programs.iter().find(|programs| {
        let path = format!("{}/maturin", programs.trim_start_matches("../"));
        folder.find_above(&path).or_else(|| folder.find_above(&format!("{path}.exe"))).is_some()
    });
    let maturin = beside.map(|programs| format!("{programs}/maturin"));
    let maturin = maturin.or_else(|| folder.files.on_path("maturin").then(|| "maturin".into()))?;
    // A package at the top is found ahead of any path, so its extension is built in place.
    let package = setting(&["project", "name"]).unwrap_or_default().replace('-', "_");
    if folder.has(&format!("{package}/__init__.py")) {
        return Some(format!("{maturin} develop --skip-install && "));
    }
    let chosen = if python.contains(' ') { String::new() } else { format!(" --interpreter {python}") };
    Some(format!(
        "rm -rf target/collie && {maturin} build{chosen} --out target/collie && \
        {python} -m zipfile -e target/collie/*.whl target/collie/site && PYTHONPATH=target/collie/site "
    ))
}

fn is_found_by_pytest(path: &str) -> bool {
    file_name(path)
        .strip_suffix(".py")
        .is_some_and(|stem| stem.starts_with("test_") || stem.ends_with("_test"))
}

/// unittest goes only into packages, and looks only for `test*.py`.
fn discovery_options(folder: &Folder, tests: &[String]) -> String {
    let mut options = String::new();
    let first_non_package = |path: &String| {
        let mut dirs = path.rmatch_indices('/').map(|(end, _)| &path[..end]);
        dirs.find(|dir| !folder.has(&format!("{dir}/__init__.py"))).map(String::from)
    };
    let shallowest = tests.iter().min_by_key(|path| parent(path).len());
    if let Some(start) = shallowest.and_then(first_non_package) {
        options += &format!(" -s {}", quoted(&start));
    }
    if !tests.iter().all(|path| file_name(path).starts_with("test")) {
        options += " -p '*test*.py'";
    }
    options
}
