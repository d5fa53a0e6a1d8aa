//! The functions of the changed source, each paired with what it was before.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use crate::branches::{self, Branch};
use crate::habit::Habit;
use crate::scope::Scope;
use crate::term::{ABSENT, Kind, Term};
use crate::value::Value;

/// How many calls may lie between a test and a function that counts as its subject.
const MAX_CALLS: usize = 3;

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
}

impl<'a> Program<'a> {
    pub fn of(files: &'a [Term]) -> Self {
        let terms = || files.iter().flat_map(Term::all);
        let texts =
            terms().filter_map(Term::literal).filter(|it| it.as_text().is_some()).map(Value::spelling);
        let names = terms().map(|term| term.name.as_str()).collect();
        let mut program = Self { functions: Vec::new(), texts: texts.collect(), names };
        let top = Rc::new(Scope::new(&[], files, None));
        for file in files {
            program.add(&ABSENT, "", file, top.clone());
        }
        program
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
    /// That of its old self. A new helper has that of the old function that now calls it.
    pub habit: Habit,
    /// The names by which a test can reach it, its own first.
    pub entrances: Vec<&'a str>,
    pub before: &'p Program<'a>,
}

pub(crate) struct Change<'p, 'a> {
    old: &'p Program<'a>,
    new: &'p Program<'a>,
    earlier: HashMap<(usize, &'a str, &'a str), Vec<&'p Function<'a>>>,
    callers: HashMap<&'a str, Vec<&'p Function<'a>>>,
}

impl<'p, 'a> Change<'p, 'a> {
    pub fn new(old: &'p Program<'a>, new: &'p Program<'a>) -> Self {
        let mut change = Self { old, new, earlier: HashMap::new(), callers: HashMap::new() };
        for function in old.functions.iter().filter(|it| it.body.kind != Kind::Absent) {
            change.earlier.entry(function.identity()).or_default().push(function);
        }
        for function in &new.functions {
            let calls = function.body.own().filter(|it| it.kind == Kind::Call).map(|it| it.name.as_str());
            for name in calls.collect::<HashSet<_>>() {
                change.callers.entry(name).or_default().push(function);
            }
        }
        change
    }

    pub fn edits(&self) -> impl Iterator<Item = Edit<'_, 'a>> {
        let earlier = |it: &Function<'a>| self.earlier.get(&it.identity()).map_or(&[][..], Vec::as_slice);
        self.new.functions.iter().filter(|it| it.body.kind != Kind::Absent).map(move |new| {
            let (mut chain, mut from) = (vec![new], 0);
            for _ in 0..MAX_CALLS {
                let callers = chain[from..].iter().filter_map(|it| self.callers.get(it.name())).flatten();
                let callers: Vec<_> = callers.copied().take(20).collect();
                from = chain.len();
                chain.extend(callers);
            }
            let habit =
                chain.iter().map(|it| earlier(it)).find(|old| !old.is_empty()).map_or(Habit::NEW, Habit::of);
            // A test reaches a constructor or an operator by naming the class.
            let entrance = |it: &&Function<'a>| match it.name() {
                name if name.starts_with("__") || name == "constructor" => it.class,
                name => name,
            };
            let entrances = chain.iter().map(entrance).collect();
            Edit { new, old: earlier(new), habit, entrances, before: self.old }
        })
    }
}
