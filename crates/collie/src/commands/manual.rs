use std::path::PathBuf;

use clap::{Args, Command, CommandFactory};
use clap_mangen::Man;
use collie_host::FileError;

use crate::cli::Cli;
use crate::exit::Exit;

const DESCRIPTION: &str = "\
Collie is a coding agent that says \"verified\" only after it has itself run a check that fails without the change \
and passes with it.

With no command, it chats in the current project. `collie -p TASK` does one task, `collie verify` judges a change that \
anyone made, and `collie selftest` shows a fix being proved, with no key and no network.

Settings and sessions are kept in ~/.collie. `collie config` lists the settings, each of which can also be given as \
an environment variable whose name starts with COLLIE_.";

#[derive(Args)]
pub struct Manual {
    folder: PathBuf,
}

impl Manual {
    pub fn run(self) -> anyhow::Result<Exit> {
        let mut cli =
            Cli::command().long_about(DESCRIPTION).subcommand_required(false).disable_help_subcommand(true);
        cli.build();
        let written = std::fs::create_dir_all(&self.folder).and_then(|()| self.write(&cli));
        written.map_err(|error| FileError::new(&self.folder, error))?;
        Ok(Exit::Success)
    }

    fn write(&self, command: &Command) -> std::io::Result<()> {
        let source = concat!("Collie ", env!("CARGO_PKG_VERSION"));
        Man::new(command.clone()).source(source).manual("Collie Manual").generate_to(&self.folder)?;
        command.get_subcommands().filter(|inner| !inner.is_hide_set()).try_for_each(|inner| self.write(inner))
    }
}
