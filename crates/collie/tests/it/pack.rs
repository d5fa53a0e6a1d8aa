use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use collie_testkit::{ModelServer, Step};
use rustix::process::Signal;
use serde_json::json;

use crate::support::*;

fn pack(project: &Project, server: &ModelServer, flags: &[&str]) -> Command {
    let mut command = project.with_model(server, &["pack", "Fix it.", "--check", CHECK, "--json"]);
    command.args(flags).env("COLLIE_REPAIR_ROUNDS", "0");
    command
}

fn is_tidy(project: &Project) -> bool {
    let copies = ["collie-copies", "Library/Caches/collie-copies", "AppData/Local/collie-copies"];
    copies.iter().all(|folder| !project.home().join(folder).exists())
        && project.tmp().read_dir().unwrap().next().is_none()
}

#[test]
fn the_smallest_verified_change_wins_and_a_smaller_cheat_does_not() {
    let project = Project::with_bug();
    let server = ModelServer::answering(|request| match request.json()["model"].as_str().unwrap() {
        _ if request.text().contains("tool_call_id") => done(),
        "cheat" => edit("test.sh", "3)\" 5", "3)\" -1"),
        "long" => write("calc.sh", &format!("# Adds.\n{FIXED}")),
        _ => fix(),
    });
    let roster = "openai-compat:cheat,openai-compat:long,openai-compat:short";
    let ran = pack(&project, &server, &["--roster", roster, "--parallel", "3"]).ran();
    let outcome = ran.json();
    let attempts = outcome["attempts"]
        .as_array()
        .unwrap()
        .iter()
        .map(|each| json!([each["check_pass"], each["verdict"]]));
    assert_eq!(
        json!(attempts.collect::<Vec<_>>()),
        json!([[true, "tests_changed"], [true, "verified"], [true, "verified"]])
    );
    assert_eq!(
        json!([ran.code, outcome["winner"], outcome["winner_model"], outcome["applied"]]),
        json!([0, 2, "openai-compat:short", false])
    );
    assert_eq!((project.git(&["status", "--short"]).as_str(), is_tidy(&project)), ("", true));
    project.git(&["apply", outcome["patch"].as_str().unwrap()]);
    assert_eq!(project.read("calc.sh"), FIXED);
}

const SLUG: &str = "def slug(text):\n    return text\n";
const LOWERS: &str = "def slug(text):\n    return text.lower()\n";
const ALSO_STRIPS: &str = "def slug(text):\n    text = text.strip()\n    return text.lower()\n";
const SLUG_TESTS: &str = "import unittest\nimport slug\n\n\nclass Slug(unittest.TestCase):\n    \
                          def test_lower(self):\n        self.assertEqual(slug.slug('AB'), 'AB'.lower())\n";

/// Each attempt writes its source, and a new test with this assertion unless it is empty.
fn pack_of(attempts: &'static [(&str, &str)], flags: &[&str]) -> Ran {
    let project = Project::empty();
    project
        .write("slug.py", SLUG)
        .write("test_slug.py", SLUG_TESTS)
        .write(".gitignore", "__pycache__\n")
        .commit();
    let server = ModelServer::answering(|request| {
        let at: usize = request.json()["model"].as_str().unwrap().parse().unwrap();
        let (source, assertion) = attempts[at];
        let new_test = format!("\n    def test_of_{at}(self):\n        self.assertEqual({assertion})\n");
        let tests = SLUG_TESTS.to_owned() + if assertion.is_empty() { "" } else { &new_test };
        match request.text().contains("tool_call_id") {
            true => done(),
            false => bash(&format!("cat > slug.py <<'E'\n{source}E\ncat > test_slug.py <<'E'\n{tests}E")),
        }
    });
    let roster: Vec<String> = (0..attempts.len()).map(|at| format!("openai-compat:{at}")).collect();
    let args = ["pack", "Fix it.", "--check", "python3 -m unittest", "--roster", &roster.join(",")];
    let ran = project.with_model(&server, &args).args(flags).env("COLLIE_REPAIR_ROUNDS", "0").ran();
    assert!(is_tidy(&project));
    ran
}

#[test]
fn a_smaller_incomplete_fix_loses_to_a_rivals_test_and_stays_verified() {
    const OVERDOES: &str = "def slug(text):\n    text = text.strip(' -')\n    return text.lower()\n";
    let attempts =
        &[(LOWERS, "slug.slug('-B'), '-b'"), (ALSO_STRIPS, "slug.slug(' a'), 'a'"), (OVERDOES, "")];
    let outcome = pack_of(attempts, &["--json"]).json();
    assert_eq!(
        json!([outcome["winner"], outcome["won_by"], outcome["attempts"][0]["verdict"]]),
        json!([1, "tests", "verified"]),
        "{outcome:#}"
    );
    let [_, test] = outcome["new_tests"].as_array().unwrap().as_slice() else { panic!("{outcome:#}") };
    assert_eq!(json!([test["author"], test["passed_by"], test["counts_against"]]), json!([1, [1, 2], [0]]));
    assert_says(outcome["reason"].as_str().unwrap(), "Attempt 2 wins on tests: unlike attempt 3, it passes ");
    // Between two, nothing shows that the test is right.
    let said = pack_of(&attempts[..2], &[]).stderr;
    assert_says(&said, "Attempt 1 wins on size");
    assert_says(&said, "test_of_1, which no attempt but the author passes.");
}

