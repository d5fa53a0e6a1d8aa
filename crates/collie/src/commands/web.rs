use clap::{Args, Subcommand};
use collie_protocol::CancellationToken;
use collie_runtime::{Host, Task};
use collie_web::{Devices, Kennel, Options, Server};
use serde_json::json;

use crate::exit::Exit;
use crate::flags::{self, WorkFlags};
use crate::worktree_flag::WorktreeFlag;
use crate::{resident, show, terminal};

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Web {
    #[command(subcommand)]
    action: Option<Action>,
    /// Listen here, or on the next free port. 0 takes any
    #[arg(long, value_name = "N", default_value_t = 8787)]
    port: u16,
    /// Only print the address
    #[arg(long)]
    no_open: bool,
    /// Also listen on the local network, for devices that pair. That traffic is not encrypted
    #[arg(long)]
    lan: bool,
    /// Print a pairing code
    #[arg(long, requires = "lan")]
    qr: bool,
    /// Serve under this name, such as that of a dog in `collie kennel`
    #[arg(long, value_name = "NAME")]
    name: Option<String>,
    /// A command that must pass after every task, unless the page chooses another
    #[arg(long, visible_alias = "verify-command", value_name = "CMD")]
    check: Option<String>,
    /// Let the final tests judge a change, in place of the starting ones
    #[arg(long)]
    allow_test_changes: bool,
    #[command(flatten)]
    format: flags::Format,
    #[command(flatten)]
    worktree: WorktreeFlag,
    #[command(flatten)]
    work: WorkFlags,
}

#[derive(Subcommand)]
enum Action {
    /// List the paired devices
    Devices,
    /// Take a device's access away, also from a server that is running
    Revoke { id: String },
}

impl Web {
    pub fn run(self) -> anyhow::Result<Exit> {
        let devices = || anyhow::Ok(Devices::of(&flags::host()?.paths));
        match &self.action {
            None => self.serve()?,
            Some(Action::Devices) if self.format.json => show::json(&json!({"devices": devices()?.list()?})),
            Some(Action::Devices) => {
                let rows = devices()?.list()?.into_iter().map(|device| {
                    [
                        device.id,
                        device.name,
                        device.address,
                        show::time(device.paired_ms),
                        show::time(device.expires_ms),
                    ]
                });
                let none = "No device is paired. Start with `collie web --lan`.";
                show::table(["ID", "NAME", "ADDRESS", "PAIRED", "EXPIRES"], rows, none);
            }
            Some(Action::Revoke { id }) => {
                let revoked = devices()?.revoke(id)?;
                self.format.say(&json!({"revoked": revoked}), &format!("Revoked {}.", revoked.id));
            }
        }
        Ok(Exit::Success)
    }

    fn serve(&self) -> anyhow::Result<()> {
        let host = self.work.host()?;
        // A bad value in the file can be mended from the page, but a bad flag cannot.
        for key in collie_host::settings::ALL {
            if let (collie_host::settings::Source::Flag, Some(fault)) =
                (host.settings.source(key), host.settings.fault(key))
            {
                anyhow::bail!("{fault}");
            }
        }
        let mut options = Options::default();
        (options.port, options.lan, options.name) = (self.port, self.lan, self.name.clone());
        let (cwd, check, allow_test_changes) =
            (self.work.cwd.clone(), self.check.clone(), self.allow_test_changes);
        options.task = Task { cwd, check, allow_test_changes, ..Task::default() };
        let place = self.worktree.enter(&host, &mut options.task)?;

        let closing = CancellationToken::new();
        // Signals are caught by the time that the address is out, so the server always tidies up.
        let served = terminal::block_on(closing.clone(), async {
            let server = Server::bind(host.clone(), options)?;
            self.announce(&server, &host)?;
            anyhow::Ok(resident::stay(&host.paths, "web", &closing, server.serve(closing.clone())).await?)
        });
        place.leave(served?)
    }

    fn announce(&self, server: &Server, host: &Host) -> anyhow::Result<()> {
        let invitation = self.qr.then(|| server.invite()).transpose()?;
        if self.format.json {
            let pair = invitation.as_ref().map(|invitation| &invitation.address);
            show::json(&json!({"address": server.address(), "port": server.port(), "pair": pair}));
        } else {
            show::out(&format!("The workbench is at {}", server.address()));
            invitation.iter().for_each(|code| show::out(&format!("\n{}\n{}\n", code.qr, code.address)));
        }
        if ![0, server.port()].contains(&self.port) {
            show::note(&format!("port {} was taken", self.port));
        }
        if let Some(name) = &self.name
            && !Kennel::of(&host.paths).dogs().is_ok_and(|dogs| dogs.iter().any(|dog| dog.answers_to(name)))
        {
            show::note(&format!("{name} is not in the kennel; `collie kennel add` keeps a name"));
        }
        match server.network_address() {
            Some(address) => show::note(&format!(
                "pair a phone in Settings → Connections. It reaches {address}:{}, and that is not encrypted",
                server.port()
            )),
            None if self.lan => show::note("this computer has no network address yet, so no device can pair"),
            None => {}
        }
        if !self.no_open && !server.has_restarted() {
            terminal::open_in_browser(host, &server.launch_address()?);
        }
        show::note("Ctrl-C stops the server and its runs");
        Ok(())
    }
}
