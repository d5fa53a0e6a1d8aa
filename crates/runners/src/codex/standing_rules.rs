//! The commands that the user has told Codex always to allow. Its app server runs those without asking
//! Collie, and has no switch to ignore them.

use std::fs;
use std::path::PathBuf;

use collie_host::disk::paths_in;

use crate::kind::Vendor;
use crate::{Admitted, Kind};

const SYSTEM_FOLDER: &str = "/etc/codex";

impl Admitted {
    /// A file of rules under which this worker would skip a question. The rules are a program, so any file
    /// with something in it counts.
    pub fn standing_rules(&self) -> Option<PathBuf> {
        if self.kind != Kind::CodexAppServer {
            return None;
        }
        let folders = [self.machine.folder_of(Vendor::Codex), SYSTEM_FOLDER.into()];
        folders.into_iter().flat_map(|folder| paths_in(&folder.join("rules"))).find(|path| {
            path.extension().is_some_and(|ending| ending == "rules")
                && fs::metadata(path).is_ok_and(|file| file.len() > 0)
        })
    }

    /// Whether Collie's policy hears of every command before it runs.
    pub(crate) fn always_asks(&self) -> bool {
        self.kind.can_ask() && self.standing_rules().is_none()
    }
}
