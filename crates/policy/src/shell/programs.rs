//! Judges one simple command by its program.

use collie_shell::options::has_option;
use collie_shell::{Scope, Word};

use super::{Concern, Reader, git, outward, windows};

/// They change the machine rather than the project.
const SYSTEM_TOOLS: &[&str] = &[
    "sudo", "doas", "su", "pkexec", "apt", "apt-get", "dpkg", "dnf", "yum", "rpm", "pacman", "apk", "zypper",
    "snap", "brew", "port", "mount", "umount", "mkfs", "fdisk", "parted", "diskutil", "iptables", "nft",
    "sysctl", "modprobe", "useradd", "userdel", "usermod", "passwd", "chsh", "defaults", "nc", "ncat",
    "socat",
];

impl Reader<'_> {
    pub(super) fn judge_program(&mut self, name: &str, program: &Word, args: &[Word], scope: &Scope) {
        // `$unquoted` holding several words is split by the shell, and not here.
        if program.has_unknown || name.contains([' ', '*', '?', '{']) {
            let reason = format!("the program `{}` is not known until the command runs.", program.text);
            self.flag_always(Concern::Risky, reason);
        }
        args.iter().for_each(|word| self.mentions(word, scope));
        self.files(name, args, scope);
        self.processes(name, args);
        if let Some(act) = outward::act(name, args) {
            self.flag(Concern::Outward, format!("`{act}` acts outside the project."));
            self.note_outward(name, args, scope);
        }
        let is_global =
            matches!(name, "npm" | "pnpm" | "yarn" | "bun") && has_option(args, &["-g", "--global"]);
        let is_of_windows = self.follows_windows() && windows::SYSTEM_TOOLS.contains(&name);
        if is_global || is_of_windows || SYSTEM_TOOLS.contains(&name) || name.starts_with("mkfs.") {
            self.flag(Concern::Risky, format!("`{name}` reaches beyond the project."));
        }
        if name == "git"
            && let Some((concern, reason)) = git::concern(args, scope.cwd.as_deref(), &mut self.report.advice)
        {
            self.flag(concern, reason);
            if concern == Concern::Outward {
                self.note_outward(name, args, scope);
            }
            self.report.permit.drops_commits |= git::drops_names(args);
            self.report.permit.settings |= concern == Concern::Destructive && git::verb(args) == "config";
            if concern == Concern::Destructive && matches!(git::verb(args), "prune" | "gc") {
                self.report.permit.paths.push(self.policy.root.join(".git/objects"));
            }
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
