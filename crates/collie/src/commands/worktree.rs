use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use collie_protocol::FileStat;
use collie_protocol::text::{count, label, plain, some_of};
use collie_runtime::Host;
use collie_runtime::worktrees::{Worktree, Worktrees, latest_session, record_of};
use collie_worktree::Error;
use serde_json::{Value, json};

use crate::exit::Exit;
use crate::{flags, show, terminal};

#[derive(Args)]
pub struct WorktreeCommand {
    #[command(subcommand)]
    action: Option<Action>,
    /// Look at the project in this folder
    #[arg(long, global = true, value_name = "DIR")]
    cwd: Option<PathBuf>,
    #[command(flatten)]
    format: flags::Format,
}

#[derive(Subcommand)]
enum Action {
    /// List this project's worktrees (the default)
    #[command(alias = "ls")]
    List,
    /// Show what bringing one home would change
    #[command(alias = "compare")]
    Diff(Which),
    /// Merge its change into your checkout's files; `collie undo` takes that back
    #[command(aliases = ["merge", "apply"])]
    Home(Confirmed),
    /// Merge what your checkout has changed since into it, with markers at any conflict
    Update(Confirmed),
    /// Delete its folder, and its branch unless that has commits of its own
    #[command(aliases = ["rm", "remove"])]
    Drop(Confirmed),
}

#[derive(Args)]
struct Which {
    /// Which worktree [default: the one that you are in, or the only one]
    name: Option<String>,
}

#[derive(Args)]
struct Confirmed {
    #[command(flatten)]
    which: Which,
    /// Do not ask first
    #[arg(short, long)]
    yes: bool,
}

impl WorktreeCommand {
    pub fn run(self) -> anyhow::Result<Exit> {
        let host = flags::host()?;
        let (root, shelf) = (host.locate(flags::folder(&self.cwd))?.0, Worktrees::new(&host.paths));
        let find = |which: &Which| shelf.find(&root, which.name.as_deref());
        match self.action.as_ref().unwrap_or(&Action::List) {
            Action::List => self.list(&host, &shelf.of_project(&root)?),
            Action::Diff(which) => self.diff(&find(which)?),
            Action::Home(it) => self.bring_home(&root, find(&it.which)?, it.yes),
            Action::Update(it) => self.update(find(&it.which)?, it.yes),
            Action::Drop(it) => self.remove(&host, find(&it.which)?, it.yes),
        }
    }

    fn list(&self, host: &Host, worktrees: &[Worktree]) -> anyhow::Result<Exit> {
        let (mut objects, mut rows) = (Vec::new(), Vec::new());
        for worktree in worktrees {
            let (session, at_work) = (latest_session(host, worktree)?, worktree.is_at_work());
            let verdict = session.as_ref().and_then(|session| session.verdict);
            let comparison = worktree.compare();
            let error = comparison.as_ref().err().map(Error::to_string);
            let (changed, conflicts) =
                comparison.map(|it| (it.changed(), it.conflicts())).unwrap_or_default();
            let states = [
                (at_work, "at work"),
                (error.is_some(), "broken"),
                (!conflicts.is_empty(), "conflicts"),
                (!changed.is_empty(), "not home"),
            ];
            let state = states.iter().find(|(holds, _)| *holds).map_or("home", |(_, state)| state);
            rows.push([
                worktree.name().into(),
                state.into(),
                verdict.map(|verdict| verdict.into_str().into()).unwrap_or_default(),
                some_of(&changed),
                worktree.folder().display().to_string(),
            ]);
            objects.push(described(
                worktree,
                json!({"at_work": at_work, "verdict": verdict, "session": session.map(|session| session.id),
                       "changed": changed, "conflicts": conflicts, "error": error.unwrap_or_default()}),
            ));
        }
        if self.format.json {
            show::json(&json!({ "worktrees": objects }));
        } else {
            let none = "This project has no worktree. `--worktree` starts work in one.";
            show::table(["NAME", "STATE", "LAST VERDICT", "CHANGED", "FOLDER"], rows.into_iter(), none);
        }
        Ok(Exit::Success)
    }

    fn diff(&self, worktree: &Worktree) -> anyhow::Result<Exit> {
        let comparison = worktree.compare()?;
        let (patches, conflicts) = (comparison.patches()?, comparison.conflicts());
        let text = |(file, patch): &(FileStat, Vec<u8>)| match file.binary {
            true => format!("Binary or large file {} differs\n", label(&file.path)),
            false => String::from_utf8_lossy(patch).into(),
        };
        let patch: String = patches.iter().map(text).collect();
        if self.format.json {
            let files = patches.iter().map(|(file, _)| {
                json!({"path": file.path, "added": file.added, "removed": file.removed, "binary": file.binary})
            });
            let files: Vec<Value> = files.collect();
            let result = json!({"changed": comparison.changed(), "files": files,
                                "conflicts": conflicts, "patch": patch});
            show::json(&described(worktree, result));
            return Ok(Exit::Success);
        }
        show::exactly(&if std::io::stdout().is_terminal() { plain(&patch).into_owned() } else { patch });
        if patches.is_empty() {
            show::note("it has no change that is not home");
        } else if !conflicts.is_empty() {
            show::note(&plain(&format!("this conflicts with your checkout in {}", some_of(&conflicts))));
        }
        Ok(Exit::Success)
    }

