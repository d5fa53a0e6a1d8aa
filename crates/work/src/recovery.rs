//! Calls whose outcome nobody knows, in any run. Nothing here runs a tool.

use collie_protocol::text::one_line;
use collie_store::Doubt;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use strum::{Display, EnumString};

use crate::error::refuse;
use crate::lease::writes_outside;
use crate::record::Record;
use crate::spec::matches_any;
use crate::state::Event;
use crate::{Action, ActionState, Result, State, Work};

const UNKNOWN: &str =
    "ERROR: outcome unknown. Collie stopped during this call. Look at the files before you repeat it.";

/// What a person found out about a call.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Display, EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Resolution {
    Completed,
    NotFired,
    Cancel,
}

#[derive(Debug, Clone, Serialize)]
pub struct Uncertain {
    pub session: String,
    pub call_id: String,
    pub tool: String,
    pub args: Value,
    pub risk: String,
    /// The mission, job or automation run that the session belongs to.
    pub item: Option<String>,
}

impl Work {
    /// Every call that a dead run left without a result.
    pub fn uncertain(&self) -> Result<Vec<Uncertain>> {
        self.sweep()?;
        self.uncertain_as_stored()
    }

    /// As [`Self::uncertain`], without first settling what needs no person. It changes nothing.
    pub fn uncertain_as_stored(&self) -> Result<Vec<Uncertain>> {
        let journal = self.journal()?;
        let mut found = Vec::new();
        for Doubt { session, call_id, tool, args, risk, .. } in journal.doubts()? {
            let item = self.read(|db| db.owner_of(&session))?.map(|record| record.id);
            found.push(Uncertain { session, call_id, tool, args, risk, item });
        }
        // After a power cut, the ledger may know of an action that the journal has forgotten.
        for action in self.read(|db| db.latest_actions(ActionState::Executing, u32::MAX))? {
            let session = self
                .read(|db| db.record(&action.item))
                .ok()
                .and_then(|record| record.session)
                .unwrap_or_default();
            let is_listed = found.iter().any(|it| it.session == session && it.call_id == action.call_id);
            if !is_listed && !journal.is_live(&session) {
                let Action { call_id, tool, args, item, .. } = action;
                let (risk, item) = ("external".into(), Some(item));
                found.push(Uncertain { session, call_id, tool, args, risk, item });
            }
        }
        Ok(found)
    }

    /// Records what a person found out about the uncertain calls of `session`, or about the one named `call_id`.
    pub fn reconcile(
        &self,
        session: &str,
        call_id: Option<&str>,
        resolution: Resolution,
        note: &str,
    ) -> Result<Vec<Uncertain>> {
        let id = self.journal()?.find(session)?.id;
        let mut calls = self.uncertain()?;
        calls.retain(|call| call.session == id && call_id.is_none_or(|wanted| call.call_id == wanted));
        let session = self.journal()?.resume(&id)?;
        let owner = self.read(|db| db.owner_of(&id))?;
        let is_held = owner.as_ref().is_some_and(|record| record.state == State::RecoveryRequired);
        if calls.is_empty() && (call_id.is_some() || !is_held) {
            return refuse(format!("session {id} has no such uncertain call. See `collie recovery ls`."));
        }
        let finding = match resolution {
            Resolution::Completed => {
                "Collie stopped during this call. The user found that it took effect. Do not repeat it."
            }
            Resolution::NotFired => {
                "ERROR: Collie stopped during this call. The user found that it did not take effect."
            }
            Resolution::Cancel => {
                "ERROR: outcome unknown. Collie stopped during this call, and the user closed the run."
            }
        };
        let note = self.host.secrets().redacted(note).into_owned();
        let finding = format!("{finding} {note}").trim_end().to_owned();
        let is_chosen = |id: &str| calls.iter().any(|call| call.call_id == id);

        // The ledger goes first. If this stops half way, the journal still has its doubt, and it can be run again.
        if let Some(record) = &owner {
            self.write_durably(|db| {
                let executing = db.actions_of(&record.id, ActionState::Executing)?;
                for action in executing.iter().filter(|action| is_chosen(&action.call_id)) {
                    if resolution == Resolution::NotFired {
                        db.mark_action(action, ActionState::Refused, "it was found not to have fired")?;
                    } else {
                        db.finish_action(action, resolution == Resolution::Completed, &finding)?;
                    }
                }
                db.log(&record.id, "reconciled", &format!("{resolution} {note}"))?;
                db.revoke_actions(&record.id, "it was held from before a crash")?;
                match db.record(&record.id)? {
                    record if resolution == Resolution::Cancel && !record.state.is_final() => {
                        db.apply(&record, Event::Cancel, "You closed it after a crash.")
                    }
                    _ => Ok(()),
                }
            })?;
        }
        for doubt in self.journal()?.doubts_of(&id)?.iter().filter(|doubt| is_chosen(&doubt.call_id)) {
            session.settle(doubt, &finding, resolution != Resolution::Completed)?;
        }
        drop(session);
        if let Some(record) = owner
            && self.examine(&record)?.is_none()
        {
            self.write(|db| {
                let is_held = db.record(&record.id)?.state == State::RecoveryRequired;
                if is_held { db.go_on(&record.id, Event::Reconcile) } else { Ok(()) }
            })?;
        }
        Ok(calls)
    }

    /// Settles the doubts of `record` that the ledger can answer, and says what is left for a person, if anything is.
    /// Fails if a call is unfinished because its run is still alive.
    pub(crate) fn examine(&self, record: &Record) -> Result<Option<String>> {
        let Some(id) = &record.session else { return Ok(None) };
        let journal = self.journal()?;
        let session =
            if journal.doubts_of(id)?.is_empty() { None } else { Some(self.journal()?.resume(id)?) };
        let mut actions = self.read(|db| db.actions_under(record))?;
        actions.retain(|action| action.item == record.id);
        let mut left = Vec::new();
        for (doubt, session) in journal.doubts_of(id)?.into_iter().zip(session.iter().cycle()) {
            match actions.iter().rfind(|action| action.call_id == doubt.call_id && action.tool == doubt.tool)
            {
                Some(Action { state: ActionState::Executing, .. }) => {}
                Some(Action { state: ActionState::Executed, output, ok, .. }) => {
                    session.settle(&doubt, output.as_deref().unwrap_or_default(), *ok != Some(true))?;
                }
                Some(_) => {
                    session.settle(&doubt, "ERROR: not run. Collie stopped before it took effect.", true)?
                }
                // An edit can be looked at, judged and undone.
                None if doubt.risk == "write_local" && !writes_outside(record) => {
                    session.settle(&doubt, UNKNOWN, true)?
                }
                None if doubt.risk == "external"
                    && record
                        .spec
                        .as_ref()
                        .is_ok_and(|spec| matches_any(&spec.authority.repeatable, &doubt.tool)) =>
                {
                    session.settle(&doubt, "ERROR: no answer came. It is safe to repeat this call.", true)?;
                }
                None => left.push(one_line(&format!("{} {}", doubt.tool, doubt.args), 200)),
            }
        }
        left.extend(
            actions.iter().filter(|action| action.state == ActionState::Executing).map(Action::describe),
        );
        Ok((!left.is_empty()).then(|| {
            format!("It stopped inside {}, which may or may not have taken effect.", left.join(" and "))
        }))
    }
}
