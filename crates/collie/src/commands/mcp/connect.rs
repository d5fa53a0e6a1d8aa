use anyhow::Error;
use clap::Args;
use collie_mcp::ConfigFile;
use collie_protocol::CancellationToken;

use super::Desk;
use super::add::Add;
use crate::exit::Exit;
use crate::terminal;

#[derive(Args)]
pub struct Connect {
    name: String,
    /// An http(s) address, or a command and its arguments [default: what is saved under the name]
    target: Vec<String>,
    /// Replace a server of the same name
    #[arg(long, requires = "target")]
    force: bool,
    /// Only print the address of the sign-in page
    #[arg(long)]
    no_browser: bool,
}

impl Connect {
    pub(super) fn run(self, desk: &Desk, file: &ConfigFile) -> anyhow::Result<Exit> {
        let Self { name, target, force, no_browser } = self;
        let listing = desk.listings()?.into_iter().find(|listing| listing.name == name);
        // After a sign-in that failed, the same line has to work again.
        let is_saved = listing.as_ref().is_some_and(|listing| listing.target == target.join(" "));
        if !target.is_empty() && (force || !is_saved) {
            file.add(vec![(name.clone(), Add::entry_for(target)?)], force).map_err(Error::msg)?;
        } else if listing.is_some_and(|listing| !listing.enabled) {
            file.set_enabled(&name, true).map_err(Error::msg)?;
        }
        let (server, cancel) = (desk.server(&name)?, CancellationToken::new());
        if terminal::block_on(cancel.clone(), server.wants_login(&cancel))?
            && let Some(failed) = desk.sign_in(&name, !no_browser)?
        {
            return Ok(failed);
        }
        if cancel.is_cancelled() { Ok(Exit::Cancelled) } else { desk.tools(Some(&name)) }
    }
}
