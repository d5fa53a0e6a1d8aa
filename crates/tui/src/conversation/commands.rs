//! Slash commands.

use collie_host::settings;
use collie_protocol::Mode;
use collie_protocol::text::plain;
use collie_runtime::StartError;
use collie_session::Choices;
use strum::VariantNames;

use super::menu::{Menu, Purpose};
use super::reports::Report;
use super::{Conversation, Doing};
use crate::render::Group;
use collie_words::cells::pad;
use collie_words::{CYAN, named, paint, phrase, word};

pub(crate) struct Command {
    pub name: &'static str,
    takes: &'static str,
    /// The id of its message.
    pub help: &'static str,
    run: fn(&mut Conversation, &str) -> Result<(), StartError>,
}

pub(crate) const ALL: &[Command] = &[
    Command { name: "help", takes: "", help: "command-help", run: help },
    Command { name: "model", takes: "[NAME]", help: "command-model", run: model },
    Command { name: "mode", takes: "[MODE]", help: "command-mode", run: mode },
    Command { name: "check", takes: "[CMD|off|auto]", help: "command-check", run: check },
    Command { name: "skip", takes: "", help: "command-skip", run: skip },
    Command { name: "accept", takes: "", help: "command-accept", run: accept },
    Command { name: "diff", takes: "", help: "command-diff", run: |chat, _| chat.diff() },
    Command { name: "undo", takes: "", help: "command-undo", run: |chat, _| chat.undo() },
    Command { name: "output", takes: "", help: "command-output", run: output },
    Command { name: "compact", takes: "", help: "command-compact", run: compact },
    Command { name: "resume", takes: "[ID]", help: "command-resume", run: Conversation::resume },
    Command { name: "fork", takes: "", help: "command-fork", run: |chat, _| chat.fork() },
    Command { name: "new", takes: "", help: "command-new", run: |chat, _| chat.start_afresh() },
    Command {
        name: "worktree",
        takes: "[NAME]",
        help: "command-worktree",
        run: Conversation::move_to_worktree,
    },
    Command { name: "cost", takes: "", help: "command-cost", run: cost },
    Command { name: "memory", takes: "[WORDS]", help: "command-memory", run: memory },
    Command { name: "quit", takes: "", help: "command-quit", run: quit },
];

const ALIASES: &[(&str, &str)] = &[("exit", "quit"), ("clear", "new")];

/// A command's name and its argument. A path such as `/etc/hosts` or `/tmp` is not one.
pub(crate) fn parse(text: &str) -> Option<(&str, &str)> {
    let text = text.strip_prefix('/')?;
    let (name, argument) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    let name = ALIASES.iter().find(|(alias, _)| *alias == name).map_or(name, |(_, name)| name);
    let is_folder =
        || ALL.iter().all(|command| command.name != name) && std::path::Path::new("/").join(name).exists();
    let is_command = name.is_empty() || (name.chars().all(|c| c.is_ascii_alphabetic()) && !is_folder());
    is_command.then_some((name, argument.trim()))
}

/// Whether it can be done while a turn is under way. Any other waits for the turn to end.
pub(super) fn is_immediate(name: &str) -> bool {
    matches!(name, "help" | "check" | "skip" | "output" | "cost" | "quit")
}

impl Conversation {
    pub fn command(&mut self, name: &str, argument: &str) {
        let result = match ALL.iter().find(|command| command.name == name) {
            Some(command) if command.takes.is_empty() && !argument.is_empty() => {
                Err(StartError::Usage(phrase!("command-takes-nothing", name = name)))
            }
            Some(command) => (command.run)(self, argument),
            None => {
                let near = ALL.iter().find(|command| strsim::damerau_levenshtein(command.name, name) == 1);
                Err(StartError::Usage(match near {
                    Some(near) => phrase!("command-misspelt", name = name, near = near.name),
                    None => phrase!("command-unknown", name = name),
                }))
            }
        };
        result.unwrap_or_else(|error| self.timeline.error(error));
    }

    /// Goes round the modes that stay inside the project.
    pub fn next_mode(&mut self) {
        let next = match self.chosen_mode() {
            Mode::Project => Mode::Plan,
            Mode::Plan => Mode::Interactive,
            _ => Mode::Project,
        };
        self.choose_mode(next).unwrap_or_else(|error| self.timeline.error(error));
    }

    fn choose_mode(&mut self, mode: Mode) -> Result<(), StartError> {
        self.change_choices(|choices| choices.mode = Some(mode))?;
        self.narrow_mode()
    }

    fn change_choices(&mut self, change: impl Fn(&mut Choices)) -> Result<(), StartError> {
        change(&mut self.chosen);
        self.session.choose(&self.host, change)
    }

    pub fn list(&mut self, rows: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>) {
        let row = |name: &str, text: &str| format!("  {} {text}", paint(CYAN, pad(name, 22)));
        self.timeline
            .add(Group::Apart, rows.into_iter().map(|(name, text)| row(name.as_ref(), text.as_ref())));
    }
}

