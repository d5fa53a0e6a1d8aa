//! Takes a check apart into the steps that it is made of: the links of a chain, a package's `pre` and `post`
//! scripts, the lines of a Makefile's target or of a plain script.
//!
//! A check stops at its first failure. Run one by one, the steps after that failure still have their say.

pub(crate) mod make;
pub(crate) mod package;

use std::sync::LazyLock;

use collie_shell::{Command, Link, Quoting, chain, commands, quote};

use self::make::Makefile;
use crate::Check;
use crate::path::{folder, is_shell_script, tree_path};
use crate::pattern::{Pattern, any_of};
use crate::view::View;

const MAX_DEPTH: usize = 6;
const MAX_STEPS: usize = 40;
/// The target that is added to a Makefile in order to run one of its lines.
pub(crate) const MAKE_TARGET: &str = "collie-step";
/// Programs that run other programs by rules of their own, and stop at the first that fails.
const TASK_RUNNERS: &[&str] = &[
    "make",
    "just",
    "task",
    "rake",
    "npm",
    "pnpm",
    "yarn",
    "composer",
    "lerna",
    "run-s",
    "npm-run-all",
    "nox",
    "poe",
    "invoke",
    "grunt",
    "gulp",
];

static ONLY_LINTS: LazyLock<Pattern> = any_of![
    r"\b(?:\w*lint|ruff|flake8|clippy|biome|mypy|pyright|prettier|rubocop|shellcheck|go vet|cargo fmt|noEmit)\b"
];

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Step {
    /// As the project wrote it.
    pub name: String,
    /// Runs this step alone, from the check's folder.
    pub command: String,
    pub kind: StepKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum StepKind {
    /// A test runner, or a script that goes on after a failure.
    KeepsGoing,
    /// Some other program. A linter reports all that it finds, but one that runs tests may not.
    Program,
    /// A script or a task that may stop at its first failure, and cannot be taken apart.
    Opaque,
}

/// At least one step.
pub(crate) fn steps(check: &Check, tree: View<'_>) -> Vec<Step> {
    let steps = Reader { tree, dir: check.dir.clone(), own_folder: None, depth: 0 }.script(&check.command);
    if (1..=MAX_STEPS).contains(&steps.len()) { steps } else { vec![opaque(&check.command)] }
}

/// The check less its linters, which have nothing to say about any test.
pub(crate) fn without_linters(check: &Check, steps: &[Step]) -> String {
    let is_needed = |step: &&Step| step.kind != StepKind::Program || !ONLY_LINTS.is_in(&step.name);
    let needed: Vec<String> =
        steps.iter().filter(is_needed).map(|step| format!("({}\n)", step.command)).collect();
    if needed.is_empty() || needed.len() == steps.len() { check.command.clone() } else { needed.join(" && ") }
}

pub(crate) fn is_test_runner(command: &Command) -> bool {
    let words: Vec<String> = command.words.iter().map(|word| word.text.clone()).collect();
    collie_checks::is_test_runner(&words)
}

fn opaque(text: &str) -> Step {
    Step { name: text.trim().into(), command: text.into(), kind: StepKind::Opaque }
}

#[derive(Clone)]
struct Reader<'a> {
    tree: View<'a>,
    dir: String,
    /// The folder of the script that is being read.
    own_folder: Option<String>,
    depth: usize,
}

