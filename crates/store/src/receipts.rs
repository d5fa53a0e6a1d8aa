//! Every run's receipt, across sessions.

use collie_protocol::{Event, EventKind, Receipt};

use crate::{Journal, StoreError};

impl Journal {
    /// Of the sessions last used since `since_ms`, each with that time, the earliest first. A fork's copies of
    /// its original's receipts are left out.
    pub fn receipts(&self, since_ms: i64) -> Result<Vec<(i64, Receipt)>, StoreError> {
        self.with(|db| {
            let sql = "SELECT updated_ms, body FROM sessions JOIN entries ON session = sessions.id
                       WHERE updated_ms >= ?1 AND kind = 'receipt'
                           AND body ->> 'session' = sessions.id
                       ORDER BY used, entries.id";
            let (mut query, mut receipts) = (db.prepare(sql)?, Vec::new());
            for row in query.query_map([since_ms], |row| Ok((row.get(0)?, row.get::<_, String>(1)?)))? {
                let (at_ms, body) = row?;
                if let Event { kind: EventKind::Receipt(receipt), .. } = serde_json::from_str(&body)? {
                    receipts.push((at_ms, *receipt));
                }
            }
            Ok(receipts)
        })
    }
}
