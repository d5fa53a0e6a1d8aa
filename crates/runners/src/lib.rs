//! Other agents as Collie's workers: Codex, Claude Code and Pi.
//!
//! [`Machine::admit`] finds out whether a worker can run here, and [`External`] then drives it. The
//! process, its frames, the journal and the budget are handled once, in `worker`, `pipe` and `turn`; each
//! program's own protocol is a `Dialect`.

mod agent_sdk;
mod claude;
mod codex;
pub mod compat;
mod edits;
mod environment;
#[cfg(all(unix, any(test, fuzzing)))]
pub mod fuzz;
mod kind;
mod machine;
mod memory;
mod pi;
mod pipe;
mod probe;
mod recap;
mod sdk;
mod setup;
mod turn;
mod worker;

pub use agent_sdk::{AGENT_SDK, AgentSdk};
pub use environment::allowed_environment;
pub use kind::Kind;
pub use machine::{Admitted, Machine, Unavailable};
pub use probe::Probe;
pub use sdk::install;
pub use setup::{Pricing, Setup};
pub use worker::External;
