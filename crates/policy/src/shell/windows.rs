//! How programs and paths are spelt on Windows. It is plain text, so it is tested on every system.

use std::path::Path;

/// They change the machine, or run commands in a language that is not read here.
pub(super) const SYSTEM_TOOLS: &[&str] = &[
    "cmd",
    "powershell",
    "pwsh",
    "wsl",
    "start",
    "cscript",
    "wscript",
    "mshta",
    "rundll32",
    "runas",
    "reg",
    "setx",
    "schtasks",
    "sc",
    "net",
    "netsh",
    "wmic",
    "msiexec",
    "winget",
    "choco",
    "scoop",
    "icacls",
    "takeown",
    "robocopy",
    "xcopy",
    "diskpart",
    "format",
    "bcdedit",
    "certutil",
];

/// `C:\Tools\RM.exe` is `rm`.
pub(super) fn program_name(word: &str) -> String {
    let name = word.rsplit(['/', '\\']).next().unwrap_or_default().to_lowercase();
    [".exe", ".cmd", ".bat", ".com"]
        .iter()
        .find_map(|ending| name.strip_suffix(ending))
        .unwrap_or(&name)
        .into()
}

/// What Git Bash means by a path that starts with a drive's letter or with `/tmp`.
pub(super) fn from_git_bash(text: &str, temp: &Path) -> Option<String> {
    let inner = text.strip_prefix('/')?;
    let (first, rest) = inner.split_once('/').unwrap_or((inner, ""));
    match first.as_bytes() {
        [drive] if drive.is_ascii_alphabetic() => Some(format!("{}:/{rest}", first.to_ascii_uppercase())),
        b"tmp" => Some(format!("{}/{rest}", temp.to_str()?)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_and_a_path_are_known_however_they_are_spelt() {
        assert_eq!([r"C:\Tools\RM.exe", "/usr/bin/rm", "rm.cmd"].map(program_name), ["rm"; 3]);
        let meant = ["/c/Users/a", "/d", "/tmp/x", "/usr/bin", "c/x"]
            .map(|text| from_git_bash(text, Path::new("T:")));
        assert_eq!(
            meant.each_ref().map(Option::as_deref),
            [Some("C:/Users/a"), Some("D:/"), Some("T:/x"), None, None]
        );
    }
}
