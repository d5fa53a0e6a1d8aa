//! Finds the secrets in a variable's value, or in the text of a file that holds settings.
//!
//! Every secret that is found is one line. A value of several lines is taken line by line, so that masking keeps
//! line numbers, and holds in a search's hit, in a diff and after line ends have been escaped.

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::judge::{self, SHORTEST};

/// No line of settings has more, and each costs a look at the rest of the line.
const MAX_FIELDS: usize = 256;

/// Secrets with their names.
#[derive(Default)]
pub(super) struct Found(pub Vec<(String, String)>);

impl Found {
    fn push(&mut self, name: &str, value: &str) {
        self.0.push((name.into(), value.into()));
    }

    pub fn add_value(&mut self, name: &str, value: &str) {
        let value = value.trim();
        if value.len() < SHORTEST {
            return;
        }
        if value.starts_with('{')
            && let Ok(json) = serde_json::from_str(value)
        {
            return self.add_json(name, &json);
        }
        if value.contains("PRIVATE KEY") {
            return self.add_private_keys(name, value);
        }
        for line in value.split(['\r', '\n']).map(str::trim) {
            if let Some((variable, default)) = default_in(line) {
                self.0.extend(
                    [variable, name]
                        .into_iter()
                        .find(|name| judge::is_secret(name, default))
                        .map(|name| (name.into(), default.into())),
                );
            }
            if judge::is_secret(name, line) {
                // The token of a header is also seen without its scheme.
                let token =
                    ["Bearer ", "Basic ", "token "].iter().find_map(|scheme| line.strip_prefix(scheme));
                self.push(name, token.filter(|token| token.len() >= SHORTEST).unwrap_or(line));
            } else {
                self.add_shapes(name, line);
            }
        }
    }

    /// Reads dotenv, shell, INI, TOML, YAML, properties, JSON, XML and netrc alike. `file` names what has no name.
    pub fn add_file(&mut self, file: &str, text: &str) {
        if let Ok(json @ Value::Object(_)) = serde_json::from_str(text) {
            return self.add_json(file, &json);
        }
        if !text.trim().contains(char::is_whitespace)
            && !text.trim().trim_end_matches('=').contains(['=', ':', '<'])
        {
            // All that it holds is one token, as Rails' `master.key` does.
            let (token, stem) = (text.trim(), file.rsplit_once('.').map_or(file, |(stem, _)| stem));
            let is_secret = judge::is_secret("KEY", token) || judge::is_secret(stem, token);
            return self.0.extend(is_secret.then(|| (file.into(), token.into())));
        }
        self.add_yaml(text);
        let mut start = 0;
        for line in text.split_inclusive('\n') {
            if let Some((name, offset)) = assignment(line) {
                let (value, unescaped) = value_at(&text[start + offset..]);
                match value.strip_prefix('[').and_then(|list| list.trim_end().strip_suffix(']')) {
                    Some(list) if list.contains([',', '"', '\'']) => {
                        list.split(',').for_each(|item| self.add_value(name, value_at(item.trim()).0));
                    }
                    _ => self.add_value(name, value),
                }
                unescaped.iter().for_each(|value| self.add_value(name, value));
            }
            self.add_markup(line);
            self.add_login(file, line);
            self.add_shapes(file, line);
            start += line.len();
        }
        self.add_private_keys(file, text);
    }

    /// The values that YAML puts on lines below their name: block scalars, list items, and a `value` after a `name`.
    fn add_yaml(&mut self, text: &str) {
        let (mut parent, mut block_indent, mut named) = ("", None, "");
        for line in text.lines().filter(|line| !line.trim().is_empty()) {
            let (indent, content) = (line.len() - line.trim_start().len(), line.trim());
            if block_indent.is_some_and(|outer| indent > outer) {
                // A block may be a whole file of settings, whose lines have names of their own.
                if assignment(content.trim_end_matches('=')).is_none() && !content.starts_with("-----") {
                    self.add_value(parent, content);
                }
                continue;
            }
            block_indent = None;
            let item = content.strip_prefix("- ").map(str::trim_start);
            let entry = item.unwrap_or(content);
            match entry.split_once(": ").or_else(|| Some((entry.strip_suffix(':')?, ""))) {
                Some(("name", name)) => named = value_at(name.trim()).0,
                Some(("value", value)) if !value.starts_with(['|', '>']) => {
                    self.add_value(std::mem::take(&mut named), value_at(value.trim()).0);
                }
                Some((name, value)) => {
                    parent = if name == "value" { named } else { name };
                    block_indent = value.trim().starts_with(['|', '>']).then_some(indent);
                }
                None if item.is_some() => self.add_value(parent, value_at(entry).0),
                None => {}
            }
        }
    }

