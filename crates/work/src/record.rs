//! One piece of work as it is stored: a mission, a specialist, a job or one run of an automation.

use collie_protocol::{Money, Receipt};
use serde::Serialize;
use strum::{Display, EnumString};

use crate::spec::Spec;
use crate::{Result, State, WorkError};

/// The time to wake at, for work that something other than the clock will wake.
pub(crate) const NEVER: i64 = i64::MAX;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Display, EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    Mission,
    Specialist,
    Job,
    Automation,
}

impl Kind {
    /// A mission or a job that cannot go on asks its user. The other kinds fail, and whoever started them is told.
    pub(crate) fn asks_when_stuck(self) -> bool {
        matches!(self, Self::Mission | Self::Job)
    }
}

/// `store/migrations/1.sql` explains the fields.
#[derive(Debug, Clone)]
pub(crate) struct Record {
    pub id: String,
    pub kind: Kind,
    pub root: String,
    pub automation: Option<String>,
    pub goal: String,
    /// The error says why it cannot be read.
    pub spec: std::result::Result<Spec, String>,
    pub workspace: String,
    pub state: State,
    pub receipt: Option<Receipt>,
    pub reason: String,
    pub question: Option<String>,
    pub answer: String,
    pub session: Option<String>,
    pub token: i64,
    pub lease_ms: i64,
    pub wake_ms: i64,
    pub strikes: i64,
    pub steps: i64,
    pub calls: i64,
    pub tokens: i64,
    pub cost: Money,
    pub unpriced: bool,
    pub active_ms: i64,
    pub created_ms: i64,
    pub updated_ms: i64,
}

pub(crate) struct NewRecord<'a> {
    pub id: &'a str,
    pub kind: Kind,
    pub root: &'a str,
    pub goal: &'a str,
    pub spec: &'a Spec,
    pub workspace: &'a std::path::Path,
}

impl Record {
    pub fn spec(&self) -> Result<&Spec> {
        self.spec.as_ref().map_err(|fault| WorkError::Refused(fault.clone()))
    }

    /// Whether this is a job that makes one call, with no model.
    pub fn is_one_call(&self) -> bool {
        self.spec.as_ref().is_ok_and(|spec| spec.call.is_some())
    }
}

pub(crate) fn new_id(kind: Kind) -> Result<String> {
    Ok(format!("{kind:.1}-{}", collie_host::random_hex(6)?))
}
