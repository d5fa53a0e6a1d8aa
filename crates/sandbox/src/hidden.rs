//! Where secrets are usually kept.

use std::path::{Path, PathBuf};

/// Relative to the home folder. Files that installs need, such as `.npmrc`, are left out on purpose.
const SECRETS: &[&str] = &[
    ".collie",
    // Keys and passwords
    ".ssh",
    ".gnupg",
    ".netrc",
    ".git-credentials",
    ".password-store",
    ".pgpass",
    ".vault-token",
    ".config/git/credentials",
    ".config/op",
    ".local/share/keyrings",
    "Library/Keychains",
    // Clouds, forges and registries
    ".aws",
    ".azure",
    ".docker",
    ".kube",
    ".pypirc",
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".config/gcloud",
    ".config/gh",
    ".config/glab-cli",
    ".gem/credentials",
    ".terraform.d/credentials.tfrc.json",
    // Other agents' logins
    ".claude",
    ".claude.json",
    ".codex",
    ".gemini",
    ".pi",
    ".config/github-copilot",
    ".local/share/opencode",
    // Browser profiles
    ".mozilla",
    ".config/chromium",
    ".config/google-chrome",
    "Library/Application Support/Firefox",
    "Library/Application Support/Google/Chrome",
];

const SECRETS_ON_WINDOWS: &[&str] = &[
    "_netrc",
    "AppData/Local/Google/Chrome/User Data",
    "AppData/Local/Microsoft/Credentials",
    "AppData/Local/Microsoft/Edge/User Data",
    "AppData/Roaming/GitHub CLI",
    "AppData/Roaming/Microsoft/Credentials",
    "AppData/Roaming/Microsoft/Protect",
    "AppData/Roaming/Mozilla",
    "AppData/Roaming/gcloud",
    "AppData/Roaming/gnupg",
];

/// Collie's state, its copies of projects and the usual homes of keys, whether or not they exist.
pub fn hidden_paths(home: &Path, state_dir: &Path) -> Vec<PathBuf> {
    let names = SECRETS.iter().chain(if cfg!(windows) { SECRETS_ON_WINDOWS } else { &[] });
    let secrets = names.map(|name| home.join(name)).filter(|path| path != state_dir);
    std::iter::once(state_dir.to_path_buf()).chain(secrets).chain(folders_for_copies(home)).collect()
}

/// Where copies of projects may be kept, best first. The state folder will not do, as some projects' tests
/// fail beneath a dot folder. The home folder comes first, since tools obey settings that they find in any
/// folder above their own, and every user can write to `/var/tmp`.
pub fn folders_for_copies(home: &Path) -> Vec<PathBuf> {
    let in_home = match std::env::consts::OS {
        "macos" => "Library/Caches/collie-copies",
        "windows" => "AppData/Local/collie-copies",
        _ => "collie-copies",
    };
    #[cfg(unix)]
    let shared = Some(format!("/var/tmp/collie-copies-{}", rustix::process::geteuid().as_raw()).into());
    #[cfg(windows)]
    let shared = None;
    std::iter::once(home.join(in_home)).chain(shared).collect()
}
