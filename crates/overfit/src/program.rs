//! The functions of the changed source, each paired with what it was before.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use crate::branches::{self, Branch};
use crate::habit::Habit;
use crate::scope::Scope;
use crate::term::{ABSENT, Kind, Term};
use crate::value::{Value, has_word};

/// How many calls may lie between a test and a function that counts as its subject.
const MAX_CALLS: usize = 3;
/// How many names and literals a small fix may add. In a larger one, some constant matches a test by chance.
const MAX_ADDED: isize = 250;
/// How many it may drop, and still count as only adding.
const MAX_LOST: isize = 1;

pub(crate) struct Function<'a> {
    /// Absent for the statements at the top of a file.
    pub term: &'a Term,
    pub class: &'a str,
    pub body: &'a Term,
    pub scope: Rc<Scope<'a>>,
    pub branches: Vec<Branch>,
}

impl<'a> Function<'a> {
    pub fn name(&self) -> &'a str {
        &self.term.name
    }

    pub fn is_top_level(&self) -> bool {
        self.term.kind == Kind::Absent
    }

    pub fn parameters(&self) -> &'a [Term] {
        &self.term.part(0).parts
    }

    pub fn results(&self) -> impl Iterator<Item = &'a Term> + use<'a> {
        self.body
            .walk(|it| it.kind != Kind::Function)
            .filter(|it| it.kind == Kind::Return)
            .map(|it| it.part(0))
    }

    fn identity(&self) -> (usize, &'a str, &'a str) {
        (self.body.place.file, self.class, self.name())
    }
}

pub(crate) struct Program<'a> {
    pub functions: Vec<Function<'a>>,
    /// The spelling of each text, and each name.
    pub texts: HashSet<String>,
    pub names: HashSet<&'a str>,
    /// Its whole text, comments included, in lower case.
    prose: String,
    pub files: &'a [Term],
}

impl<'a> Program<'a> {
    pub fn of<'t>(files: &'a [Term], prose: impl IntoIterator<Item = &'t str>) -> Self {
        let prose = Vec::from_iter(prose).join("\n").to_ascii_lowercase();
        let terms = || files.iter().flat_map(Term::all);
        let texts =
            terms().filter_map(Term::literal).filter(|it| it.as_text().is_some()).map(Value::spelling);
        let names = terms().map(|term| term.name.as_str()).collect();
        let mut program = Self { functions: Vec::new(), texts: texts.collect(), names, prose, files };
        let top = Rc::new(Scope::new(&[], files, None));
        for file in files {
            program.add(&ABSENT, "", file, top.clone());
        }
        program
    }

    /// Whether a literal, a name or a comment has this spelling.
    pub fn speaks_of(&self, spelling: &str) -> bool {
        self.texts.contains(spelling) || has_word(&self.prose, spelling)
    }

    fn words(&self) -> impl Iterator<Item = Cow<'a, str>> {
        let word = |it: &'a Term| it.literal().map_or(Cow::from(&it.name), |value| value.printed().into());
        self.files.iter().flat_map(Term::all).map(word).filter(|word| !word.is_empty())
    }

    fn add(&mut self, term: &'a Term, class: &'a str, body: &'a Term, scope: Rc<Scope<'a>>) {
        let mut pending = vec![(class, body)];
        while let Some((class, inner)) = pending.pop() {
            if inner.kind == Kind::Function && !inner.name.is_empty() {
                let body = inner.part(1);
                let own = Scope::new(&inner.part(0).parts, std::slice::from_ref(body), Some(scope.clone()));
                self.add(inner, class, body, Rc::new(own));
            } else {
                let class = if inner.kind == Kind::Class { &inner.name } else { class };
                pending.extend(inner.parts.iter().map(|part| (class, part)));
            }
        }
        self.functions.push(Function {
            term,
            class,
            body,
            branches: branches::of(body, term.parts_from(2), &scope),
            scope,
        });
    }
}

