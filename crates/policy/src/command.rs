//! Rules on a shell command, from what [`crate::shell`] finds in each of its parts.

use collie_host::Dialect;
use collie_protocol::Mode;

use crate::shell::{self, Concern, Finding, Part};
use crate::{PLAN_ADVICE, Policy, Ruling};

pub(crate) fn rule(policy: &Policy, command: &str, unconfined: bool, dialect: Dialect) -> Ruling {
    let bare = unconfined || !policy.confined;
    let report = match dialect {
        Dialect::PowerShell => shell::powershell::examine(policy, command, bare),
        _ => shell::examine(policy, command, bare),
    };
    let is_listed = |part: &Part| policy.allow_commands.iter().any(|rule| part.starts_with(rule));
    let all = || report.findings.iter();
    // A rule vouches for the command that it names, not for the files that a redirection adds.
    let open = || all().filter(|finding| !finding.part.is_some_and(|index| is_listed(&report.parts[index])));
    let ask = |finding: &Finding| Ruling::Ask(finding.reason.clone());

    if let Some(finding) = all().find(|finding| finding.concern == Concern::Forbidden) {
        return Ruling::Deny(finding.reason.clone());
    }
    let outward = all().find(|finding| finding.concern == Concern::Outward);
    if policy.mode == Mode::Plan {
        let weighty = outward.or_else(|| all().find(|finding| finding.concern == Concern::Destructive));
        return match weighty {
            Some(finding) => {
                Ruling::Deny(format!("{} Plan mode does not allow that. {PLAN_ADVICE}.", finding.reason))
            }
            None if bare => Ruling::Deny(
                "plan mode runs commands only in a read-only sandbox. Use read_file, grep and glob.".into(),
            ),
            None => Ruling::Allow,
        };
    }
    if let Some(finding) = open().find(|finding| finding.concern != Concern::Risky) {
        return ask(finding);
    }

    let is_vouched_for =
        open().next().is_none() && !report.parts.is_empty() && report.parts.iter().all(is_listed);
    let is_unleashed = policy.mode == Mode::Auto && policy.sandbox_off;
    if policy.mode == Mode::Interactive {
        return match outward {
            Some(finding) => ask(finding),
            None if unconfined => leaving_the_sandbox(),
            None if is_vouched_for => Ruling::Allow,
            None => Ruling::Ask("interactive mode asks before each command.".into()),
        };
    }
    match open().next() {
        _ if is_vouched_for || is_unleashed || !bare => Ruling::Allow,
        _ if unconfined => leaving_the_sandbox(),
        Some(finding) => Ruling::Ask(format!("{} No sandbox is in force to contain it.", finding.reason)),
        None => Ruling::Allow,
    }
}

fn leaving_the_sandbox() -> Ruling {
    Ruling::Ask(
        "the command would run outside the sandbox, with all of the user's access. The user can approve it, \
         or list it in ALLOW_COMMANDS."
            .into(),
    )
}
