//! The columns that cost nothing. The real program is started as a run would start it, and sent to a
//! listener on loopback that keeps its first request and refuses it.

use std::fs;
use std::io;
use std::net::Ipv4Addr;

use collie_protocol::{Billing, CancellationToken, Stop};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc;

use super::bench::{Bench, Cue};
use super::report::Outcomes;
use crate::machine::Route;
use crate::probe::program::{Program, check_version};
use crate::{Admitted, Kind, Machine, Probe};

const PLANTED: &str = "planted-by-collie-compat";
const KEYS: [&str; 5] = [
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CODEX_API_KEY",
    "OPENAI_API_KEY",
];
const PROXIES: [&str; 4] = ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "ALL_PROXY"];
/// How a request shows that the program's own goals, schedules or sub-agents are on offer.
const CONTROL_PLANE: [&str; 7] = [
    "spawn_agent",
    "create_goal",
    r#""name":"Agent""#,
    r#""name":"Task""#,
    r#""name":"Workflow""#,
    r#""name":"CronCreate""#,
    r#""name":"ScheduleWakeup""#,
];
const GARBLER: &str = include_str!("../../helpers/garbler.sh");
const MAX_REQUEST_BYTES: u64 = 8 << 20;

pub(super) async fn check(
    machine: &Machine,
    kind: Kind,
    probe: &Probe,
    cancel: &CancellationToken,
    outcomes: &mut Outcomes,
) {
    let version = probe.version.as_deref();
    outcomes
        .note("probe", version.map(|version| format!("found version {version}")).ok_or("no version".into()));
    outcomes
        .note("admission", check_version(kind, version).map(|()| "new enough".into()).map_err(|old| old.0));
    match probe.billing {
        Billing::Unknown => outcomes.skip("billing", "its login does not say who pays"),
        billing => outcomes.note("billing", Ok(billing.to_string())),
    }
    if let Err(cause) = exercise(machine, kind, cancel, outcomes).await {
        outcomes.note("handshake", Err(cause));
        for column in ["environment", "framing", "control_plane"] {
            outcomes.skip(column, "the handshake failed");
        }
    }
}

async fn exercise(
    machine: &Machine,
    kind: Kind,
    cancel: &CancellationToken,
    outcomes: &mut Outcomes,
) -> Result<(), String> {
    let text = |cause: io::Error| cause.to_string();
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.map_err(text)?;
    let address = format!("http://{}", listener.local_addr().map_err(text)?);
    let mut machine = machine.clone();
    machine.route = Some(Route { base_url: format!("{address}/v1"), key: None });
    KEYS.iter().for_each(|name| machine.environment.set(name, PLANTED));
    PROXIES.iter().for_each(|name| machine.environment.set(name, &address));
    let worker = machine.admit(kind).map_err(|refusal| refusal.0)?;

    let mut bench = Bench::new(worker.clone(), None, cancel)?;
    let (sender, mut requests) = mpsc::unbounded_channel();
    let listening = tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            tokio::spawn(refuse(stream, sender.clone()));
        }
    });
    let (ended, _) = bench.ask("Say nothing.", Cue::Nothing).await;
    listening.abort();
    let request = requests
        .try_recv()
        .map_err(|_| ended.err().map_or("it made no request".into(), |halt| halt.reason))?;
    outcomes.note("handshake", Ok("it took Collie's options and made a request".into()));
    outcomes.note(
        "control_plane",
        match CONTROL_PLANE.iter().find(|sign| request.contains(**sign)) {
            Some(sign) => Err(format!("its request offers {sign}")),
            None => Ok("its request offers no goal, schedule or sub-agent".into()),
        },
    );

    let (framing, environment) = garble(worker, cancel).await?;
    outcomes.note("framing", framing);
    // A request that goes by way of a proxy names the whole address.
    let leaked = [&request, &environment].iter().any(|text| text.contains(PLANTED))
        || !request.starts_with("POST /")
        || PROXIES.iter().any(|name| environment.contains(name));
    let verdict = if leaked {
        Err("a planted key or proxy reached it")
    } else {
        Ok("no planted key or proxy reached it")
    };
    outcomes.note("environment", verdict.map(String::from).map_err(String::from));
    Ok(())
}

/// Starts a script that prints nonsense in the program's place. Also returns the environment that it got.
async fn garble(
    mut worker: Admitted,
    cancel: &CancellationToken,
) -> Result<(Result<String, String>, String), String> {
    let text = |cause: io::Error| cause.to_string();
    let folder = tempfile::tempdir_in(&worker.machine.paths.temp).map_err(text)?;
    let path = folder.path().join("garbler");
    fs::write(&path, GARBLER).and_then(|()| collie_host::disk::make_executable(&path)).map_err(text)?;
    worker.program = Program { path, ..worker.program };
    let mut bench = Bench::new(worker, None, cancel)?;
    let framing = match bench.ask("Say nothing.", Cue::Nothing).await {
        (Err(halt), seen)
            if halt.stop == Stop::Error
                && halt.reason.contains("middle of a frame")
                && seen.notices.len() == 2 =>
        {
            Ok("bad lines were skipped, and a cut one was an error".into())
        }
        (Err(halt), _) => Err(halt.reason),
        (Ok(_), _) => Err("nonsense was taken for an answer".into()),
    };
    Ok((framing, fs::read_to_string(bench.root.join("environment")).map_err(text)?))
}

async fn refuse(stream: TcpStream, requests: mpsc::UnboundedSender<String>) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    let mut request = String::new();
    while (&mut stream).take(MAX_REQUEST_BYTES).read_line(&mut request).await? > "\r\n".len() {}
    let length = request
        .lines()
        .find_map(|line| line.to_lowercase().strip_prefix("content-length:")?.trim().parse().ok());
    (&mut stream).take(length.unwrap_or(0).min(MAX_REQUEST_BYTES)).read_to_string(&mut request).await?;
    if length.is_some_and(|length| length > 0) || request.starts_with("CONNECT") {
        let _ = requests.send(request);
    }
    stream.write_all(b"HTTP/1.1 400 Bad Request\r\ncontent-length: 2\r\nconnection: close\r\n\r\n{}").await
}
