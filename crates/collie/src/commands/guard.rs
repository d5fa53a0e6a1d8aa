use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand};
use collie_guard::hook::{self, Hook, Input, Reply, Step};
use collie_guard::push::{ACCEPT_SETTING, Push};
use collie_guard::{Action, NOT_VERIFIED, Plan, Scope, Site, State, Status, ToolName};
use collie_host::Environment;
use collie_host::input::{MAX_DOCUMENT_BYTES, read_file_or_stdin};
use collie_protocol::text::label;
use collie_protocol::{CancellationToken, Verdict};
use collie_runtime::Surface;
use collie_words::verdict::outcome;
use serde_json::json;
use strum::VariantNames;

use crate::exit::Exit;
use crate::show::{self, Progress};
use crate::{flags, terminal};

#[derive(Args)]
pub struct Guard {
    #[command(subcommand)]
    command: Option<GuardCommand>,
    #[command(flatten)]
    format: flags::Format,
}

#[derive(Subcommand)]
enum GuardCommand {
    /// Have Collie judge each turn of an agent, or each push
    Install(Changing),
    /// Take the guard out, and leave the tool's files as they were
    Uninstall(Changing),
    /// Show where the guard is on (the default)
    Status(Target),
    /// Answer a tool's hook, which comes on standard input
    #[command(hide = true)]
    Hook {
        #[command(flatten)]
        target: Target,
        #[arg(long, default_value_t = hook::JUDGING_SECONDS)]
        seconds: u64,
        #[arg(last = true)]
        remote: Option<String>,
    },
}

#[derive(Args, Default)]
struct Target {
    /// The tool [default: each that is found]
    #[arg(value_parser = PossibleValuesParser::new(ToolName::VARIANTS).try_map(|name| name.parse::<ToolName>()))]
    tool: Option<ToolName>,
    /// For this project, and not for you in every project
    #[arg(long)]
    project: bool,
}

#[derive(Args)]
struct Changing {
    #[command(flatten)]
    target: Target,
    /// Do not ask first
    #[arg(short, long)]
    yes: bool,
}

impl Guard {
    /// The command that an agent's installed hook gives, from the words after `collie`. The agent waits for it twice
    /// a turn, so it is spared the describing of every command to the parser.
    pub fn of_installed_hook(words: &[OsString]) -> Option<Self> {
        let words: Vec<&str> = words.iter().map(|word| word.to_str()).collect::<Option<_>>()?;
        let ["guard", "hook", tool, scope @ ..] = words.as_slice() else { return None };
        if !matches!(scope, [] | ["--project"]) {
            return None;
        }
        let target = Target { tool: Some(tool.parse().ok()?), project: !scope.is_empty() };
        let hook = GuardCommand::Hook { target, seconds: hook::JUDGING_SECONDS, remote: None };
        Some(Self { command: Some(hook), format: flags::Format::default() })
    }

    pub fn run(self) -> anyhow::Result<Exit> {
        match self.command.unwrap_or_else(|| GuardCommand::Status(Target::default())) {
            GuardCommand::Install(changing) => changing.run(Action::Install, self.format),
            GuardCommand::Uninstall(changing) => changing.run(Action::Uninstall, self.format),
            GuardCommand::Status(target) => status(&target, self.format),
            GuardCommand::Hook { target, remote, .. } if target.tool == Some(ToolName::Git) => {
                judge_push(&target, &remote.unwrap_or_default()).or_else(|error| {
                    show::progress_line(&hook::failure(&error.to_string()));
                    Ok(Exit::Success)
                })
            }
            GuardCommand::Hook { target, seconds, .. } => {
                show::json(
                    &answer_agent(&target, Duration::from_secs(seconds)).unwrap_or_else(Reply::failure),
                );
                Ok(Exit::Success)
            }
        }
    }
}

