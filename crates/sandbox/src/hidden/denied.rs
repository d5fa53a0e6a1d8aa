//! The user's own rules for paths that nothing may read or write.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::paths::{entries, is_folder, is_present, real, written_in};

/// A search for the files that match gives up after this many folders.
const MAX_FOLDERS: usize = 50_000;

#[derive(Debug, thiserror::Error)]
#[error("DENY_PATHS has `{pattern}`, which is not a usable pattern: {cause}")]
pub struct PatternError {
    pattern: String,
    cause: String,
}

/// Patterns as in `.gitignore`, but one that starts with `/` or `~` is an absolute path.
#[derive(Debug, Clone, Default)]
pub struct DenyRules {
    project: PathBuf,
    rules: Vec<Rule>,
}

#[derive(Debug, Clone)]
struct Rule {
    /// The real path of the pattern's part before any wildcard.
    base: PathBuf,
    /// What must follow `base`. With none, `base` itself is denied.
    rest: Option<GlobSet>,
}

impl DenyRules {
    pub fn new(patterns: &[String], project: &Path, home: &Path) -> Result<Self, PatternError> {
        let mut rules = Vec::new();
        for pattern in patterns.iter().map(|pattern| pattern.trim()).filter(|pattern| !pattern.is_empty()) {
            let refuse = |cause: &str| PatternError { pattern: pattern.into(), cause: cause.into() };
            if pattern.starts_with('!') {
                return Err(refuse("a rule cannot make an exception with `!`"));
            }
            let text = pattern.trim_end_matches(std::path::is_separator);
            let is_a_name = !text.contains(std::path::is_separator) && !text.starts_with('~');
            let path = written_in(Path::new(if is_a_name { "**" } else { "" }), home, text);
            // The home's own name may hold a bracket, which is no wildcard.
            let plain = if text.starts_with('~') { home.iter().count() } else { 0 };
            let names: Vec<_> = path.iter().collect();
            let is_wild = |index: &usize| names[*index].to_string_lossy().contains(['*', '?', '[', '{']);
            let (base, rest) = names.split_at((plain..names.len()).find(is_wild).unwrap_or(names.len()));
            let rest: Vec<_> = rest.iter().map(|name| name.to_string_lossy()).collect();
            let globs = (!rest.is_empty()).then(|| compile(&rest.join("/"))).transpose();
            rules.push(Rule {
                base: real(&project.join(base.iter().collect::<PathBuf>())),
                rest: globs.map_err(|error| refuse(&error.kind().to_string()))?,
            });
            // A path such as `app/[id]/key` may be meant as it is written, and a name may be that of a link.
            let as_written = written_in(project, home, text);
            if is_present(&as_written) {
                rules.push(Rule { base: real(&as_written), rest: None });
            }
        }
        Ok(Self { project: project.into(), rules })
    }

    pub fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }

    /// The same rules, which also hold in `copy`: a copy of the project, or another checkout of it.
    pub fn also_in(&self, copy: &Path) -> Self {
        let moved = self.rules.iter().filter(|_| copy != self.project).filter_map(|rule| {
            let base = copy.join(rule.base.strip_prefix(&self.project).ok()?).components().collect();
            Some(Rule { base, rest: rule.rest.clone() })
        });
        Self { project: self.project.clone(), rules: self.rules.iter().cloned().chain(moved).collect() }
    }

    pub(crate) fn matches(&self, real: &Path) -> bool {
        self.rules.iter().any(|rule| rule.matches(real))
    }

    /// The files and folders that match now, for a sandbox that takes no patterns.
    pub(crate) fn existing(&self) -> Vec<PathBuf> {
        let mut bases: Vec<&Path> = self.rules.iter().map(|rule| rule.base.as_path()).collect();
        bases.sort();
        bases.dedup_by(|inner, outer| inner.starts_with(outer));
        bases.into_iter().flat_map(|base| self.existing_in(base)).collect()
    }

    pub(crate) fn existing_in(&self, start: &Path) -> Vec<PathBuf> {
        if self.matches(start) {
            return is_present(start).then(|| start.into()).into_iter().collect();
        }
        let may_hold = |folder: &Path| {
            self.rules.iter().any(|rule| rule.base.starts_with(folder) || folder.starts_with(&rule.base))
        };
        let (mut found, mut folders) = (Vec::new(), VecDeque::from([start.to_path_buf()]));
        for _ in 0..MAX_FOLDERS {
            let Some(folder) = folders.pop_front() else { break };
            for entry in entries(&folder) {
                let path = entry.path();
                if self.matches(&path) {
                    found.push(path);
                } else if is_folder(&entry) && entry.file_name() != ".git" && may_hold(&path) {
                    folders.push_back(path);
                }
            }
        }
        found
    }
}

impl Rule {
    fn matches(&self, real: &Path) -> bool {
        if !crate::paths::is_within(real, &self.base) {
            return false;
        }
        let inner = || real.iter().skip(self.base.iter().count()).collect::<PathBuf>();
        self.rest.as_ref().is_none_or(|rest| rest.is_match(inner()))
    }
}

/// Matches `pattern`, and whatever is inside a folder that it matches.
fn compile(pattern: &str) -> Result<GlobSet, globset::Error> {
    let mut set = GlobSetBuilder::new();
    for text in [pattern, &format!("{pattern}/**")] {
        let mut glob = GlobBuilder::new(text);
        set.add(glob.literal_separator(true).case_insensitive(!cfg!(target_os = "linux")).build()?);
    }
    set.build()
}
