//! Runs the server for `collie app` and `collie wallpaper`, and shows its pages: in `collie-window` where
//! there is one that works, and otherwise in the browser.

use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{anyhow, bail};
use collie_protocol::CancellationToken;
use collie_protocol::text::plain;
use collie_runtime::Host;
use collie_web::{Errand, Instance, Options, Server};
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use crate::{flags, resident, show, terminal};

const PROGRAM: &str = "collie-window";
pub const ABSENT: &str = "`collie-window` is not beside `collie` or on PATH";
pub const HOW_TO_GET: &str = "docs/desktop.md says how to build it.";
const TIME_TO_OPEN: Duration = Duration::from_secs(90);
const TIME_TO_CLOSE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum Kind {
    App,
    Wallpaper,
}

impl Kind {
    pub fn instance(self, host: &Host) -> Instance {
        Instance::named(self.into_str(), &host.paths)
    }
}

pub fn program(host: &Host) -> Option<PathBuf> {
    let beside = collie_host::this_program()
        .map(|own| own.with_file_name(format!("{PROGRAM}{}", std::env::consts::EXE_SUFFIX)));
    beside.ok().filter(|path| path.is_file()).or_else(|| host.environment.find_program(PROGRAM))
}

pub struct Shown {
    pub kind: Kind,
    pub port: u16,
    pub cwd: Option<PathBuf>,
    pub format: flags::Format,
}

impl Shown {
    /// Until the window is closed, or a signal or `--stop` comes.
    pub fn serve(self, host: &Host) -> anyhow::Result<()> {
        let closing = CancellationToken::new();
        terminal::block_on(closing.clone(), async {
            let instance = self.kind.instance(host);
            let Some(seat) = instance.take_or_raise().await? else {
                self.format.say(
                    &json!({"already_running": true}),
                    &format!("The {} is already running.", self.kind.into_str()),
                );
                return Ok(());
            };
            let (mut options, (sender, errands)) = (Options::default(), unbounded_channel());
            (options.port, options.task.cwd) = (self.port, self.cwd.clone());
            (options.errands, options.wallpaper) = (Some(sender), self.kind == Kind::Wallpaper);
            let server = Server::bind(host.clone(), options)?;
            seat.announce(server.port())?;
            let (address, launch, port) = (server.address(), server.launch_address()?, server.port());
            // After an update, the tab that was open finds its own way back.
            let first_tab = (!server.has_restarted()).then_some(launch.as_str());
            let showing = closing.run_until_cancelled(async {
                let _closes = closing.clone().drop_guard();
                let window = Window::open(host, &instance, self.kind, &launch).await;
                self.announce(&address, port, window.as_ref().err());
                match window {
                    Ok(window) => window.attend(host, errands).await,
                    Err(_) => attend_browser(host, first_tab, errands).await,
                }
            });
            let serving =
                resident::stay(&host.paths, self.kind.into_str(), &closing, server.serve(closing.clone()));
            let (served, shown) = tokio::join!(serving, showing);
            served?;
            shown.unwrap_or(Ok(()))
        })?
    }

    /// With a window, the token is printed only to a script, since at sign-in stdout is a log.
    fn announce(&self, address: &str, port: u16, trouble: Option<&anyhow::Error>) {
        if self.format.json {
            show::json(&json!({"address": address, "port": port, "window": trouble.is_none()}));
        } else if trouble.is_some() {
            show::out(&format!("The {} is at {address}", self.kind.into_str()));
        }
        if let Some(cause) = trouble {
            show::note(&plain(&format!("{cause}, so it opens in your browser. Ctrl-C stops it")));
        }
    }
}

async fn attend_browser(
    host: &Host,
    first: Option<&str>,
    mut errands: UnboundedReceiver<Errand>,
) -> anyhow::Result<()> {
    first.inspect(|address| terminal::open_in_browser(host, address));
    while let Some(Errand::App(to) | Errand::Report(to) | Errand::Browser(to) | Errand::Raise(to)) =
        errands.recv().await
    {
        terminal::open_in_browser(host, &to);
    }
    Ok(())
}

/// A running `collie-window`. Its `main.rs` describes the lines that pass between the two.
struct Window {
    child: Child,
    orders: ChildStdin,
    news: Lines<BufReader<ChildStdout>>,
}

impl Window {
    async fn open(host: &Host, instance: &Instance, kind: Kind, address: &str) -> anyhow::Result<Self> {
        let mut command = Command::new(program(host).ok_or(anyhow!(ABSENT))?);
        command.env_clear().envs(host.secrets().withhold_from(&host.environment).variables);
        command.env("COLLIE_WINDOW_DATA", instance.folder()).kill_on_drop(true);
        // Ctrl-C is for Collie, which would otherwise take the window's end for a crash.
        collie_host::process::detach(command.as_std_mut());
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = child.map_err(|cause| anyhow!("cannot start `{PROGRAM}`: {cause}"))?;
        let Some((orders, news)) = child.stdin.take().zip(child.stdout.take()) else {
            bail!("cannot talk to `{PROGRAM}`");
        };
        let mut window = Self { child, orders, news: BufReader::new(news).lines() };
        window.order(&format!("{} {address}", kind.into_str())).await;
        let opening = tokio::time::timeout(TIME_TO_OPEN, window.until_shown()).await;
        let opened = opening.unwrap_or_else(|_| Err("it took too long".into()));
        opened.map(|()| window).map_err(|cause| anyhow!("the window did not open ({cause})"))
    }

    async fn until_shown(&mut self) -> Result<(), String> {
        while let Ok(Some(line)) = self.news.next_line().await {
            match line.split_once(' ') {
                None if line == "shown" => return Ok(()),
                Some(("failed", cause)) => return Err(cause.into()),
                _ => {}
            }
        }
        Err(format!("`{PROGRAM}` ended at once"))
    }

    /// If it has gone, the end of its stdout says so.
    async fn order(&mut self, line: &str) {
        let _ = self.orders.write_all(format!("{line}\n").as_bytes()).await;
    }

    async fn attend(mut self, host: &Host, mut errands: UnboundedReceiver<Errand>) -> anyhow::Result<()> {
        loop {
            tokio::select! {
                errand = errands.recv() => match errand {
                    Some(Errand::App(address)) => self.order(&format!("app {address}")).await,
                    Some(Errand::Report(address)) => self.order(&format!("report {address}")).await,
                    Some(Errand::Raise(_)) => self.order("raise").await,
                    Some(Errand::Browser(address)) => terminal::open_in_browser(host, &address),
                    Some(Errand::Quit) | None => break,
                },
                line = self.news.next_line() => match line.ok().flatten().as_deref().map(|it| it.split_once(' ')) {
                    Some(Some(("open", link))) if is_web(link) => terminal::open_in_browser(host, link),
                    Some(Some(("failed", cause))) => show::note(&plain(&format!("a window did not open: {cause}"))),
                    Some(_) => {}
                    None => break,
                },
            }
        }
        drop(self.orders);
        match tokio::time::timeout(TIME_TO_CLOSE, self.child.wait()).await {
            Ok(Ok(status)) if !status.success() => bail!("the window ended unexpectedly ({status})."),
            _ => Ok(()),
        }
    }
}

/// Any other scheme would have the system start a program of the link's choosing.
fn is_web(link: &str) -> bool {
    link.starts_with("https://") || link.starts_with("http://")
}
