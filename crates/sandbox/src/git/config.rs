//! Git's files of settings, and which settings make git run something.

use std::iter::Peekable;
use std::path::{Path, PathBuf};
use std::str::Chars;

use crate::Reach;
use crate::paths::{real, small_text, written_in};

/// As deep as git follows includes.
const MAX_DEPTH: usize = 10;
const MAX_FILES: usize = 100;

/// Sections in which any setting may name a program, bring in more settings, or let a remote do either.
const RUNNING_SECTIONS: &str =
    "alias browser credential filter guitool hook include includeif man pager protocol sendemail";
/// How the names of such settings end in other sections, those of other tools included.
const RUNNING_NAMES: &str = "askpass browser cmd command difffilter driver editor external fsmonitor gitproxy helper \
    hook httpd pager path program receivepack templatedir textconv tool tunnel uploadpack vcs viewer worktree";

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Setting {
    /// In lower case, as is `name`.
    pub section: String,
    pub subsection: Option<String>,
    pub name: String,
    pub value: String,
}

/// Whether git may run a program because the setting `key`, such as `core.pager`, has `value`.
pub fn git_setting_runs_code(key: &str, value: &str) -> bool {
    let key = key.to_lowercase();
    let (section, name) =
        (key.split('.').next().unwrap_or_default(), key.rsplit('.').next().unwrap_or_default());
    let is_a_switch = matches!(value, "true" | "false") && !matches!(section, "include" | "includeif");
    if key.starts_with("protocol.") && name == "version" {
        return false;
    }
    let may_run = RUNNING_SECTIONS.split_whitespace().any(|running| running == section)
        || RUNNING_NAMES.split_whitespace().any(|ending| name.ends_with(ending));
    (may_run && !is_a_switch)
        || (section == "submodule" && value.starts_with('!'))
        || key.contains("ext::")
        || value.starts_with("ext::")
}

impl Setting {
    pub fn runs_code(&self) -> bool {
        let subsection = self.subsection.as_deref().unwrap_or_default();
        git_setting_runs_code(&format!("{}.{subsection}.{}", self.section, self.name), &self.value)
    }

    pub fn is(&self, section: &str, name: &str) -> bool {
        self.section == section && self.name == name && self.subsection.is_none()
    }
}

pub(crate) fn read(file: &Path) -> Vec<Setting> {
    parse(&small_text(file).unwrap_or_default())
}

/// The last value of `name` in one file of settings, whose includes are not followed. A `section` with a subsection
/// is written as `remote.origin`.
pub fn git_setting(file: &Path, section: &str, name: &str) -> Option<String> {
    let (section, subsection) =
        section.split_once('.').map_or((section, None), |(outer, inner)| (outer, Some(inner)));
    let is_it =
        |it: &Setting| it.section == section && it.subsection.as_deref() == subsection && it.name == name;
    read(file).into_iter().rfind(is_it).map(|setting| setting.value)
}

pub(crate) fn last<'a>(settings: &'a [Setting], section: &str, name: &str) -> Option<&'a str> {
    settings.iter().rfind(|setting| setting.is(section, name)).map(|setting| setting.value.as_str())
}

/// Files of settings together with all that they include, whatever the condition.
#[derive(Debug, Clone, Default)]
pub(crate) struct Included {
    pub settings: Vec<Setting>,
    /// Real paths, which may not exist.
    pub files: Vec<PathBuf>,
}

impl Included {
    pub fn of_the_user(reach: &Reach) -> Self {
        let folder = reach.paths_in("XDG_CONFIG_HOME").next().unwrap_or_else(|| reach.home.join(".config"));
        let usual = [folder.join("git/config"), reach.home.join(".gitconfig")];
        let moved =
            ["GIT_CONFIG_SYSTEM", "GIT_CONFIG_GLOBAL"].into_iter().flat_map(|name| reach.paths_in(name));
        let mut included = Self::default();
        usual.into_iter().chain(moved).for_each(|file| included.add(&file, &reach.home));
        included
    }

    pub fn add(&mut self, file: &Path, home: &Path) {
        self.add_at(file, home, 0);
    }

    fn add_at(&mut self, file: &Path, home: &Path, depth: usize) {
        if depth > MAX_DEPTH || self.files.len() > MAX_FILES {
            return;
        }
        self.files.push(real(file));
        for setting in read(file) {
            if setting.section.starts_with("include") && setting.name == "path" {
                self.add_at(
                    &written_in(file.parent().unwrap_or(file), home, &setting.value),
                    home,
                    depth + 1,
                );
            }
            self.settings.push(setting);
        }
    }
}

/// The user's own settings, and the files that they name. Git stops if it cannot read one.
pub(crate) fn files_of_the_user(reach: &Reach) -> Vec<PathBuf> {
    const NAMES: &str =
        "excludesfile attributesfile hookspath template templatedir sslcainfo allowedsignersfile";
    let Included { settings, files } = Included::of_the_user(reach);
    let naming = settings.iter().filter(|setting| NAMES.split_whitespace().any(|name| name == setting.name));
    let named = naming.map(|setting| written_in(Path::new(""), &reach.home, &setting.value));
    named.filter(|path| path.is_absolute()).chain(files).collect()
}

