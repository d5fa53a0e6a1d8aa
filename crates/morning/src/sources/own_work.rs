//! Collie's own runs, missions and waiting questions.

use std::path::Path;

use collie_protocol::Verdict;
use collie_runtime::Host;
use collie_work::view::Summary;
use collie_work::{State, Work};
use jiff::Timestamp;

use super::{Found, MOST_SIGNALS};
use crate::{Kind, Question, Signal};

/// Tells the key of a question in the app from that of a mission or a job.
pub(crate) const RUN_PREFIX: &str = "run:";

pub(super) async fn read(host: &Host, since: Timestamp, questions: &[Question]) -> Result<Found, String> {
    let host = host.clone();
    let looking = tokio::task::spawn_blocking(move || Work::open(&host)?.activity(MOST_SIGNALS as u32));
    let activity = looking.await.map_err(|cause| cause.to_string())?.map_err(|cause| cause.to_string())?;
    let is_recent = |millis: i64| millis >= since.as_millisecond();

    let in_app = questions.iter().map(|Question { run, about }| {
        let (key, title) = (format!("{RUN_PREFIX}{run}"), format!("Collie asks: {about}"));
        Signal { untrusted: false, ..Signal::new("collie", &key, Kind::NeedsYou, &title, "") }
    });
    let asked = in_app.chain(activity.inbox.iter().map(|work| about(work, Kind::NeedsYou, "Collie asks")));
    let mut signals: Vec<Signal> = asked.map(|signal| Signal { is_question: true, ..signal }).collect();
    let (missions, jobs) = (activity.missions.iter(), activity.jobs.iter());
    for work in missions.clone().chain(jobs.clone()).filter(|work| is_recent(work.updated_ms)) {
        signals.extend(match work.state {
            State::DoneVerified => Some(about(work, Kind::Done, "Verified")),
            State::DoneAccepted => Some(about(work, Kind::Fyi, "Finished, not verified")),
            State::Failed => Some(about(work, Kind::NeedsYou, "Failed")),
            State::Queued | State::Running | State::Waiting => {
                Some(about(work, Kind::WaitingOnOthers, "Under way"))
            }
            _ => None,
        });
    }
    let owned: Vec<&String> =
        missions.chain(jobs).chain(&activity.specialists).filter_map(|work| work.session.as_ref()).collect();
    for run in activity
        .runs
        .iter()
        .map(|run| &run.session)
        .filter(|run| is_recent(run.updated_ms) && !owned.contains(&&run.id))
    {
        let (kind, lead) = match run.verdict {
            Some(Verdict::Verified) => (Kind::Done, "Verified"),
            Some(Verdict::Failed) => (Kind::NeedsYou, "Left failing"),
            Some(Verdict::TestsChanged) => (Kind::NeedsYou, "Review the changed tests"),
            Some(Verdict::Suspect) => (Kind::NeedsYou, "Review the source that recognises its tests"),
            _ => continue,
        };
        let signal = Signal::new("collie", &run.id, kind, &format!("{lead}: {}", run.title), "");
        signals.push(Signal {
            untrusted: false,
            ..signal.within(&folder_name(&run.workspace)).at(run.updated_ms)
        });
    }
    Ok(Found { signals, gap: None })
}

/// A reason can quote a model, and so whatever that model had read.
fn about(work: &Summary, kind: Kind, lead: &str) -> Signal {
    let project =
        if work.workspace.contains(&work.id) { String::new() } else { folder_name(&work.workspace) };
    Signal::new("collie", &work.id, kind, &format!("{lead}: {}", work.goal), &work.reason)
        .within(&project)
        .at(work.updated_ms)
}

fn folder_name(path: &str) -> String {
    Path::new(path).file_name().unwrap_or_default().to_string_lossy().into_owned()
}
