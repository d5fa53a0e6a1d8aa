//! What comes in from outside while a command runs: piped input, answers and signals.

mod opener;
mod prompt;
mod signals;
mod stdin;

pub use opener::open_in_browser;
pub use prompt::{Prompt, confirm, is_attended};
pub use signals::{Stopped, block_on, unless_stopped, until_stopped};
pub use stdin::read_task;
