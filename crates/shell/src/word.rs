//! The words of a command, with quotes removed and known variables filled in.

use std::ops::Range;

use tree_sitter::Node;

use crate::Scope;
use crate::tree::text_of;

/// Keeps `a=$a$a`, repeated, from growing without end.
const MAX_VALUE_BYTES: usize = 4096;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Word {
    /// An expansion whose value is not known stands as it was written.
    pub text: String,
    /// Where it stands in the script given, quotes included. None inside a nested script, as of `sh -c`.
    pub span: Option<Range<usize>>,
    pub has_unknown: bool,
    /// It opens with such an expansion, so as a path it could be anywhere.
    pub starts_unknown: bool,
    /// That expansion is a variable which the command never sets, and so may well be empty.
    pub starts_unset: bool,
}

impl Word {
    pub fn known(text: &str) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// Stands for arguments that arrive on standard input.
    pub(crate) fn from_input() -> Self {
        Self { text: "$input".into(), has_unknown: true, starts_unknown: true, ..Self::default() }
    }

    pub(crate) fn read(node: Node, source: &str, scope: &Scope) -> Self {
        let mut word = Self::default();
        word.append(node, source, scope);
        word
    }

    pub(crate) fn value(&self) -> Option<String> {
        (!self.has_unknown && self.text.len() <= MAX_VALUE_BYTES).then(|| self.text.clone())
    }

    pub fn is_option(&self) -> bool {
        self.text.len() > 1 && self.text.starts_with('-')
    }

    fn append(&mut self, node: Node, source: &str, scope: &Scope) {
        let written = text_of(node, source);
        match node.kind() {
            "command_name" | "concatenation" | "translated_string" => {
                node.children(&mut node.walk()).for_each(|child| self.append(child, source, scope));
            }
            "string" => self.append_quoted(node, source, scope),
            "raw_string" => self.text.push_str(written.trim_matches('\'')),
            "ansi_c_string" if !written.contains('\\') => {
                self.text.push_str(written.trim_start_matches('$').trim_matches('\''));
            }
            "simple_expansion" | "expansion" => self.append_variable(written, scope),
            "command_substitution" if matches!(written, "$(pwd)" | "`pwd`") => {
                self.append_variable("$PWD", scope)
            }
            "ansi_c_string"
            | "command_substitution"
            | "process_substitution"
            | "arithmetic_expansion"
            | "array" => {
                self.append_unknown(written);
            }
            _ => match written.strip_prefix('~').filter(|_| self.text.is_empty()) {
                Some(rest) if rest.is_empty() || rest.starts_with('/') => {
                    self.append_variable("$HOME", scope);
                    self.append_escaped(rest, |_| true);
                }
                // Another user's home, which is outside the project wherever it is.
                Some(rest) if rest.starts_with(char::is_alphabetic) => self.text = format!("/home/{rest}"),
                Some(_) => self.append_unknown(written),
                None => self.append_escaped(written, |_| true),
            },
        }
    }

    /// The grammar drops some white space between a string's children, so the gaps come from the source.
    fn append_quoted(&mut self, node: Node, source: &str, scope: &Scope) {
        let is_escapable = |c: char| "$`\"\\".contains(c);
        let mut done = node.start_byte() + 1;
        for child in node.named_children(&mut node.walk()).filter(|child| child.kind() != "string_content") {
            let written = text_of(child, source);
            let start = child.end_byte() - written.trim_start().len();
            self.append_escaped(source.get(done..start).unwrap_or_default(), is_escapable);
            self.append(child, source, scope);
            done = child.end_byte();
        }
        self.append_escaped(
            source.get(done..node.end_byte().saturating_sub(1)).unwrap_or_default(),
            is_escapable,
        );
    }

    fn append_escaped(&mut self, written: &str, is_escapable: impl Fn(char) -> bool) {
        let mut chars = written.chars().peekable();
        while let Some(c) = chars.next() {
            if c != '\\' {
                self.text.push(c);
            } else if chars.next_if_eq(&'\n').is_none() {
                self.text.push(chars.next_if(|next| is_escapable(*next)).unwrap_or(c));
            }
        }
    }

    fn append_variable(&mut self, written: &str, scope: &Scope) {
        let written = written.trim_start();
        let inner = written.trim_start_matches('$').trim_start_matches('{').trim_end_matches('}');
        // `${NAME:?}` and `${NAME:-other}` are NAME itself whenever it is set.
        let name = inner.split_once(":?").or_else(|| inner.split_once(":-")).map_or(inner, |(name, _)| name);
        let cwd = scope.cwd.as_deref().and_then(|cwd| cwd.to_str()).filter(|_| name == "PWD");
        let setting = scope.variables.get(name);
        match cwd.or_else(|| setting?.as_deref()).filter(|value| !value.is_empty() || name == inner) {
            Some(value) => self.text.push_str(value),
            None => {
                let is_plain = inner.chars().all(|c| c.is_alphanumeric() || c == '_') && inner != "PWD";
                self.starts_unset |= self.text.is_empty() && setting.is_none() && is_plain;
                self.append_unknown(written);
            }
        }
    }

    fn append_unknown(&mut self, written: &str) {
        self.starts_unknown |= self.text.is_empty();
        self.has_unknown = true;
        self.text.push_str(written.trim_start());
    }
}
