//! `drafts.json`: the reply drafts of the last days. Each is written down as it is made, since a build can be
//! interrupted, and since a draft that is left unsent is still waiting the next morning.

use collie_host::{FileError, JsonFile};
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use crate::{Kind, ReplyDraft, Report, SavedReports, Signal};

/// Further back than any mail that is read.
const DAYS_KEPT: i64 = 3;

pub(crate) struct RecentDrafts {
    file: JsonFile,
    today: String,
    pub drafts: Vec<ReplyDraft>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Kept {
    drafts: Vec<ReplyDraft>,
}

impl RecentDrafts {
    pub fn open(saved: &SavedReports, today: Date, earlier: Option<&Report>) -> Result<Self, FileError> {
        let file = JsonFile { path: saved.path("drafts") };
        let Kept { mut drafts } = file.read()?;
        for draft in earlier.iter().flat_map(|report| &report.drafts) {
            if drafts.iter().all(|kept| kept.draft_id != draft.draft_id) {
                drafts.push(ReplyDraft {
                    date: draft.date.clone().or(Some(today.to_string())),
                    ..draft.clone()
                });
            }
        }
        let oldest = today.saturating_sub(jiff::SignedDuration::from_hours(24 * DAYS_KEPT)).to_string();
        drafts.retain(|draft| draft.date.as_ref().is_some_and(|date| *date >= oldest));
        Ok(Self { file, today: today.to_string(), drafts })
    }

    pub fn is_todays(&self, draft: &ReplyDraft) -> bool {
        draft.date.as_ref() == Some(&self.today)
    }

    pub fn add(&mut self, draft: ReplyDraft) -> Result<(), FileError> {
        self.drafts.push(ReplyDraft { date: Some(self.today.clone()), ..draft });
        self.file.replace(Kept { drafts: self.drafts.clone() }).map(drop)
    }

    /// Today's, and the older ones that still wait to be sent.
    pub fn for_report(&self, signals: &[Signal]) -> Vec<ReplyDraft> {
        let waits = |draft: &ReplyDraft| {
            signals.iter().any(|it| it.kind == Kind::Ready && it.evidence == draft.thread_id)
        };
        self.drafts.iter().filter(|draft| self.is_todays(draft) || waits(draft)).cloned().collect()
    }
}
