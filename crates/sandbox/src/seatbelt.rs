//! The macOS back end: a profile for `sandbox-exec`, in which a later rule overrides an earlier one.
//! Paths are passed as parameters, so no name can be read as part of the profile.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use crate::caches::Made;
use crate::paths::{entries, is_folder};
use crate::plan::Plan;
use crate::{Reach, Repositories, SandboxError};

const PROGRAM: &str = "/usr/bin/sandbox-exec";
const BASE: &str = include_str!("seatbelt.sb");
const NETWORK_ON: &str = "(allow network-outbound (literal \"/private/var/run/mDNSResponder\"))\n";
const NETWORK_OFF: &str = "(deny network-outbound (remote ip))\n(deny network-inbound (local ip))\n";
/// Ssh-agent and tmux listen here, and may start after a command has.
const AGENTS: &str =
    "(deny network-outbound (regex #\"^/private/tmp/(com\\.apple\\.launchd\\.|tmux-|ssh-)\"))\n";
/// Programs use it although each user has a temp folder of their own.
const COMMON_TEMP: &str = "/private/tmp";

/// For the same path, a later variant wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Treatment {
    Temp,
    ReadOnly,
    Hidden,
    Readable,
    Writable,
}

impl Treatment {
    fn clause(self) -> &'static str {
        match self {
            Self::ReadOnly => "deny file-write* network-outbound",
            Self::Hidden => "deny file-read-data file-write* network-outbound",
            Self::Readable => "allow file-read-data",
            Self::Temp | Self::Writable => "allow file-read-data file-write* network-outbound",
        }
    }
}

#[derive(Debug)]
pub(crate) struct Backend {
    reach: Reach,
    outline: Plan,
    made: OnceLock<Made>,
}

impl Backend {
    pub const NAME: &str = "seatbelt";

    pub fn prepare(reach: &Reach) -> Result<Option<Self>, SandboxError> {
        if !Path::new(PROGRAM).is_file() {
            return Ok(None);
        }
        Ok(Some(Self { reach: reach.clone(), outline: Plan::of(reach)?, made: OnceLock::new() }))
    }

    pub fn env(&self) -> Vec<(OsString, OsString)> {
        Vec::new()
    }

    pub fn caveat(&self) -> Option<String> {
        None
    }

    /// A profile names paths, so each command gets one for the files as they are then.
    pub fn launcher(&self) -> Vec<OsString> {
        launcher(
            &self.outline.with_caches(&self.reach, self.made()),
            self.reach.protected.repositories.as_ref(),
        )
    }

    pub fn apply(&self, command: &mut Command) -> io::Result<()> {
        command.envs(self.outline.with_caches(&self.reach, self.made()).variables);
        Ok(())
    }

    fn made(&self) -> &Made {
        self.made.get_or_init(|| Made::join(&self.reach.state_dir))
    }
}

fn launcher(plan: &Plan, repositories: Option<&Repositories>) -> Vec<OsString> {
    let (hooks, git_folders) = repositories.map(Repositories::fixed_paths).unwrap_or_default();
    let (hidden, opened, denied) = (plan.map.closed(), plan.map.opened(), plan.map.denied.existing());
    let mut temps = vec![plan.temp.clone(), COMMON_TEMP.into()];
    let sockets: Vec<PathBuf> = temps.iter().flat_map(|temp| sockets_in(temp, 2)).collect();
    // The user's cache folder is `C`, beside their temp folder `T`. Clang and Swift keep compiled modules there.
    temps.extend(plan.temp.ends_with("T").then(|| plan.temp.with_file_name("C")));

    let mut trees = Vec::new();
    for (paths, treatment) in [
        (&temps, Treatment::Temp),
        (&hooks, Treatment::ReadOnly),
        (&plan.kept_read_only, Treatment::ReadOnly),
        (&hidden, Treatment::Hidden),
        (&opened, Treatment::Readable),
        (&plan.writable, Treatment::Writable),
    ] {
        trees.extend(paths.iter().map(|path| (path.as_path(), treatment)));
    }
    // A folder sorts before what is in it, so the inner rule comes later and wins.
    trees.sort();
    trees.extend(denied.iter().map(|path| (path.as_path(), Treatment::Hidden)));
    let mut rules: Vec<(&str, &str, &Path)> =
        trees.iter().map(|(path, treatment)| (treatment.clause(), "subpath", *path)).collect();

    // Tools list the folders above their own, even where those are hidden.
    let above_open = opened.iter().flat_map(|path| path.ancestors().skip(1));
    let listed: BTreeSet<&Path> = above_open.filter(|folder| plan.map.is_closed(folder)).collect();
    rules.extend(listed.into_iter().map(|folder| ("allow file-read-data", "literal", folder)));
    // Rules go by name, so renaming a folder above a hidden path would uncover it.
    let above_hidden = hidden.iter().chain(&denied).flat_map(|path| path.ancestors().skip(1));
    let pinned: BTreeSet<&Path> = above_hidden.chain(git_folders.iter().map(PathBuf::as_path)).collect();
    rules.extend(pinned.into_iter().map(|folder| ("deny file-write-unlink", "literal", folder)));
    // A socket that is there already is another program's, unless the user named it.
    let foreign = sockets.iter().filter(|socket| !plan.writable.iter().any(|own| socket.starts_with(own)));
    rules.extend(foreign.map(|socket| ("deny network-outbound file-write*", "literal", socket.as_path())));

    let mut profile = [BASE, if plan.network { NETWORK_ON } else { NETWORK_OFF }].concat();
    let mut words = vec![OsString::from(PROGRAM)];
    for (index, (clause, filter, path)) in rules.into_iter().enumerate() {
        profile.push_str(&format!("({clause} ({filter} (param \"P{index}\")))\n"));
        let mut definition = OsString::from(format!("P{index}="));
        definition.push(path);
        words.extend(["-D".into(), definition]);
    }
    if !plan.writable.iter().any(|path| path.starts_with(COMMON_TEMP) && !path.is_dir()) {
        profile.push_str(AGENTS);
    }
    words.extend(["-p".into(), profile.into(), "--".into()]);
    words
}

