use std::path::PathBuf;

use clap::Args;
use collie_protocol::text::one_line;

use crate::exit::Exit;
use crate::{flags, show};

#[derive(Args)]
pub struct Skills {
    /// Work in this folder
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    #[command(flatten)]
    format: flags::Format,
}

impl Skills {
    pub fn run(self) -> anyhow::Result<Exit> {
        let host = flags::host()?;
        let found = collie_runtime::extensions::skills(&host, &host.locate(flags::folder(&self.cwd))?.0)?;
        if self.format.json {
            show::json(&found);
        } else {
            let rows = found.skills.iter().map(|skill| {
                [skill.name.clone(), one_line(&skill.description, 60), skill.folder.display().to_string()]
            });
            show::table(
                ["NAME", "USE", "FOLDER"],
                rows,
                "No skills. Write one as .agents/skills/NAME/SKILL.md.",
            );
            found.problems.iter().for_each(|problem| show::note(problem));
        }
        Ok(Exit::Success)
    }
}
