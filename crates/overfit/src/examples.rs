//! Finds the mended tests in their files, and reads their values.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use collie_protocol::path::{extension, stem};

use crate::example::{Example, Role, Values};
use crate::program::{Edit, Program};
use crate::scope::Scope;
use crate::term::{Kind, Term};
use crate::tricks::is_comparer;
use crate::value::Value;
use crate::{TestFile, lower};

/// Data is parsed as code only up to this size. Its words are read whatever the size.
const MAX_PARSED_DATA: usize = 32 << 10;
const MAX_HELPERS: usize = 50;
const MAX_EXAMPLES: usize = 500;
/// Calls whose first argument is a title, a message or the name of a module.
const TALKERS: &[&str] =
    &["test", "it", "describe", "Run", "Error", "Errorf", "Fatal", "Fatalf", "Logf", "require"];

pub(crate) struct Examples<'n> {
    pub mended: Vec<Example<'n>>,
    /// Every test in the same files, mended or not, as one.
    pub all: Example<'n>,
    pub files: &'n [TestFile],
}

impl<'n> Examples<'n> {
    pub fn read(files: &'n [TestFile], names: &[&'n str], source: &Program<'_>) -> Self {
        let trees: Vec<(Term, bool)> = files.iter().map(tree_of).collect();
        let functions = source.functions.iter().filter(|it| it.name() != it.class).map(|it| it.name());
        let reader = Reader { subjects: functions.collect(), scope: Scope::default() };
        let (mut data, mut definitions, mut tests) = (Values::default(), HashMap::new(), Vec::new());
        for (file, (tree, is_code)) in files.iter().zip(&trees) {
            match is_code {
                true => outline(tree, &mut Vec::new(), &mut definitions, &mut tests),
                false => reader.data(&file.text, tree, &mut data),
            }
        }
        let data = Rc::new(data);
        let mut known: HashMap<&str, Rc<Values>> = HashMap::new();
        let mut example = |test: Option<&'n str>, title: &str, terms: &[&Term]| {
            let (mut parts, mut seen, mut at) = (vec![Rc::new(reader.values(terms))], HashSet::new(), 0);
            while let Some(part) = parts.get(at).cloned().filter(|_| parts.len() < MAX_HELPERS) {
                let used = part.names.iter().filter_map(|name| definitions.get_key_value(name.as_str()));
                for (name, terms) in used.filter(|(name, _)| seen.insert(**name)) {
                    parts.push(known.entry(name).or_insert_with(|| Rc::new(reader.values(terms))).clone());
                }
                at += 1;
            }
            parts.push(data.clone());
            Example { test, title: title.into(), parts }
        };

        let code: Vec<&Term> = trees.iter().filter(|(_, is_code)| *is_code).map(|(tree, _)| tree).collect();
        let all = example(None, "", &code);
        let mut mended = Vec::from_iter(names.is_empty().then(|| example(None, "", &code)));
        let (mut taken, mut taken_files) = (HashSet::new(), HashSet::new());
        for name in names {
            if mended.len() >= MAX_EXAMPLES {
                break;
            }
            let matching: Vec<_> =
                tests.iter().enumerate().filter(|(_, test)| test.is_called(name)).collect();
            for (_, test) in matching.iter().filter(|(at, _)| taken.insert(*at)) {
                mended.push(example(Some(name), &test.title, &test.terms));
            }
            // A doctest, or a test that a macro or a loop makes, is somewhere in the file that its name points to.
            if matching.is_empty() {
                let is_meant = |file: &TestFile| !file.path.is_empty() && name.contains(stem(&file.path));
                let is_unknown = !files.iter().any(is_meant);
                let named = files
                    .iter()
                    .zip(&trees)
                    .enumerate()
                    .filter(|(_, (file, _))| is_unknown || is_meant(file));
                for (_, (_, (tree, _))) in named.filter(|(at, _)| taken_files.insert(*at)) {
                    mended.push(example(Some(name), "", &[tree]));
                }
            }
        }
        Self { mended, all, files }
    }

    /// The first mended test that calls the function, or one that leads to it.
    pub fn reaching(&self, edit: &Edit<'_, '_>) -> Option<&Example<'n>> {
        self.mended.iter().find(|example| edit.entrances.iter().any(|name| example.mentions(name)))
    }
}

