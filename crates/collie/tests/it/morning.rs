//! The morning report. Its tests against Google and GitHub are in Python, in `crates/morning/tests/e2e`.

use std::path::PathBuf;

use crate::support::{Project, Run, assert_says, fix};

#[test]
#[ignore = "needs gh, and Google's and GitHub's API descriptions"]
fn google_and_github_are_used_as_their_descriptions_say() {
    let tools = PathBuf::from(std::env::var_os("COLLIE_DEV_TOOLS").unwrap());
    let project = Project::empty();
    let mut pytest = project.command(tools.join("api-descriptions/bin/python"));
    pytest.args(["-B", "-m", "pytest", "-q", "-p", "no:cacheprovider"]);
    pytest.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/../morning/tests/e2e"));
    let ran = pytest.env("COLLIE_BINARY", env!("CARGO_BIN_EXE_collie")).env("COLLIE_DEV_TOOLS", tools).ran();
    assert_eq!(ran.code, 0, "{}{}", ran.stdout, ran.stderr);
}

#[test]
fn with_nothing_set_up_the_report_has_collies_own_work_and_says_what_is_missing() {
    let project = Project::with_bug();
    assert_says(project.collie(&["report"]).ran().stderr, "there is no such report");
    project.run([fix()], &["--check", crate::support::CHECK]).has(0, "verified");

    let built = project.collie(&["report", "build"]).env("PATH", "").ran().stdout;
    assert_says(
        &built,
        "Collie could not see everything.\n1 finished. Unavailable: Gmail, Calendar, GitHub, local",
    );
    assert_says(&built, "Done\n  ✓ Verified: Fix it.");
    assert_says(&built, "! GitHub: `gh` is not installed.");
    assert_eq!(project.collie(&["report", "show"]).ran().stdout, built);
}
