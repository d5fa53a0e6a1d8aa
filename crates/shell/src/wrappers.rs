//! The programs that run the command given in their arguments.

use crate::Word;
use crate::options::{after_options, has_option};

pub(crate) const SHELLS: &[&str] = &["sh", "bash", "dash", "zsh", "ksh", "ash", "fish"];
pub(crate) const INTERPRETERS: &[&str] =
    &["python", "pypy", "py", "node", "tsx", "ts-node", "deno", "bun", "ruby", "perl", "php", "lua"];

/// `yarn NAME` runs the package's script of that name, or else an installed program. These are taken for programs.
const NODE_PROGRAMS: &str =
    "ava c8 cross-env eslint jasmine jest mocha node nyc playwright tap tape ts-node tsc tsx uvu vitest";

/// What stands between a wrapper's options and the command.
#[derive(Clone, Copy)]
enum Lead {
    Nothing,
    /// One word, such as the duration of `timeout`.
    Operand,
    /// One of these verbs, which more options may follow.
    Verb(&'static [&'static str]),
    /// Nothing, but these verbs are the wrapper's own and are no command.
    NotVerb(&'static [&'static str]),
    /// The option `-m`.
    Module,
    /// An optional `run`, if the command is one of [`NODE_PROGRAMS`].
    NodeProgram,
}

struct Wrapper {
    name: &'static str,
    lead: Lead,
    /// The options that take the next word as their value, with spaces between them.
    valued: &'static str,
    /// The options whose value is the folder that the command runs in.
    folder_options: &'static [&'static str],
}

const fn wrapper(name: &'static str, lead: Lead, valued: &'static str) -> Wrapper {
    Wrapper { name, lead, valued, folder_options: &[] }
}

impl Wrapper {
    const fn moved_by(self, folder_options: &'static [&'static str]) -> Self {
        Self { folder_options, ..self }
    }
}

const RUN: Lead = Lead::Verb(&["run"]);
const EXEC: Lead = Lead::Verb(&["exec", "dlx", "x"]);
const COVERAGE_TOOL: Lead = Lead::NotVerb(&["report", "check-coverage", "instrument", "merge"]);
const COVERAGE_TOOL_OPTIONS: &str = "-r --reporter -x --exclude -n --include -e --extension -i --require -o \
    --report-dir --reports-dir --temp-dir --temp-directory --src -c --config --nycrc-path --lines --branches \
    --functions --statements";
const PYTHON_OPTIONS: &str = "-W -X";
const UV_OPTIONS: &str = "--from --with --with-editable --with-requirements -p --python --group --only-group \
    --no-group --extra --no-extra --package --project --env-file --index --resolution --config-file";

const WRAPPERS: &[Wrapper] = &[
    wrapper("builtin", Lead::Nothing, ""),
    wrapper("bun", Lead::Verb(&["x"]), "-p --package"),
    wrapper("bundle", EXEC, "--gemfile"),
    wrapper("bunx", Lead::Nothing, "-p --package"),
    wrapper("busybox", Lead::Nothing, ""),
    wrapper("c8", COVERAGE_TOOL, COVERAGE_TOOL_OPTIONS),
    wrapper("command", Lead::Nothing, ""),
    wrapper("composer", EXEC, ""),
    wrapper("conda", RUN, "-n --name -p --prefix").moved_by(&["--cwd"]),
    wrapper("coproc", Lead::Nothing, ""),
    wrapper("corepack", Lead::NotVerb(&["enable", "disable", "install", "prepare", "use", "up"]), ""),
    wrapper("coverage", RUN, "--source --include --omit --rcfile --data-file --context --concurrency"),
    wrapper("cross-env", Lead::Nothing, ""),
    wrapper("doas", Lead::Nothing, "-u -C"),
    wrapper("env", Lead::Nothing, "-u --unset").moved_by(&["-C", "--chdir"]),
    wrapper("exec", Lead::Nothing, "-a"),
    wrapper("flock", Lead::Operand, "-w -E"),
    wrapper("hatch", RUN, "-e --env"),
    wrapper("ionice", Lead::Nothing, "-c -n"),
    wrapper("nice", Lead::Nothing, "-n"),
    wrapper("nohup", Lead::Nothing, ""),
    wrapper("npm", EXEC, "-p --package -w --workspace --prefix"),
    wrapper("npx", Lead::Nothing, "-p --package"),
    wrapper("nyc", COVERAGE_TOOL, COVERAGE_TOOL_OPTIONS),
    wrapper("pdm", RUN, "-p --project --venv"),
    wrapper("pipenv", RUN, "--python"),
    wrapper("pipx", RUN, "--spec --python"),
    wrapper("pnpm", EXEC, "-F --filter --package").moved_by(&["-C", "--dir"]),
    wrapper("pnpm", Lead::NodeProgram, "-F --filter").moved_by(&["-C", "--dir"]),
    wrapper("pnpx", Lead::Nothing, "--package"),
    wrapper("poetry", RUN, "-P --project").moved_by(&["-C", "--directory"]),
    wrapper("py", Lead::Module, PYTHON_OPTIONS),
    wrapper("pypy", Lead::Module, PYTHON_OPTIONS),
    wrapper("python", Lead::Module, PYTHON_OPTIONS),
    wrapper("setsid", Lead::Nothing, ""),
    wrapper("stdbuf", Lead::Nothing, "-i -o -e"),
    wrapper("sudo", Lead::Nothing, "-u -g -C -D -h -p --user --group"),
    wrapper("taskset", Lead::Operand, ""),
    wrapper("time", Lead::Nothing, "-f -o"),
    wrapper("timeout", Lead::Operand, "-k -s --signal --kill-after"),
    wrapper("uv", RUN, UV_OPTIONS).moved_by(&["--directory"]),
    wrapper("uvx", Lead::Nothing, UV_OPTIONS).moved_by(&["--directory"]),
    wrapper("xargs", Lead::Nothing, "-a -d -E -I -L -n -P -s"),
    wrapper("xvfb-run", Lead::Nothing, "-e -f -n -p -s -w --server-args --server-num"),
    wrapper("yarn", EXEC, "-p --package").moved_by(&["--cwd"]),
    wrapper("yarn", Lead::NodeProgram, "").moved_by(&["--cwd"]),
];

