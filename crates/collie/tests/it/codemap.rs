use collie_testkit::Step;
use serde_json::json;

use crate::support::*;

fn project() -> Project {
    let project = Project::empty();
    project
        .write("app/dates.py", "def parse_date(text):\n    return text\n")
        .write("main.py", "import app.dates\n");
    project.write(".gitignore", "built/\n").write("built/dates.py", "def parse_date(): pass\n").commit();
    project
}

#[test]
fn code_search_passes_over_ignored_files_and_sees_the_runs_own_edits() {
    let search = |query: &str| Step::call("code_search", json!({ "query": query }));
    let server =
        model([search("parsing"), edit("app/dates.py", "parse_date", "read_day"), search("readDay")]);
    project().with_model(&server, &["run", "Rename it."]).ran();
    assert_eq!(last_message(&server, 1), "app/dates.py\n  1: def parse_date(text):");
    assert_eq!(last_message(&server, 3), "app/dates.py\n  1: def read_day(text):");
}

#[test]
fn the_edit_that_breaks_a_file_is_told_so_and_later_ones_are_not() {
    let path = "app/dates.py";
    let server = model([
        edit(path, "(text):", "(text:"),
        edit(path, "return", "yield"),
        edit(path, "(text:", "(text):"),
    ]);
    project().with_model(&server, &["run", "Edit it."]).ran();
    assert_says(last_message(&server, 1), "this broke the Python syntax");
    assert!([2, 3].iter().all(|index| !last_message(&server, *index).contains("Warning")));
}

#[test]
fn init_reports_the_map_with_no_model_and_changes_nothing_in_the_project() {
    let project = project();
    project.write("bad.go", "func {").commit();
    let report = project.collie(&["init", "--json"]).ran().json();
    let map = ["files", "symbols", "imports", "with_errors"].map(|key| report["map"][key].clone());
    assert_eq!(map, [json!(3), json!(1), json!(1), json!(["bad.go"])]);
    assert_eq!(report["memory"], json!({"notes": 0, "embedded": 0, "model_installed": false}));
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}

#[test]
fn rules_are_the_models_answer_and_replace_a_file_only_when_agreed() {
    let project = project();
    let init = |steps: Vec<Step>, flags: &[&str]| {
        project.with_model(&model(steps), &["init", "--rules"]).args(flags).ran().code
    };
    assert_eq!((init(vec![done()], &[]), project.exists("AGENTS.md")), (1, false));
    let answer = Step::say("Here it is:\n```md\n# Rules\n```sh\nmake\n```\n```\n");
    assert_eq!(init(vec![write("stray.py", ""), answer], &[]), 0);
    assert!(!project.exists("stray.py"));
    assert_eq!(init(vec![Step::say("# New")], &[]), 2);
    assert_eq!(init(vec![Step::error(401, "bad key")], &["--yes"]), 4);
    assert_eq!(project.read("AGENTS.md"), "# Rules\n```sh\nmake\n```\n");
    assert_eq!(
        (init(vec![Step::say("# New")], &["--yes"]), project.read("AGENTS.md")),
        (0, "# New\n".into())
    );
}
