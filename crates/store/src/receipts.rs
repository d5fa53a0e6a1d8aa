//! Every run's receipt, across sessions.

use collie_protocol::{Event, EventKind, Receipt};

use crate::{Journal, StoreError};

impl Journal {
    /// Of the sessions last used since `since_ms`, each with that time, the earliest first. A fork's copies of
    /// its original's receipts are left out.
    pub fn receipts(&self, since_ms: i64) -> Result<Vec<(i64, Receipt)>, StoreError> {
        let sql = "SELECT updated_ms, body FROM sessions JOIN entries ON session = sessions.id
                       WHERE updated_ms >= ?1 AND kind = 'receipt'
                           AND body ->> 'session' = sessions.id
                       ORDER BY used, entries.id";
        let receipts =
            self.rows(sql, [since_ms], |row| match serde_json::from_str(&row.get::<_, String>(1)?)? {
                Event { kind: EventKind::Receipt(receipt), .. } => Ok(Some((row.get(0)?, *receipt))),
                _ => Ok(None),
            })?;
        Ok(receipts.into_iter().flatten().collect())
    }
}