impl Reader<'_> {
    fn deeper(&self) -> Self {
        Self { depth: self.depth + 1, ..self.clone() }
    }

    fn text(&self, name: &str) -> Option<String> {
        self.tree.text(&tree_path(&self.dir, name)?)
    }

    fn folder_after(&self, cd: &Command) -> Option<String> {
        let target = &cd.arguments().first()?.text;
        let from_own = target.split_once(')').filter(|(start, _)| start.starts_with("$(dirname"));
        match from_own.zip(self.own_folder.as_ref()) {
            Some(((_, rest), own)) => tree_path(own, rest),
            None => tree_path(&self.dir, target),
        }
    }

    fn script(&self, text: &str) -> Vec<Step> {
        let Some(links) = chain(text).filter(|_| self.depth < MAX_DEPTH) else { return vec![opaque(text)] };
        let working: Vec<&Link<'_>> = links.iter().filter(|link| !link.only_sets_up).collect();
        let earlier = working.split_last().map_or(&[][..], |(_, earlier)| earlier);
        // Where a failure is passed over, a link's status is not the script's, so the script is one step.
        if earlier.iter().any(|link| !link.next_needs_success) {
            let keeps_going = |link: &&Link<'_>| {
                !link.next_needs_success
                    && self.link(link.text).iter().all(|step| step.kind != StepKind::Opaque)
            };
            let kind = if working.iter().all(keeps_going) { StepKind::KeepsGoing } else { StepKind::Opaque };
            return vec![Step { kind, ..opaque(text) }];
        }
        let (mut steps, mut set_up, mut here) = (Vec::new(), String::new(), self.clone());
        for link in links {
            if link.only_sets_up {
                set_up.extend([link.text, if link.next_needs_success { " && " } else { "\n" }]);
                let entered = commands(link.text).into_iter().find(|command| command.program() == "cd");
                here.dir = entered.and_then(|cd| here.folder_after(&cd)).unwrap_or(here.dir);
                continue;
            }
            steps.extend(within(
                here.link(link.text),
                |command| format!("{set_up}{{\n{command}\n}}"),
                &set_up,
            ));
            if steps.len() > MAX_STEPS {
                break;
            }
        }
        steps
    }

    fn link(&self, text: &str) -> Vec<Step> {
        let found = commands(text);
        // With an assignment, a redirection or a wrapper, running the parts alone would lose something.
        let is_plain = |command: &&Command| {
            let spans = command.words.first().zip(command.words.last());
            spans.and_then(|(first, last)| Some(first.span.clone()?.start..last.span.clone()?.end))
                == Some(0..text.len())
        };
        let only = found.first().filter(|_| found.len() == 1).filter(is_plain);
        let inner = only.and_then(|command| {
            self.package_script(command).or_else(|| self.make(command)).or_else(|| self.shell_script(command))
        });
        inner.filter(|steps| !steps.is_empty()).unwrap_or_else(|| {
            let kinds: Vec<StepKind> = found.iter().map(|command| self.kind_of(command)).collect();
            let kind = [StepKind::Opaque, StepKind::KeepsGoing].into_iter().find(|kind| kinds.contains(kind));
            let kind = if text.contains("&&") { Some(StepKind::Opaque) } else { kind };
            vec![Step { kind: kind.unwrap_or(StepKind::Program), ..opaque(text) }]
        })
    }

    fn kind_of(&self, command: &Command) -> StepKind {
        if is_test_runner(command) {
            return StepKind::KeepsGoing;
        }
        let own_script = command.script().and_then(|path| Some((self.text(&path)?, path)));
        match own_script {
            Some((text, path)) if command.is_shell() || is_shell_script(&path, &text) => {
                if may_stop_early(&text) { StepKind::Opaque } else { StepKind::KeepsGoing }
            }
            Some(_) => StepKind::Opaque,
            None if command.is_shell() || TASK_RUNNERS.contains(&command.program()) => StepKind::Opaque,
            None => StepKind::Program,
        }
    }

    fn package_script(&self, command: &Command) -> Option<Vec<Step>> {
        let scripts = package::scripts(&self.text("package.json")?, package::script_run_by(command)?);
        let depth = self.dir.split('/').filter(|part| !part.is_empty()).count();
        let programs: String =
            (0..=depth).map(|up| format!("$PWD/{}node_modules/.bin:", "../".repeat(up))).collect();
        let steps = scripts.iter().flat_map(|(name, script)| {
            let event = quote(name, Quoting::Bare);
            let set_up = format!("export PATH=\"{programs}$PATH\" npm_lifecycle_event={event}\n");
            within(self.deeper().script(script), |command| format!("{set_up}{command}"), &set_up)
        });
        Some(steps.collect())
    }

    fn make(&self, command: &Command) -> Option<Vec<Step>> {
        let words = command.words.iter().map(|word| word.text.as_str());
        let words: Vec<&str> = words.filter(|word| !["-k", "-s"].contains(word)).collect();
        let ["make", target] = words.as_slice() else { return None };
        let (name, text) = make::NAMES.into_iter().find_map(|name| Some((name, self.text(name)?)))?;
        self.target(name, &Makefile::new(&text), target)
    }

    fn target(&self, file: &str, makefile: &Makefile, target: &str) -> Option<Vec<Step>> {
        let rule = makefile.rule(target).filter(|_| self.depth < MAX_DEPTH)?;
        // Make runs each step itself, so that its variables and its shell are the ones that it always uses.
        let alone =
            |rule: &str| format!("make -k -f {file} -f - {MAKE_TARGET} <<'COLLIE_STEP'\n{rule}\nCOLLIE_STEP");
        let mut steps = Vec::new();
        for needed in rule.prerequisites {
            let is_task = !needed.contains(['.', '/', '$']) && self.text(needed).is_none();
            let inner = is_task.then(|| self.deeper().target(file, makefile, needed)).flatten();
            let command = alone(&format!("{MAKE_TARGET}: {needed}"));
            let kind = if is_task { StepKind::Opaque } else { StepKind::Program };
            steps.extend(
                inner.unwrap_or_else(|| vec![Step { name: format!("make {needed}"), command, kind }]),
            );
        }
        for line in rule.lines {
            let expanded = makefile.expand(line);
            let inner = self.deeper().script(&expanded);
            let is_literal = !line.contains('$') && !line.starts_with(['-', '+']);
            // A line with variables is left to make whole; one without can be taken further apart.
            steps.extend(match inner.as_slice() {
                [_, _, ..] if is_literal => within(inner, |command| alone(&recipe(command)), "make"),
                only => {
                    let kind = if let [only] = only { only.kind } else { StepKind::Opaque };
                    vec![Step {
                        name: expanded.clone(),
                        command: alone(&format!("{MAKE_TARGET}:\n\t{line}")),
                        kind,
                    }]
                }
            });
        }
        Some(steps)
    }

    fn shell_script(&self, command: &Command) -> Option<Vec<Step>> {
        let path = command.script()?;
        let shell = match command.words.as_slice() {
            [shell, _] if command.is_shell() && !matches!(command.program(), "source" | ".") => &shell.text,
            [_] => "bash",
            _ => return None,
        };
        let text = self.text(&path).filter(|text| command.is_shell() || is_shell_script(&path, text))?;
        let own_folder = tree_path(&self.dir, folder(&path));
        let steps = Self { own_folder, ..self.deeper() }.script(&text);
        // The script keeps its own name, by which it may find its folder.
        let as_script = |command: &str| {
            format!("{shell} -c {} {}", quote(command, Quoting::Bare), quote(&path, Quoting::Bare))
        };
        (steps.len() > 1 && !text.contains("BASH_SOURCE")).then(|| within(steps, as_script, shell))
    }
}

