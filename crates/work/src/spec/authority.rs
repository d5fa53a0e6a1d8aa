//! Which tools, hosts and folders a piece of work may use.

use std::path::{Path, PathBuf};

use collie_host::RealPath;
use collie_protocol::{Capability, domain_allowed};
use globset::{Glob, GlobSet};
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::error::refuse;

/// What happens to an action that cannot be undone.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Irreversible {
    Deny,
    Confirm,
    Allow,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Authority {
    pub read_only: bool,
    pub shell: bool,
    pub irreversible: Irreversible,
    /// A tool has to match a glob in each list.
    pub tools: Vec<Vec<String>>,
    /// Tools that the user says only look, so that they are neither paced nor kept from repeating.
    pub repeatable: Vec<String>,
    /// Empty is any.
    pub domains: Vec<String>,
    pub web: bool,
    /// Where files may be read and written, besides the workspace. None leaves that to the policy.
    pub roots: Option<Roots>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Roots {
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
}

impl Authority {
    pub fn allows_tool(&self, name: &str, capability: Capability) -> bool {
        self.could_use(capability) && self.tools.iter().all(|globs| matches_any(globs, name))
    }

    /// A source of tools is offered if any of them might be allowed. Each call is still checked by its full name.
    pub fn offers(&self, name: &str, capability: Capability) -> bool {
        let inside = format!("{name}_");
        let admits = |globs: &Vec<String>| {
            matches_any(globs, name) || globs.iter().any(|glob| glob.starts_with(&inside))
        };
        self.could_use(capability) && self.tools.iter().all(admits)
    }

    fn could_use(&self, capability: Capability) -> bool {
        match capability {
            Capability::Shell => self.shell,
            Capability::Web => self.web,
            // A note is recalled in the user's own sessions, which are outside any roots.
            Capability::LastingNotes => self.roots.is_none(),
            Capability::Outside => self.irreversible != Irreversible::Deny,
            Capability::Project | Capability::RunControl => true,
        }
    }

    /// Whether `target`, if it is an address, is on the list of domains.
    pub fn allows_address(&self, target: &str) -> bool {
        let host = collie_net::Url::parse(target).ok().and_then(|url| url.host_str().map(str::to_owned));
        self.domains.is_empty()
            || host.map_or(!target.contains(':'), |host| domain_allowed(&self.domains, &host))
    }
}

/// A glob's own matcher panics on a pattern that is too deep or too long, where a set's says so.
fn matcher(glob: &str) -> std::result::Result<GlobSet, globset::Error> {
    GlobSet::new([Glob::new(glob)?])
}

pub(crate) fn matches_any(globs: &[String], name: &str) -> bool {
    globs.iter().any(|glob| matcher(glob).is_ok_and(|matcher| matcher.is_match(name)))
}

pub(crate) fn checked_globs(globs: Vec<String>, place: &str) -> Result<Vec<String>> {
    match globs.iter().find_map(|glob| matcher(glob).err()) {
        Some(error) => refuse(format!("{place}: {error}.")),
        None => Ok(globs),
    }
}

/// Each of `patterns` that allows no host which `outer` does not.
pub(crate) fn within<'a>(patterns: &'a [String], outer: &'a [String]) -> impl Iterator<Item = &'a str> {
    patterns.iter().map(String::as_str).filter(|pattern| domain_allowed(outer, pattern))
}

/// Hosts in lower case, each as `a.test` or `*.a.test`.
pub(crate) fn checked_domains(given: &[String], place: &str) -> Result<Vec<String>> {
    let check = |typed: &String| {
        let (star, name) = typed.trim().strip_prefix("*.").map_or(("", typed.trim()), |name| ("*.", name));
        let url = collie_net::Url::parse(&format!("http://{name}"))
            .ok()
            .filter(|_| !name.contains(['/', '@', ':', '*', '?', '#', ',']));
        match url.as_ref().and_then(|url| url.host_str()) {
            Some(host) => Ok(format!("{star}{host}")),
            None => {
                refuse(format!("{place} takes hosts such as example.com or *.example.com, not `{typed}`."))
            }
        }
    };
    given.iter().map(check).collect()
}

/// Whether `path` is in one of `roots`, once links are followed as far as it exists.
pub(crate) fn is_inside<'a>(path: &Path, mut roots: impl Iterator<Item = &'a PathBuf>) -> bool {
    let real = |path: &Path| {
        let (found, rest) =
            path.ancestors().find_map(|top| Some((top.real_path().ok()?, path.strip_prefix(top).ok()?)))?;
        (!rest.components().any(|part| part == std::path::Component::ParentDir)).then(|| found.join(rest))
    };
    real(path).is_some_and(|path| roots.any(|root| real(root).is_some_and(|root| path.starts_with(root))))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::spec::{Folder, Spec};

    #[test]
    fn a_glob_that_is_too_deep_to_compile_is_refused() {
        let nested = vec![format!("{}b{}", "{a,".repeat(300), "}".repeat(300))];
        assert!(!matches_any(&nested, "b"));
        assert!(checked_globs(nested, "may").is_err());
    }

    #[test]
    fn domains_bind_an_origin_by_its_parsed_host_and_leave_a_tools_name_alone() {
        let mut authority = Spec::least(PathBuf::new(), Folder::Empty).authority;
        authority.domains = checked_domains(&["A.test".into(), "*.b.test".into()], "").unwrap();
        for allowed in ["https://a.test", "http://x.b.test:8080", "mcp__mail__send"] {
            assert!(authority.allows_address(allowed), "{allowed}");
        }
        for refused in
            ["https://b.test", "https://a.test@c.test", "https://a.test.c.test", "file:///etc", "about:blank"]
        {
            assert!(!authority.allows_address(refused), "{refused}");
        }
    }
}
