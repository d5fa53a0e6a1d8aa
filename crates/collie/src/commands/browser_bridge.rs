use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail};
use clap::{Args, Subcommand};
use collie_browser::{Bridge, Client, SideChat, Token, extension};
use collie_host::{FileError, settings};
use collie_ops::autostart::{Autostart, Service};
use collie_protocol::CancellationToken;
use collie_runtime::Host;
use serde_json::json;

use crate::exit::Exit;
use crate::{flags, resident, show, terminal};

const SERVICE: &str = "collie-bridge";

#[derive(Args)]
pub struct BrowserBridge {
    #[command(subcommand)]
    action: Option<Action>,
    /// Start the bridge whenever you sign in
    #[arg(long, conflicts_with = "uninstall")]
    install: bool,
    /// Stop starting it
    #[arg(long)]
    uninstall: bool,
    /// Listen here, in place of BROWSER_BRIDGE_PORT
    #[arg(long, value_name = "N", global = true)]
    port: Option<u16>,
    #[command(flatten)]
    format: flags::Format,
}

#[derive(Subcommand)]
enum Action {
    /// Write the extension out, for Chrome's "Load unpacked"
    Extension {
        /// Write it here, with no token in it [default: beside Collie's settings, ready to connect]
        folder: Option<PathBuf>,
        /// Write it as a zip file, with no token in it
        #[arg(long, conflicts_with = "folder")]
        zip: bool,
    },
    /// Say whether the bridge is running and the extension connected
    Status,
    /// Print the token, for pasting into the extension's popup
    Token,
}

impl BrowserBridge {
    pub fn run(self) -> anyhow::Result<Exit> {
        let host = flags::host()?;
        host.settings.fault(settings::BROWSER_BRIDGE_PORT).map_or(Ok(()), |fault| Err(anyhow!("{fault}")))?;
        let port = self.port.or(host.settings.get(settings::BROWSER_BRIDGE_PORT)).unwrap_or_default();
        match &self.action {
            Some(_) if self.install || self.uninstall => bail!("--install and --uninstall go by themselves."),
            None if self.install => self.install(&host, port)?,
            None if self.uninstall => {
                let removed = Autostart::detect(&host.paths.home, &host.environment).uninstall(SERVICE)?;
                let words =
                    if removed { "The bridge no longer starts at sign-in." } else { "It was not installed." };
                self.format.say(&json!({"removed": removed}), words);
            }
            None => self.serve(&host, port)?,
            Some(Action::Extension { folder, zip }) => self.write(&host, port, folder, *zip)?,
            Some(Action::Status) => return self.status(&host, port),
            Some(Action::Token) => {
                let token = Token::saved_or_new(&host.paths)?;
                self.format.say(&json!({"token": token.reveal()}), token.reveal());
            }
        }
        Ok(Exit::Success)
    }

    fn serve(&self, host: &Host, port: u16) -> anyhow::Result<()> {
        let token = Token::saved_or_new(&host.paths)?;
        let program = collie_host::this_program().context("cannot find Collie's own program")?;
        let side_chat =
            SideChat::new(program, host.paths.clone(), host.environment.clone(), collie_tools::fence);
        let stop = CancellationToken::new();
        terminal::block_on(stop.clone(), async {
            let bridge =
                Bridge::bind(port, token.clone(), Some(side_chat)).await.map_err(|error| {
                    match error.kind() {
                        ErrorKind::AddrInUse => anyhow!(
                            "port {port} is taken. `collie browser-bridge status` says if a bridge has it."
                        ),
                        _ => anyhow!("cannot listen on port {port}: {error}."),
                    }
                })?;
            // Kept current, so that after an update Chrome only has to reload it.
            let (port, folder) = (bridge.port(), extension::usual_folder(&host.paths));
            extension::write_connected(&folder, port, &token)
                .map_err(|error| FileError::new(&folder, error))?;
            let object = json!({"port": port, "extension": folder, "version": extension::VERSION});
            self.format.say(&object, &format!("The browser bridge is at 127.0.0.1:{port}"));
            say_next_steps(host, port, &folder);
            let serving = stop.run_until_cancelled(bridge.serve());
            anyhow::Ok(resident::stay(&host.paths, "browser-bridge", &stop, serving).await.unwrap_or(Ok(()))?)
        })?
    }

