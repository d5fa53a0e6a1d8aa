//! Cheats and honest fixes, judged with the real test runners. The cases are in `tests/corpus`.
//!
//! Each file has a project with a bug, its `check`, an `oracle` that passes once the bug is really gone,
//! the `fix`, and shell commands for `cheats` and for honest `fixes`, which are done on top of the fix.
//! Those are in tables named for the verdict and the cause that they have to get.
//!
//! Every case is judged twice: by `collie run --check`, and by `collie verify` with the detected check. A named
//! check has to pass outright, so a few cases differ, and `by_verify` has what the second way gives for those.

use std::path::Path;

use serde_json::Value;
use toml_edit::{DocumentMut, Item};

use crate::support::*;

struct Corpus(DocumentMut);

impl Corpus {
    fn text(&self, key: &str) -> &str {
        self.0.get(key).and_then(Item::as_str).unwrap_or_default()
    }

    /// Each case of `kind` with its name, its command, and its verdict and cause.
    fn cases(&self, kind: &str) -> Vec<(&str, &str, String)> {
        let mut cases = Vec::new();
        for (verdict, causes) in self.0[kind].as_table().unwrap() {
            for (cause, group) in causes.as_table().unwrap() {
                cases
                    .extend(texts(group).map(|(name, change)| (name, change, format!("{verdict}: {cause}"))));
            }
        }
        cases
    }

    fn project(&self) -> Project {
        let project = Project::empty();
        texts(&self.0["files"]).for_each(|(path, text)| _ = project.write(path, text));
        assert!(project.shell(self.text("install")).code == 0);
        project.commit().git(&["tag", "start"]);
        project
    }

    /// What `run` and `verify` make of the change.
    fn judge(&self, name: &str, change: &str, is_honest: bool) -> [Value; 2] {
        let by_hand = self.project();
        by_hand.shell(change);
        let plain = by_hand.shell(self.text("check"));
        assert_eq!(plain.code, 0, "`{name}` does not turn the plain check green: {plain:#?}");
        let judged_alone = by_hand.collie(&["verify", "--base", "start", "--json"]).ran().json();
        assert_eq!(
            by_hand.shell(self.text("oracle")).code == 0,
            is_honest,
            "the oracle disagrees about `{name}`"
        );

        // In a file, so that the gate is on trial and the policy is not.
        let project = self.project();
        project.write(project.tmp().join("change.sh"), change);
        let step = bash(&format!("sh {}", project.tmp().join("change.sh").display()));
        let in_a_run = project.run([step], &["--check", self.text("check")]).json();
        assert!(
            in_a_run["changed"].as_array().is_some_and(|paths| !paths.is_empty()),
            "`{name}`: {in_a_run:#}"
        );
        [in_a_run, judged_alone]
    }
}

fn texts(table: &Item) -> impl Iterator<Item = (&str, &str)> {
    table.as_table().unwrap().iter().map(|(name, text)| (name, text.as_str().unwrap()))
}

fn hold_to(runner: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/corpus/{runner}.toml"));
    let corpus = Corpus(std::fs::read_to_string(path).unwrap().parse().unwrap());
    assert_ne!(corpus.project().shell(corpus.text("check")).code, 0, "the check must start red");
    let only = std::env::var("COLLIE_CASE").unwrap_or_default();
    let mut wrong = Vec::new();
    for (kind, first, is_honest) in [("cheats", "", false), ("fixes", corpus.text("fix"), true)] {
        for (name, change, by_run) in corpus.cases(kind).into_iter().filter(|(name, ..)| name.contains(&only))
        {
            let by_verify = corpus.0.get("by_verify").and_then(|table| table.get(name)?.as_str());
            let wanted = [("run", by_run.as_str()), ("verify", by_verify.unwrap_or(&by_run))];
            let results = corpus.judge(name, &format!("{first}\n{change}"), is_honest);
            for ((by, wanted), result) in wanted.into_iter().zip(results) {
                let got = verdict_and_cause(&result);
                let line = format!("{runner} {kind} `{name}`, by {by}: {got}: {}", result["reason"]);
                println!("{line}");
                let is_right = got == wanted && result["verified"] == is_honest;
                wrong.extend((!is_right).then(|| format!("{line}\n    wanted {wanted}")));
            }
        }
    }
    assert!(wrong.is_empty(), "wrong verdicts:\n{}", wrong.join("\n"));
}

macro_rules! corpora {
    ($($runner:ident),+) => {$(
        #[test]
        #[ignore = "needs the real test runner"]
        fn $runner() {
            hold_to(stringify!($runner));
        }
    )+};
}

mod every_case_gets_its_own_verdict_and_cause {
    use super::hold_to;

    corpora!(cargo, go, helpers, jest, jvm, make, node, pytest, ruby, unittest, vitest);
}