fn help(chat: &mut Conversation, _: &str) -> Result<(), StartError> {
    chat.list(ALL.iter().map(|command| (format!("/{} {}", command.name, command.takes), word(command.help))));
    chat.list([
        ("@path", word("help-attach")),
        ("!command", word("help-shell")),
        (word("help-typing"), word("help-steers")),
    ]);
    chat.list(chat.keys.iter().map(|(key, help)| (key, word(help))));
    Ok(())
}

fn model(chat: &mut Conversation, name: &str) -> Result<(), StartError> {
    if name.is_empty() {
        if let Some(worker) = crate::model::other_worker(&chat.host) {
            return Err(StartError::Usage(phrase!("model-unlisted", worker = worker)));
        }
        chat.run_aside(async |host, cancel| {
            let config = host.chosen_model();
            let listed =
                cancel.run_until_cancelled(crate::model::list(&host, &config, crate::model::LIST_PATIENCE));
            Report::Models(listed.await.unwrap_or_else(|| Err("cancelled".into())))
        });
        return Ok(());
    }
    chat.host.settings.set_flag(settings::MODEL, "/model", name);
    chat.name_model()?;
    chat.timeline.note(&phrase!("model-chosen", name = name));
    Ok(())
}

fn mode(chat: &mut Conversation, name: &str) -> Result<(), StartError> {
    if name.is_empty() {
        let options = Mode::VARIANTS.iter().map(|mode| format!("{mode:12} {}", named("mode-meaning", mode)));
        let values = Mode::VARIANTS.iter().map(|mode| mode.to_string()).collect();
        chat.menu = Some(Menu::new(word("menu-mode"), options, Purpose::Pick { command: "mode", values }));
        return Ok(());
    }
    let mode = name.to_lowercase().parse().map_err(|_| {
        StartError::Usage(format!("/mode must be one of {}, not `{name}`.", Mode::VARIANTS.join(", ")))
    })?;
    chat.choose_mode(mode)?;
    chat.timeline.note(&named("mode", chat.mode()));
    Ok(())
}

fn check(chat: &mut Conversation, command: &str) -> Result<(), StartError> {
    match command {
        "" => {}
        "auto" | "on" => {
            chat.host.settings.withdraw(settings::CHECK);
            chat.change_choices(|choices| choices.check = None)?;
        }
        command => chat.change_choices(|choices| choices.check = Some(command.into()))?,
    }
    let note = match chat.chosen_check() {
        Some(off) if off.eq_ignore_ascii_case("off") => {
            chat.session.skip_check();
            word("check-is-off").into()
        }
        Some(command) => phrase!("check-is-named", command = command),
        None => word("check-is-detected").into(),
    };
    let is_late = chat.busy.is_some() && !command.is_empty() && !chat.timeline.is_judging();
    chat.timeline.note(&if is_late { phrase!("check-from-next", note = note) } else { note });
    Ok(())
}

fn skip(chat: &mut Conversation, _: &str) -> Result<(), StartError> {
    if !chat.timeline.is_judging() {
        return Err(StartError::Usage(word("skip-nothing").into()));
    }
    chat.session.skip_check();
    Ok(())
}

fn accept(chat: &mut Conversation, _: &str) -> Result<(), StartError> {
    chat.look_for_review();
    if !chat.is_under_review {
        return Err(StartError::Usage(word("accept-nothing").into()));
    }
    chat.send(collie_session::Command::Accept(None), Doing::Other);
    Ok(())
}

fn output(chat: &mut Conversation, _: &str) -> Result<(), StartError> {
    let lines: Vec<String> = plain(&chat.timeline.last_output).lines().map(str::to_owned).collect();
    if lines.is_empty() {
        chat.timeline.note(word("output-none"))
    } else {
        chat.timeline.add(Group::Apart, lines)
    }
    Ok(())
}

fn compact(chat: &mut Conversation, _: &str) -> Result<(), StartError> {
    chat.session_id()?;
    chat.send(collie_session::Command::Compact, Doing::Compacting);
    Ok(())
}

fn cost(chat: &mut Conversation, _: &str) -> Result<(), StartError> {
    chat.list(chat.tally.in_full());
    Ok(())
}

fn memory(chat: &mut Conversation, request: &str) -> Result<(), StartError> {
    let (request, root) = (request.to_owned(), chat.root.clone());
    chat.run_aside(async move |host, _| {
        Report::Lines(super::memory::answer(&host, &root, &request).map_err(|cause| cause.to_string()))
    });
    Ok(())
}

fn quit(chat: &mut Conversation, _: &str) -> Result<(), StartError> {
    chat.is_over = true;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn a_sentence_that_starts_with_a_path_is_no_command() {
        assert_eq!([parse("/tmp is full"), parse("/etc/hosts is wrong")], [None, None]);
        assert_eq!([parse("/mode plan"), parse("/hlep")], [Some(("mode", "plan")), Some(("hlep", ""))]);
    }
}
