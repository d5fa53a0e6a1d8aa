//! `skill`: gives the model one skill's instructions. Its description is the index of them all.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use collie_protocol::text::one_line;
use collie_protocol::{CallSummary, Capability, Effect, Tool, ToolContext, ToolKind, ToolOutput, ToolSpec};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde_json::Value;
use tempfile::TempDir;

use super::{SKILL_FILE, Skill, Skills};

const NAME: &str = "skill";
/// The descriptions share this many characters, so that the index stays short however many there are.
const INDEX_CHARS: usize = 3000;
const MAX_DESCRIPTION_CHARS: usize = 400;
const MAX_FILES: usize = 512;
const MAX_COPY_BYTES: u64 = 128 << 20;
const MAX_FILES_NAMED: usize = 40;

#[derive(JsonSchema)]
#[expect(dead_code, reason = "it is only here for its schema")]
struct Args {
    name: String,
}

struct SkillTool {
    skills: Vec<Skill>,
    root: PathBuf,
    temp: PathBuf,
    /// Removed when the run ends.
    copies: Mutex<Vec<TempDir>>,
}

impl Skills {
    /// None if there is no skill.
    pub fn into_tool(self, root: &Path, temp: &Path) -> Option<Arc<dyn Tool>> {
        let (skills, root, temp) = (self.skills, root.into(), temp.into());
        (!skills.is_empty())
            .then(|| Arc::new(SkillTool { skills, root, temp, copies: Mutex::default() }) as _)
    }
}

impl SkillTool {
    fn named(&self, args: &Value) -> Result<&Skill, String> {
        let name = args["name"].as_str().unwrap_or_default();
        let skill = self.skills.iter().find(|skill| skill.name == name).ok_or_else(|| {
            let names: Vec<&str> = self.skills.iter().map(|skill| skill.name.as_str()).collect();
            format!("`name` must be one of: {}.", names.join(", "))
        })?;
        skill.lease.as_ref().map_or(Ok(()), |lease| lease.check())?;
        Ok(skill)
    }

    /// Says where the skill's other files are. Most homes of skills are hidden from the agent, since
    /// keys are kept there too, so from outside the project it gets a copy.
    fn bundle(&self, skill: &Skill) -> io::Result<String> {
        let mut files = Vec::new();
        list(&skill.folder, Path::new(""), &mut files)?;
        files.retain(|file| file != Path::new(SKILL_FILE));
        if files.is_empty() {
            return Ok(String::new());
        }
        let is_in_reach = skill.folder.starts_with(&self.root) && skill.lease.is_none();
        let folder = if is_in_reach { skill.folder.clone() } else { self.copy(&skill.folder, &files)? };
        let names: Vec<_> = files.iter().take(MAX_FILES_NAMED).map(|file| file.to_string_lossy()).collect();
        let more = if files.len() > names.len() { " and more" } else { "" };
        Ok(format!("\n\nThis skill's files are in {}: {}{more}", folder.display(), names.join(", ")))
    }

    fn copy(&self, from: &Path, files: &[PathBuf]) -> io::Result<PathBuf> {
        let (copy, mut bytes) = (TempDir::with_prefix_in("collie-skill-", &self.temp)?, 0);
        for file in files {
            bytes += from.join(file).metadata()?.len();
            if bytes > MAX_COPY_BYTES {
                return Err(io::Error::other("they are over 128 MiB"));
            }
            let target = copy.path().join(file);
            target.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::copy(from.join(file), target)?;
        }
        let folder = copy.path().to_owned();
        self.copies.lock().push(copy);
        Ok(folder)
    }
}

/// Links and hidden files are passed over: either may lead to a key.
fn list(top: &Path, inner: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    let mut entries = fs::read_dir(top.join(inner))?.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries.iter().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")) {
        match entry.file_type()? {
            _ if files.len() > MAX_FILES => {
                return Err(io::Error::other(format!("there are over {MAX_FILES}")));
            }
            kind if kind.is_dir() => list(top, &inner.join(entry.file_name()), files)?,
            kind if kind.is_file() => files.push(inner.join(entry.file_name())),
            _ => {}
        }
    }
    Ok(())
}

#[async_trait]
impl Tool for SkillTool {
    fn name(&self) -> &str {
        NAME
    }

    fn spec(&self) -> ToolSpec {
        let room = (INDEX_CHARS / self.skills.len().max(1)).min(MAX_DESCRIPTION_CHARS);
        let index: String = self
            .skills
            .iter()
            .map(|skill| format!("\n{}: {}", skill.name, one_line(&skill.description, room)))
            .collect();
        ToolSpec::of::<Args>(NAME, &format!("Read a skill's instructions before a task that it fits.{index}"))
    }

    fn capability(&self) -> Capability {
        Capability::Project
    }

    fn summary(&self, args: &Value) -> CallSummary {
        CallSummary::new(ToolKind::Load, args["name"].as_str().unwrap_or_default())
    }

    fn effect(&self, args: &Value) -> Result<Effect, String> {
        self.named(args).map(|_| Effect::Internal)
    }

    async fn run(&self, args: &Value, _context: ToolContext<'_>) -> ToolOutput {
        self.named(args).map_or_else(ToolOutput::error, |skill| {
            let files =
                self.bundle(skill).unwrap_or_else(|error| format!("\n\nIts files cannot be used: {error}."));
            ToolOutput::text(format!("{}\n\n{}{files}", skill.description, skill.body))
        })
    }
}
