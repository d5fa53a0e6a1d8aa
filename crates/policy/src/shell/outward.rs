//! Commands that act on something other than the project: a registry, a forge, a server or a daemon.

use collie_shell::Word;
use collie_shell::options::{has_option, operands, option_value};

use crate::domains::is_remote;

/// Programs, and the verbs with which they act. With no verb listed, they always do.
const ACTS: &[(&[&str], &[&str])] = &[
    (&["npm", "pnpm", "yarn", "bun"], &["publish", "unpublish", "deprecate", "dist-tag", "owner", "access"]),
    (&["cargo"], &["publish", "yank", "owner"]),
    (&["poetry", "uv", "hatch", "flit", "pdm", "maturin", "deno", "jsr", "lerna", "vsce"], &["publish"]),
    (&["twine"], &["upload"]),
    (&["gem", "nuget", "dotnet", "hg"], &["push", "yank"]),
    (&["mvn", "mvnw"], &["deploy", "release:perform"]),
    (&["gradle", "gradlew"], &["publish"]),
    (&["terraform", "tofu", "pulumi", "cdk"], &["apply", "destroy", "import", "up", "deploy"]),
    (&["helm"], &["install", "upgrade", "uninstall", "rollback", "push"]),
    (
        &["vercel", "netlify", "fly", "flyctl", "wrangler", "firebase", "serverless"],
        &["deploy", "publish", "destroy"],
    ),
    (&["ssh", "sftp", "scp", "ansible", "ansible-playbook", "sendmail", "mail"], &[]),
    (&["systemd-run", "at", "osascript", "shutdown", "reboot", "poweroff"], &[]),
];

/// Clients of a service, which act unless their verb is one that only looks.
const CLIENTS: &[&str] = &[
    "gh",
    "glab",
    "aws",
    "gcloud",
    "gsutil",
    "az",
    "kubectl",
    "heroku",
    "docker",
    "docker-compose",
    "podman",
    "systemctl",
    "launchctl",
];
const LOOKS: &[&str] = &[
    "view", "list", "ls", "status", "diff", "checks", "search", "clone", "checkout", "download", "watch",
    "get", "describe", "show", "logs", "ps", "images", "inspect", "info", "version", "help", "explain",
    "top", "is",
];

/// Options that come before the verb and take a value.
const VALUED: &[&str] = &[
    "-C",
    "-R",
    "-f",
    "-n",
    "-w",
    "-F",
    "--repo",
    "--prefix",
    "--filter",
    "--workspace",
    "--cwd",
    "--dir",
    "--registry",
    "--namespace",
    "--context",
    "--profile",
    "--region",
    "--project",
    "--config",
    "--manifest-path",
];

/// The words that name the outward act, if the command is one.
pub(super) fn act(name: &str, args: &[Word]) -> Option<String> {
    let is_inquiry = |word: &Word| matches!(word.text.as_str(), "--help" | "--version" | "--dry-run");
    if args.iter().any(is_inquiry) {
        return None;
    }
    let all = operands(args, VALUED);
    let verbs: Vec<&str> =
        all.iter().map(|word| word.text.as_str()).filter(|text| !text.starts_with('+')).collect();
    let sends = |method: &[&str], data: &[&str]| match option_value(args, method) {
        Some(method) => !["GET", "HEAD", "OPTIONS"].contains(&method.to_uppercase().as_str()),
        None => has_option(args, data),
    };
    let names_remote = || args.iter().any(|word| is_remote(&word.text));
    let acts = match name {
        "curl" => {
            let data = [
                "-d",
                "-F",
                "-T",
                "--data",
                "--data-raw",
                "--data-binary",
                "--json",
                "--form",
                "--upload-file",
            ];
            sends(&["-X", "--request", "-sX"], &data) && !has_option(args, &["-G", "--get"]) && names_remote()
        }
        "wget" => sends(&["--method"], &["--post-data", "--post-file"]) && names_remote(),
        "rsync" => {
            verbs.last().is_some_and(|target| target.split('/').next().is_some_and(|host| host.contains(':')))
        }
        "crontab" => !has_option(args, &["-l"]),
        "gh" | "glab" if verbs.first() == Some(&"api") => {
            sends(&["-X", "--method"], &["-f", "-F", "--field", "--raw-field", "--input"])
        }
        _ if CLIENTS.contains(&name) => {
            let depth = if matches!(name, "gcloud" | "az") { 4 } else { 2 };
            let looks = |verb: &&str| LOOKS.contains(&verb.split('-').next().unwrap_or_default());
            let runs_another =
                matches!(verbs.first(), Some(&("run" | "exec"))) && !matches!(name, "gh" | "gcloud");
            let acts = runs_another || (!verbs.is_empty() && !verbs.iter().take(depth).any(looks));
            return acts.then(|| [&[name], &verbs[..verbs.len().min(2)]].concat().join(" "));
        }
        _ => return listed_act(name, &verbs),
    };
    acts.then(|| name.into())
}

fn listed_act(name: &str, verbs: &[&str]) -> Option<String> {
    let (_, acts) = ACTS.iter().find(|(programs, _)| programs.contains(&name))?;
    if acts.is_empty() {
        return Some(name.into());
    }
    // Build tools take a list of goals; the others take one verb, after a group's name at most.
    let has_goals = name.starts_with("mvn") || name.starts_with("gradle");
    let depth = if has_goals {
        verbs.len()
    } else {
        1 + usize::from(matches!(verbs.first(), Some(&("npm" | "nuget" | "run"))))
    };
    verbs.iter().take(depth).find(|verb| acts.contains(verb)).map(|verb| format!("{name} {verb}"))
}
