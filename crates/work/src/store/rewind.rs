//! Mends what was stamped by a clock that has since gone back, so that no wait lasts longer than was meant.

use rusqlite::params;

use crate::clock::{DAY, MINUTE};
use crate::lease::LEASE;
use crate::record::NEVER;
use crate::{Result, Work};

/// A smaller step back is only the clock being adjusted.
const SLACK: i64 = MINUTE;

impl Work {
    pub(crate) fn follow_the_clock_back(&self) -> Result<()> {
        // A job's first wait is for the moment that the user named, which has not moved.
        let wait = format!(
            "wake_ms = iif(wake_ms IN (0, {NEVER}) OR (kind = 'job' AND token = 0 AND state = 'waiting'),
                           wake_ms, wake_ms - (updated_ms - ?1)), updated_ms = ?1"
        );
        let is_waiting = "state IN ('queued', 'waiting', 'needs_you', 'paused')";
        // Each is a table, the rows that are ahead of the time in ?1, and how to bring them back.
        let mends = [
            ("items", format!("{is_waiting} AND updated_ms > ?1 + {SLACK}"), wait),
            (
                "items",
                format!("state IN ('running', 'pausing') AND lease_ms > ?1 + {LEASE} + {SLACK}"),
                format!("lease_ms = ?1 + {LEASE}"),
            ),
            (
                "heartbeats",
                format!("at_ms > ?1 + {SLACK}"),
                "until_ms = until_ms - (at_ms - ?1), at_ms = ?1".into(),
            ),
            ("outbox", format!("state = 'pending' AND next_ms > ?1 + {DAY}"), "next_ms = ?1".into()),
            // These count against limits for an hour and for a day.
            ("actions", format!("state = 'executed' AND fired_ms > ?1 + {DAY}"), "fired_ms = ?1".into()),
            ("items", format!("kind = 'automation' AND created_ms > ?1 + {DAY}"), "created_ms = ?1".into()),
        ];
        for (table, is_ahead, change) in mends {
            let count = format!("SELECT count(*) FROM {table} WHERE {is_ahead}");
            if self.read(|db| db.number(&count, params![db.now]))? > 0 {
                self.write(|db| {
                    db.run(&format!("UPDATE {table} SET {change} WHERE {is_ahead}"), params![db.now])
                })?;
            }
        }
        Ok(())
    }
}