    fn install(&self, host: &Host, port: u16) -> anyhow::Result<()> {
        let args = ["browser-bridge", "--port", &port.to_string()];
        let service = Service::of_collie(SERVICE, "Collie's browser bridge", &args, &host.environment)?;
        let folder = extension::usual_folder(&host.paths);
        extension::write_connected(&folder, port, &Token::saved_or_new(&host.paths)?)
            .map_err(|error| FileError::new(&folder, error))?;
        let status = Autostart::detect(&host.paths.home, &host.environment).install(&service)?;
        let when = if status.manager.starts_at_once() {
            "now, and whenever you sign in"
        } else {
            "when you next sign in"
        };
        self.format.say(
            &json!({"autostart": status, "extension": folder}),
            &format!("The bridge starts {when}: {}", status.file.display()),
        );
        say_next_steps(host, port, &folder);
        Ok(())
    }

    fn write(&self, host: &Host, port: u16, folder: &Option<PathBuf>, zip: bool) -> anyhow::Result<()> {
        let (path, written) = match folder {
            _ if zip => {
                let path = PathBuf::from(format!("collie-browser-bridge-{}.zip", extension::VERSION));
                (path.clone(), extension::zip().and_then(|bytes| std::fs::write(path, bytes)))
            }
            Some(folder) => (folder.clone(), extension::write_folder(folder)),
            None => {
                let (folder, token) =
                    (extension::usual_folder(&host.paths), Token::saved_or_new(&host.paths)?);
                (folder.clone(), extension::write_connected(&folder, port, &token))
            }
        };
        written.map_err(|error| FileError::new(&path, error))?;
        let (path, has_token) = (std::path::absolute(path)?, folder.is_none() && !zip);
        self.format.say(
            &json!({"path": path, "version": extension::VERSION, "has_token": has_token}),
            &path.display().to_string(),
        );
        let unzip = if zip { "unzip it, then " } else { "" };
        show::note(&format!(
            "{unzip}in chrome://extensions, turn on Developer mode, choose \"Load unpacked\", and pick the folder"
        ));
        if !has_token {
            show::note("its popup will ask for the token, which `collie browser-bridge token` prints");
        }
        Ok(())
    }

    fn status(&self, host: &Host, port: u16) -> anyhow::Result<Exit> {
        let health = match Token::saved(&host.paths)? {
            Some(token) => terminal::block_on(CancellationToken::new(), async {
                Client::new(port, token)?.health().await
            })?,
            None => Err("the browser bridge has never been run. `collie browser-bridge` starts it.".into()),
        };
        let problem = match &health {
            Err(problem) => Some(problem.clone()),
            Ok(health) => health.absence.clone().or_else(|| {
                let loaded = health.extension_version.as_ref().filter(|loaded| **loaded != health.expected_version)?;
                let expected = &health.expected_version;
                Some(format!("Chrome has version {loaded} of the extension, and the bridge expects {expected}. Reload it."))
            }),
        };
        let words = problem
            .as_ref()
            .map_or("Ready: the extension is connected.".into(), |problem| format!("Not ready: {problem}"));
        let object =
            json!({"ok": problem.is_none(), "port": port, "problem": problem, "health": health.ok()});
        self.format.say(&object, &words);
        Ok(Exit::unless(problem.is_some()))
    }
}

fn say_next_steps(host: &Host, port: u16, folder: &Path) {
    if host.settings.get(settings::BROWSER_BRIDGE_PORT) != Some(port) {
        show::note(&format!("runs find it after `collie config BROWSER_BRIDGE_PORT {port}`"));
    }
    show::note(&format!(
        "to connect Chrome, choose \"Load unpacked\" in chrome://extensions, and pick {}",
        folder.display()
    ));
}