/// Reads on past what git would refuse, so that nothing which git accepts is missed.
pub(crate) fn parse(text: &str) -> Vec<Setting> {
    let text = text.replace("\r\n", "\n");
    let mut rest = text.chars().peekable();
    let (mut settings, mut section, mut subsection) = (Vec::new(), String::new(), None);
    while let Some(&next) = rest.peek() {
        if next.is_ascii_alphabetic() {
            let name = take_while(&mut rest, |c| c.is_ascii_alphanumeric() || c == '-').to_lowercase();
            take_while(&mut rest, |c| c == ' ' || c == '\t');
            let value = if rest.next_if_eq(&'=').is_some() { value(&mut rest) } else { "true".into() };
            settings.push(Setting { section: section.clone(), subsection: subsection.clone(), name, value });
            continue;
        }
        match rest.next() {
            Some('#' | ';') => drop(take_while(&mut rest, |c| c != '\n')),
            Some('[') => (section, subsection) = header(&mut rest),
            _ => {}
        }
    }
    settings
}

fn header(rest: &mut Peekable<Chars<'_>>) -> (String, Option<String>) {
    let section = take_while(rest, |c| c.is_ascii_alphanumeric() || c == '-').to_lowercase();
    let dotted = rest.next_if_eq(&'.').map(|_| take_while(rest, |c| c != ']' && !c.is_whitespace()));
    take_while(rest, |c| c != '\n' && c.is_whitespace());
    if rest.next_if_eq(&'"').is_none() {
        return (section, dotted.map(|name| name.to_lowercase()));
    }
    let mut subsection = dotted.map(|start| start + ".").unwrap_or_default();
    while let Some(next) = rest.next().filter(|c| !matches!(c, '"' | '\n')) {
        subsection.extend(if next == '\\' { rest.next() } else { Some(next) });
    }
    (section, Some(subsection))
}

fn value(rest: &mut Peekable<Chars<'_>>) -> String {
    let (mut value, mut is_quoted) = (String::new(), false);
    while let Some(next) = rest.next().filter(|c| *c != '\n') {
        match next {
            '"' => is_quoted = !is_quoted,
            '#' | ';' if !is_quoted => drop(take_while(rest, |c| c != '\n')),
            '\\' => match rest.next() {
                Some('\n') | None => {}
                Some('n') => value.push('\n'),
                Some('t') => value.push('\t'),
                Some(other) => value.push(other),
            },
            other => value.push(other),
        }
    }
    value.trim().into()
}

fn take_while(rest: &mut Peekable<Chars<'_>>, fits: impl Fn(char) -> bool) -> String {
    std::iter::from_fn(|| rest.next_if(|c| fits(*c))).collect()
}

pub(crate) fn write(settings: &[Setting]) -> String {
    let escaped = |text: &str| text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
    let mut text = String::new();
    for group in settings.chunk_by(|a, b| (&a.section, &a.subsection) == (&b.section, &b.subsection)) {
        let subsection = group[0].subsection.as_ref().map(|name| format!(" \"{}\"", escaped(name)));
        text += &format!("[{}{}]\n", group[0].section, subsection.unwrap_or_default());
        text.extend(
            group.iter().map(|Setting { name, value, .. }| format!("\t{name} = \"{}\"\n", escaped(value))),
        );
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_is_found_however_git_lets_it_be_written() {
        for text in [
            "[core]\n\tfsmonitor = x",
            "\u{feff}[CORE] FsMonitor=x ; a comment",
            "[user]\r\nname = \"a # [b]\\\" \\\r\n c\"\r\n[core]pager=x",
            "[user]\nname = a ; \\\n[alias]\nst = x",
            "[diff \"a\\\"] b\"] textconv = x",
            "[filter.lfs]clean=x",
            "[submodule \"a\"]\nupdate = \"\"!x",
        ] {
            let settings = parse(text);
            let running: Vec<_> = settings.iter().filter(|setting| setting.runs_code()).collect();
            assert!(matches!(running[..], [only] if only.value.ends_with('x')), "{text}: {settings:?}");
            assert_eq!(parse(&write(&settings)), settings);
        }
    }

    #[test]
    fn what_everyday_git_writes_runs_nothing() {
        let text = "[core]\nbare\nfsmonitor = false\n# pager = x\n[remote \"hook\"]\n\
                    partialclonefilter = blob:none\n[protocol]\nversion = 2\n\
                    [branch \"filter.path\"]\nremote = hook\ndescription = !\n[submodule \"a\"]\nupdate = rebase";
        assert!(!parse(text).iter().any(Setting::runs_code));
    }
}