impl Target {
    fn site(&self, cwd: &Path) -> anyhow::Result<Site> {
        let scope = if self.project { Scope::Project } else { Scope::User };
        Ok(Site::new(Environment::of_this_process(), cwd, scope)?)
    }
}

impl Changing {
    fn run(self, action: Action, format: flags::Format) -> anyhow::Result<Exit> {
        let site = self.target.site(Path::new("."))?;
        let (verb, deed) = match action {
            Action::Install => ("Put the guard into", "installed"),
            Action::Uninstall => ("Take the guard out of", "uninstalled"),
        };
        if action == Action::Uninstall {
            collie_guard::refuse_to_a_guarded_agent(
                &site.environment,
                &site.paths,
                None,
                "remove the guard",
            )?;
        }
        let is_offered = |tool: &ToolName| match action {
            Action::Install => tool.is_found(&site),
            Action::Uninstall => Status::of(&site, *tool).state != State::Off,
        };
        let offered = || ToolName::ALL.iter().copied().filter(is_offered).collect();
        let tools: Vec<ToolName> = self.target.tool.map_or_else(offered, |tool| vec![tool]);
        if tools.is_empty() && action == Action::Install {
            bail!("found none of {}. Name one to install it anyway.", ToolName::VARIANTS.join(", "));
        }
        // A file that cannot be read stops the command before any other is changed.
        let plans =
            tools.iter().map(|tool| Plan::new(&site, *tool, action)).collect::<Result<Vec<_>, _>>()?;
        let (mut results, mut is_unanswered) = (Vec::new(), false);
        for (tool, plan) in tools.iter().zip(&plans) {
            if !format.json {
                show::guard_plan(plan);
            }
            let may_ask = !format.json && terminal::is_attended();
            let result = if plan.changes.is_empty() {
                "unchanged"
            } else if self.yes || (may_ask && terminal::confirm(&format!("{verb} {tool}?"))) {
                plan.apply(&site)?;
                deed
            } else {
                is_unanswered |= !may_ask;
                "skipped"
            };
            let status = Status::of(&site, *tool);
            format.words_only(&match (result, action) {
                ("installed" | "unchanged", Action::Install) if status.state != State::On => {
                    format!(
                        "{tool}: installed, but not on yet: {}.",
                        label(&status.problem.unwrap_or_default())
                    )
                }
                ("installed", _) if *tool == ToolName::Git => {
                    "git: installed. Collie judges your next push.".into()
                }
                ("installed", _) => {
                    format!("{tool}: installed. Collie judges its turns from its next start.")
                }
                ("unchanged", Action::Install) => format!("{tool}: already installed."),
                ("unchanged", Action::Uninstall) => format!("{tool}: not installed for this {}.", site.scope),
                _ => format!("{tool}: {result}."),
            });
            let changes: Vec<_> =
                plan.changes.iter().map(|it| json!({"path": it.path, "diff": it.diff()})).collect();
            results.push(json!({"tool": tool, "result": result, "changes": changes, "notes": plan.notes}));
        }
        // A file that cannot be read may well hold the guard.
        let passed_over = ToolName::ALL
            .iter()
            .filter(|tool| self.target.tool.is_none() && !tools.contains(tool) && tool.is_found(&site));
        let unread: Vec<String> = passed_over.filter_map(|tool| Status::of(&site, *tool).problem).collect();
        unread.iter().for_each(|problem| show::error(problem));
        if tools.is_empty() && unread.is_empty() {
            format.words_only(&format!("The guard is not installed for this {}.", site.scope));
        }
        format.json_only(&json!({"scope": site.scope, "tools": results}));
        if is_unanswered {
            show::error("nothing was changed. Pass --yes to go ahead without being asked.");
        }
        Ok(if is_unanswered || !unread.is_empty() { Exit::Usage } else { Exit::Success })
    }
}

