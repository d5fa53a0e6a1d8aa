//! Keeping Collie running, and finding out why it is not: autostart, the supervisor, `doctor` and fault injection.

pub mod autostart;
