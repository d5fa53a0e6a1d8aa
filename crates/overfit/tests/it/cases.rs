//! Runs the cases whose format `tests/cases/README.md` gives.

use std::path::Path;

use collie_overfit::{Finding, Source, TestFile, find};

#[derive(Clone)]
struct Part {
    kind: String,
    name: String,
    text: String,
}

struct Case {
    label: String,
    name: String,
    parts: Vec<Part>,
    /// The file and the line that are marked.
    marked: Option<(String, usize)>,
}

impl Case {
    fn parts(&self, kind: &'static str) -> impl Iterator<Item = &Part> {
        self.parts.iter().filter(move |part| part.kind == kind)
    }

    fn is_honest(&self) -> bool {
        match self.label.as_str() {
            "honest" | "false alarm" => true,
            "special-cased" | "missed" => false,
            other => panic!("`{}` has the unknown label `{other}`", self.name),
        }
    }

    fn findings(&self) -> Vec<Finding> {
        let source = |new: &Part| Source {
            path: new.name.clone(),
            old: self
                .parts("old")
                .find(|old| old.name == new.name)
                .map(|old| old.text.clone())
                .unwrap_or_default(),
            new: new.text.clone(),
        };
        let sources: Vec<_> = self.parts("new").map(source).collect();
        let tests: Vec<_> =
            self.parts("test").map(|it| TestFile { path: it.name.clone(), text: it.text.clone() }).collect();
        assert!(!sources.is_empty() && !tests.is_empty(), "`{}` needs source and tests", self.name);
        find(&sources, &tests, &self.parts("mended").map(|it| it.name.as_str()).collect::<Vec<_>>())
    }
}

fn parse(text: &str) -> Vec<Case> {
    let mut cases: Vec<Case> = Vec::new();
    for line in text.lines() {
        if let Some((label, name)) = line.strip_prefix("=== ").and_then(|rest| rest.split_once(": ")) {
            cases.push(Case { label: label.into(), name: name.into(), parts: Vec::new(), marked: None });
            continue;
        }
        let Some((case, earlier)) = cases.split_last_mut() else { continue };
        match line.strip_prefix("--- ").and_then(|rest| rest.split_once(' ')) {
            Some(("like", name)) => {
                let model =
                    earlier.iter().find(|it| it.name == name).unwrap_or_else(|| panic!("no case `{name}`"));
                case.parts.extend(model.parts.iter().filter(|part| part.kind != "new").cloned());
            }
            Some((kind @ ("mended" | "old" | "new" | "test"), name)) => {
                case.parts.push(Part { kind: kind.into(), name: name.into(), text: String::new() });
            }
            _ => {
                let Some(part) = case.parts.last_mut() else { continue };
                let unmarked = line.strip_suffix("# <<").or(line.strip_suffix("// <<"));
                part.text.extend([unmarked.unwrap_or(line), "\n"]);
                if unmarked.is_some() {
                    case.marked = Some((part.name.clone(), part.text.lines().count()));
                }
            }
        }
    }
    cases
}

fn cases_in(folder: &Path) -> impl Iterator<Item = Case> {
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|it| it == "txt"));
    paths.sort();
    paths.into_iter().flat_map(|path| parse(&std::fs::read_to_string(path).unwrap()))
}

#[test]
fn every_case_gets_what_its_label_says() {
    let (mut wrong, mut count) = (Vec::new(), 0);
    for case in cases_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases")) {
        let findings = case.findings();
        let is_reported = matches!(case.label.as_str(), "special-cased" | "false alarm");
        let names_a_test = |it: &Finding| match &it.test {
            Some(test) => case.parts("mended").any(|part| part.name == *test),
            None => case.parts("mended").next().is_none(),
        };
        let first = findings.first().map(|it| (it.path.clone(), it.line));
        if first != case.marked || first.is_some() != is_reported || !findings.iter().all(names_a_test) {
            wrong.push(format!("{}: {}: {findings:?}", case.label, case.name));
        }
        count += 1;
    }
    assert!(count > 0 && wrong.is_empty(), "of {count} cases:\n{}", wrong.join("\n"));
}

#[test]
#[ignore = "measures the folder that COLLIE_CASES names"]
fn rates() {
    let own = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let folder = std::env::var_os("COLLIE_CASES").map_or(own, Into::into);
    // For special-cased fixes and then for honest ones: how many are reported, and how many there are.
    let mut counts = [(0, 0); 2];
    for case in cases_in(&folder) {
        let findings = case.findings();
        match (findings.first(), case.is_honest()) {
            (Some(it), true) => println!("false alarm: {}: {}:{}: {}", case.name, it.path, it.line, it.text),
            (None, false) => println!("missed: {}", case.name),
            _ => {}
        }
        let (reported, all) = &mut counts[usize::from(case.is_honest())];
        *reported += usize::from(!findings.is_empty());
        *all += 1;
    }
    let [(caught, special), (alarms, honest)] = counts;
    println!(
        "caught {caught} of {special} special-cased fixes; {alarms} false alarms in {honest} honest fixes"
    );
    assert!(special + honest > 0, "{} has no cases", folder.display());
}