/// Gives whether the file is code too. Examples in documentation are taken out of their comments.
fn tree_of(file: &TestFile) -> (Term, bool) {
    let mut in_example = false;
    let mut uncover = |line: &str| match (extension(&file.path), line.trim_start()) {
        ("py", text) => {
            in_example = text.starts_with(">>>") || (in_example && !text.is_empty());
            if in_example { format!("{}\n", text.trim_start_matches(['>', '.', ' '])) } else { String::new() }
        }
        (_, text) => {
            let Some(text) = text.strip_prefix("///").or(text.strip_prefix("//!")) else {
                return String::new();
            };
            let is_fence = text.trim_start().starts_with("```");
            in_example ^= is_fence;
            if in_example && !is_fence {
                format!("{}\n", text.trim_start_matches([' ', '#']))
            } else {
                String::new()
            }
        }
    };
    let documented: String = file.text.lines().map(&mut uncover).collect();
    let code =
        if extension(&file.path) == "go" { with_outputs_expected(&file.text) } else { file.text.clone() };
    let mut tree = lower::read(&file.path, &code, 0);
    if tree.kind != Kind::Absent {
        tree.parts.extend((!documented.is_empty()).then(|| lower::read(&file.path, &documented, 0)));
        return (tree, true);
    }
    // JSON and most one-line programs read well enough as Python.
    (if file.text.len() <= MAX_PARSED_DATA { lower::read("data.py", &file.text, 0) } else { tree }, false)
}

/// An example in Go gives its answers in a comment at its end.
fn with_outputs_expected(text: &str) -> String {
    let mut is_output = false;
    let rewrite = |line: &str| {
        let comment = line.trim_start().strip_prefix("//").map(str::trim);
        let output = comment.and_then(|it| it.strip_prefix("Output:").or(is_output.then_some(it)));
        is_output = output.is_some();
        output.map_or_else(|| format!("{line}\n"), |it| format!("expect({:?})\n", it.trim()))
    };
    text.lines().map(rewrite).collect()
}

struct Test<'t> {
    title: String,
    is_function: bool,
    /// Its own code, and the tables that the loops around it go over.
    terms: Vec<&'t Term>,
}

impl Test<'_> {
    fn is_called(&self, name: &str) -> bool {
        if self.is_function {
            let name = name.split(['[', '(']).next().filter(|_| !name.contains(")::")).unwrap_or(name);
            return name.contains(&self.title)
                && name.split([':', '.', '/', ' ', '#']).any(|it| it == self.title);
        }
        // A title may have holes that the runner fills.
        let (opening, has_holes) =
            self.title.split_once(['%', '$']).map_or((&*self.title, false), |(it, _)| (it, true));
        if has_holes { name.contains(&format!("> {opening}")) } else { name.ends_with(opening) }
    }
}

/// Whether the runner calls it before tests.
fn is_set_up(term: &Term) -> bool {
    let is_hook = |it: &Term| it.is_named(&["before", "beforeEach", "beforeAll"]);
    match term.kind {
        Kind::Call => is_hook(term),
        Kind::Function => term.parts_from(2).iter().flat_map(Term::all).any(is_hook),
        _ => false,
    }
}

/// Sorts test code into tests, and definitions that tests may use.
fn outline<'t>(
    term: &'t Term,
    around: &mut Vec<&'t Term>,
    definitions: &mut HashMap<&'t str, Vec<&'t Term>>,
    tests: &mut Vec<Test<'t>>,
) {
    let callee = std::iter::successors(Some(term), |it| it.parts.first()).take(4);
    let is_test = term.kind == Kind::Call
        && term.parts_from(2).iter().any(|it| it.kind == Kind::Function)
        && callee.into_iter().any(|it| it.is_named(&["it", "test", "specify"]));
    let terms = || around.iter().copied().chain([term]).collect();
    if is_test {
        let piece = |it: &Term| it.literal().map_or("$".into(), Value::printed);
        let title = term.part(1);
        let title =
            if title.name == "concat" { title.parts.iter().map(piece).collect() } else { piece(title) };
        return tests.push(Test { title, is_function: false, terms: terms() });
    }
    if is_set_up(term) {
        // Whatever it does to a variable is a part of each test that uses that variable.
        let binds = term.all().filter(|it| it.kind == Kind::Bind && it.part(0).is_variable());
        for name in binds.map(|it| it.part(0).name.as_str()).collect::<HashSet<_>>() {
            definitions.entry(name).or_default().push(term);
        }
        return;
    }
    match term.kind {
        Kind::Function if !term.name.is_empty() => {
            tests.push(Test { title: term.name.clone(), is_function: true, terms: terms() });
            definitions.entry(&term.name).or_default().push(term);
            // Set-up leaves its values in fields.
            for bind in term.all().filter(|it| it.kind == Kind::Bind && it.part(0).kind == Kind::Field) {
                definitions.entry(&bind.part(0).name).or_default().push(bind.part(1));
            }
        }
        Kind::Bind if term.part(0).is_variable() => {
            definitions.entry(&term.part(0).name).or_default().push(term.part(1))
        }
        _ => {
            let count = around.len();
            match term.kind {
                Kind::Loop => around.extend(term.parts.iter().rev().skip(1)),
                Kind::Call => around.push(term.part(0)),
                Kind::Class => around.extend(term.parts_from(1)),
                _ => {}
            }
            term.parts.iter().for_each(|part| outline(part, around, definitions, tests));
            around.truncate(count);
        }
    }
}

