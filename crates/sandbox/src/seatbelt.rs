//! The macOS back end: a profile for `sandbox-exec`, in which a later rule overrides an earlier one.
//! Paths are passed as parameters, so no name can be read as part of the profile.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::Command;

use crate::plan::Plan;
use crate::{Reach, SandboxError};

const PROGRAM: &str = "/usr/bin/sandbox-exec";
const BASE: &str = include_str!("seatbelt.sb");
const NETWORK_ON: &str = "(allow network-outbound (literal \"/private/var/run/mDNSResponder\"))\n";
const NETWORK_OFF: &str = "(deny network-outbound (remote ip))\n(deny network-inbound (local ip))\n";

/// For the same path, a later variant wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Treatment {
    Temp,
    Guarded,
    Hidden,
    Readable,
    Writable,
}

impl Treatment {
    fn clause(self) -> &'static str {
        match self {
            Self::Temp => "allow file-read-data file-write*",
            Self::Guarded => "deny file-write*",
            Self::Hidden => "deny file-read-data file-write* network-outbound",
            Self::Readable => "allow file-read-data",
            Self::Writable => "allow file-read-data file-write* network-outbound",
        }
    }
}

#[derive(Debug)]
pub(crate) struct Backend {
    launcher: Vec<OsString>,
}

impl Backend {
    pub const NAME: &str = "seatbelt";

    pub fn prepare(reach: &Reach, secrets: &[std::path::PathBuf]) -> Result<Option<Self>, SandboxError> {
        if !Path::new(PROGRAM).is_file() {
            return Ok(None);
        }
        Ok(Some(Self { launcher: launcher(&Plan::of(reach)?.hiding(secrets)) }))
    }

    pub fn env(&self) -> Vec<(OsString, OsString)> {
        Vec::new()
    }

    pub fn caveat(&self) -> Option<String> {
        None
    }

    pub fn launcher(&self) -> Vec<OsString> {
        self.launcher.clone()
    }

    pub fn apply(&self, _: &mut Command) -> io::Result<()> {
        Ok(())
    }
}

fn launcher(plan: &Plan) -> Vec<OsString> {
    let hooks = plan.root.join(".git/hooks");
    let mut trees = vec![
        (plan.temp.as_path(), Treatment::Temp),
        (Path::new("/private/tmp"), Treatment::Temp),
        (hooks.as_path(), Treatment::Guarded),
    ];
    for (paths, treatment) in [
        (&plan.guarded, Treatment::Guarded),
        (&plan.hidden, Treatment::Hidden),
        (&plan.readable, Treatment::Readable),
        (&plan.writable, Treatment::Writable),
    ] {
        trees.extend(paths.iter().map(|path| (path.as_path(), treatment)));
    }
    // A folder sorts before what is in it, so the inner rule comes later and wins.
    trees.sort();
    let mut rules: Vec<(&str, &str, &Path)> =
        trees.iter().map(|(path, treatment)| (treatment.clause(), "subpath", *path)).collect();

    // Tools list the folders above their own, even where those are hidden.
    let above_open = plan.readable.iter().chain(&plan.writable).flat_map(|path| path.ancestors().skip(1));
    let listed: BTreeSet<&Path> =
        above_open.filter(|folder| plan.hidden.iter().any(|hidden| folder.starts_with(hidden))).collect();
    rules.extend(listed.into_iter().map(|folder| ("allow file-read-data", "literal", folder)));
    // Rules go by name, so renaming a folder above a hidden path would uncover it.
    let pinned: BTreeSet<&Path> = plan.hidden.iter().flat_map(|path| path.ancestors().skip(1)).collect();
    rules.extend(pinned.into_iter().map(|folder| ("deny file-write-unlink", "literal", folder)));

    let mut profile = [BASE, if plan.network { NETWORK_ON } else { NETWORK_OFF }].concat();
    let mut words = vec![OsString::from(PROGRAM)];
    for (index, (clause, filter, path)) in rules.into_iter().enumerate() {
        profile.push_str(&format!("({clause} ({filter} (param \"P{index}\")))\n"));
        let mut definition = OsString::from(format!("P{index}="));
        definition.push(path);
        words.extend(["-D".into(), definition]);
    }
    words.extend(["-p".into(), profile.into(), "--".into()]);
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plan(root: &str, network: bool) -> Plan {
        Plan {
            root: root.into(),
            temp: "/t".into(),
            hidden: vec!["/t/home/.collie".into()],
            readable: Vec::new(),
            writable: vec![root.into()],
            guarded: vec!["/t/home".into()],
            network,
        }
    }

    fn profile(words: &[OsString]) -> &str {
        words[words.len() - 2].to_str().unwrap()
    }

    /// The rules that name a path, with the path put back.
    fn rules(plan: &Plan) -> Vec<String> {
        let words = launcher(plan);
        let paths = words.iter().filter_map(|word| word.to_str()?.strip_prefix('P')?.split_once('='));
        let lines = profile(&words).lines().filter(|line| line.contains("(param "));
        let with_path = |(line, (index, path)): (&str, (&str, &str))| {
            line.replace(&format!("(param \"P{index}\")"), path)
        };
        lines.zip(paths).map(with_path).collect()
    }

    #[test]
    fn an_inner_path_overrides_the_folder_around_it() {
        assert_eq!(
            rules(&plan("/t/home/.collie/copy", true))[1..7],
            [
                "(allow file-read-data file-write* (subpath /t))",
                "(deny file-write* (subpath /t/home))",
                "(deny file-read-data file-write* network-outbound (subpath /t/home/.collie))",
                "(allow file-read-data file-write* network-outbound (subpath /t/home/.collie/copy))",
                "(deny file-write* (subpath /t/home/.collie/copy/.git/hooks))",
                "(allow file-read-data (literal /t/home/.collie))",
            ]
        );
    }

    #[test]
    fn a_folder_name_never_becomes_part_of_the_profile() {
        let root = "/w/\")) (allow file-write*) ; ü";
        let words = launcher(&plan(root, true));
        assert!(!profile(&words).contains("/w/"));
        assert!(words.iter().any(|word| word.to_str().unwrap().ends_with(&format!("={root}"))));
    }

    #[test]
    fn ip_traffic_is_denied_only_when_the_network_is_off() {
        assert!(profile(&launcher(&plan("/w", false))).contains("(deny network-outbound (remote ip))"));
        assert!(!profile(&launcher(&plan("/w", true))).contains("(remote ip)"));
    }
}
