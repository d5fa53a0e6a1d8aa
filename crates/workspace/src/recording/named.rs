//! The paths that a run has said it would change.

use std::collections::HashSet;

use globset::{GlobBuilder, GlobMatcher};

use crate::name;

#[derive(Default)]
pub(super) struct Named {
    exact: HashSet<String>,
    patterns: Vec<GlobMatcher>,
}

impl Named {
    /// A name such as `[id].tsx` may be meant as it stands or as a pattern, so it counts as both.
    pub fn add(&mut self, path: &str) {
        if self.exact.insert(path.into()) && path.contains(['*', '?', '[']) {
            let pattern = GlobBuilder::new(path).literal_separator(true).build();
            self.patterns.extend(pattern.map(|pattern| pattern.compile_matcher()));
        }
    }

    pub fn is_exactly(&self, path: &str) -> bool {
        self.exact.contains(path)
    }

    pub fn matches(&self, path: &str) -> bool {
        self.is_exactly(path) || self.patterns.iter().any(|pattern| pattern.is_match(path))
    }

    /// Whether `path` was named, or a folder that it is in, other than the top.
    pub fn covers(&self, path: &str) -> bool {
        self.matches(path) || name::parents(path).any(|folder| self.matches(folder))
    }
}
