//! Decides a verdict from evidence, and words it. Nothing here reads a file or starts a process.
//!
//! The gate fills an [`Evidence`] by asking [`wanted`] what to observe next, until nothing more is wanted.
//! [`decide`] then gives the verdict. Both read the same claims, so a run is made only if the verdict needs
//! it, and no verdict rests on a run that was not made.

mod claims;
mod compare;
mod decide;
mod evidence;
mod names;
mod reason;
mod run;
mod word;

pub use compare::mended_tests;
pub use decide::{Decision, decide, wanted};
pub use evidence::{
    ChangeFacts, CheckEvidence, Evidence, OtherCopy, Rename, Role, Sides, Sign, SpecialCase, TestEdits, Want,
    Wanted,
};
pub use reason::{Ending, Reason};
pub use run::{Run, Status, Step, StepTests};
