//! Judges one simple command by its program.

use super::syntax::Input;
use super::words::{Word, has_option, operands};
use super::{Concern, Reader, git, outward, powershell, windows};

/// They change the machine rather than the project.
const SYSTEM_TOOLS: &[&str] = &[
    "sudo", "doas", "su", "pkexec", "apt", "apt-get", "dpkg", "dnf", "yum", "rpm", "pacman", "apk", "zypper",
    "snap", "brew", "port", "mount", "umount", "mkfs", "fdisk", "parted", "diskutil", "iptables", "nft",
    "sysctl", "modprobe", "useradd", "userdel", "usermod", "passwd", "chsh", "defaults", "nc", "ncat",
    "socat",
];

impl Reader<'_> {
    pub(super) fn program(&mut self, words: &[Word], input: &Input) {
        let Some((program, args)) = words.split_first() else { return };
        let on_windows = (cfg!(windows) || self.is_powershell).then(|| windows::program_name(&program.text));
        let name = match on_windows.as_deref() {
            Some(name) if self.is_powershell && powershell::DELETES.contains(&name) => "rm",
            Some(name) => name,
            None => program.text.rsplit('/').next().unwrap_or_default(),
        };
        // `$unquoted` holding several words is split by the shell, and not here.
        if program.has_unknown || name.contains([' ', '*', '?', '{']) {
            let reason = format!("the program `{}` is not known until the command runs.", program.text);
            self.flag_always(Concern::Risky, reason);
        }
        args.iter().for_each(|word| self.mentions(word));
        self.files(name, args);
        self.processes(name, args);
        if let Some(act) = outward::act(name, args) {
            let reason = format!(
                "`{act}` acts outside the project. The user can approve it, or list it in ALLOW_COMMANDS."
            );
            self.flag(Concern::Outward, reason);
        }
        let is_global =
            matches!(name, "npm" | "pnpm" | "yarn" | "bun") && has_option(args, &["-g", "--global"]);
        let is_of_windows = on_windows.is_some() && windows::SYSTEM_TOOLS.contains(&name);
        if is_global || is_of_windows || SYSTEM_TOOLS.contains(&name) || name.starts_with("mkfs.") {
            self.flag(Concern::Risky, format!("`{name}` reaches beyond the project."));
        }
        match name {
            "cd" | "pushd" => self.change_folder(operands(args, &[]).first().copied()),
            "popd" => self.scope.cwd = None,
            "read" => {
                self.scope.variables.extend(operands(args, &[]).iter().map(|name| (name.text.clone(), None)))
            }
            "git" => {
                if let Some((concern, reason)) = git::concern(args, self.scope.cwd.as_deref()) {
                    self.flag(concern, reason);
                }
            }
            _ => self.deeper(|reader| reader.wrapped(name, args, input)),
        }
    }

    fn processes(&mut self, name: &str, args: &[Word]) {
        self.lists_processes |= matches!(name, "pgrep" | "pidof" | "ps" | "lsof" | "fuser");
        let is_broad = match name {
            "pkill" | "killall" | "killall5" => true,
            "taskkill" => cfg!(windows),
            "fuser" => has_option(args, &["-k", "--kill"]),
            "kill" => {
                let hits_everything = args.iter().skip(1).any(|word| word.text == "-1");
                hits_everything
                    || (self.lists_processes && args.iter().any(|word| word.has_unknown && word.text != "$!"))
            }
            _ => false,
        };
        if is_broad {
            let reason = format!(
                "`{name}` picks processes by a search, so it may end ones that are not yours. Start commands with \
                 `background`, and stop them by job id with the `job` tool."
            );
            self.flag(Concern::Destructive, reason);
        }
    }
}