    fn add_json(&mut self, name: &str, json: &Value) {
        match json {
            Value::String(text) => self.add_value(name, text),
            Value::Array(items) => items.iter().for_each(|item| self.add_json(name, item)),
            Value::Object(fields) => fields.iter().for_each(|(name, field)| self.add_json(name, field)),
            _ => {}
        }
    }

    /// `<password>VALUE</password>`, and NuGet's `<add key="Password" value="VALUE" />`.
    fn add_markup(&mut self, line: &str) {
        for (tag, content) in line.split('<').skip(1).filter_map(|element| element.split_once('>')) {
            let attribute = |start: &str| tag.split_once(start)?.1.split('"').next();
            match attribute("key=\"").zip(attribute("value=\"")) {
                Some((name, value)) => self.add_value(name, value),
                None if tag.chars().all(char::is_alphanumeric) => self.add_value(tag, content),
                None => {}
            }
        }
    }

    /// A line of `.netrc` or `.pgpass`.
    fn add_login(&mut self, file: &str, line: &str) {
        let password = match file {
            ".netrc" | "_netrc" => line.split_whitespace().skip_while(|word| *word != "password").nth(1),
            ".pgpass" => line.splitn(5, ':').nth(4),
            _ => None,
        };
        self.add_value("password", password.unwrap_or_default());
    }

    /// What is a secret under any name: an issuer's token, and the credentials in an address or a connection string.
    fn add_shapes(&mut self, name: &str, line: &str) {
        let words = line.split(|c: char| !c.is_ascii_alphanumeric() && !"_-.".contains(c));
        words.filter(|word| judge::is_issued_token(word)).for_each(|token| self.push(name, token));
        for word in
            line.split(|c: char| c.is_whitespace() || "\"'<>".contains(c)).filter(|word| word.contains('@'))
        {
            logins_in(word).iter().for_each(|login| self.add_login_of_address(name, login));
            // Oracle's `user/password@host`.
            let login = word.split_once("jdbc:oracle:").and_then(|(_, rest)| rest.split_once('@'));
            let password = login.and_then(|(login, _)| login.split_once('/')).map(|(_, password)| password);
            password
                .filter(|it| judge::is_secret("PASSWORD", it))
                .into_iter()
                .for_each(|it| self.push(name, it));
        }
        for (at, _) in line.match_indices('=').take(MAX_FIELDS) {
            let is_in_name = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
            let field = line[..at].rsplit(|c| !is_in_name(c)).next().unwrap_or_default();
            let rest = &line[at + 1..];
            let value = match rest.starts_with(['"', '\'']) {
                true => value_at(rest).0,
                false => {
                    rest.split(|c: char| c.is_whitespace() || "\"'&;".contains(c)).next().unwrap_or_default()
                }
            };
            let value = default_in(value).map_or(value, |(_, default)| default);
            if !field.is_empty() && !value.starts_with(['{', '[', '-']) && judge::is_secret(field, value) {
                self.push(field, value);
            }
        }
        let scheme_and_token = line.split_once("Bearer ").or_else(|| line.split_once(": basic "));
        let token = scheme_and_token.and_then(|(_, rest)| rest.split([' ', '"', '\'', '\r', '\n']).next());
        token
            .filter(|token| judge::is_secret("KEY", token))
            .into_iter()
            .for_each(|token| self.push(name, token));
    }

    fn add_login_of_address(&mut self, name: &str, login: &str) {
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        if judge::is_secret("KEY", user) {
            self.push(name, user);
        }
        if password.is_empty() || judge::is_stand_in(password) {
            return;
        }
        if judge::is_distinctive(password) {
            let decoded = percent_decode_str(password).decode_utf8_lossy();
            self.push(name, password);
            self.0.extend(judge::is_distinctive(&decoded).then(|| (name.into(), decoded.into())));
        } else if password != user && login.len() + 1 >= SHORTEST {
            // A password that is also a word is masked only where it stands in an address.
            self.push(name, &format!("{login}@"));
        }
    }

