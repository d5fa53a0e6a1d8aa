//! The back end of a system with no sandbox. It has no values, so no command can be said to be confined.

use std::ffi::OsString;
use std::io;
use std::process::Command;

use crate::{Reach, SandboxError};

#[derive(Debug)]
pub(crate) enum Backend {}

impl Backend {
    pub const NAME: &str = "none";

    pub fn prepare(_: &Reach) -> Result<Option<Self>, SandboxError> {
        Ok(None)
    }

    pub fn env(&self) -> Vec<(OsString, OsString)> {
        match *self {}
    }

    pub fn caveat(&self) -> Option<String> {
        match *self {}
    }

    pub fn launcher(&self) -> Vec<OsString> {
        match *self {}
    }

    pub fn apply(&self, _: &mut Command) -> io::Result<()> {
        match *self {}
    }
}
