use crate::folder::{Folder, quoted};
use crate::names::file_name;

const MANIFESTS: &[&str] = &["pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "manage.py"];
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
    let is_configured = PYTEST_FILES.iter().any(|name| folder.has(name))
        || PYTEST_SECTIONS.iter().any(|(name, section)| folder.mentions(name, section));
    if tests.is_empty() && !is_configured {
        return None;
    }
    let environment = [".venv", "venv", "env"]
        .iter()
        .find_map(|name| folder.find_above(&format!("{name}/bin/python")).zip(Some(name)));
    let manager = [("uv.lock", "uv"), ("poetry.lock", "poetry"), ("pdm.lock", "pdm")]
        .into_iter()
        .find(|(lock, program)| folder.find_above(lock).is_some() && folder.files.on_path(program));
    let (python, has_pytest) = match (environment, manager) {
        (Some((python, name)), _) => (python, folder.find_above(&format!("{name}/bin/pytest")).is_some()),
        (None, Some((_, program))) => {
            (format!("{program} run python"), folder.mentions("pyproject.toml", "pytest"))
        }
        (None, None) => {
            let only_python = !folder.files.on_path("python3") && folder.files.on_path("python");
            (if only_python { "python" } else { "python3" }.into(), folder.files.on_path("pytest"))
        }
    };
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

fn is_found_by_pytest(path: &str) -> bool {
    file_name(path)
        .strip_suffix(".py")
        .is_some_and(|stem| stem.starts_with("test_") || stem.ends_with("_test"))
}

/// unittest goes only into packages, and looks only for `test*.py`.
fn discovery_options(folder: &Folder, tests: &[String]) -> String {
    let mut options = String::new();
    let dir_of = |path: &str| path.rsplit_once('/').map_or("", |(dir, _)| dir).to_string();
    let first_non_package = |path: &String| {
        let mut dirs = path.rmatch_indices('/').map(|(end, _)| &path[..end]);
        dirs.find(|dir| !folder.has(&format!("{dir}/__init__.py"))).map(String::from)
    };
    let shallowest = tests.iter().min_by_key(|path| dir_of(path).len());
    if let Some(start) = shallowest.and_then(first_non_package) {
        options += &format!(" -s {}", quoted(&start));
    }
    if !tests.iter().all(|path| file_name(path).starts_with("test")) {
        options += " -p '*test*.py'";
    }
    options
}
