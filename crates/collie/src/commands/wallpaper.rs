use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::bail;
use clap::Args;
use collie_ops::autostart::{Autostart, Manager, Service};
use collie_runtime::Host;
use serde_json::json;

use crate::exit::Exit;
use crate::window::{self, Kind, Shown};
use crate::{flags, terminal};

const SERVICE: &str = "collie-wallpaper";
const USUAL_PORT: u16 = 8820;

#[derive(Args)]
pub struct Wallpaper {
    /// Start it now, and whenever you sign in
    #[arg(long, group = "action")]
    install: bool,
    /// Stop the one that is running
    #[arg(long, group = "action")]
    stop: bool,
    /// Stop it, and no longer start it at sign-in
    #[arg(long, group = "action")]
    uninstall: bool,
    /// Listen here, or on the next free port. 0 takes any
    #[arg(long, value_name = "N", default_value_t = USUAL_PORT)]
    port: u16,
    /// The folder that the command bar offers first
    #[arg(long, value_name = "DIR", conflicts_with = "action")]
    cwd: Option<PathBuf>,
    #[command(flatten)]
    format: flags::Format,
}

impl Wallpaper {
    pub fn run(self) -> anyhow::Result<Exit> {
        let host = flags::host()?;
        if self.install {
            self.install(&host)?;
        } else if self.stop || self.uninstall {
            let instance = Kind::Wallpaper.instance(&host);
            let stopped = terminal::unless_stopped(instance.stop())?;
            // Removed even if it would not stop, so that a wallpaper that hangs does not come back.
            let removed = self.uninstall && autostart(&host).uninstall(SERVICE)?;
            let stopped = stopped?;
            let words = match (removed, stopped) {
                (true, _) => "The wallpaper no longer starts at sign-in.",
                (false, true) => "The wallpaper has stopped.",
                (false, false) if self.uninstall => "It was not installed.",
                (false, false) => "It was not running.",
            };
            self.format.say(&json!({"stopped": stopped, "removed": removed}), words);
        } else {
            Shown { kind: Kind::Wallpaper, port: self.port, cwd: self.cwd, format: self.format }
                .serve(&host)?;
        }
        Ok(Exit::Success)
    }

    fn install(&self, host: &Host) -> anyhow::Result<()> {
        if window::program(host).is_none() {
            bail!("{}, so there is nothing to start at sign-in. {}", window::ABSENT, window::HOW_TO_GET);
        }
        let port = self.port.to_string();
        let args = ["wallpaper", "--port", &port];
        let args = if self.port == USUAL_PORT { &args[..1] } else { &args };
        let service = Service::of_collie(SERVICE, "Collie's wallpaper", args, &host.environment)?;
        let status = autostart(host).install(&service)?;
        if !status.manager.starts_at_once() {
            let mut command = Command::new(service.program);
            command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
            collie_host::process::detach(command.args(args).current_dir(&host.paths.home)).spawn()?;
        }
        let words = format!("The wallpaper starts now, and whenever you sign in: {}", status.file.display());
        self.format.say(&json!({ "autostart": status }), &words);
        Ok(())
    }
}

/// A systemd user service may start before there is a display, and a desktop entry never does.
fn autostart(host: &Host) -> Autostart {
    let mut autostart = Autostart::detect(&host.paths.home, &host.environment);
    if autostart.manager == Manager::Systemd {
        autostart.manager = Manager::XdgAutostart;
    }
    autostart
}