pub(crate) struct Wrapped {
    /// The index, among the wrapper's arguments, of the command's first word.
    pub start: usize,
    pub folder_options: &'static [&'static str],
}

/// Where the command is, if the program `name` runs one with these arguments.
pub(crate) fn wrapped(name: &str, args: &[Word]) -> Option<Wrapped> {
    if name == "command" && has_option(args.get(..1)?, &["-v", "-V"]) {
        return None;
    }
    WRAPPERS.iter().filter(|wrapper| wrapper.name == name).find_map(|wrapper| {
        let rest = wrapper.after_lead(args)?;
        let settings = rest.iter().take_while(|word| word.text == "-" || word.text.contains('=')).count();
        let start = args.len() - rest.len() + settings;
        (start < args.len()).then_some(Wrapped { start, folder_options: wrapper.folder_options })
    })
}

impl Wrapper {
    fn after_lead<'a>(&self, args: &'a [Word]) -> Option<&'a [Word]> {
        let valued: Vec<&str> =
            self.valued.split_whitespace().chain(self.folder_options.iter().copied()).collect();
        let rest = after_options(args, &valued);
        let (first, after_first) = rest.split_first()?;
        let first = first.text.as_str();
        match self.lead {
            Lead::Nothing => Some(rest),
            Lead::Operand => Some(after_first),
            Lead::Verb(verbs) => verbs.contains(&first).then(|| after_options(after_first, &valued)),
            Lead::NotVerb(verbs) => (!verbs.contains(&first)).then_some(rest),
            Lead::Module => ends_with_module_option(&args[..args.len() - rest.len()]).then_some(rest),
            Lead::NodeProgram => {
                let rest = if first == "run" { after_first } else { rest };
                let program = &rest.first()?.text;
                NODE_PROGRAMS.split(' ').any(|known| known == program).then_some(rest)
            }
        }
    }
}

/// Whether the word after these names a Python module, as after `-m` or `-Im`.
pub(crate) fn ends_with_module_option(words: &[Word]) -> bool {
    words.last().is_some_and(|last| {
        last.text == "--module"
            || (last.is_option() && !last.text.starts_with("--") && last.text.ends_with('m'))
    })
}

/// A shell's arguments from the first that is not an option. `-o`, also at the end of `-euo`, takes a value.
pub(crate) fn after_shell_options(args: &[Word]) -> &[Word] {
    let takes_value = |text: &&str| match text.strip_prefix("--") {
        Some(name) => matches!(name, "rcfile" | "init-file"),
        None => text.ends_with(['o', 'O']),
    };
    let valued: Vec<&str> = args.iter().map(|word| word.text.as_str()).filter(takes_value).collect();
    after_options(args, &valued)
}

/// The number of words before the program that does the work.
pub(crate) fn preamble_length(words: &[Word]) -> usize {
    let mut length = words.iter().take_while(|word| is_assignment(&word.text)).count();
    while let Some((program, args)) = words[length..].split_first()
        && let Some(found) = wrapped(program_name(&program.text), args)
    {
        length += 1 + found.start;
    }
    length
}

fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'))
}

/// The words from the real program on, past assignments, `env`, `timeout 5`, `python -m` and the like.
pub fn unwrapped(words: &[String]) -> &[String] {
    let known: Vec<Word> = words.iter().map(|word| Word::known(word)).collect();
    &words[preamble_length(&known)..]
}

/// A program's name without its folder, its Windows ending or its version: `bin/python3.11` is `python`.
pub fn program_name(word: &str) -> &str {
    let file = word.rsplit(['/', '\\']).next().unwrap_or(word);
    let name = [".exe", ".cmd", ".bat"].iter().find_map(|ending| file.strip_suffix(ending)).unwrap_or(file);
    let name = name
        .split_once('@')
        .map(|(package, _)| package)
        .filter(|package| !package.is_empty())
        .unwrap_or(name);
    // Digits are part of most names that end in them, such as `c8` and `base64`.
    let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '-');
    let takes_version = INTERPRETERS.contains(&unversioned)
        || matches!(unversioned, "pytest" | "py.test" | "coverage" | "pip" | "bundle");
    if takes_version { unversioned } else { name }
}
