//! This computer, as Collie sees it: its own folders, the user's settings and secrets, and child
//! processes that never outlive their owner.

mod environment;
mod files;
mod json_file;
mod paths;
mod process;
mod secrets;
pub mod settings;

pub use environment::Environment;
pub use files::{create_private_dir, decode_text, write_private};
pub use json_file::{FileError, JsonFile, json_number, json_object, versioned_object};
pub use paths::{Paths, this_program};
pub use process::{Child, Ending, Finished, Job, JobOutput, Launch, Processes, Script, Shell};
pub use secrets::Secrets;
pub use settings::Settings;
