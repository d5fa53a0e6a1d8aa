use std::collections::BTreeMap;
use std::path::Path;
use std::time::Instant;

use anyhow::{anyhow, bail};
use clap::Args;
use collie_codemap::File;
use collie_extensions::memory;
use collie_memory::Access;
use collie_protocol::text::{count, some_of};
use collie_protocol::{EventKind, Mode, Stop};
use collie_runtime::checks::{self, CHECKS_FILE, Survey};
use collie_runtime::{Host, RunConfig, Surface, Task, code_map};
use collie_words::{figures, steps};
use serde_json::{Value, json};

use crate::exit::{Demand, Exit};
use crate::flags::{self, WorkFlags};
use crate::{show, terminal};

const RULES: &str = "AGENTS.md";
const CENTRAL_FILES: usize = 15;
const RULES_TASK: &str = "\
Write this project's AGENTS.md: what a coding agent must know to work here. Read the README, the build files and \
a few of the central source files first. Cover how to build, test and lint, the layout, and conventions that one \
file would not reveal. State only what you have seen, in under 80 lines. Change nothing: in place of a plan, \
answer with the file's Markdown alone, starting with a heading, and Collie saves it.";

#[derive(Args)]
pub struct Init {
    /// Also have the model write an AGENTS.md
    #[arg(long)]
    rules: bool,
    /// Do not ask: write .collie/checks.toml if there is none, and with --rules replace an AGENTS.md
    #[arg(long)]
    yes: bool,
    #[command(flatten)]
    format: flags::Format,
    #[command(flatten)]
    work: WorkFlags,
}

impl Init {
    pub fn run(self) -> anyhow::Result<Exit> {
        let host = self.work.host()?;
        let root = host.locate(flags::folder(&self.work.cwd))?.0;
        let may_replace = self.rules && root.join(RULES).symlink_metadata().is_ok();
        if may_replace && !self.yes && !terminal::confirm(&format!("Replace {RULES}?")) {
            bail!("{RULES} is already here, and was left as it is. Add --yes to replace it.");
        }
        let (files, map) = self.map(&host, &root)?;
        let mut report = json!({"workspace": root.to_string_lossy(), "map": map, "memory": self.warm(&host, &root)?, "rules": null});
        report["checks"] = self.offer_checks(&host, &root)?;
        let mut exit = Exit::Success;
        if self.rules {
            match self.draft_rules(host, &root, &files)? {
                Ok(rules) => {
                    save(&root, &rules, may_replace)
                        .map_err(|cause| anyhow!("cannot write {RULES}: {cause}."))?;
                    self.format
                        .words_only(&format!("Wrote {RULES}. Read it over: every run here is given it."));
                    report["rules"] = RULES.into();
                }
                Err((failure, cause)) => {
                    show::error(&format!("{RULES} was not written: {cause}"));
                    (exit, report["error"]) = (failure, cause.into());
                }
            }
        }
        self.format.json_only(&report);
        Ok(exit)
    }

    fn map(&self, host: &Host, root: &Path) -> anyhow::Result<(Vec<File>, Value)> {
        let started = Instant::now();
        let (map, refreshed) = code_map(host, root)?;
        let (wall_ms, files) = (u64::try_from(started.elapsed().as_millis())?, map.files()?);
        let symbols: usize = files.iter().map(|file| file.symbols.len()).sum();
        let imports: usize = files.iter().map(|file| file.imports.len()).sum();
        let unsound: Vec<&str> =
            files.iter().filter(|file| file.has_errors).map(|file| file.path.as_str()).collect();
        let mut languages = BTreeMap::<_, usize>::new();
        files.iter().for_each(|file| *languages.entry(file.language).or_default() += 1);

        let sizes =
            [count(files.len(), "file"), count(symbols, "symbol"), count(imports, "import")].join(", ");
        self.format.words_only(&format!(
            "Code map: {sizes}; read {} in {}",
            refreshed.parsed,
            figures::duration(wall_ms)
        ));
        languages.iter().for_each(|(language, files)| {
            self.format.words_only(&format!("  {files:>6} {}", language.into_str()))
        });
        if !unsound.is_empty() {
            self.format.words_only(&format!("  Parsed only in part: {}", some_of(&unsound)));
        }
        let report = json!({
            "files": files.len(), "symbols": symbols, "imports": imports, "languages": languages,
            "with_errors": unsound, "parsed": refreshed.parsed, "wall_ms": wall_ms,
        });
        Ok((files, report))
    }

