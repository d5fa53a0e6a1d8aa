//! What a `git push` outside the sandbox would run that a command may have written.

use std::path::Path;

use super::survey::{Contents, Layout, record};
use super::{GuardedArea, Repositories};
use crate::git::{self, config};
use crate::paths::{real, written_in};

impl Repositories {
    /// Call this before the run first writes anything.
    pub fn note_project_hooks(&self) {
        self.area().project_hooks_at_start.get_or_init(|| project_hooks(self.area()));
    }

    /// A hook among the project's own files that has changed since the run first wrote.
    pub fn changed_project_hook(&self) -> Option<String> {
        let at_start = self.area().project_hooks_at_start.get()?;
        let mut now = project_hooks(self.area()).into_iter();
        let (path, _) = now.find(|(path, content)| at_start.get(path) != Some(content))?;
        Some(self.area().name_of(&path))
    }

    /// Whether even `git status` may start a program of the project's, such as a filter in its virtual environment.
    pub fn has_file_drivers(&self) -> bool {
        let reach = &self.area().reach;
        let mut all = config::Included::of_the_user(reach);
        if let Some(own) = git::own_folder(&reach.root.join(".git")) {
            all.add(&git::shared_folder(&own).join("config"), &reach.home);
            all.add(&own.join("config.worktree"), &reach.home);
        }
        let is_a_driver = |it: &config::Setting| {
            it.is("core", "fsmonitor") || it.section == "filter" || it.name == "textconv"
        };
        all.settings.iter().any(|it| is_a_driver(it) && it.runs_code() && !it.value.starts_with("git-lfs "))
    }

    /// Whether a push with these words may go to a remote that is a folder where commands can write. It would run
    /// the hooks of that folder, and needs no key.
    pub fn may_push_into_reach(&self, words: &[&str]) -> bool {
        let (area, reach) = (self.area(), &self.area().reach);
        let Some(own) = git::own_folder(&reach.root.join(".git")) else { return false };
        let (temp, home) = (real(&reach.temp), real(&reach.home));
        let is_writable =
            |path: &Path| area.holds(path) || (path.starts_with(&temp) && !home.starts_with(&temp));
        let mut settings = config::read(&git::shared_folder(&own).join("config"));
        settings.retain(|setting| setting.section == "remote" && setting.name.ends_with("url"));
        let is_named =
            |setting: &config::Setting| setting.subsection.as_deref().is_some_and(|it| words.contains(&it));
        if settings.iter().any(is_named) {
            settings.retain(is_named);
        }
        settings.iter().any(|setting| {
            let folder = written_in(&reach.root, &home, setting.value.trim_start_matches("file://"));
            folder.exists() && is_writable(&real(&folder))
        })
    }
}

fn project_hooks(area: &GuardedArea) -> Contents {
    let layout = Layout::of([area.reach.root.join(".git")].into(), area);
    let mut contents = Contents::new();
    layout.project_hooks.iter().for_each(|path| record(path, &mut contents));
    contents
}
