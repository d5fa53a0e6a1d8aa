//! Finds the JUnit files that this run wrote, and none left from an earlier one.

use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use collie_host::disk::Stamp;

use crate::env::{self, Env};
use crate::invocation::{Invocation, Runner};
use crate::read::junit;
use crate::report::Suite;
use crate::shell::Script;

const JVM_REPORT_FOLDERS: &[&str] =
    &["target/surefire-reports", "target/failsafe-reports", "build/test-results"];
const NEVER_MODULES: &[&str] = &["src", "target", "build", "node_modules"];
const MAX_DEPTH: usize = 6;

pub(super) struct XmlFiles {
    root: PathBuf,
    /// By the file system's clock.
    started: SystemTime,
    /// Of a file made at that moment.
    start_stamp: Stamp,
    /// Each path that the command names, and when it had last been written.
    named: Vec<(PathBuf, Option<SystemTime>)>,
}

impl XmlFiles {
    pub fn before_run(script: &Script, env: &Env, root: &Path, just_made: &Path) -> io::Result<Self> {
        let start = env::get(env, "PWD").map(Path::new).filter(|folder| folder.starts_with(root));
        let mut folder = start.unwrap_or(root).to_path_buf();
        let mut named = Vec::new();
        for words in &script.commands {
            if let [cd, target] = &words[..]
                && cd.text == "cd"
            {
                folder.push(&target.text);
            }
            let paths = words.iter().filter_map(|word| word.text.rsplit(['=', '>', ':']).next());
            named.extend(paths.filter(|path| path.ends_with(".xml")).map(|path| folder.join(path)));
        }
        named.sort();
        named.dedup();
        let named = named.into_iter().map(|path| (path.clone(), modified(&path))).collect();
        let started = just_made.metadata()?.modified()?;
        Ok(Self { root: root.into(), started, start_stamp: Stamp::at(just_made)?, named })
    }

    pub fn named(&self) -> Vec<Suite> {
        self.named
            .iter()
            .filter(|(path, before)| modified(path) != *before)
            .filter_map(|(path, _)| read(path))
            .collect()
    }

    /// The search is made only where Maven or Gradle seems to have run.
    pub fn of_jvm_builds(&self, invocation: &Invocation, output: &str) -> Vec<Suite> {
        let signs = ["BUILD SUCCESS", "BUILD FAIL", "Tests run:"];
        let is_jvm = invocation.runners.contains(&Runner::Junit)
            || signs.iter().any(|sign| output.contains(sign))
            || ["pom.xml", "build.gradle", "build.gradle.kts"]
                .iter()
                .any(|name| self.root.join(name).exists());
        let mut files = Vec::new();
        for module in if is_jvm { folders_below(&self.root, MAX_DEPTH) } else { Vec::new() } {
            for folder in
                JVM_REPORT_FOLDERS.iter().flat_map(|reports| folders_below(&module.join(reports), 1))
            {
                files.extend(fs::read_dir(folder).into_iter().flatten().flatten().map(|item| item.path()));
            }
        }
        let is_report = |name: &str| name.starts_with("TEST-") && name.ends_with(".xml");
        files.retain(|path| path.file_name().is_some_and(|name| is_report(&name.to_string_lossy())));
        files.sort();
        files.iter().filter(|path| self.was_written_in_run(path)).filter_map(|path| read(path)).collect()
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

/// With `top` itself.
fn folders_below(top: &Path, depth: usize) -> Vec<PathBuf> {
    let mut folders = vec![top.to_path_buf()];
    for item in fs::read_dir(top).into_iter().flatten().flatten().take_while(|_| depth > 0) {
        let name = item.file_name().to_string_lossy().into_owned();
        if item.file_type().is_ok_and(|kind| kind.is_dir())
            && !name.starts_with('.')
            && !NEVER_MODULES.contains(&&*name)
        {
            folders.extend(folders_below(&item.path(), depth - 1));
        }
    }
    folders
}