fn sockets_in(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let mut sockets = Vec::new();
    for entry in entries(folder) {
        if entry.file_type().is_ok_and(|kind| kind.is_socket()) {
            sockets.push(entry.path());
        } else if depth > 1 && is_folder(&entry) {
            sockets.extend(sockets_in(&entry.path(), depth - 1));
        }
    }
    sockets
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::net::UnixListener;

    use super::*;
    use crate::{DenyRules, Permit};

    struct World {
        folder: tempfile::TempDir,
        reach: Reach,
    }

    impl World {
        fn with_project_at(root: &str) -> Self {
            let folder = tempfile::tempdir().unwrap();
            let at = |name: &str| folder.path().canonicalize().unwrap().join(name);
            for name in [root, "T", "home/.collie", "home/.cargo", "home/Library/Mail"] {
                fs::create_dir_all(at(name)).unwrap();
            }
            let reach = Reach::new(at(root), at("home"), at("T"), at("home/.collie"));
            Self { folder, reach }
        }

        fn words(&self) -> Vec<OsString> {
            launcher(&Plan::of(&self.reach).unwrap(), self.reach.protected.repositories.as_ref())
        }

        fn profile(&self) -> String {
            let words = self.words();
            words[words.len() - 2].to_str().unwrap().into()
        }

        /// Where the rule stands among those that name a path. Paths are written from the world's folder.
        fn position(&self, clause: &str, filter: &str, path: &str) -> Option<usize> {
            let (words, profile) = (self.words(), self.profile());
            let path = self.folder.path().canonicalize().unwrap().join(path);
            let named = words.iter().filter_map(|word| word.to_str()?.strip_prefix('P')?.split_once('='));
            let mut indexes = named.filter(|(_, named)| Path::new(named) == path).map(|(index, _)| index);
            indexes.find_map(|index| profile.find(&format!("({clause} ({filter} (param \"P{index}\")))")))
        }

        fn tree(&self, treatment: Treatment, path: &str) -> usize {
            self.position(treatment.clause(), "subpath", path).unwrap()
        }
    }

    #[test]
    fn an_inner_path_overrides_the_folder_around_it() {
        let mut world = World::with_project_at("home/.collie/copy");
        fs::write(world.reach.root.join("a.pem"), "").unwrap();
        world.reach.protected.denied =
            DenyRules::new(&["*.pem".into()], &world.reach.root, &world.reach.home).unwrap();
        let order = [
            world.tree(Treatment::ReadOnly, "home"),
            world.tree(Treatment::Readable, "home/.cargo"),
            world.tree(Treatment::Hidden, "home/.cargo/credentials.toml"),
            world.tree(Treatment::Hidden, "home/.collie"),
            world.tree(Treatment::Writable, "home/.collie/copy"),
            world.tree(Treatment::Hidden, "home/Library"),
            world.tree(Treatment::Hidden, "home/.collie/copy/a.pem"),
        ];
        assert!(order.is_sorted(), "{order:?}");
        assert!(world.position("allow file-read-data", "literal", "home/.collie").is_some());
    }

    #[test]
    fn a_command_has_the_user_s_cache_folder_and_the_sockets_that_it_makes_itself() {
        let world = World::with_project_at("project");
        let _agent = UnixListener::bind(world.reach.temp.join("agent")).unwrap();
        assert!(Treatment::Temp.clause().contains("network-outbound"));
        let closed = world.position("deny network-outbound file-write*", "literal", "T/agent").unwrap();
        assert!(world.tree(Treatment::Temp, "C") < closed && world.tree(Treatment::Temp, "T") < closed);
    }

    #[test]
    fn hooks_are_read_only_until_the_user_approves_a_change() {
        let mut world = World::with_project_at("project");
        fs::create_dir_all(world.reach.root.join(".git/objects")).unwrap();
        fs::write(world.reach.root.join(".git/HEAD"), "").unwrap();
        let repositories = Repositories::new(&world.reach, true);
        repositories.before_commands();
        world.reach.protected.repositories = Some(repositories.clone());
        assert!(
            world.tree(Treatment::Writable, "project")
                < world.tree(Treatment::ReadOnly, "project/.git/hooks")
        );
        repositories
            .permit(Permit { paths: vec![world.reach.root.join(".git/hooks/a")], ..Permit::default() });
        assert_eq!(world.position(Treatment::ReadOnly.clause(), "subpath", "project/.git/hooks"), None);
    }

    #[test]
    fn a_folder_name_never_becomes_part_of_the_profile() {
        let name = "odd\")) (allow file-write*) ; ü";
        let world = World::with_project_at(name);
        assert!(!world.profile().contains("odd"));
        assert!(world.words().iter().any(|word| word.to_str().unwrap().ends_with(name)));
    }

    #[test]
    fn ip_traffic_is_denied_only_when_the_network_is_off() {
        let mut world = World::with_project_at("project");
        assert!(world.profile().contains("(deny network-outbound (remote ip))"));
        world.reach.network = true;
        assert!(!world.profile().contains("(remote ip)"));
    }
}
