//! This computer, as Collie sees it: its own folders, the user's settings and secrets, and child
//! processes that never outlive their owner. What differs between Unix and Windows is kept here, in files
//! named for each.

pub mod disk;
mod environment;
mod files;
pub mod input;
mod json_file;
mod jsonc;
pub mod output;
mod paths;
pub mod pipe;
pub mod process;
mod random;
mod secrets;
pub mod settings;
pub mod signal;
pub mod terminal;
#[cfg(windows)]
mod win32;

pub use disk::{RealPath, create_private_dir};
pub use environment::Environment;
pub use files::{decode_lossy, decode_text, write_private};
pub use json_file::{FileError, JsonFile, json_number, versioned_object};
pub use jsonc::json_object;
pub use paths::{Paths, this_program};
pub use process::{Child, Dialect, Ending, Finished, Job, JobOutput, Launch, Processes, Script, Shell};
pub use random::random_hex;
pub use secrets::{KnownSecrets, Secrets};
pub use settings::Settings;
