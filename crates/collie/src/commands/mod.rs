//! One file to a command.

mod acp;
mod activity;
mod app;
mod automations;
mod browser_bridge;
mod chat;
mod clean;
mod compare;
mod completions;
mod config;
mod dashboard;
mod doctor;
mod explain;
mod google;
mod guard;
mod harnesses;
mod hooks;
mod import;
mod init;
mod jobs;
mod kennel;
mod library;
mod r#loop;
#[cfg(unix)]
mod manual;
mod mcp;
mod mem;
mod mission;
mod pack;
#[cfg(windows)]
mod path;
mod prefix;
mod recovery;
mod report;
mod resilience;
mod route;
mod rules;
mod run;
mod runners;
mod selftest;
mod sessions;
mod setup;
mod skills;
mod supervisor;
mod undo;
mod uninstall;
mod update;
mod verify;
mod wallpaper;
mod web;
mod worktree;

use clap::Subcommand;
use collie_tui::Face;

pub use self::guard::Guard;
use crate::exit::Exit;

/// Declares [`Command`] with the two chats and then each listed command, and runs each by its own `run`.
macro_rules! commands {
    ($(#[doc = $help:tt] $(#[cfg($system:meta)] #[$option:meta])? $name:ident($arguments:path),)*) => {
        #[derive(Subcommand)]
        // Describing every command's arguments would be a third of a short command's time.
        #[command(defer = true)]
        pub enum Command {
            /// Chat in the terminal (short form: collie)
            Tui(chat::Chat),
            /// Chat in plain lines, for screen readers, dumb terminals and pipes
            Repl(chat::Chat),
            $(#[doc = $help] $(#[cfg($system)] #[$option])? $name($arguments),)*
        }

        impl Command {
            pub fn run(self) -> anyhow::Result<Exit> {
                match self {
                    Self::Tui(chat) => chat.run(Face::Inline),
                    Self::Repl(chat) => chat.run(Face::Lines),
                    $($(#[cfg($system)])? Self::$name(command) => command.run(),)*
                }
            }
        }
    };
}

commands! {
    /// Chat in a browser, and watch the proof happen
    Web(web::Web),
    /// Open the workbench in a window of its own
    App(app::App),
    /// Show the live desktop: clock, weather, music, dock, command bar and morning report
    Wallpaper(wallpaper::Wallpaper),
    /// Do one task and prove it (short form: collie -p TASK)
    Run(run::Run),
    /// Judge a change that anyone made, with no model
    Verify(verify::Verify),
    /// Put the gate into Claude Code, Codex, Pi or git
    Guard(guard::Guard),
    /// Show why a run got its verdict
    Explain(explain::Explain),
    /// Work in rounds, each with a fresh context, until a check passes
    Loop(r#loop::Loop),
    /// Make several attempts at a task and keep the one with the best evidence
    Pack(pack::Pack),
    /// Put back what the last run changed
    Undo(undo::Undo),
    /// List, compare, bring home or drop the worktrees that --worktree made
    Worktree(worktree::WorktreeCommand),
    /// List, show, fork, rename, accept, export or delete past sessions
    Sessions(sessions::Sessions),
    /// Start and control work that goes on while you are away
    Mission(mission::Mission),
    /// Run small delegated jobs, answer the inbox, or be the daemon
    Jobs(jobs::Jobs),
    /// Run tasks on a timer, a change or a webhook
    Automations(automations::Automations),
    /// Show all that is running, waiting or in need of you
    Activity(activity::Activity),
    /// Settle the calls that a dead run left with no result
    Recovery(recovery::Recovery),
    /// Keep the daemons and servers running from sign-in
    Supervisor(supervisor::Supervisor),
    /// Look for problems, and say how to mend each
    Doctor(doctor::Doctor),
    /// Show what Collie keeps on disk, and free what is safe to lose
    Clean(clean::Clean),
    /// Inject faults into throw-away state, and check that nothing is lost
    Resilience(resilience::Resilience),
    /// Show which other agents can be the worker here, and test them
    Runners(runners::Runners),
    /// List the agents here that `compare` can run
    Harnesses(harnesses::Harnesses),
    /// Run the same tasks and model on several agents, and let hidden checks decide
    Compare(compare::Compare),
    /// Chart your runs and your comparisons
    Dashboard(dashboard::Dashboard),
    /// Measure what the prompt, rules, tools, skills and MCP servers cost in tokens
    Prefix(prefix::Prefix),
    /// Save providers, models and keys under names, and switch between them
    Route(route::Route),
    /// Choose a model and test it
    Setup(setup::Setup),
    /// Map this project's code, warm its memory, and write down its checks
    Init(init::Init),
    /// Add, search and forget what is remembered about this project
    Mem(mem::Mem),
    /// Show or change settings
    Config(config::Config),
    /// Keep named dogs for the workbench to go by
    Kennel(kennel::Kennel),
    /// Manage MCP servers, or be one
    Mcp(mcp::Mcp),
    /// Review hooks, and choose which may run
    Hooks(hooks::Hooks),
    /// Bring MCP servers, hooks and permission rules over from Claude Code, Codex, Cursor and VS Code
    Import(import::Import),
    /// List the instruction files that a run here is given
    Rules(rules::Rules),
    /// List the skills that a run here is offered
    Skills(skills::Skills),
    /// Make, review, install and enable extension packages
    Library(library::Library),
    /// Write or show the morning report
    Report(report::Report),
    /// Connect Gmail and Google Calendar for the morning report
    Google(google::Google),
    /// Let the browser tools drive your own Chrome
    BrowserBridge(browser_bridge::BrowserBridge),
    /// Serve an editor over the Agent Client Protocol
    Acp(acp::Acp),
    /// Watch a bug being fixed and verified, with no key and no network
    Selftest(selftest::Selftest),
    /// Install a newer Collie, once its signature is verified
    Update(update::Update),
    /// Stop what Collie has running, and remove its autostarts
    Uninstall(uninstall::Uninstall),
    /// Add this program's folder to your PATH, or take it out
    #[cfg(windows)]
    #[command(hide = true)]
    Path(path::Path),
    /// Write the manual's pages into a folder, for a package
    #[cfg(unix)]
    #[command(hide = true)]
    Manual(manual::Manual),
    /// Print a shell's completion script
    Completions(completions::Completions),
}