    fn bring_home(&self, root: &Path, mut worktree: Worktree, yes: bool) -> anyhow::Result<Exit> {
        let name = worktree.name().to_owned();
        if let Some(refusal) = self.unless_idle(&worktree, yes) {
            return Ok(refusal);
        }
        let done = worktree.bring_home()?;
        if !done.conflicts.is_empty() {
            let why = format!(
                "nothing was changed, because the worktree conflicts with your checkout in {}. `collie worktree \
                 update {name}` marks the conflicts in the worktree. Resolve them there, and try again.",
                some_of(&done.conflicts)
            );
            return Ok(self.refuse(&worktree, &why, json!({"changed": [], "conflicts": done.conflicts})));
        }
        if self.format.json {
            let result = json!({"changed": paths(&done.files), "conflicts": [], "left": done.left,
                                "ignored": done.ignored, "error": ""});
            show::json(&described(&worktree, result));
            return Ok(Exit::Success);
        }
        let checkout = worktree.checkout();
        if done.files.is_empty() {
            show::out(&format!("The work in {name} is all home."));
        } else {
            let files = count(done.files.len(), "file");
            show::out(&plain(&format!("Brought {name} home: {files} changed in {}.", checkout.display())));
            show::diffstat(&done.files).iter().for_each(|line| show::out(line));
            let place = if checkout == root { "" } else { " in that folder" };
            show::note(&format!(
                "`collie undo`{place} takes this back; `collie worktree drop {name}` drops the worktree"
            ));
        }
        if !done.left.is_empty() {
            let files = some_of(&done.left);
            show::note(&plain(&format!(
                "the worktree had dropped your uncommitted edits to {files}; you keep them"
            )));
        }
        if !done.ignored.is_empty() {
            show::note(&plain(&format!(
                "ignored files do not come home; it has changed {}",
                some_of(&done.ignored)
            )));
        }
        Ok(Exit::Success)
    }

    fn update(&self, mut worktree: Worktree, yes: bool) -> anyhow::Result<Exit> {
        if let Some(refusal) = self.unless_idle(&worktree, yes) {
            return Ok(refusal);
        }
        let done = worktree.update()?;
        let (name, folder) = (worktree.name(), worktree.folder().display());
        if self.format.json {
            let result = json!({"changed": paths(&done.files), "marked": done.marked,
                                "unmerged": done.unmerged, "error": ""});
            show::json(&described(&worktree, result));
        } else {
            show::out(&plain(&format!(
                "Updated {name}: {} changed in {folder}.",
                count(done.files.len(), "file")
            )));
            show::diffstat(&done.files).iter().for_each(|line| show::out(line));
            if !done.marked.is_empty() {
                show::out(&plain(&format!(
                    "Resolve the marked conflicts in {}, by hand or with `collie run --worktree {name} \"Resolve the \
                     conflict markers\"`.",
                    some_of(&done.marked)
                )));
            }
            if !done.unmerged.is_empty() {
                let files = some_of(&done.unmerged);
                show::out(&plain(&format!(
                    "Lines cannot be merged in {files}. Make both sides the same there."
                )));
            }
        }
        Ok(Exit::unless(!done.marked.is_empty() || !done.unmerged.is_empty()))
    }

    fn remove(&self, host: &Host, worktree: Worktree, yes: bool) -> anyhow::Result<Exit> {
        let refuse = |why: &str, unsaved: Value| {
            self.refuse(&worktree, why, json!({"dropped": false, "unsaved": unsaved}))
        };
        if collie_ops::clean::folders_of_unfinished_work(host)?
            .iter()
            .any(|folder| folder == worktree.folder())
        {
            return Ok(refuse(
                "a mission has yet to finish in that worktree. See `collie mission ls`.",
                Value::Null,
            ));
        }
        let dropped = match worktree.clone().remove(yes) {
            Err(Error::Unsaved(unsaved)) => {
                let risk = plain(&format!("The worktree {} holds {unsaved}.", worktree.name())).into_owned();
                if !terminal::confirm(&format!("{risk} Drop it anyway?")) {
                    let why = format!("nothing was dropped. {risk} Pass --yes to drop it anyway.");
                    return Ok(refuse(&why, json!(unsaved)));
                }
                worktree.clone().remove(true)?
            }
            Err(error @ Error::AtWork(_)) => return Ok(refuse(&error.to_string(), Value::Null)),
            dropped => dropped?,
        };
        if self.format.json {
            show::json(&described(
                &worktree,
                json!({"dropped": true, "kept_branch": dropped.kept_branch, "error": ""}),
            ));
        } else {
            show::out(&format!("Dropped {}.", worktree.name()));
            dropped
                .kept_branch
                .iter()
                .for_each(|branch| show::note(&format!("its commits stay on the branch {branch}")));
        }
        Ok(Exit::Success)
    }

    fn unless_idle(&self, worktree: &Worktree, yes: bool) -> Option<Exit> {
        let risk = format!("A run is at work in {}, so its change may be half done.", worktree.name());
        let goes_on = yes || !worktree.is_at_work() || terminal::confirm(&format!("{risk} Go on anyway?"));
        let why = format!("nothing was changed. {risk} Pass --yes to go on anyway.");
        (!goes_on).then(|| self.refuse(worktree, &why, json!({"changed": []})))
    }

    fn refuse(&self, worktree: &Worktree, why: &str, mut result: Value) -> Exit {
        show::error(why);
        if self.format.json {
            result["error"] = why.into();
            show::json(&described(worktree, result));
        }
        Exit::NotProven
    }
}

/// The keys that say which worktree it is, and then those of `result`.
fn described(worktree: &Worktree, result: Value) -> Value {
    let objects = [json!(record_of(worktree)), result];
    Value::Object(
        objects.iter().filter_map(Value::as_object).flatten().map(|(k, v)| (k.clone(), v.clone())).collect(),
    )
}

fn paths(files: &[FileStat]) -> Vec<&str> {
    files.iter().map(|file| file.path.as_str()).collect()
}