/// `steps`, each to be run as `wrapped` makes it, unless there is no `context` to keep.
fn within(steps: Vec<Step>, wrapped: impl Fn(&str) -> String, context: &str) -> Vec<Step> {
    let wrap = |step: Step| Step { command: wrapped(&step.command), ..step };
    if context.is_empty() { steps } else { steps.into_iter().map(wrap).collect() }
}

/// A rule that runs `command`, which may have several lines though a recipe's line may not.
fn recipe(command: &str) -> String {
    format!(
        "define COLLIE_STEP_TEXT\n{}\nendef\nexport COLLIE_STEP_TEXT\n{MAKE_TARGET}:\n\t@eval \"$$COLLIE_STEP_TEXT\"",
        command.replace('$', "$$")
    )
}

/// Whether a shell script that cannot be taken apart has a way to end before its last command.
fn may_stop_early(script: &str) -> bool {
    let found = commands(script);
    let earlier = found.split_last().map_or(&[][..], |(_, earlier)| earlier);
    let stops = |command: &Command| match command.program() {
        "exit" | "return" => true,
        "set" => command.arguments().iter().any(|word| word.text.contains('e') && word.text != "pipefail"),
        _ => false,
    };
    let runs_more = |command: &Command| {
        let is_loaded = matches!(command.program(), "source" | ".");
        TASK_RUNNERS.contains(&command.program()) || (command.script().is_some() && !is_loaded)
    };
    script.contains("&&")
        || script.lines().next().is_some_and(|line| line.starts_with("#!") && line.contains(" -e"))
        || earlier.iter().any(stops)
        || found.iter().any(runs_more)
}