fn status(target: &Target, format: flags::Format) -> anyhow::Result<Exit> {
    let site = target.site(Path::new("."))?;
    let scopes = if target.project { &[Scope::Project][..] } else { &[Scope::User, Scope::Project] };
    let tools = ToolName::ALL.iter().filter(|tool| target.tool.is_none_or(|named| named == **tool));
    let mut all: Vec<Status> = tools
        .flat_map(|tool| scopes.iter().map(|scope| Status::of(&site.with_scope(*scope), *tool)))
        .collect();
    // An old git has no hooks for a user, so both of its rows would be about the repository's. In the home folder,
    // both of an agent's would be about the user's.
    all.dedup_by(|project, user| {
        let is_same = project.tool == user.tool && project.file.is_some() && project.file == user.file;
        if is_same && project.tool == ToolName::Git {
            *user = project.clone();
        }
        is_same
    });
    format.show(&json!({"guards": all}), || {
        let rows = all.iter().map(|status| {
            let file = status.file.as_ref().map(|file| file.display().to_string());
            let detail = status.problem.clone().or(file).unwrap_or_default();
            [status.tool.to_string(), status.scope.to_string(), status.state.to_string(), detail]
        });
        show::table(["TOOL", "FOR", "GUARD", "DETAIL"], rows, "");
    });
    Ok(Exit::Success)
}

fn answer_agent(target: &Target, time_limit: Duration) -> anyhow::Result<Reply> {
    let input: Input = serde_json::from_slice(&read_file_or_stdin("-", MAX_DOCUMENT_BYTES)?)
        .map_err(|error| anyhow::anyhow!("the hook's input cannot be read ({error})."))?;
    let (tool, site) = (target.tool.context("the hook names no tool.")?, target.site(&input.cwd)?);
    match (Hook { host: flags::host()?, site, tool, input, time_limit }).begin()? {
        Step::Done(reply) => Ok(reply),
        Step::Judge(judging) => {
            let cancel = CancellationToken::new();
            Ok(terminal::block_on(cancel.clone(), judging.finish(cancel))??)
        }
    }
}

fn judge_push(target: &Target, remote: &str) -> anyhow::Result<Exit> {
    let list = collie_host::decode_lossy(&read_file_or_stdin("-", MAX_DOCUMENT_BYTES)?);
    let site = target.site(Path::new("."))?;
    if site.defers_to_the_user(ToolName::Git) {
        return Ok(Exit::Success);
    }
    if !site.is_a_project() {
        show::progress_line(&format!("Collie guards no home folder and no bare repository, {NOT_VERIFIED}."));
        return Ok(Exit::Success);
    }
    let (host, push) = (flags::host()?, Push::read(&site.environment, &site.root, remote, &list)?);
    for update in &push.updates {
        let (name, progress) = (label(&update.name), Arc::new(Progress::default()));
        show::note(&format!("Collie is judging the push to {name}"));
        let watching = progress.clone();
        let surface = Surface::new(move |event| watching.show(&event.kind));
        let cancel = surface.cancel.clone();
        let judged = terminal::block_on(cancel.clone(), push.judge(&host, &site.root, update, surface));
        progress.end();
        let found = match judged? {
            _ if cancel.is_cancelled() => return Ok(Exit::Cancelled),
            Ok(Some(found)) => found,
            Ok(None) => {
                show::progress_line(&format!(
                    "The remote has none of the history of {name}, {NOT_VERIFIED}."
                ));
                continue;
            }
            Err(error) => {
                show::progress_line(&hook::failure(&error.to_string()));
                continue;
            }
        };
        let lines = outcome(found.verdict, &found.reason, &[], &found.hunks, found.check_output.as_deref());
        lines.iter().for_each(|line| show::progress_line(line));
        if found.verdict.needs_review() {
            show::note(&format!("if that was meant: git -c {ACCEPT_SETTING}=yes push"));
            return Ok(Exit::NotProven);
        } else if found.verdict == Verdict::Failed {
            show::note("to push it anyway: git push --no-verify");
            return Ok(Exit::NotProven);
        }
    }
    Ok(Exit::Success)
}
