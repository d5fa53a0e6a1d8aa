//! The git commands that lose work, publish it, or change what git will run.

use std::path::Path;

use collie_shell::Word;
use collie_shell::options::{after_options, has_option, operands};

use super::Concern;

/// Settings, or their first words, whose value git runs as a command.
const RUNS_CODE: &[&str] = &[
    "alias.",
    "core.askpass",
    "core.editor",
    "core.fsmonitor",
    "core.hookspath",
    "core.pager",
    "core.sshcommand",
    "credential.",
    "diff.external",
    "filter.",
    "hook.",
    "include",
];

pub(super) fn concern(args: &[Word], cwd: Option<&Path>) -> Option<(Concern, String)> {
    let (verb, args) =
        after_options(args, &["-C", "-c", "--git-dir", "--work-tree", "--namespace"]).split_first()?;
    let has = |options: &[&str]| has_option(args, options);
    let operands = operands(args, &["-b", "-B", "--file"]);
    let first = operands.first().map_or("", |word| word.text.as_str());
    let verb_text = verb.text.as_str();

    let publishes = match verb_text {
        "push" => !has(&["-n", "--dry-run"]),
        "send-email" | "send-pack" => true,
        "lfs" | "subtree" | "svn" => matches!(first, "push" | "dcommit"),
        _ => false,
    };
    if publishes {
        let advice = "The user can approve it, or list it in ALLOW_COMMANDS";
        return Some((Concern::Outward, format!("`git {verb_text}` acts outside the project. {advice}.")));
    }

    let is_path =
        |word: &&Word| word.text.contains(['*', ':']) || cwd.is_some_and(|cwd| cwd.join(&word.text).exists());
    let discards = match verb_text {
        "reset" => has(&["--hard"]),
        "clean" => !has(&["-n", "--dry-run"]),
        "checkout" => {
            has(&["-f", "--force"])
                || args.iter().any(|word| word.text == "--")
                || operands.iter().any(is_path)
        }
        "restore" => !has(&["-S", "--staged"]) || has(&["-W", "--worktree"]),
        "switch" => has(&["-f", "--force", "--discard-changes"]),
        "stash" => matches!(first, "drop" | "clear"),
        "branch" => has(&["-D"]) || (has(&["-d", "--delete"]) && has(&["-f", "--force"])),
        "worktree" => first == "remove" && has(&["-f", "--force"]),
        "reflog" => matches!(first, "expire" | "delete"),
        "filter-branch" | "filter-repo" => true,
        _ => false,
    };
    if discards {
        let advice = "Undo your own changes with edit_file, or set them aside with `git stash`";
        return Some((
            Concern::Destructive,
            format!("this `git {verb_text}` can discard work for good. {advice}."),
        ));
    }

    let setting = operands.iter().skip(usize::from(first == "set")).map(|word| word.text.to_lowercase());
    match setting.collect::<Vec<_>>().as_slice() {
        [key, _, ..] if verb_text == "config" && RUNS_CODE.iter().any(|start| key.starts_with(start)) => {
            Some((Concern::Destructive, format!("the git setting {key} controls what git runs later.")))
        }
        [_, _, ..] if verb_text == "config" && has(&["--global", "--system"]) => {
            Some((Concern::Risky, "the command changes git's settings for every project.".into()))
        }
        _ if verb.has_unknown => Some((Concern::Risky, "the git command is not known until it runs.".into())),
        _ => None,
    }
}
