//! `${NAME}` in a server's entry, so that a key need not be written in the file.

use crate::Context;

/// `text` in the form that expands to itself.
pub fn literal(text: &str) -> String {
    text.replace("${", "$${")
}

impl Context {
    pub(crate) fn expand(&self, text: &str) -> Result<String, String> {
        expand(text, &|name| match name {
            "workspaceFolder" => self.root.to_str(),
            "userHome" => self.paths.home.to_str(),
            _ => self.environment.text(name.strip_prefix("env:").unwrap_or(name)),
        })
    }
}

/// The variables that `text` names, whether or not the rest of it is sound.
pub(crate) fn names_in(text: &str) -> impl Iterator<Item = &str> {
    let starts = text.split("${").skip(1).map(|rest| rest.strip_prefix("env:").unwrap_or(rest));
    starts.filter_map(|rest| rest.split([':', '}']).next())
}

pub(crate) fn expand<'a>(text: &str, value_of: &dyn Fn(&str) -> Option<&'a str>) -> Result<String, String> {
    let (mut expanded, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once("${") {
        match after.split_once('}').filter(|_| !before.ends_with('$')) {
            Some((inner, after)) => {
                let (name, default) =
                    inner.split_once(":-").map_or((inner, None), |(name, or)| (name, Some(or)));
                let value = value_of(name)
                    .or(default)
                    .ok_or_else(|| format!("it needs the variable {name}, which is not set"))?;
                expanded.extend([before, value]);
                rest = after;
            }
            None => {
                expanded.extend([before.strip_suffix('$').unwrap_or(before), "${"]);
                rest = after;
            }
        }
    }
    Ok(expanded + rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variables_are_filled_in_once_and_a_missing_one_is_named() {
        let expand = |text: &str| expand(text, &|name| (name == "KEY").then_some("${OTHER}"));
        assert_eq!(expand("a ${KEY} ${NONE:-b} $5 ${").unwrap(), "a ${OTHER} b $5 ${");
        assert!(expand("${NONE}").unwrap_err().contains("variable NONE"));
        for text in ["${KEY}", "$${KEY}", "a${b${KEY}}$"] {
            assert_eq!(expand(&literal(text)).unwrap(), text);
        }
    }
}
