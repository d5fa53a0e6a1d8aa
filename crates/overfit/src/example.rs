//! What one test gives to the source and expects back, and the questions that can be asked of it.

use std::collections::HashSet;
use std::rc::Rc;

use crate::literal;
use crate::scope::Scope;
use crate::term::Term;
use crate::value::{Rarity, Value, has_word, name_words, numbers_in, tokens};

/// How many of a test's numbers are held against each other.
const MAX_NUMBERS: usize = 100;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Input,
    Answer,
    /// A cell of a table, or a variable's value.
    Either,
    /// The last cell of a row, or a value that is named as the wanted one.
    LikelyAnswer,
}

/// What one stretch of test code holds.
#[derive(Default)]
pub(crate) struct Values {
    inputs: HashSet<String>,
    answers: HashSet<String>,
    /// The inputs that are texts, without those that are likely to be answers.
    samples: Vec<String>,
    /// Each number among the inputs or within one.
    numbers: Vec<f64>,
    /// The numbers in the lists among the inputs, and those that are likely to be answers.
    items: Vec<f64>,
    wanted: Vec<f64>,
    name_parts: HashSet<String>,
    /// The numbers that go in as numbers.
    arguments: Vec<f64>,
    /// Something blank or missing goes in.
    has_nothing: bool,
    /// The length of each list among the inputs, and the sum of its numbers.
    lists: Vec<(usize, f64)>,
    pub names: HashSet<String>,
}

impl Values {
    pub fn add(&mut self, value: &Value, role: Role) {
        let spelling = value.spelling();
        if role != Role::Answer {
            // The source may compare its input after cleaning it.
            self.inputs.extend(value.as_number().is_none().then(|| tokens(&spelling).collect()));
            self.inputs.insert(spelling.clone());
            self.numbers.extend(value.as_number());
            if role != Role::LikelyAnswer {
                self.arguments.extend(value.as_number());
                self.has_nothing |= spelling.is_empty();
            }
            if let Some(text) = value.as_text() {
                self.numbers.extend(numbers_in(text).take(20).chain(text.parse().ok()));
                self.name_parts.extend(name_words(text).take(20));
                self.samples.extend((role != Role::LikelyAnswer).then(|| spelling.clone()));
            }
        }
        if matches!(role, Role::Answer | Role::LikelyAnswer) {
            self.wanted.extend(value.as_number());
        }
        if role != Role::Input {
            self.answers.insert(spelling);
        }
    }

    pub fn add_list(&mut self, items: &[Term], role: Role) {
        let scalars = items.iter().filter(|it| it.literal().is_some() || it.name == "-");
        let literals: Vec<Value> = scalars.filter_map(|it| Scope::default().fold(it)).collect();
        if role != Role::Answer {
            self.lists.push((items.len(), literals.iter().filter_map(Value::as_number).sum()));
        }
        if matches!(role, Role::Input | Role::Either) && items.len() > 1 {
            self.items.extend(literals.iter().filter_map(Value::as_number));
        }
        if literals.len() == items.len() && items.len() > 1 {
            self.add(&Value::List(literals), role);
        }
    }

    pub fn add_cells(&mut self, line: &str, role: Role) {
        for cell in [line].into_iter().chain(line.split([',', '|', '\t', ';', '=', ':'])) {
            let cell = cell.trim().trim_matches(['"', '\'', '`', '$', '{', '}', '(', ')', '[', ']']);
            self.add(&Value::Text(cell.into()), role);
            literal::number(cell).inspect(|number| self.add(number, role));
        }
    }
}

/// One mended test, with the tables, helpers and data that it uses.
pub(crate) struct Example<'n> {
    pub test: Option<&'n str>,
    /// Its function's name or its title.
    pub title: String,
    pub parts: Vec<Rc<Values>>,
}

