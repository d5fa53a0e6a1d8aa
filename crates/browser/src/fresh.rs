//! A headless browser with an empty profile, the extension loaded into it, and a bridge of its own.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, PipeReader, PipeWriter};
use std::path::{Path, PathBuf};
use std::time::Duration;

use collie_host::{Environment, Launch, Processes, disk, pipe, process};
use collie_protocol::text::{one_line, tail};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::task::JoinSet;

use crate::{Bridge, Client, Setup, Token, extension};

const START_TIMEOUT: Duration = Duration::from_secs(90);
const PROGRAMS: [&str; 7] = [
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "microsoft-edge",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
];
const FLAGS: [&str; 14] = [
    "--headless=new",
    "--window-size=1280,900",
    // With no mouse attached, sites would take it for a phone. These say a fine pointer that can hover.
    "--blink-settings=primaryPointerType=4,availablePointerTypes=4,primaryHoverType=2,availableHoverTypes=2",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--disable-gpu",
    "--mute-audio",
    "--password-store=basic",
    "--use-mock-keychain",
    // Google's own builds take an extension only this way. A pipe, unlike a port, admits nobody else.
    "--remote-debugging-pipe",
    "--enable-unsafe-extension-debugging",
];
/// Where Windows keeps browsers, which are not on its PATH, under each of `WINDOWS_FOLDERS`.
const WINDOWS_PROGRAMS: [&str; 2] =
    [r"Google\Chrome\Application\chrome.exe", r"Microsoft\Edge\Application\msedge.exe"];
const WINDOWS_FOLDERS: [&str; 3] = ["ProgramFiles", "ProgramFiles(x86)", "LOCALAPPDATA"];

pub(crate) struct Fresh {
    processes: Processes,
    /// The browser exits when this is closed.
    _commands: pipe::Sender,
    replies: BufReader<pipe::Receiver>,
    _bridge: JoinSet<io::Result<()>>,
    _folder: Folder,
}

/// Locked while it is in use, so that one left by a crash can be told apart.
struct Folder {
    path: TempDir,
    _lock: File,
}

impl Folder {
    fn new(parent: &Path) -> io::Result<Self> {
        collie_host::create_private_dir(parent)?;
        let sweeping = disk::lock_of_folder(parent)?;
        sweeping.lock()?;
        for left in fs::read_dir(parent)?.flatten().map(|entry| entry.path()) {
            if disk::lock_of_folder(&left).is_ok_and(|folder| folder.try_lock().is_ok()) {
                let _ = fs::remove_dir_all(left);
            }
        }
        let path = tempfile::Builder::new().prefix("run-").tempdir_in(parent)?;
        let lock = disk::lock_of_folder(path.path())?;
        lock.lock()?;
        Ok(Self { path, _lock: lock })
    }
}

impl Fresh {
    pub async fn start(setup: &Setup) -> Result<(Self, Client), String> {
        let program = find(setup.program.as_deref(), &setup.environment)?;
        let started = tokio::time::timeout(START_TIMEOUT, Self::launch(&program, setup)).await;
        let started = started.unwrap_or_else(|_| Err(io::Error::other("it did not come up in time")));
        started.map_err(|cause| format!("cannot start {}: {cause}.", program.display()))
    }

