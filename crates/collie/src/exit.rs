//! Exit codes. Scripts rely on them.

use std::process::ExitCode;

use collie_protocol::{Receipt, Stop, Verdict};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Success = 0,
    /// The work was not shown to be right.
    NotProven = 1,
    Usage = 2,
    Limit = 3,
    Provider = 4,
    Cancelled = 130,
}

/// What a command asks of a verdict before it exits 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Demand {
    NoHarm,
    NamedCheckPasses,
    Proof,
}

impl Demand {
    /// A named check sets the demand. With none, it is `otherwise`.
    pub fn of(named_check: Option<&str>, otherwise: Self) -> Self {
        collie_runtime::ProjectCheck::command_in(named_check).map_or(otherwise, |_| Self::NamedCheckPasses)
    }

    pub fn is_met_by(self, verdict: Verdict) -> bool {
        match self {
            Self::NoHarm => !matches!(verdict, Verdict::Failed | Verdict::Suspect),
            Self::NamedCheckPasses => verdict.satisfies_a_named_check(),
            Self::Proof => verdict == Verdict::Verified,
        }
    }
}

impl Exit {
    pub fn of(receipt: &Receipt, demand: Demand) -> Self {
        match receipt.stop {
            Stop::Cancelled | Stop::Suspended => Self::Cancelled,
            Stop::Error => Self::Provider,
            Stop::Budget | Stop::MaxTurns | Stop::Stuck => Self::Limit,
            Stop::Blocked => Self::NotProven,
            Stop::Done => Self::unless(!demand.is_met_by(receipt.verdict)),
        }
    }

    /// Success, unless `failed`.
    pub fn unless(failed: bool) -> Self {
        if failed { Self::NotProven } else { Self::Success }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
