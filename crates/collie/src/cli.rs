//! The command line as a whole, and how a failure is reported in the form that it asked for.

use std::ffi::OsString;

use clap::{Parser, Subcommand};
use collie_protocol::{Event, EventKind, Receipt};
use collie_runtime::StartError;

use crate::commands::{Command, Guard};
use crate::exit::Exit;
use crate::show;

/// A coding agent that proves its work
#[derive(Parser)]
#[command(name = "collie", bin_name = "collie", version, max_term_width = 110)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

pub struct Arguments(Vec<OsString>);

impl Arguments {
    pub fn of_this_process() -> Self {
        let mut arguments = Self(std::env::args_os().collect());
        crate::worktree_flag::spare_the_task(&mut arguments.0);
        let names_a_command = arguments.command().is_some_and(Command::has_subcommand);
        if !names_a_command && (arguments.has("-p") || arguments.has("--print")) {
            arguments.0.insert(1, "run".into());
        } else if arguments.0.get(1).is_some_and(is_chat_flag) {
            arguments.0.insert(1, "tui".into());
        }
        arguments
    }

    pub fn parse(&self) -> anyhow::Result<Cli> {
        // Bare `collie` has nothing to parse, and its prompt need not wait for every command to be described.
        if self.0.len() <= 1 {
            return Ok(Cli { command: Command::Tui(Default::default()) });
        }
        if let Some(hook) = Guard::of_installed_hook(&self.0[1..]) {
            return Ok(Cli { command: Command::Guard(hook) });
        }
        if self.0.len() == 2 && matches!(self.command(), Some("-h" | "--help" | "help")) {
            crate::help::grouped().try_get_matches_from(&self.0)?;
        }
        Ok(Cli::try_parse_from(&self.0)?)
    }

    /// Goes by the raw arguments, because a script wants JSON even when they could not be parsed.
    pub fn report(&self, error: &anyhow::Error) -> Exit {
        if error.is::<crate::terminal::Stopped>() {
            return Exit::Cancelled;
        }
        let mut message = format!("{error}");
        let (json, stream) = (self.has("--json"), self.has("--stream-json"));
        match error.downcast_ref::<clap::Error>() {
            Some(usage) => {
                collie_host::output::result(|| usage.print());
                if !usage.use_stderr() {
                    return Exit::Success;
                }
                let cause = message.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
                message = cause.split_whitespace().collect::<Vec<_>>().join(" ");
            }
            None => show::error(&message),
        }
        if matches!(self.command(), Some("run" | "loop")) {
            let receipt = Box::new(Receipt::refused(message));
            match (json, stream) {
                (true, _) => show::json(&receipt),
                (false, true) => show::json(&Event { kind: EventKind::Receipt(receipt), seq: 1 }),
                (false, false) => {}
            }
        } else if json {
            show::json(&serde_json::json!({ "error": message }));
        }
        if error.downcast_ref().is_some_and(StartError::is_cancelled) { Exit::Cancelled } else { Exit::Usage }
    }

    fn command(&self) -> Option<&str> {
        self.0.get(1)?.to_str()
    }

    fn has(&self, flag: &str) -> bool {
        self.0.iter().skip(1).take_while(|word| *word != "--").any(|word| word == flag)
    }
}

/// With no command, flags are the chat's. A word is never taken for a task, since it may be a slip.
fn is_chat_flag(word: &OsString) -> bool {
    word.to_str().is_some_and(|word| {
        word.starts_with('-') && !["-h", "--help", "-V", "--version", "--"].contains(&word)
    })
}

#[cfg(test)]
mod tests {
    use clap::{Command, CommandFactory};

    #[test]
    fn a_commands_description_stays_once_its_arguments_are_added() {
        let descriptions = |cli: &Command| -> Vec<_> {
            cli.get_subcommands().map(|command| command.get_about().map(ToString::to_string)).collect()
        };
        let mut cli = super::Cli::command().disable_help_subcommand(true);
        let listed = descriptions(&cli);
        cli.build();
        assert_eq!(descriptions(&cli), listed);
    }
}
