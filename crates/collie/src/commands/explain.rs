use std::path::PathBuf;

use anyhow::anyhow;
use clap::Args;
use collie_protocol::{EventKind, Explanation, Receipt, Verdict};
use collie_store::Journal;
use collie_words::verdict::outcome;
use serde_json::json;

use crate::exit::Exit;
use crate::{flags, show};

#[derive(Args)]
pub struct Explain {
    /// The session whose last verdict to explain [default: this project's latest]
    session: Option<String>,
    /// Look for the latest session of the project in this folder
    #[arg(long, value_name = "DIR", conflicts_with = "session")]
    cwd: Option<PathBuf>,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
}

impl Explain {
    pub fn run(self) -> anyhow::Result<Exit> {
        let host = flags::host()?;
        let journal = Journal::open(&host.paths.journal())?;
        let session = match &self.session {
            Some(id) => journal.find(id)?,
            None => {
                let root = host.locate(flags::folder(&self.cwd))?.0.display().to_string();
                let advice =
                    "To explain a change that was made some other way, run `collie verify --explain`";
                journal
                    .list(Some(&root), 1)?
                    .pop()
                    .ok_or_else(|| anyhow!("there is no session in {root}. {advice}."))?
            }
        };
        let mut last = last_verdict(journal.events(&session.id)?);
        collie_session::Thread::mask(&host, &session, &mut last);
        let (receipt, explanation) =
            last.ok_or_else(|| anyhow!("the session {} has no verdict yet.", session.id))?;
        let Receipt { verdict, cause, reason, claims, hunks, check, .. } = &receipt;
        if self.json {
            show::json(&json!({
                "session": session.id, "verdict": verdict, "cause": cause, "reason": reason, "claims": claims,
                "hunks": hunks, "check": check, "explanation": explanation,
            }));
            return Ok(Exit::Success);
        }
        if cause.is_none() {
            show::note("an earlier Collie gave this verdict, and kept only its reason");
        }
        show::explanation(&explanation, hunks, claims);
        outcome(*verdict, reason, &[], &[], None).iter().for_each(|line| show::out(line));
        Ok(Exit::Success)
    }
}

/// The last run that changed something, or failing that the last of all. A question after it is passed over.
fn last_verdict(events: Vec<EventKind>) -> Option<(Receipt, Explanation)> {
    let (mut explanation, mut last) = (Explanation::default(), None::<(Receipt, Explanation)>);
    let is_idle = |receipt: &Receipt| receipt.verdict == Verdict::Unchanged;
    for event in events {
        match event {
            EventKind::Evidence(found) => explanation = *found,
            EventKind::Receipt(receipt) => {
                let its_own = std::mem::take(&mut explanation);
                if !is_idle(&receipt) || last.as_ref().is_none_or(|(earlier, _)| is_idle(earlier)) {
                    last = Some((*receipt, its_own));
                }
            }
            _ => {}
        }
    }
    last
}
