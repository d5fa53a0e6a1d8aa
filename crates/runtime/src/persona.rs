//! A persona is a Markdown file of extra instructions. Its front matter can take tools and authority
//! away, and can never add any, so one from a cloned repository is safe to use.

use std::path::{Path, PathBuf};

use collie_host::RealPath;
use collie_protocol::Mode;

use crate::{Host, StartError, Task};

const MAX_BYTES: u64 = 64 << 10;
const LEAST_TO_MOST: [Mode; 4] = [Mode::Plan, Mode::Interactive, Mode::Project, Mode::Auto];

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Persona {
    pub instructions: String,
    tools: Option<Vec<String>>,
    mode: Option<Mode>,
}

impl Task {
    /// `mode`, or the stricter mode of this task's persona. None if the task has no persona.
    pub fn narrowed_mode(&self, host: &Host, mode: Mode, root: &Path) -> Result<Option<Mode>, StartError> {
        let Some(name) = &self.persona else { return Ok(None) };
        Ok(Some(Persona::load(name, root, &host.paths.state)?.narrow(mode)))
    }
}

impl Persona {
    /// The project's personas come before the user's.
    pub fn load(name: &str, root: &Path, state: &Path) -> Result<Self, StartError> {
        let folders = [root.join(".collie/personas"), state.join("personas")];
        let in_project =
            files_in(&folders[0]).filter(|path| path.real_path().is_ok_and(|real| real.starts_with(root)));
        let files: Vec<PathBuf> = in_project.chain(files_in(&folders[1])).collect();
        let Some(path) = files.iter().find(|path| path.file_stem().is_some_and(|stem| stem == name)) else {
            let names: Vec<_> = files.iter().filter_map(|path| path.file_stem()?.to_str()).collect();
            let others = if names.is_empty() {
                String::new()
            } else {
                format!(", or use one of: {}", names.join(", "))
            };
            let advice =
                format!("Write {name}.md in {} or {}{others}.", folders[0].display(), folders[1].display());
            return Err(StartError::Usage(format!("there is no persona `{name}`. {advice}")));
        };
        let bytes =
            collie_host::input::read_file(path.as_ref(), MAX_BYTES).map_err(|error| error.to_string());
        let text = bytes.and_then(|bytes| {
            collie_host::decode_text(&bytes).ok_or_else(|| "it is not UTF-8 text".to_owned())
        });
        text.and_then(|text| Self::parse(&text.replace("\r\n", "\n"))).map_err(|cause| {
            StartError::Usage(format!("cannot use the persona {}: {cause}.", path.display()))
        })
    }

    fn parse(text: &str) -> Result<Self, String> {
        let Some(rest) = text.trim_start().strip_prefix("---") else {
            return Ok(Self { instructions: text.trim().into(), ..Self::default() });
        };
        let (front, body) = rest.split_once("\n---").ok_or("its front matter has no closing `---`")?;
        let mut persona = Self { instructions: body.trim().into(), ..Self::default() };
        // A list may be on one line or on several, so those are folded first.
        let folded = front.lines().map(str::trim).collect::<Vec<_>>().join("\n").replace("\n- ", ",");
        for (key, value) in folded.lines().filter_map(|line| line.split_once(':')) {
            let value = value.split('#').next().unwrap_or_default();
            let mut words = value.split([',', ' ', '[', ']', '"', '\'']).filter(|word| !word.is_empty());
            match key.trim().to_lowercase().as_str() {
                "tools" => persona.tools = Some(words.map(str::to_owned).collect()),
                "mode" => persona.mode = Some(words.next().unwrap_or_default().to_lowercase().parse()?),
                _ => {}
            }
        }
        Ok(persona)
    }

    pub fn narrow(&self, mode: Mode) -> Mode {
        LEAST_TO_MOST.into_iter().find(|each| *each == mode || Some(*each) == self.mode).unwrap_or(mode)
    }

    pub fn allows(&self, tool: &str) -> bool {
        self.tools.as_ref().is_none_or(|tools| tools.iter().any(|allowed| allowed == tool))
    }
}

fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    collie_host::disk::paths_in(folder)
        .filter(|path| path.extension().is_some_and(|extension| extension == "md") && path.is_file())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_persona_only_ever_narrows() {
        for tools in ["tools: [read_file, grep]", "tools:\n  - read_file\n  - grep"] {
            let persona = Persona::parse(&format!("---\n{tools}\nMode: project\n---\nReview.\n")).unwrap();
            assert_eq!((persona.allows("grep"), persona.allows("bash")), (true, false));
            assert_eq!(
                [Mode::Auto, Mode::Plan].map(|mode| persona.narrow(mode)),
                [Mode::Project, Mode::Plan]
            );
            assert_eq!(persona.instructions, "Review.");
        }
    }
}
