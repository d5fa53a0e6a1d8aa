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

/// Collie's state and the usual homes of keys, whether or not they exist.
pub fn hidden_paths(home: &Path, state_dir: &Path) -> Vec<PathBuf> {
    let names = SECRETS.iter().chain(if cfg!(windows) { SECRETS_ON_WINDOWS } else { &[] });
    let secrets = names.map(|name| home.join(name)).filter(|path| path != state_dir);
    std::iter::once(state_dir.to_path_buf()).chain(secrets).collect()
}