impl Example<'_> {
    pub fn mentions(&self, name: &str) -> bool {
        !name.is_empty() && self.parts.iter().any(|part| part.names.contains(name))
    }

    pub fn gives(&self, value: &Value) -> bool {
        is_among(value, &|spelling| self.parts.iter().any(|part| part.inputs.contains(spelling)))
    }

    pub fn gives_something_with(&self, value: &Value) -> bool {
        let piece = value.spelling();
        self.parts.iter().flat_map(|part| &part.inputs).any(|input| input.contains(&piece))
    }

    pub fn gives_text_of_length(&self, length: usize) -> bool {
        self.parts.iter().flat_map(|part| &part.inputs).any(|input| input.len() == length)
    }

    /// Whether a text of this many digits goes in, as a date, a postcode or a timestamp is.
    pub fn gives_digits(&self, count: usize) -> bool {
        self.samples().any(|it| it.len() == count && it.chars().all(|it| it.is_ascii_digit()))
    }

    pub fn gives_whole(&self, value: &Value) -> bool {
        self.parts.iter().any(|part| part.inputs.contains(&value.spelling()))
    }

    pub fn gives_surely(&self, spelling: &str) -> bool {
        self.parts.iter().flat_map(|part| &part.samples).any(|sample| sample == spelling)
    }

    pub fn gives_token(&self, spelling: &str) -> bool {
        self.parts.iter().flat_map(|part| &part.inputs).any(|input| has_word(input, spelling))
    }

    pub fn gives_letter_at(&self, letter: char, at: usize) -> bool {
        self.parts.iter().flat_map(|part| &part.inputs).any(|input| input.chars().nth(at) == Some(letter))
    }

    /// Whether something empty, missing, zero or negative goes in.
    pub fn gives_an_edge(&self) -> bool {
        self.numbers_as_given().any(|it| it <= 0.0)
            || self.gives_list_of_length(0)
            || self.parts.iter().any(|part| part.has_nothing)
    }

    fn numbers_as_given(&self) -> impl Iterator<Item = f64> {
        self.parts.iter().flat_map(|part| &part.arguments).copied()
    }

    /// Whether one input has all the letters of this text, of which there are three or more.
    pub fn gives_the_letters_of(&self, spelling: &str) -> bool {
        let letters = || spelling.chars().filter(|it| it.is_alphanumeric());
        let mut samples = self.parts.iter().flat_map(|part| &part.samples);
        letters().count() > 2
            && samples.any(|it| it != spelling && letters().all(|letter| it.contains(letter)))
    }

    /// Whether a word of its title begins with one of these.
    pub fn announces(&self, starts: &[&str]) -> bool {
        name_words(&self.title).any(|word| starts.iter().any(|it| word.starts_with(it)))
    }

    /// The texts that go in.
    pub fn samples(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().flat_map(|part| &part.samples).map(String::as_str)
    }

    /// The spelling of all that goes in or is expected.
    pub fn values(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().flat_map(|part| part.inputs.iter().chain(&part.answers)).map(String::as_str)
    }

    /// Whether it is one of the words that an input in camel case is made of.
    pub fn gives_name_part(&self, word: &str) -> bool {
        self.parts.iter().any(|part| part.name_parts.contains(word))
    }

    pub fn expects_token(&self, spelling: &str) -> bool {
        self.parts.iter().flat_map(|part| &part.answers).any(|answer| has_word(answer, spelling))
    }

    /// Whether this is one stretch of a longer answer.
    pub fn expects_more_than(&self, spelling: &str) -> bool {
        self.parts.iter().flat_map(|part| &part.answers).any(|it| it != spelling && has_word(it, spelling))
    }

    /// Whether it comes out, and does not go in.
    pub fn expects_only(&self, value: &Value) -> bool {
        self.expects_whole(value) && !self.gives_whole(value)
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        let words = self.parts.iter().flat_map(|part| &part.samples).flat_map(|sample| tokens(sample));
        words.filter(|word| word.len() > 1 && word.chars().all(char::is_alphabetic))
    }

    pub fn numbers(&self) -> impl Iterator<Item = f64> {
        self.parts.iter().flat_map(|part| &part.numbers).copied()
    }

    /// The numbers that go in and are not expected back, and the sums of its lists.
    pub fn quantities(&self) -> impl Iterator<Item = f64> {
        let sums = self.parts.iter().flat_map(|part| &part.lists).map(|list| list.1);
        self.numbers().take(MAX_NUMBERS).filter(|it| !self.wants(*it)).chain(sums.take(MAX_NUMBERS))
    }

    pub fn answers(&self) -> impl Iterator<Item = f64> {
        self.parts.iter().flat_map(|part| &part.wanted).copied().take(MAX_NUMBERS)
    }

    /// Whether this is one stretch of a longer input.
    pub fn gives_more_than(&self, spelling: &str) -> bool {
        self.parts.iter().flat_map(|part| &part.samples).any(|it| it != spelling && has_word(it, spelling))
    }

    /// It may be in another unit, such as thousands or cents.
    pub fn gives_number(&self, number: f64) -> bool {
        let is_scalable = number.abs() > 10.0 && number % 10.0 != 0.0;
        let is_scaled = |given: f64| {
            [100.0, 1000.0].iter().any(|by| (given * by - number).abs() < 1e-6 || given == number * by)
        };
        self.numbers().any(|given| given == number || (is_scalable && is_scaled(given)))
    }

    pub fn gives_list_of_length(&self, length: usize) -> bool {
        self.parts.iter().flat_map(|part| &part.lists).any(|list| list.0 == length)
    }

    pub fn gives_list_of_sum(&self, sum: f64) -> bool {
        self.parts.iter().flat_map(|part| &part.lists).any(|list| list.1 == sum)
    }

    /// Whether a word of this text, or the start of one, is in an input.
    pub fn echoes(&self, spelling: &str) -> bool {
        let start = |word: &str| word.chars().take(4).collect::<String>();
        let starts: Vec<String> =
            tokens(spelling).filter(|word| word.len() > 2).take(20).map(start).collect();
        self.parts
            .iter()
            .flat_map(|part| &part.samples)
            .flat_map(|sample| tokens(sample))
            .any(|word| starts.iter().any(|it| word.starts_with(it)))
    }

    /// Whether the test expects back this item of a list that it gives.
    pub fn echoes_number(&self, number: f64) -> bool {
        self.parts.iter().any(|part| part.items.contains(&number)) && self.wants(number)
    }

    pub fn wants(&self, number: f64) -> bool {
        self.parts.iter().any(|part| part.wanted.contains(&number))
    }

    /// Whether this text has the test's values packed into it, as a printed list or a table in one string has.
    pub fn is_packed_in(&self, text: &Value) -> bool {
        let spelling = text.spelling();
        let is_known =
            |it: &str| self.parts.iter().any(|part| part.inputs.contains(it) || part.answers.contains(it));
        let mut samples = self.parts.iter().flat_map(|part| &part.samples);
        let has_year = numbers_in(&spelling).any(|it| it > 1000.0);
        let has_many_numbers = numbers_in(&spelling).count() > if has_year { 1 } else { 2 };
        is_among(text, &is_known)
            || (has_many_numbers && numbers_in(&spelling).all(|it| self.gives_number(it)))
            || samples.any(|it| {
                it.len() > 4 && spelling.contains(it) && Value::Text(it.clone()).rarity() == Rarity::Sample
            })
    }

    pub fn is_named_after(&self, spelling: &str) -> bool {
        let word: String = tokens(spelling).collect();
        word.len() > 1 && tokens(&self.title.to_lowercase()).collect::<String>().contains(&word)
    }

    pub fn expects_whole(&self, value: &Value) -> bool {
        self.parts.iter().any(|part| part.answers.contains(&value.spelling()))
    }

    pub fn expects_something_with(&self, value: &Value) -> bool {
        let piece = value.spelling();
        self.parts.iter().flat_map(|part| &part.answers).any(|answer| answer.contains(&piece))
    }

    pub fn expects(&self, value: &Value) -> bool {
        is_among(value, &|spelling| self.parts.iter().any(|part| part.answers.contains(spelling)))
    }
}

/// Whether `value` is known as it stands, encoded, stripped of punctuation, or put together from known values.
fn is_among(value: &Value, is_known: &dyn Fn(&str) -> bool) -> bool {
    let is_whole = |value: &Value| {
        let spelling = value.spelling();
        let pieces: Vec<&str> = tokens(&spelling).collect();
        let cells: Vec<&str> = spelling
            .split([',', ':', '|', ' ', '[', ']', '(', ')', '"', '{', '}'])
            .filter(|it| !it.is_empty())
            .collect();
        let is_joined =
            [pieces, cells].iter().any(|it| it.len() > 1 && it.iter().all(|piece| is_known(piece)));
        is_known(&spelling) || (value.as_text().is_some() && is_joined)
    };
    let leaves = value.leaves();
    (!leaves.is_empty() && leaves.into_iter().all(is_whole))
        || is_whole(value)
        || value.decodings().iter().any(is_whole)
}
