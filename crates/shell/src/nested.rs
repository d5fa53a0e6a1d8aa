//! Follows a program into the command or the script that it runs.

use crate::options::{after_options, has_option, operands, option_value};
use crate::walk::{Input, Walker};
use crate::wrappers::{self, INTERPRETERS, SHELLS};
use crate::{Doubt, Word};

impl Walker<'_> {
    pub(crate) fn program(&mut self, words: &[Word], input: &Input) {
        let Some((program, args)) = words.split_first() else { return };
        let name = self.visitor.name_of(program);
        self.visitor.program(&name, program, args, &self.scope);
        match name.as_str() {
            "cd" | "pushd" => self.change_folder(operands(args, &[]).first().copied()),
            "popd" => self.scope.cwd = None,
            "read" => {
                self.scope.variables.extend(operands(args, &[]).iter().map(|name| (name.text.clone(), None)))
            }
            _ => self.deeper(|walker| walker.run_by(wrappers::program_name(&name), args, input)),
        }
    }

    fn change_folder(&mut self, target: Option<&Word>) {
        self.scope.cwd = self.visitor.enter(target, &self.scope);
    }

    /// Follows what `name` would run, if it runs anything.
    fn run_by(&mut self, name: &str, args: &[Word], input: &Input) {
        let reads_code_from_pipe =
            || matches!(input, Input::Pipe) && args.iter().all(|word| word.text == "-");
        match name {
            "eval" => self.nested(args),
            "trap" => self.in_subshell(|walker| walker.nested(args.get(..1).unwrap_or_default())),
            "watch" => self.in_subshell(|walker| walker.nested(after_options(args, &["-n", "--interval"]))),
            "env" if args.first().is_some_and(|first| first.text == "-S") => self.nested(&args[1..]),
            "find" => self.find(args),
            "source" | "." if args.first().is_some_and(|file| file.starts_unknown) => self.unseen_code(name),
            _ if name == "su" || SHELLS.contains(&name) => self.shell(name, args, input),
            _ if INTERPRETERS.contains(&name) && reads_code_from_pipe() => self.unseen_code(name),
            _ => self.wrapped(name, args, input),
        }
    }

    fn wrapped(&mut self, name: &str, args: &[Word], input: &Input) {
        let Some(found) = wrappers::wrapped(name, args) else { return };
        let (options, inner) = args.split_at(found.start);
        let mut inner = inner.to_vec();
        if name == "xargs" {
            inner.push(Word::from_input());
        }
        match option_value(options, found.folder_options) {
            Some(folder) => self.in_subshell(|walker| {
                let has_unknown = options.iter().any(|word| word.has_unknown && word.text.ends_with(folder));
                walker.change_folder(Some(&Word { has_unknown, ..Word::known(folder) }));
                walker.program(&inner, input);
            }),
            None => self.program(&inner, input),
        }
    }

    fn shell(&mut self, name: &str, args: &[Word], input: &Input) {
        let flag = args.iter().position(|word| has_option(std::slice::from_ref(word), &["-c"]));
        let operands = wrappers::after_shell_options(&args[flag.unwrap_or(0)..]);
        self.in_subshell(|walker| match (operands.first(), input) {
            (Some(script), _) if flag.is_some() => {
                for (index, word) in operands[1..].iter().enumerate() {
                    walker.scope.variables.insert(index.to_string(), word.value());
                }
                walker.nested(std::slice::from_ref(script));
            }
            (Some(file), _) if file.starts_unknown => walker.unseen_code(name),
            (Some(file), _) if file.text != "-" && !has_option(args, &["-s"]) => {}
            (_, Input::Text(script)) => walker.script(script),
            (_, Input::Pipe) => walker.unseen_code(name),
            (_, Input::Nothing) => {}
        });
    }

    /// Reads `words` as a script of their own.
    fn nested(&mut self, words: &[Word]) {
        if words.iter().any(|word| word.has_unknown) {
            self.unseen_code("a nested shell");
        }
        self.script(&words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" "));
    }

    fn unseen_code(&mut self, runner: &str) {
        self.visitor.doubt(Doubt::UnseenCode { runner });
    }

    fn find(&mut self, args: &[Word]) {
        let args =
            &args[args.iter().take_while(|word| matches!(word.text.as_str(), "-H" | "-L" | "-P")).count()..];
        let is_start = |word: &&Word| !word.is_option() && !matches!(word.text.as_str(), "(" | "!");
        let mut starts: Vec<Word> = args.iter().take_while(is_start).cloned().collect();
        let expression = &args[starts.len()..];
        if starts.is_empty() {
            starts.push(Word::known("."));
        }
        let is_narrowed = expression.iter().any(|word| {
            ["name", "path", "regex", "time", "min", "newer", "empty", "size"]
                .iter()
                .any(|test| word.is_option() && word.text.ends_with(test))
        });
        for found in &mut starts {
            found.text.push_str(if is_narrowed { "/…" } else { "/*" });
        }
        for (index, action) in expression.iter().enumerate() {
            if action.text == "-delete" {
                starts.iter().for_each(|found| self.visitor.find_deletes(found, &self.scope));
            } else if matches!(action.text.as_str(), "-exec" | "-execdir" | "-ok" | "-okdir") {
                let inner = expression[index + 1..]
                    .iter()
                    .take_while(|word| !matches!(word.text.as_str(), ";" | "+"));
                let filled = inner
                    .flat_map(|word| if word.text == "{}" { starts.clone() } else { vec![word.clone()] });
                self.program(&filled.collect::<Vec<_>>(), &Input::Nothing);
            }
        }
    }
}
