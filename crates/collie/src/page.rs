//! Serves the workbench for a command that is about one of its pages.

use collie_protocol::CancellationToken;
use collie_runtime::Host;
use collie_web::{Options, Server};
use serde_json::json;

use crate::{flags, resident, show, terminal};

pub struct Page {
    /// As in `#/NAME`.
    pub name: &'static str,
    pub title: &'static str,
    /// What an update calls it.
    pub command: &'static str,
    pub port: u16,
    pub opens: bool,
    pub format: flags::Format,
}

impl Page {
    pub fn serve(&self, host: &Host) -> anyhow::Result<()> {
        let (mut options, closing) = (Options::default(), CancellationToken::new());
        options.port = self.port;
        terminal::block_on(closing.clone(), async {
            let server = Server::bind(host.clone(), options)?;
            let address = format!("{}#/{}", server.address(), self.name);
            self.format.say(
                &json!({"address": address, "port": server.port()}),
                &format!("{} is at {address}", self.title),
            );
            if self.opens && !server.has_restarted() {
                terminal::open_in_browser(host, &format!("{}#/{}", server.launch_address()?, self.name));
            }
            show::note("Ctrl-C stops the server");
            let serving = server.serve(closing.clone());
            anyhow::Ok(resident::stay(&host.paths, self.command, &closing, serving).await?)
        })?
    }
}