/// One function of the final source.
pub(crate) struct Edit<'p, 'a> {
    pub new: &'p Function<'a>,
    /// More than one where a name is overloaded.
    pub old: &'p [&'p Function<'a>],
    /// Its old self or, for a new helper, the old function that now calls it.
    pub forebears: &'p [&'p Function<'a>],
    /// That of its forebears.
    pub habit: Habit,
    /// The names by which a test can reach it, its own first.
    pub entrances: Vec<&'a str>,
    pub before: &'p Program<'a>,
    pub after: &'p Program<'a>,
    pub is_in_small_change: bool,
    /// The whole change is small and only adds.
    pub is_in_addition: bool,
}

pub(crate) struct Change<'p, 'a> {
    pub is_small: bool,
    /// It is small and only adds, so whatever was wrong is still there.
    keeps_old_code: bool,
    old: &'p Program<'a>,
    new: &'p Program<'a>,
    earlier: HashMap<(usize, &'a str, &'a str), Vec<&'p Function<'a>>>,
    callers: HashMap<&'a str, Vec<&'p Function<'a>>>,
}

impl<'p, 'a> Change<'p, 'a> {
    pub fn new(old: &'p Program<'a>, new: &'p Program<'a>) -> Self {
        let mut gained: HashMap<Cow<'_, str>, isize> = HashMap::new();
        for (program, step) in [(new, 1), (old, -1)] {
            program.words().for_each(|word| *gained.entry(word).or_default() += step);
        }
        let is_small = gained.values().filter(|it| **it > 0).sum::<isize>() <= MAX_ADDED;
        let keeps_old_code = is_small && -gained.values().filter(|it| **it < 0).sum::<isize>() <= MAX_LOST;
        let mut change =
            Self { is_small, keeps_old_code, old, new, earlier: HashMap::new(), callers: HashMap::new() };
        for function in old.functions.iter().filter(|it| it.body.kind != Kind::Absent) {
            change.earlier.entry(function.identity()).or_default().push(function);
        }
        for function in &new.functions {
            let calls = function.body.own().filter(|it| it.kind == Kind::Call).map(|it| it.name.as_str());
            // A decorator, and the function that it makes, run when the decorated function is called.
            let decorators =
                function.term.parts_from(2).iter().flat_map(Term::all).map(|it| it.name.as_str());
            let is_inner = |it: &&Term| it.kind == Kind::Function && !function.is_top_level();
            let inner = function.body.statements().iter().filter(is_inner).map(|it| it.name.as_str());
            for name in
                calls.chain(decorators).chain(inner).filter(|it| !it.is_empty()).collect::<HashSet<_>>()
            {
                change.callers.entry(name).or_default().push(function);
            }
        }
        change
    }

    pub fn edits(&self) -> impl Iterator<Item = Edit<'_, 'a>> {
        let earlier = |it: &Function<'a>| self.earlier.get(&it.identity()).map_or(&[][..], Vec::as_slice);
        self.new.functions.iter().filter(|it| it.body.kind != Kind::Absent).map(move |new| {
            // A new class is no helper of whatever makes one.
            let called_as = |it: &Function<'a>| if earlier(it).is_empty() { it.name() } else { entrance(it) };
            let (mut chain, mut from) = (vec![new], 0);
            for _ in 0..MAX_CALLS {
                let callers = chain[from..].iter().filter_map(|it| self.callers.get(called_as(it))).flatten();
                let callers: Vec<_> = callers.copied().take(20).collect();
                from = chain.len();
                chain.extend(callers);
            }
            let forebears =
                chain.iter().map(|it| earlier(it)).find(|old| !old.is_empty()).unwrap_or_default();
            let habit = if forebears.is_empty() { Habit::NEW } else { Habit::of(forebears) };
            let entrances = chain.iter().map(|it| entrance(it)).collect();
            Edit {
                new,
                old: earlier(new),
                forebears,
                habit,
                entrances,
                before: self.old,
                after: self.new,
                is_in_small_change: self.is_small,
                is_in_addition: self.keeps_old_code,
            }
        })
    }
}

/// A constructor or an operator is reached by naming its class.
fn entrance<'a>(function: &Function<'a>) -> &'a str {
    match function.name() {
        name if name.starts_with("__") || name == "constructor" => function.class,
        name => name,
    }
}
