//! Which tools a hook is for.

use globset::{GlobBuilder, GlobSet};
use regex::{Regex, RegexBuilder};

/// For each job, the names that a matcher may use and the tools that do it, ours and other agents'. So a
/// guard holds wherever it was written, and whichever of the tools the worker picks.
const JOBS: &[(&[&str], &[&str])] = &[
    (&["bash"], &["verify"]),
    (&["read_file", "Read"], &["read_file", "read"]),
    (&["write_file", "Write"], &["write_file", "write", "apply_patch"]),
    (&["edit_file", "Edit"], &["edit_file", "edit", "multiedit", "apply_patch"]),
    (&["WebFetch"], &["web_fetch"]),
    (&["WebSearch"], &["web_search"]),
];

/// A glob or a regular expression for the whole name, in any case. Either reading may match.
#[derive(Debug, Clone)]
pub(crate) struct Matcher {
    glob: Option<GlobSet>,
    regex: Option<Regex>,
}

impl Matcher {
    pub fn new(pattern: &str) -> Result<Self, String> {
        if matches!(pattern, "" | "*") {
            return Ok(Self { glob: None, regex: None });
        }
        let regex = RegexBuilder::new(&format!("^(?:{pattern})$")).case_insensitive(true).build().ok();
        // No tool's name has these, so as a glob the pattern could never match.
        let glob = (!pattern.contains(['(', ')', '|']))
            .then(|| GlobSet::new([GlobBuilder::new(pattern).case_insensitive(true).build().ok()?]).ok())
            .flatten();
        if glob.is_none() && regex.is_none() {
            return Err(format!("the matcher `{pattern}` is neither a glob nor a regular expression"));
        }
        Ok(Self { glob, regex })
    }

    pub fn matches(&self, name: &str) -> bool {
        let jobs = JOBS.iter().filter(|(_, tools)| tools.iter().any(|tool| tool.eq_ignore_ascii_case(name)));
        let others = jobs.flat_map(|(names, _)| names.iter().copied());
        others.chain([name]).any(|name| match (&self.glob, &self.regex) {
            (None, None) => true,
            (glob, regex) => {
                glob.iter().any(|glob| glob.is_match(name)) || regex.iter().any(|regex| regex.is_match(name))
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_matcher_takes_whole_names() {
        let matched = |pattern| {
            let matcher = Matcher::new(pattern).unwrap();
            ["bash", "edit_file", "mcp__git__log"].map(|name| matcher.matches(name))
        };
        assert_eq!(matched(""), [true, true, true]);
        assert_eq!(matched("Bash|Edit"), [true, true, false]);
        assert_eq!(matched("*_file"), [false, true, false]);
        assert_eq!(matched("mcp__.*"), [false, false, true]);
        assert_eq!(matched("ash"), [false, false, false]);
        assert!(Matcher::new("(bash").is_err());
        assert!(Matcher::new(&format!("{}b{}", "{a,".repeat(300), "}".repeat(300))).is_err());
    }
}
