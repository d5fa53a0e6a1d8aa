//! Reads a Makefile far enough to list the lines of a target.

/// Settings under which one line does not mean the same when it is run alone.
const TIES_LINES: &[&str] = &[".ONESHELL", ".IGNORE"];
pub(crate) const NAMES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];

pub(crate) struct Makefile {
    /// With each continued line joined to the next.
    text: String,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Rule<'a> {
    pub prerequisites: Vec<&'a str>,
    /// As they are written, less the tab and any `@`.
    pub lines: Vec<&'a str>,
}

impl Makefile {
    pub fn new(text: &str) -> Self {
        Self { text: text.replace("\r\n", "\n").replace("\\\n", " ") }
    }

    /// None unless `target` has one plain rule, outside any conditional.
    pub fn rule(&self, target: &str) -> Option<Rule<'_>> {
        if TIES_LINES.iter().any(|setting| self.text.contains(setting)) {
            return None;
        }
        let (mut found, mut is_inside, mut conditionals) = (None::<Rule<'_>>, false, 0_usize);
        for line in self.text.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#')) {
            if let Some(command) = line.strip_prefix('\t') {
                let command = command.trim_start_matches(['@', ' ', '\t']);
                let rule = found.as_mut().filter(|_| is_inside && !command.starts_with('#'));
                rule.into_iter().for_each(|rule| rule.lines.push(command));
                continue;
            }
            match line.split_whitespace().next()? {
                "ifeq" | "ifneq" | "ifdef" | "ifndef" if is_inside => return None,
                "ifeq" | "ifneq" | "ifdef" | "ifndef" => conditionals += 1,
                "endif" => conditionals = conditionals.saturating_sub(1),
                _ => {}
            }
            let rule =
                line.split_once(':').filter(|(targets, _)| targets.split_whitespace().any(|t| t == target));
            is_inside = rule.is_some();
            if let Some((_, rest)) = rule {
                let rest = rest.split('#').next()?;
                if found.is_some() || conditionals > 0 || rest.contains(['=', ':', ';', '|', '%']) {
                    return None;
                }
                found = Some(Rule { prerequisites: rest.split_whitespace().collect(), lines: Vec::new() });
            }
        }
        // These stand for the rule's own target and prerequisites.
        let is_tied = |line: &&str| {
            let line = line.replace("$$", "");
            ["$@", "$<", "$^", "$?", "$*", "$+", "$(@", "$(<"].iter().any(|variable| line.contains(variable))
        };
        found.filter(|rule| !rule.lines.iter().any(is_tied))
    }

    /// `line` as the shell would get it, as far as plain variables go.
    pub fn expand(&self, line: &str) -> String {
        let settings = self.text.lines().filter(|line| !line.starts_with(['\t', '#']));
        let mut variables: Vec<(&str, &str)> = settings
            .filter_map(|line| line.split_once('='))
            .map(|(name, value)| (name.trim_end_matches([' ', '\t', ':', '?']), value.trim()))
            .collect();
        variables.extend([("PYTHON", "python"), ("MAKE", "make")]);
        let filled = variables.iter().fold(line.to_owned(), |line, (name, value)| {
            line.replace(&format!("$({name})"), value).replace(&format!("${{{name}}}"), value)
        });
        filled.replace("$$", "$")
    }

    /// Every recipe as shell commands. What the file includes is as much a part of it as what it runs.
    pub fn all_commands(&self) -> String {
        let commands = self.text.lines().filter_map(|line| match line.strip_prefix("include ") {
            Some(file) => Some(format!("make -f {file}\n")),
            None => Some(format!("{}\n", line.strip_prefix('\t')?.trim_start_matches(['@', '-']))),
        });
        self.expand(&commands.collect::<String>())
    }
}
