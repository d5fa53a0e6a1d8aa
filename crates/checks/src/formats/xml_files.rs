//! Finds the JUnit files that this run wrote, and none left from an earlier one.

use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use collie_host::disk::Stamp;
use collie_shell::Command;

use super::junit;
use crate::report::Suite;

pub(crate) struct XmlFiles {
    /// Where what the check writes in the project is to be found.
    pub top: PathBuf,
    /// By the file system's clock.
    started: SystemTime,
    /// Of a file made at that moment.
    start_stamp: Stamp,
    /// Each path that the command names, and when it had last been written.
    named: Vec<(PathBuf, Option<SystemTime>)>,
}

impl XmlFiles {
    pub fn before_run(command: &str, root: &Path, start: &Path, just_made: &Path) -> io::Result<Self> {
        let mut folder = start.to_path_buf();
        let mut named = Vec::new();
        for Command { words, .. } in collie_shell::commands(command) {
            if let [cd, target] = &words[..]
                && cd.text == "cd"
            {
                folder.push(&target.text);
            }
            let paths = words.iter().filter_map(|word| word.text.rsplit(['=', ':']).next());
            named.extend(paths.filter(|path| path.ends_with(".xml")).map(|path| folder.join(path)));
        }
        // A redirection's target is not among a command's words.
        let targets = command.split('>').skip(1).filter_map(|rest| rest.split_whitespace().next());
        let targets = targets.map(|target| target.trim_matches(['"', '\'', ';']));
        named.extend(targets.filter(|path| path.ends_with(".xml")).map(|path| folder.join(path)));
        named.sort();
        named.dedup();
        let named = named.into_iter().map(|path| (path.clone(), modified(&path))).collect();
        let started = just_made.metadata()?.modified()?;
        Ok(Self { top: root.into(), started, start_stamp: Stamp::at(just_made)?, named })
    }

    /// Call it before the run.
    pub fn look_in(&mut self, root: &Path, top: &Path) {
        self.top = top.into();
        for (path, before) in &mut self.named {
            if let Ok(inside) = path.strip_prefix(root) {
                *path = top.join(inside);
                *before = modified(path);
            }
        }
    }

    pub fn named(&self) -> Vec<Suite> {
        self.named
            .iter()
            .filter(|(path, before)| modified(path) != *before)
            .filter_map(|(path, _)| read(path))
            .collect()
    }

    pub fn read_if_new(&self, path: &Path) -> Option<Suite> {
        self.was_written_in_run(path).then(|| read(path))?
    }

    /// A program can date a file ahead, even into a run that is yet to start. That does not move its stamp ahead.
    fn was_written_in_run(&self, path: &Path) -> bool {
        modified(path).is_some_and(|time| self.started < time && time <= SystemTime::now())
            && Stamp::at(path).is_ok_and(|stamp| self.start_stamp.changed < stamp.changed)
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok().filter(fs::Metadata::is_file)?.modified().ok()
}

fn read(path: &Path) -> Option<Suite> {
    junit::read(&String::from_utf8_lossy(&fs::read(path).ok()?))
}