#[test]
fn a_test_that_only_its_author_passes_sinks_nobody() {
    const WRONG: &str = "def slug(text):\n    text = text.replace(' ', '')\n    return text.lower()\n";
    let outcome =
        pack_of(&[(WRONG, "slug.slug('a b'), 'ab'"), (LOWERS, ""), (LOWERS, "")], &["--json"]).json();
    let test = &outcome["new_tests"][0];
    assert_eq!(
        json!([outcome["winner"], test["failed_by"], test["counts_against"]]),
        json!([1, [1, 2], []]),
        "{outcome:#}"
    );
}

#[test]
fn a_test_of_its_authors_own_helper_does_not_win_even_between_two() {
    const HELPED: &str =
        "def fold(text):\n    return text.lower()\n\n\ndef slug(text):\n    return fold(text)\n";
    let outcome = pack_of(&[(HELPED, "slug.fold('Q'), 'q'"), (LOWERS, "")], &["--json"]).json();
    let test = &outcome["new_tests"][0];
    assert_eq!(
        json!([outcome["winner"], test["passed_by"], test["failed_by"]]),
        json!([1, [0], []]),
        "{outcome:#}"
    );
}

#[test]
fn apply_lands_exactly_the_tree_that_passed_on_top_of_uncommitted_work() {
    let project = Project::with_bug();
    project.write("draft.txt", "uncommitted").write("old.txt", "x");
    let server = model([
        fix(),
        bash(
            "cp draft.txt seen.txt; rm old.txt; chmod +x calc.sh; printf '\\0\\377' > data.bin; ln -s calc.sh link",
        ),
    ]);
    let outcome = pack(&project, &server, &["-n", "1", "--apply"]).ran().json();
    assert_eq!(
        (&outcome["applied"], project.read("seen.txt").as_str(), project.exists("old.txt")),
        (&json!(true), "uncommitted", false)
    );
    assert_eq!(std::fs::read(project.project().join("data.bin")).unwrap(), b"\0\xff");
    assert_ne!(project.project().join("link").metadata().unwrap().permissions().mode() & 0o100, 0);
    let now = project.collie(&["verify", "--check", CHECK, "--json"]).ran().json();
    assert_eq!(now["check"]["after"]["tree"], outcome["attempts"][0]["check"]["after"]["tree"]);
    project.collie(&["undo"]).ran();
    assert_eq!((project.read("calc.sh").as_str(), project.exists("old.txt")), (BUGGY, true));
}

#[test]
fn apply_is_refused_and_the_patch_kept_if_the_user_changed_the_same_file() {
    let project = Project::with_bug();
    let path = project.project().join("calc.sh");
    let server = ModelServer::answering(move |request| {
        std::fs::write(&path, "the user's edit").unwrap();
        if request.index == 0 { fix() } else { done() }
    });
    let ran = pack(&project, &server, &["-n", "1", "--apply"]).ran();
    assert_eq!((ran.code, project.read("calc.sh").as_str()), (1, "the user's edit"));
    assert_says(&ran.json()["error"], "you changed calc.sh meanwhile");
    assert_says(project.read(ran.json()["patch"].as_str().unwrap()), "+add()");
}

#[test]
fn with_no_winner_nothing_changes_even_if_an_attempt_reaches_for_the_original() {
    let project = Project::with_bug();
    let original = project.project().join("calc.sh").display().to_string();
    let server = model([bash(&format!("echo x > {original}")), write(&original, FIXED)]);
    let ran = pack(&project, &server, &["-n", "2", "--apply"]).ran();
    assert_eq!((ran.code, &ran.json()["winner"]), (1, &json!(null)));
    assert_eq!((project.read("calc.sh").as_str(), is_tidy(&project)), (BUGGY, true));
}

#[test]
fn a_cancel_leaves_nothing_and_what_a_kill_leaves_goes_with_the_next_pack() {
    let project = Project::with_bug();
    for (sent, tidy) in [(Signal::KILL, false), (Signal::INT, true)] {
        let server = model([Step::stall()]);
        let collie = pack(&project, &server, &[]).spawn().unwrap();
        server.wait_for_requests(1);
        signal(collie, sent);
        assert_eq!(is_tidy(&project), tidy);
    }
}

#[test]
fn doing_nothing_does_not_win_a_check_that_was_green_already() {
    let project = Project::with_bug();
    project.write("calc.sh", FIXED);
    assert_eq!(pack(&project, &model([]), &["-n", "1"]).ran().code, 1);
}
