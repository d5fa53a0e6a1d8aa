//! External workers: fakes for what goes wrong, and the real programs for everything else.

mod agent_sdk;
mod choice;
mod codex_config;
mod faults;
mod real;
pub mod rig;