    fn add_private_keys(&mut self, name: &str, text: &str) {
        for block in text.split("-----BEGIN ").skip(1) {
            let Some((_, rest)) = block.split_once("-----").filter(|(kind, _)| kind.contains("PRIVATE KEY"))
            else {
                continue;
            };
            let body = rest.split("-----").next().unwrap_or_default().replace("\\n", "\n").replace("\\r", "");
            let is_base64 =
                |line: &str| line.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte));
            let lines = body.split_whitespace().filter(|line| line.len() >= SHORTEST && is_base64(line));
            lines.for_each(|line| self.push(name, line));
        }
    }
}

/// Each `user:password` that stands before the host of an address in `word`.
fn logins_in(word: &str) -> Vec<&str> {
    let parts: Vec<&str> = word.split("://").collect();
    let of_address = |pair: &[&str]| {
        let authority = pair[1].split('/').next().unwrap_or_default();
        if let Some(at) = authority.rfind('@') {
            return Some(at);
        }
        // A password may have a slash in it, but so may what follows a port.
        let (user, after) = authority.split_once(':')?;
        let is_port = after.parse::<u16>().is_ok() && pair[0].trim_end_matches('s').ends_with("http");
        let at = pair[1].split('?').next()?.rfind('@')?;
        (!is_port && !user.starts_with('[') && !pair[1][..at].ends_with('/')).then_some(at)
    };
    let mut logins: Vec<&str> =
        parts.windows(2).filter_map(|pair| Some(&pair[1][..of_address(pair)?])).collect();
    // Go's drivers have no scheme.
    let before_host =
        word.split_once("@tcp(").or_else(|| word.split_once("@unix(")).filter(|_| parts.len() == 1);
    logins.extend(before_host.and_then(|(start, _)| {
        let user = start[..start.find(':')?].rfind('=').map_or(0, |at| at + 1);
        Some(&start[user..])
    }));
    logins
}

/// The variable and the default in a shell's `${NAME:-DEFAULT}`.
fn default_in(value: &str) -> Option<(&str, &str)> {
    let inner = value.split_once("${")?.1.split_once('}')?.0;
    let (name, rest) = inner.split_at(inner.find([':', '-', '='])?);
    let rest = rest.strip_prefix(':').unwrap_or(rest);
    let default = rest.strip_prefix(['-', '=']).unwrap_or(rest);
    (!rest.starts_with(['?', '+'])).then(|| (name, default.trim_matches(['"', '\''])))
}

/// The name in `NAME=VALUE` or `NAME: VALUE`, and where the value starts. A line that is commented out counts.
fn assignment(line: &str) -> Option<(&str, usize)> {
    let separator = [line.find('='), line.find(": ")].into_iter().flatten().min()?;
    let name = line[..separator].trim().trim_matches(['"', '\'']);
    let name = name.rsplit([' ', '\t', ':', '#', '/']).next()?;
    let value = line[separator + 1..].trim_start_matches([' ', '\t']);
    Some((name, line.len() - value.len()))
}

/// The value that `text` starts with as it is written, and as a program reads it if that differs. A quoted value
/// may go on over several lines.
fn value_at(text: &str) -> (&str, Option<String>) {
    if let Some(quote) = text.chars().next().filter(|c| "\"'`".contains(*c)) {
        let (mut unescaped, mut rest) = (String::new(), text.char_indices().skip(1));
        while let Some((at, c)) = rest.next() {
            match c {
                _ if c == quote => return (&text[1..at], (unescaped != text[1..at]).then_some(unescaped)),
                '\\' if quote == '"' => {
                    unescaped
                        .extend(rest.next().map(|(_, escaped)| if escaped == 'n' { '\n' } else { escaped }));
                }
                _ => unescaped.push(c),
            }
        }
    }
    let line = text.lines().next().unwrap_or_default();
    let starts_assignment = |rest: &str| {
        let name = rest.split(' ').next().and_then(|word| word.split_once('=')).map_or("", |(name, _)| name);
        !name.is_empty() && name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
    };
    let is_end = |at: &usize| {
        let rest = &line[at + 1..];
        // Some programs take `Summer #2024` whole, and so short a start would not be masked by itself.
        rest.starts_with("# ") || (rest.starts_with('#') && *at >= SHORTEST) || starts_assignment(rest)
    };
    let end = line.match_indices(' ').map(|(at, _)| at).find(is_end);
    (&line[..end.unwrap_or(line.len())], None)
}