    fn offer_checks(&self, host: &Host, root: &Path) -> anyhow::Result<Value> {
        let Survey { checks, is_declared } = checks::survey(host, root)?;
        self.format.words_only(match (checks.is_empty(), is_declared) {
            (true, _) => "Checks: none found",
            (false, true) => "Checks, as .collie/checks.toml has them:",
            (false, false) => "Checks that were detected:",
        });
        for check in &checks {
            let place = if check.dir.is_empty() { String::new() } else { format!("  (in {})", check.dir) };
            self.format.words_only(&format!("  {}{place}", check.command));
        }
        let is_offered = !checks.is_empty() && !is_declared;
        let is_written = is_offered
            && (self.yes
                || (!self.format.json && terminal::confirm(&format!("Write them to {CHECKS_FILE}?"))));
        if is_written {
            checks::declare(root, &checks)
                .map_err(|cause| anyhow!("cannot write {CHECKS_FILE}: {cause}."))?;
            self.format
                .words_only(&format!("Wrote {CHECKS_FILE}. Commit it, and edit it if the checks change."));
        } else if is_offered {
            self.format
                .words_only(&format!("  `collie init --yes` writes them to {CHECKS_FILE}, for you to edit."));
        }
        let found: Vec<Value> =
            checks.iter().map(|check| json!({"command": check.command, "dir": check.dir})).collect();
        Ok(json!({"found": found, "declared": is_declared, "written": is_written}))
    }

    /// Nothing is downloaded, so this works offline.
    fn warm(&self, host: &Host, root: &Path) -> anyhow::Result<Value> {
        let (model, memory) = (memory::model(host), memory::open(host, root, Access::Read)?);
        if model.is_installed() {
            model.load()?;
            super::mem::embed(&memory, false)?;
        }
        let counts = memory.counts()?;
        let how = if model.is_installed() {
            " and by meaning"
        } else {
            "; `collie mem reembed` adds search by meaning"
        };
        self.format
            .words_only(&format!("Memory: {}, found by keyword{how}", count(counts.notes as usize, "note")));
        Ok(
            json!({"notes": counts.notes, "embedded": counts.embedded, "model_installed": model.is_installed()}),
        )
    }

    /// The model works in plan mode, so the one file that Collie saves is all that can change.
    fn draft_rules(
        &self,
        host: Host,
        root: &Path,
        files: &[File],
    ) -> anyhow::Result<Result<String, (Exit, String)>> {
        let mut config = RunConfig::resolve(&host)?;
        config.mode = Mode::Plan;
        let task = Task {
            text: RULES_TASK.into(),
            input: central(files),
            cwd: Some(root.into()),
            ..Task::default()
        };
        let is_quiet = self.format.json;
        let surface = Surface::new(move |event| match &event.kind {
            EventKind::ToolStart { name, summary, .. } if !is_quiet => {
                show::note(&format!("{name} {}", steps::subject(summary)))
            }
            _ => {}
        });
        let receipt =
            terminal::block_on(surface.cancel.clone(), collie_runtime::run(&host, &config, &task, surface))??
                .receipt;
        Ok(match (receipt.stop, markdown_in(&receipt.answer)) {
            (Stop::Done, Some(rules)) => Ok(rules),
            (Stop::Done | Stop::Blocked, _) => {
                Err((Exit::NotProven, format!("the model answered: {}", receipt.answer)))
            }
            _ => Err((Exit::of(&receipt, Demand::NoHarm), receipt.error)),
        })
    }
}

/// The files that most others import, which is where to start reading.
fn central(files: &[File]) -> Option<String> {
    let mut importers = BTreeMap::<usize, usize>::new();
    files.iter().flat_map(|file| &file.imports).for_each(|place| *importers.entry(*place).or_default() += 1);
    let mut ranked: Vec<(usize, usize)> = importers.into_iter().collect();
    ranked.sort_by_key(|(_, importers)| std::cmp::Reverse(*importers));
    let paths: Vec<&str> =
        ranked.iter().take(CENTRAL_FILES).map(|(place, _)| files[*place].path.as_str()).collect();
    (!paths.is_empty()).then(|| format!("The most imported files: {}", paths.join(", ")))
}

/// From the first heading on, without any fence around the whole. None if there is no heading.
fn markdown_in(answer: &str) -> Option<String> {
    let lines: Vec<&str> = answer.lines().collect();
    let (before, mut rules) = lines.split_at(lines.iter().position(|line| line.starts_with('#'))?);
    let is_fence = |line: &&str| line.starts_with("```");
    if before.iter().rfind(|line| !line.trim().is_empty()).is_some_and(is_fence) {
        rules = &rules[..rules.iter().rposition(is_fence).unwrap_or(rules.len())];
    }
    Some(format!("{}\n", rules.join("\n").trim_end()))
}

/// A link of that name is replaced, and never followed.
fn save(root: &Path, rules: &str, may_replace: bool) -> std::io::Result<()> {
    // As any new file, and not for its owner alone as a temporary one is.
    let staged = tempfile::Builder::new().make_in(root, |path| std::fs::File::create_new(path))?;
    std::fs::write(staged.path(), rules)?;
    let path = root.join(RULES);
    if may_replace { staged.persist(path) } else { staged.persist_noclobber(path) }?;
    Ok(())
}
