//! Calls whose outcome nobody knows, in any run. Nothing here runs a tool.

use collie_protocol::text::one_line;
use collie_store::Doubt;
use serde::Serialize;
use serde_json::Value;

use crate::error::refuse;
use crate::item::Item;
use crate::lease::writes_outside;
use crate::names::named;
use crate::spec::matches_any;
use crate::{Action, ActionState, Result, State, Work};

const UNKNOWN: &str =
    "ERROR: outcome unknown. Collie stopped during this call. Look at the files before you repeat it.";

named! {
    /// What a person found.
    Resolution {
        Completed = "completed",
        NotFired = "not_fired",
        Cancel = "cancel",
    }
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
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
            let item = self.owner_of(&session)?.map(|item| item.id);
            found.push(Uncertain { session, call_id, tool, args, risk, item });
        }
        // After a power cut, the ledger may know of an action that the journal has forgotten.
        for action in self.read(|db| db.actions("state = 'executing'", []))? {
            let session =
                self.read(|db| db.item(&action.item)).ok().and_then(|item| item.session).unwrap_or_default();
            let is_listed = found.iter().any(|it| it.session == session && it.call_id == action.call_id);
            if !is_listed && !journal.is_live(&session) {
                let Action { call_id, tool, args, item, .. } = action;
                found.push(Uncertain {
                    session,
                    call_id,
                    tool,
                    args,
                    risk: "external".into(),
                    item: Some(item),
                });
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
        let owner = self.owner_of(&id)?;
        let is_held = owner.as_ref().is_some_and(|item| item.state == State::RecoveryRequired);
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
        if let Some(item) = &owner {
            self.write_durably(|db| {
                for action in db
                    .actions_of(&item.id, ActionState::Executing)?
                    .iter()
                    .filter(|it| is_chosen(&it.call_id))
                {
                    match resolution {
                        Resolution::NotFired => db.mark_action(
                            &action.nonce,
                            ActionState::Refused,
                            "it was found not to have fired",
                        )?,
                        _ => db.finish_action(action, resolution == Resolution::Completed, &finding)?,
                    }
                }
                db.log(&item.id, "reconciled", &format!("{resolution} {note}"))?;
                db.revoke_actions(&item.id, "it was held from before a crash")?;
                match db.item(&item.id)? {
                    item if resolution == Resolution::Cancel && !item.state.is_final() => {
                        db.enter(&item, State::Cancelled, "You closed it after a crash.")
                    }
                    _ => Ok(()),
                }
            })?;
        }
        for doubt in self.journal()?.doubts_of(&id)?.iter().filter(|doubt| is_chosen(&doubt.call_id)) {
            session.settle(doubt, &finding, resolution != Resolution::Completed)?;
        }
        drop(session);
        if let Some(item) = owner
            && self.examine(&item)?.is_none()
        {
            self.write(|db| {
                if db.item(&item.id)?.state == State::RecoveryRequired { db.settle(&item.id) } else { Ok(()) }
            })?;
        }
        Ok(calls)
    }

    /// Settles the doubts of `item` that the ledger can answer, and says what is left for a person, if anything is.
    /// Fails if a call is unfinished because its run is still alive.
    pub(crate) fn examine(&self, item: &Item) -> Result<Option<String>> {
        let Some(id) = &item.session else { return Ok(None) };
        let journal = self.journal()?;
        let session =
            if journal.doubts_of(id)?.is_empty() { None } else { Some(self.journal()?.resume(id)?) };
        let actions = self.read(|db| db.actions("item = ?1 ORDER BY rowid DESC", [&item.id]))?;
        let mut left = Vec::new();
        for (doubt, session) in journal.doubts_of(id)?.into_iter().zip(session.iter().cycle()) {
            match actions.iter().find(|action| action.call_id == doubt.call_id && action.tool == doubt.tool) {
                Some(Action { state: ActionState::Executing, .. }) => {}
                Some(Action { state: ActionState::Executed, output, ok, .. }) => {
                    session.settle(&doubt, output.as_deref().unwrap_or_default(), *ok != Some(true))?;
                }
                Some(_) => {
                    session.settle(&doubt, "ERROR: not run. Collie stopped before it took effect.", true)?
                }
                // An edit can be looked at, judged and undone.
                None if doubt.risk == "write_local" && !writes_outside(item) => {
                    session.settle(&doubt, UNKNOWN, true)?
                }
                None if doubt.risk == "external"
                    && item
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

    fn owner_of(&self, session: &str) -> Result<Option<Item>> {
        // An automation's runs can share a session. A doubt belongs to the one that it stopped.
        let latest =
            "session = ?1 ORDER BY state = 'recovery_required' DESC, token > 0 DESC, rowid DESC LIMIT 1";
        Ok(self.read(|db| db.items(latest, [session]))?.pop())
    }
}