    async fn launch(program: &Path, setup: &Setup) -> io::Result<(Self, Client)> {
        let folder = Folder::new(&match snap_of(program) {
            // A snap can open no dot folder in the user's home, but has a folder of its own there.
            Some(snap) => setup.paths.home.join("snap").join(snap).join("common/collie-profiles"),
            None => setup.paths.state.join("browser-profiles"),
        })?;
        let (home, token) = (folder.path.path(), Token::random()?);
        let bridge = Bridge::bind(0, token.clone(), None).await?;
        let unpacked = home.join("extension");
        extension::write_with(
            &unpacked,
            json!({"port": bridge.port(), "token": token.reveal(), "fresh": true}),
        )?;
        let client = Client::new(bridge.port(), token).map_err(io::Error::other)?;
        let mut serving = JoinSet::new();
        serving.spawn(bridge.serve());

        let ((stdin, commands), (replies, stdout)) = (io::pipe()?, io::pipe()?);
        let mut words = with_pipes(program, &stdin, &stdout)?;
        words.extend(FLAGS.map(Into::into));
        // Chromium refuses to start as root with its own sandbox on.
        words.extend((process::user_id() == Some(0)).then(|| "--no-sandbox".into()));
        words.extend([
            format!("--user-data-dir={}", home.join("profile").display()).into(),
            "about:blank".into(),
        ]);
        // Whatever a page downloads lands in the throw-away folder too.
        let mut environment = setup.environment.clone();
        environment.variables.retain(|(name, _)| !name.to_string_lossy().starts_with("XDG_"));
        environment.set("HOME", home);
        let (processes, log) = (Processes::default(), home.join("log"));
        processes.spawn(Launch {
            stdin: stdin.into(),
            stdout: stdout.into(),
            stderr: File::create(&log)?.into(),
            ..Launch::silent(words, home, &environment)
        })?;

        let load = json!({"id": 1, "method": "Extensions.loadUnpacked", "params": {"path": unpacked}});
        let mut commands = pipe::sender(commands)?;
        let (mut replies, mut reply) = (BufReader::new(pipe::receiver(replies)?), Vec::new());
        if commands.write_all(format!("{load}\0").as_bytes()).await.is_ok() {
            replies.read_until(0, &mut reply).await?;
        }
        let reply: Value =
            serde_json::from_slice(reply.strip_suffix(b"\0").unwrap_or_default()).unwrap_or_default();
        if reply["result"]["id"].is_null() {
            let said = fs::read_to_string(log).unwrap_or_default();
            let said = reply["error"]["message"]
                .as_str()
                .unwrap_or(said.trim().lines().last().unwrap_or("it exited"));
            return Err(io::Error::other(one_line(tail(said, 300), 300)));
        }
        while !client.health().await.map_err(io::Error::other)?.extension_connected {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        Ok((Self { processes, _commands: commands, replies, _bridge: serving, _folder: folder }, client))
    }

    pub async fn has_exited(&mut self) -> bool {
        let read = tokio::time::timeout(Duration::from_millis(1), self.replies.fill_buf()).await;
        read.is_ok_and(|bytes| !bytes.is_ok_and(|bytes| !bytes.is_empty()))
    }

    /// The browser must have gone before its profile can be deleted.
    pub async fn end(self) {
        self.processes.end_all().await;
    }
}

/// The browser wants its pipe on descriptors 3 and 4.
#[cfg(unix)]
fn with_pipes(program: &Path, _: &PipeReader, _: &PipeWriter) -> io::Result<Vec<OsString>> {
    let shell = ["/bin/sh", "-c", r#"exec "$@" 3<&0 4>&1 </dev/null >&2"#, "sh"];
    Ok(shell.map(OsString::from).into_iter().chain([program.into()]).collect())
}

#[cfg(windows)]
fn with_pipes(program: &Path, commands: &PipeReader, replies: &PipeWriter) -> io::Result<Vec<OsString>> {
    let handles = format!("--remote-debugging-io-pipes={},{}", pipe::share(commands)?, pipe::share(replies)?);
    Ok(vec![program.into(), handles.into()])
}

/// The snap that `program` starts: directly, through links, or as Ubuntu's `chromium-browser` script does.
fn snap_of(program: &Path) -> Option<String> {
    let links = std::iter::successors(Some(program.to_owned()), |path| fs::read_link(path).ok()).take(8);
    let script =
        collie_host::input::read_file(program, 16 << 10).ok().and_then(|bytes| String::from_utf8(bytes).ok());
    links.map(|path| path.to_string_lossy().into_owned()).chain(script).find_map(|text| {
        let name = text
            .rsplit_once("/snap/bin/")?
            .1
            .split(|c: char| !c.is_ascii_alphanumeric() && c != '-')
            .next()?;
        (!name.is_empty()).then(|| name.to_owned())
    })
}

fn find(named: Option<&str>, environment: &Environment) -> Result<PathBuf, String> {
    let locate = |name: &str| match Path::new(name) {
        path if path.is_absolute() => path.is_file().then(|| path.to_owned()),
        _ => environment.find_program(name),
    };
    let installed = || {
        let under =
            |program| WINDOWS_FOLDERS.map(|name| Some(Path::new(environment.get(name)?).join(program)));
        WINDOWS_PROGRAMS.into_iter().flat_map(under).flatten().find(|path| path.is_file())
    };
    match named {
        Some(name) => {
            locate(name).ok_or_else(|| format!("BROWSER_PATH names {name}, and there is no such program."))
        }
        None => PROGRAMS.into_iter().find_map(locate).or_else(installed).ok_or_else(|| {
            "no Chrome, Chromium or Edge was found. The user can install one, or set BROWSER_PATH.".into()
        }),
    }
}

#[cfg(all(test, unix))]
#[test]
fn a_snap_is_known_behind_a_link_or_a_script() {
    let folder = tempfile::tempdir().unwrap();
    let [link, script, other] = ["link", "script", "other"].map(|name| folder.path().join(name));
    std::os::unix::fs::symlink("/snap/bin/chromium", &link).unwrap();
    fs::write(&script, "#!/bin/sh\nexec /snap/bin/chromium \"$@\"\n").unwrap();
    fs::write(&other, "#!/bin/sh\nexec /usr/lib/chromium/chromium\n").unwrap();
    assert_eq!(
        [link, script, other].map(|path| snap_of(&path)),
        [Some("chromium".into()), Some("chromium".into()), None]
    );
}
