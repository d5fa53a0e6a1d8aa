//! A stored session, as it may be shown or exported.

use collie_protocol::ToolCall;
use collie_store::{Entry, Journal, SessionInfo, StoreError};

use crate::Host;

pub struct Transcript {
    pub session: SessionInfo,
    pub entries: Vec<Entry>,
    pub in_flight: Vec<ToolCall>,
}

impl Transcript {
    /// It is masked again, because a value may have become a secret since it was stored, and an earlier Collie
    /// masked only its own keys.
    pub fn read(host: &Host, journal: &Journal, id: &str) -> Result<Self, StoreError> {
        let mut session = journal.find(id)?;
        let (mut entries, mut in_flight) =
            (journal.entries(&session.id)?, journal.calls_in_flight(&session.id)?);
        let secrets = host.secrets_in(session.workspace.as_ref());
        secrets.refresh().redact(&mut session.title);
        session.goal.iter_mut().for_each(|goal| secrets.redact(goal));
        entries.iter_mut().for_each(|entry| secrets.redact_all(entry));
        secrets.redact_all(&mut in_flight);
        Ok(Self { session, entries, in_flight })
    }
}