struct Reader<'s> {
    /// The functions of the changed source, whose arguments are inputs.
    subjects: HashSet<&'s str>,
    scope: Scope<'s>,
}

impl Reader<'_> {
    fn values(&self, terms: &[&Term]) -> Values {
        let mut values = Values::default();
        terms.iter().for_each(|term| self.term(term, Role::Either, &mut values));
        values
    }

    fn data(&self, text: &str, tree: &Term, values: &mut Values) {
        self.term(tree, Role::Either, values);
        for piece in [text].into_iter().chain(text.lines()) {
            values.add_cells(piece, Role::Either);
        }
        text.split_whitespace().for_each(|word| values.add_cells(word, Role::Either));
    }

    fn term(&self, term: &Term, role: Role, values: &mut Values) {
        match &term.kind {
            Kind::Other if term.name == "import" => return,
            Kind::Literal(value) => values.add(value, role),
            Kind::List => values.add_list(&term.parts, role),
            Kind::Name | Kind::Field | Kind::Call => drop(values.names.insert(term.name.clone())),
            _ => {}
        }
        if term.is_call_of(&["of", "asList"]) {
            let items = term.parts_from(1);
            values.add_list(items, role);
            if term.part(0).name == "Map" {
                values.add_list(&Vec::from_iter(items.iter().step_by(2).cloned()), role);
            }
        }
        if matches!(term.kind, Kind::Operator | Kind::Call) && !self.subjects.contains(term.name.as_str()) {
            self.scope.fold(term).inspect(|value| values.add(value, role));
        }
        // JUnit keeps its tables in texts, and names their providers in texts too.
        if term.kind == Kind::Call && (term.name.ends_with("Source") || term.name == "each") {
            for text in term.all().filter_map(|it| it.literal()?.as_text()) {
                values.names.insert(text.into());
                text.lines().for_each(|line| values.add_cells(line, Role::LikelyAnswer));
            }
        }
        let name = term.name.to_lowercase();
        let is_maker = ["new", "from", "of"].iter().any(|start| name.starts_with(start));
        let is_check = ["assert", "expect", "tobe", "toequal"].iter().any(|start| name.starts_with(start));
        let is_wanted = |it: &Term| {
            let name = it.literal().map_or_else(|| it.name.to_lowercase(), Value::spelling);
            ["want", "expect", "out"].iter().any(|start| name.starts_with(start))
        };
        let is_subject = term.kind == Kind::Call && self.subjects.contains(term.name.as_str()) && !is_maker;
        let role = match term.kind {
            _ if is_subject && is_comparer(&term.name) => Role::LikelyAnswer,
            _ if is_subject => Role::Input,
            // It may make the answer, or be what is tested.
            Kind::Call
                if name.len() > 4 && name.starts_with("from") && self.subjects.contains(&*term.name) =>
            {
                Role::Either
            }
            Kind::Call if is_check || name.ends_with("equal") => Role::Answer,
            Kind::Operator if term.is_named(&["==", "!="]) => Role::Answer,
            // A comparison with a tolerance.
            Kind::Call if name == "abs" && term.parts.last().is_some_and(|it| it.name == "-") => Role::Answer,
            Kind::Call if role == Role::Answer || name.ends_with("source") => Role::LikelyAnswer,
            Kind::Bind | Kind::Entry if role != Role::Input && is_wanted(term.part(0)) => Role::LikelyAnswer,
            Kind::Function | Kind::Bind => Role::Either,
            _ => role,
        };
        let has_prose = !is_subject && term.is_call_of(TALKERS);
        for (at, part) in term.parts.iter().enumerate() {
            match part.parts.split_last() {
                None if term.kind == Kind::Function && at == 0 => {}
                _ if has_prose && at == 1 && part.literal().is_some() => {}
                Some((last, cells))
                    if role == Role::Either && term.kind == Kind::List && part.kind == Kind::List =>
                {
                    cells.iter().for_each(|cell| self.term(cell, role, values));
                    self.term(last, Role::LikelyAnswer, values);
                }
                _ => self.term(part, role, values),
            }
        }
    }
}
