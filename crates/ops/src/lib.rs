//! Keeping Collie running, and finding out why it is not: autostart, the supervisor, `doctor`, `clean` and fault
//! injection.

pub mod autostart;
pub mod clean;
pub mod doctor;
pub mod resilience;
pub mod supervisor;
