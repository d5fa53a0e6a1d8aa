//! Puts real values back into what the model writes to a file.

use std::borrow::Cow;
use std::path::Path;
use std::process::{Command, Stdio};

use super::table::{masks_in, replace};
use super::{Secrets, judge};

impl Secrets {
    /// `text`, which is meant for the file at `path`, with the real value in place of each mask. `current` is what
    /// that file holds now. A value stays in its file, or moves to one of the project's files of secrets that git
    /// ignores; the error, which is worded for the model, refuses any other mask.
    pub fn restored<'a>(&self, text: &'a str, path: &Path, current: &str) -> Result<Cow<'a, str>, String> {
        let may_gain_values =
            masks_in(text).next().is_some() && self.is_file_of_secrets(path) && self.stays_out_of_git(path);
        let table = self.known().table();
        let mut replacements = Vec::new();
        for span in masks_in(text) {
            let mask = &text[span.clone()];
            match table.entry_of(mask) {
                Some(entry) if current.contains(&entry.value) => {
                    replacements.push((span, entry.value.as_str()))
                }
                // The file really has this text, as a test or a log may.
                _ if current.contains(mask) => {}
                Some(entry) if entry.is_the_models || (entry.is_the_projects && may_gain_values) => {
                    replacements.push((span, entry.value.as_str()));
                }
                Some(_) => {
                    return Err(format!(
                        "{mask} stands for a secret that this file does not hold, so nothing was written. A secret \
                         moves only between files such as .env that git ignores. Have the code read it from its \
                         variable, or write a placeholder."
                    ));
                }
                None => {
                    return Err(format!(
                        "{mask} stands for a secret that is not known now, so nothing was written. Read the file \
                         again and copy its masks whole."
                    ));
                }
            }
        }
        Ok(replace(text, replacements))
    }

    /// A command of the user's own, which was stored masked, as they typed it. The error is a mask that is unknown now.
    pub fn unmasked<'a>(&self, command: &'a str) -> Result<Cow<'a, str>, &'a str> {
        if masks_in(command).next().is_none() {
            return Ok(command.into());
        }
        let table = self.refresh().known().table();
        let values = masks_in(command).map(|span| {
            let mask = &command[span.clone()];
            Ok((span, table.entry_of(mask).ok_or(mask)?.value.as_str()))
        });
        Ok(replace(command, values.collect::<Result<Vec<_>, &str>>()?))
    }

    /// Refuses to change a file of secrets from `before` to `after` if a value would give way to an imitation of
    /// its mask, such as `<redacted>`.
    pub fn refuse_imitated_masks(&self, path: &Path, before: &str, after: &str) -> Result<(), String> {
        if !self.is_file_of_secrets(path) {
            return Ok(());
        }
        let had: Vec<&str> = before.lines().map(str::trim).collect();
        let mut new_lines = after.lines().map(str::trim).filter(|line| judge::imitates_a_mask(line));
        let imitation = new_lines.find(|line| !had.contains(line));
        let lost = || self.spans(before).into_iter().find(|span| !after.contains(&before[span.clone()]));
        match imitation.and_then(|line| Some((line, lost()?))) {
            Some((line, lost)) => Err(format!(
                "`{}` would destroy a real value, so nothing was written. To keep the value, copy its mask whole: {}",
                self.redacted(line),
                self.redacted(&before[lost])
            )),
            None => Ok(()),
        }
    }

    /// Whether `git add -A` would pass over `path`. Git itself is asked, since a tracked file is never ignored.
    fn stays_out_of_git(&self, path: &Path) -> bool {
        let path = self.project.as_ref().map_or_else(|| path.into(), |root| root.join(path));
        let Some(top) = path.ancestors().find(|folder| folder.join(".git").exists()) else { return true };
        let mut git = Command::new("git");
        git.env_clear().envs(self.withhold_from(&self.environment).variables);
        git.arg("-C").arg(top).args(["-c", "core.fsmonitor=false", "check-ignore", "-q", "--"]).arg(&path);
        git.stdin(Stdio::null()).output().is_ok_and(|output| output.status.success())
    }
}
