//! The conformance matrix: every worker tried on the same terms, on this machine.

pub(crate) mod bench;
mod live;
mod offline;
mod report;

use collie_protocol::CancellationToken;
use jiff::Timestamp;

use self::report::Outcomes;
pub(crate) use self::report::latest;
pub use self::report::{Check, Report, Row, Status, Summary};
use crate::kind::{CANDIDATES, Candidate};
use crate::probe::{OWN, program};
use crate::{Kind, Machine, Unavailable, allowed_environment};

const OFFLINE: [&str; 7] =
    ["admission", "probe", "environment", "handshake", "framing", "control_plane", "billing"];
const LIVE: [&str; 6] = ["edit", "resume", "cancel", "usage", "approvals", "steer"];

pub struct Request<'a> {
    /// With none, every external worker.
    pub keys: &'a [String],
    /// Also make real requests, which cost tokens.
    pub live: bool,
    pub model: Option<&'a str>,
    pub cancel: &'a CancellationToken,
    /// Called as each worker's turn comes.
    pub progress: &'a dyn Fn(&str),
}

pub async fn run(machine: &Machine, request: Request<'_>) -> Result<Report, Unavailable> {
    let keys = match request.keys {
        [] => Machine::keys().into_iter().filter(|key| *key != OWN).collect(),
        keys => keys.iter().map(|key| key.trim()).collect::<Vec<_>>(),
    };
    let probes: Vec<_> = keys.iter().map(|key| machine.probe(key, request.live)).collect::<Result<_, _>>()?;
    let now = Timestamp::now();
    let date = now.strftime("%Y-%m-%dT%H:%M:%SZ").to_string();
    let mut rows = Vec::new();
    for probe in probes.iter().take_while(|_| !request.cancel.is_cancelled()) {
        (request.progress)(probe.key);
        let mut outcomes = Outcomes::default();
        let candidate = CANDIDATES.iter().find(|candidate| candidate.key == probe.key);
        let unchecked = match (Kind::named(probe.key), candidate) {
            _ if !probe.installed => "not installed",
            (Some(kind), _) => {
                offline::check(machine, kind, probe, request.cancel, &mut outcomes).await;
                if request.live {
                    live::check(machine, kind, &request, &mut outcomes).await;
                }
                if request.live { "this worker does not offer it" } else { "needs --live" }
            }
            (_, Some(candidate)) => {
                outcomes.note("admission", fingerprint(machine, candidate));
                "Collie cannot drive this program"
            }
            _ => "Collie's own loop is checked by `collie selftest`",
        };
        rows.push(outcomes.into_row(probe, &date, unchecked));
    }
    let platform = format!("{} {}", std::env::consts::OS, std::env::consts::ARCH);
    let (version, collie) = (report::FORMAT, env!("CARGO_PKG_VERSION"));
    Ok(Report { version, date, collie, platform, live: request.live, runners: rows })
}

fn fingerprint(machine: &Machine, candidate: &Candidate) -> Result<String, String> {
    let path = machine.environment.find_program(candidate.program);
    let help =
        path.and_then(|path| program::ask(&path, candidate.help, &allowed_environment(&machine.environment)));
    let help = help.filter(|help| help.succeeded).ok_or("it printed no help")?;
    match candidate.signs.iter().find(|sign| !help.text.contains(**sign)) {
        Some(missing) => Err(format!("its help does not mention `{missing}`")),
        None => Ok("recognised, which does not make it usable".into()),
    }
}
