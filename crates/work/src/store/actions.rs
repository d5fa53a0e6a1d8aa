//! The table `actions`, which is the ledger of irreversible calls.

use collie_protocol::text::abridge;
use collie_protocol::{Effect, ToolCall};
use rusqlite::{Params, params};

use super::{Db, maybe_text, text};
use crate::action::{digest, target};
use crate::record::Record;
use crate::{Action, ActionState, Result};

impl Db<'_> {
    fn actions(&self, clauses: &str, params: impl Params) -> Result<Vec<Action>> {
        self.rows(&format!("SELECT * FROM actions WHERE {clauses}"), params, |row| {
            Ok(Action {
                nonce: text(row, "nonce")?,
                item: text(row, "item")?,
                tool: text(row, "tool")?,
                // Damaged arguments no longer match the digest, so they are never run.
                args: serde_json::from_str(&text(row, "args")?).unwrap_or_default(),
                target: text(row, "target")?,
                state: text(row, "state")?.parse().unwrap_or(ActionState::Executing),
                reason: text(row, "reason")?,
                output: maybe_text(row, "output")?,
                ok: row.get("ok")?,
                created_ms: row.get("created_ms")?,
                fired_ms: row.get("fired_ms")?,
                digest: text(row, "digest")?,
                call_id: text(row, "call_id")?,
                starts_a_server: row.get("starts_a_server")?,
            })
        })
    }

    /// The oldest first.
    pub fn actions_of(&self, id: &str, state: ActionState) -> Result<Vec<Action>> {
        self.actions("item = ?1 AND state = ?2 ORDER BY rowid", [id, &state.to_string()])
    }

    /// The work's own and, for a mission, its specialists'. The oldest first.
    pub fn actions_under(&self, record: &Record) -> Result<Vec<Action>> {
        self.actions("root = ?1 AND ?2 IN (item, root) ORDER BY rowid", [&record.root, &record.id])
    }

    /// Those that do the same as this call, in a whole mission. The oldest first.
    pub fn actions_like(&self, root: &str, call: &ToolCall, effect: &Effect) -> Result<Vec<Action>> {
        self.actions("root = ?1 AND digest = ?2 ORDER BY rowid", [root, &digest(call, effect)])
    }

    /// Of all work, the one that started last first.
    pub fn latest_actions(&self, state: ActionState, limit: u32) -> Result<Vec<Action>> {
        self.actions("state = ?1 ORDER BY fired_ms DESC LIMIT ?2", params![state.to_string(), limit])
    }

    pub fn action_of_call(&self, id: &str, call: &ToolCall, state: ActionState) -> Result<Option<Action>> {
        Ok(self.actions_of(id, state)?.into_iter().rfind(|action| action.call_id == call.id))
    }

    /// The newest that waits for the user, narrowed to some work and its specialists, or to a nonce.
    pub fn pending_action(&self, id: Option<&str>, nonce: Option<&str>) -> Result<Option<Action>> {
        let wanted = "state = 'pending' AND (?1 IS NULL OR ?1 IN (item, root)) AND (?2 IS NULL OR nonce = ?2)
                      ORDER BY rowid DESC LIMIT 1";
        Ok(self.actions(wanted, [id, nonce])?.pop())
    }

    /// When each of a mission's actions was taken, the latest first.
    pub fn times_fired(&self, root: &str) -> Result<Vec<i64>> {
        let sql =
            "SELECT fired_ms FROM actions WHERE root = ?1 AND fired_ms IS NOT NULL AND state != 'refused'
                   ORDER BY fired_ms DESC";
        self.rows(sql, [root], |row| row.get(0))
    }

    /// With a reason to ask, the action waits for the user. Without one it is approved.
    pub fn add_action(
        &self,
        record: &Record,
        call: &ToolCall,
        effect: &Effect,
        starts_a_server: bool,
        ask: Option<&str>,
    ) -> Result<()> {
        let state = if ask.is_some() { ActionState::Pending } else { ActionState::Approved }.to_string();
        let sql = "INSERT INTO actions
                   (nonce, item, root, call_id, tool, args, target, digest, state, reason, created_ms, starts_a_server)
                   VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12)";
        let (nonce, args, target) = (collie_host::random_hex(8)?, call.args.to_string(), target(effect));
        let (digest, reason) = (digest(call, effect), ask.unwrap_or_default());
        let values = params![
            nonce,
            record.id,
            record.root,
            call.id,
            call.name,
            args,
            target,
            digest,
            state,
            reason,
            self.now,
            starts_a_server
        ];
        self.run(sql, values).map(drop)
    }

    pub fn mark_action(&self, action: &Action, state: ActionState, reason: &str) -> Result<()> {
        let sql = "UPDATE actions SET state = ?2, reason = ?3 WHERE nonce = ?1";
        self.run(sql, [&action.nonce, &state.to_string(), reason]).map(drop)
    }

    /// Records that `call` is the one that carries the action out.
    pub fn assign_call(&self, action: &Action, call: &ToolCall) -> Result<()> {
        self.run("UPDATE actions SET call_id = ?2 WHERE nonce = ?1", [&action.nonce, &call.id]).map(drop)
    }

    /// Marks an approved action as executing. False if it is no longer approved.
    pub fn start_action(&self, action: &Action) -> Result<bool> {
        let sql =
            "UPDATE actions SET state = 'executing', fired_ms = ?2 WHERE nonce = ?1 AND state = 'approved'";
        Ok(self.run(sql, params![action.nonce, self.now])? == 1)
    }

    pub fn finish_action(&self, action: &Action, ok: bool, output: &str) -> Result<()> {
        let sql = "UPDATE actions SET state = 'executed', ok = ?2, output = ?3 WHERE nonce = ?1";
        self.run(sql, params![action.nonce, ok, abridge(output, 8000)])?;
        self.log(&action.item, "action", &action.describe())
    }

    /// Refuses every action of this work that has not started.
    pub fn revoke_actions(&self, id: &str, why: &str) -> Result<()> {
        let sql = "UPDATE actions SET state = 'refused', reason = ?2
                   WHERE item = ?1 AND state IN ('pending', 'approved')";
        self.run(sql, [id, why]).map(drop)
    }
}
