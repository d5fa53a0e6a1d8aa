use clap::{Args, Subcommand};
use collie_web::Identity;
use serde_json::json;

use crate::exit::Exit;
use crate::{flags, show};

#[derive(Args)]
pub struct Kennel {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    format: flags::Format,
}

#[derive(Subcommand)]
enum Action {
    /// List the dogs (the default)
    List,
    /// Add a dog. While it is the only one and COMPANION_NAME is unset, Collie goes by its name
    Add { name: String },
    /// Remove a dog
    Remove { name: String },
}

impl Kennel {
    pub fn run(self) -> anyhow::Result<Exit> {
        let host = flags::host()?;
        let kennel = collie_web::Kennel::of(&host.paths);
        let (key, verb, dog) = match self.action.unwrap_or(Action::List) {
            Action::Add { name } => ("added", "Added", kennel.add(&name)?),
            Action::Remove { name } => ("removed", "Removed", kennel.remove(&name)?),
            Action::List => {
                let (dogs, identity) = (kennel.dogs()?, Identity::resolve(&host, None));
                if self.format.json {
                    show::json(&json!({"dogs": dogs, "identity": identity}));
                } else {
                    let rows = dogs.into_iter().map(|dog| [dog.name, show::time(dog.added_ms)]);
                    show::table(
                        ["NAME", "ADDED"],
                        rows,
                        "The kennel is empty. Add a dog with `collie kennel add NAME`.",
                    );
                    show::note(&format!("the workbench goes by {}", identity.name));
                }
                return Ok(Exit::Success);
            }
        };
        self.format.say(&json!({ key: dog }), &format!("{verb} {}.", dog.name));
        Ok(Exit::Success)
    }
}
