//! The git commands that lose work, publish it, or change what git will run.

use std::path::Path;

use collie_sandbox::git_setting_runs_code;
use collie_shell::Word;
use collie_shell::options::{after_options, has_option, operands, option_value};

use super::Concern;

const BEFORE_THE_VERB: &[&str] = &["-C", "-c", "--git-dir", "--work-tree", "--namespace"];

pub(super) fn verb(args: &[Word]) -> &str {
    after_options(args, BEFORE_THE_VERB).first().map_or("", |verb| &verb.text)
}

/// Adds to `advice` the safer way, where there is one.
pub(super) fn concern(
    args: &[Word],
    cwd: Option<&Path>,
    advice: &mut Vec<&str>,
) -> Option<(Concern, String)> {
    let (verb, args) = after_options(args, BEFORE_THE_VERB).split_first()?;
    let has = |options: &[&str]| has_option(args, options);
    let operands =
        operands(args, if verb.text == "config" { &["-f", "--file", "--type"] } else { &["-b", "-B", "-m"] });
    let first = operands.first().map_or("", |word| word.text.as_str());
    let verb_text = verb.text.as_str();

    let publishes = match verb_text {
        "push" => !has(&["-n", "--dry-run"]),
        "send-email" | "send-pack" => true,
        "lfs" | "subtree" | "svn" => matches!(first, "push" | "dcommit"),
        _ => false,
    };
    if publishes {
        return Some((Concern::Outward, format!("`git {verb_text}` acts outside the project.")));
    }

    let is_path =
        |word: &&Word| word.text.contains(['*', ':']) || cwd.is_some_and(|cwd| cwd.join(&word.text).exists());
    let is_forced = has(&["-f", "--force"]);
    let discards = match verb_text {
        "reset" => has(&["--hard"]),
        "clean" => !has(&["-n", "--dry-run"]),
        "checkout" => is_forced || args.iter().any(|word| word.text == "--") || operands.iter().any(is_path),
        "restore" => !has(&["-S", "--staged"]) || has(&["-W", "--worktree"]),
        "switch" => has(&["-f", "--force", "--discard-changes"]),
        "worktree" => first == "remove" && is_forced,
        "submodule" => matches!(first, "deinit" | "update") && is_forced,
        "read-tree" => has(&["--reset"]) && has(&["-u"]),
        "checkout-index" | "rm" => is_forced && !has(&["--cached"]),
        _ => false,
    };
    if discards {
        advice.push("Undo your own changes with edit_file, or set them aside with `git stash`.");
        return Some((Concern::Destructive, format!("this `git {verb_text}` can discard work for good.")));
    }

    if drops_commits(verb_text, args, &operands) {
        advice.push(match verb_text {
            "gc" | "prune" | "repack" | "reflog" => "A plain `git gc` tidies up and keeps recent ones.",
            "stash" => "Leave the entry, or use `git stash pop`.",
            _ => "Use a new name for a branch or a tag, and leave the old one.",
        });
        return Some((Concern::Destructive, format!("this `git {verb_text}` can drop commits for good.")));
    }

    let is_unset = first == "unset" || has(&["--unset", "--unset-all", "--remove-section"]);
    let setting =
        operands.iter().skip(usize::from(matches!(first, "set" | "unset"))).map(|word| word.text.as_str());
    let setting: Vec<&str> = setting.chain(is_unset.then_some("")).collect();
    let is_a_change =
        verb_text == "config" && first != "get" && !has(&["--get", "--get-all", "--get-regexp"]);
    match setting[..] {
        [key, value, ..] if is_a_change && git_setting_runs_code(key, value) => {
            Some((Concern::Destructive, format!("the git setting {key} controls what git runs later.")))
        }
        [_, _, ..] if is_a_change && has(&["--global", "--system"]) => {
            Some((Concern::Risky, "the command changes git's settings for every project.".into()))
        }
        _ if verb.has_unknown => Some((Concern::Risky, "the git command is not known until it runs.".into())),
        _ => None,
    }
}

/// Whether approving the command lets it drop a branch, a tag or a stash entry.
pub(super) fn drops_names(args: &[Word]) -> bool {
    let Some((verb, args)) = after_options(args, BEFORE_THE_VERB).split_first() else { return false };
    !matches!(verb.text.as_str(), "gc" | "prune" | "repack")
        && drops_commits(&verb.text, args, &operands(args, &["-b", "-B", "-m"]))
}

/// Whether it deletes or overwrites a name that may be the only one for some commits, or deletes commits that have
/// no name. A rebase, an amend or a reset leaves the old commits in the branch's own reflog, and so is not here.
fn drops_commits(verb: &str, args: &[Word], operands: &[&Word]) -> bool {
    let has = |options: &[&str]| has_option(args, options);
    let first = operands.first().map_or("", |word| word.text.as_str());
    let is_forced = has(&["-f", "--force"]);
    match verb {
        "checkout" => has(&["-B"]),
        "switch" => has(&["-C", "--force-create"]),
        "worktree" => first == "add" && has(&["-B"]),
        "branch" => is_forced || has(&["-D", "-M", "-C"]),
        "tag" => is_forced || has(&["-d", "--delete"]),
        "stash" => matches!(first, "drop" | "clear"),
        "reflog" => matches!(first, "expire" | "delete" | "drop"),
        "gc" => option_value(args, &["--prune"]).is_some_and(|age| age != "never"),
        "prune" => !has(&["-n", "--dry-run"]),
        "repack" => has(&["-a"]) && has(&["-d"]) && !has(&["-k", "--keep-unreachable", "--cruft"]),
        "fetch" | "pull" => {
            let overwrites = |word: &&Word| {
                let target = word.text.split_once(':').map(|(_, target)| target);
                (is_forced || word.text.starts_with('+'))
                    && target.is_some_and(|it| !it.starts_with("refs/remotes/"))
            };
            has(&["-P", "--prune-tags"]) || operands.iter().skip(1).any(overwrites)
        }
        "fast-import" => is_forced,
        "update-ref" | "filter-branch" | "filter-repo" => true,
        _ => false,
    }
}
