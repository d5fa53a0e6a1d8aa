use clap::Args;
use collie_lab::Harness;

use crate::exit::Exit;
use crate::{flags, show};

#[derive(Args)]
pub struct Harnesses {
    #[command(flatten)]
    format: flags::Format,
}

impl Harnesses {
    pub fn run(self) -> anyhow::Result<Exit> {
        let host = flags::host()?;
        let all = Harness::ALL.map(|harness| harness.presence(&host));
        if self.format.json {
            show::json(&serde_json::json!({"harnesses": all}));
            return Ok(Exit::Success);
        }
        let rows = all.into_iter().map(|it| {
            let state = it.problem.unwrap_or_else(|| "ready".into());
            [it.name, it.version.unwrap_or_else(|| "-".into()), it.needs.unwrap_or("any").into(), state]
        });
        show::table(["HARNESS", "VERSION", "MODEL'S API", "STATE"], rows, "");
        show::note("`collie compare --vs NAME` runs one beside Collie, with your model");
        Ok(Exit::Success)
    }
}
