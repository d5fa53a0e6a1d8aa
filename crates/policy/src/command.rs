//! Rules on a shell command, from what [`crate::shell`] finds in each of its parts.

use collie_host::Dialect;
use collie_protocol::Mode;

use crate::shell::{self, Concern, Finding, Part, Report, Role};
use crate::{PLAN_ADVICE, Policy, Ruling};

pub(crate) fn examine(policy: &Policy, command: &str, bare: bool, dialect: Dialect) -> Report {
    match dialect {
        Dialect::PowerShell => shell::powershell::examine(policy, command, bare),
        _ => shell::examine(policy, command, bare, false),
    }
}

pub(crate) fn rule(policy: &Policy, command: &str, unconfined: bool, dialect: Dialect) -> Ruling {
    let bare = unconfined || !policy.confined;
    let report = examine(policy, command, bare, dialect);
    let is_listed = |part: &Part| policy.allow_commands.iter().any(|rule| part.starts_with(rule));
    let all = || report.findings.iter();
    // A rule vouches for the command that it names, not for the files that a redirection adds.
    let open = || all().filter(|finding| !finding.part.is_some_and(|index| is_listed(&report.parts[index])));
    // One answer covers the whole line, so the question gives every reason for asking.
    let ask = |first: &Finding| {
        let mut reasons = vec![first.reason.as_str()];
        for finding in open().filter(|finding| finding.concern != Concern::Risky) {
            reasons.extend((!reasons.contains(&finding.reason.as_str())).then_some(finding.reason.as_str()));
        }
        let is_outward = all().any(|finding| finding.concern == Concern::Outward);
        let how = is_outward.then(|| how_it_would_run(&report, policy.confined, unconfined));
        Ruling::Ask(reasons.into_iter().map(String::from).chain(how).collect::<Vec<_>>().join(" "))
    };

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

    let may_have_filters = report.only_needs_keys(&[Role::Filter]);
    let is_covered = |part: &Part| is_listed(part) || (may_have_filters && part.role == Role::Filter);
    let is_vouched_for =
        open().next().is_none() && !report.parts.is_empty() && report.parts.iter().all(is_covered);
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
        _ if unconfined => outward.map_or_else(leaving_the_sandbox, ask),
        Some(finding) => Ruling::Ask(format!("{} No sandbox is in force to contain it.", finding.reason)),
        None => Ruling::Allow,
    }
}

/// For a question about a line that acts outside the project.
fn how_it_would_run(report: &Report, has_sandbox: bool, unconfined: bool) -> String {
    let others = report.parts.iter().filter(|part| matches!(part.role, Role::Companion | Role::Unrelated));
    let others: Vec<String> =
        others.map(Part::name).filter(|name| !name.is_empty()).map(|it| format!("`{it}`")).collect();
    let needs_keys = report.parts.iter().any(|part| part.role == Role::NeedsKeys);
    match (unconfined, &others[..]) {
        _ if !has_sandbox => "It runs with access to keys and logins.".into(),
        (true, [_, ..]) if needs_keys => format!(
            "It runs outside the sandbox with access to keys and logins, and so does the rest of the line: {}.",
            others.join(", ")
        ),
        (true, _) => "It runs outside the sandbox with access to keys and logins.".into(),
        (false, _) => "This line stays in the sandbox, without keys or logins.".into(),
    }
}

fn leaving_the_sandbox() -> Ruling {
    Ruling::Ask(
        "the command would run outside the sandbox, with access to all files, keys and logins.".into(),
    )
}
