//! The table `automations`. A row's revision goes up with each change, so two ticks cannot act on one reading.

use rusqlite::{Params, params};
use serde_json::Value;

use super::{Db, maybe_text, text};
use crate::automation::{Automation, trigger_name};
use crate::{Result, WorkError};

impl Db<'_> {
    fn automations_where(&self, clauses: &str, params: impl Params) -> Result<Vec<Automation>> {
        self.rows(&format!("SELECT * FROM automations WHERE {clauses}"), params, |row| {
            let definition: Value = serde_json::from_str(&text(row, "spec")?).unwrap_or_default();
            Ok(Automation {
                id: text(row, "id")?,
                enabled: row.get("enabled")?,
                trigger: trigger_name(&definition),
                next_ms: row.get("next_ms")?,
                fault: maybe_text(row, "fault")?,
                note: text(row, "note")?,
                definition,
                runs: Vec::new(),
                seen: maybe_text(row, "seen")?,
                revision: row.get("revision")?,
            })
        })
    }

    pub fn automations(&self) -> Result<Vec<Automation>> {
        self.automations_where("TRUE ORDER BY id", [])
    }

    pub fn automation(&self, id: &str) -> Result<Automation> {
        let unknown =
            || WorkError::Unknown(format!("there is no automation `{id}`. See `collie automations list`."));
        self.automations_where("id = ?1", [id])?.pop().ok_or_else(unknown)
    }

    /// Adds an automation or replaces its definition, and clears its fault and its note.
    pub fn put_automation(&self, id: &str, definition: &Value, enabled: bool) -> Result<Automation> {
        let sql = "INSERT INTO automations (id, spec, enabled) VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE
                   SET spec = ?2, enabled = ?3, fault = NULL, note = '', revision = revision + 1";
        self.run(sql, params![id, definition.to_string(), enabled])?;
        self.automation(id)
    }

    /// Saves how its trigger stands. False, and nothing is saved, if the row has changed since it was read.
    pub fn save_trigger(&self, automation: &Automation) -> Result<bool> {
        let Automation { id, revision, next_ms, seen, note, fault, .. } = automation;
        let sql =
            "UPDATE automations SET next_ms = ?3, seen = ?4, note = ?5, fault = ?6, revision = revision + 1
                   WHERE id = ?1 AND revision = ?2";
        Ok(self.run(sql, params![id, revision, next_ms, seen, note, fault])? == 1)
    }

    pub fn delete_automation(&self, automation: &Automation) -> Result<()> {
        self.run("DELETE FROM automations WHERE id = ?1", [&automation.id]).map(drop)
    }
}
