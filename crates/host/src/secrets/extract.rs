//! Finds the secrets in a variable's value, or in the text of a file that holds settings.
//!
//! Every secret that is found is one line. A value of several lines is taken line by line, so that masking keeps
//! line numbers, and holds in a search's hit, in a diff and after line ends have been escaped.

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::judge::{self, SHORTEST};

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
        for line in value.lines().map(str::trim) {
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
            return self
                .0
                .extend(judge::is_secret("KEY", text.trim()).then(|| (file.into(), text.trim().into())));
        }
        let mut start = 0;
        for line in text.split_inclusive('\n') {
            if let Some((name, offset)) = assignment(line) {
                let (value, unescaped) = value_at(&text[start + offset..]);
                self.add_value(name, value);
                unescaped.iter().for_each(|value| self.add_value(name, value));
            }
            self.add_markup(line);
            self.add_login(file, line);
            self.add_shapes(file, line);
            start += line.len();
        }
        self.add_private_keys(file, text);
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
        for after_scheme in line.split("://").skip(1) {
            let address = after_scheme.split(|c: char| c.is_whitespace() || "\"'<>".contains(c)).next();
            let authority = address.and_then(|address| address.split('/').next()).unwrap_or_default();
            if let Some((login, _)) = authority.rsplit_once('@') {
                self.add_login_of_address(name, login);
            }
        }
        for (field, value) in line.split(['?', '&', ';']).skip(1).filter_map(|part| part.split_once('=')) {
            let value =
                value.split(|c: char| c.is_whitespace() || "\"'".contains(c)).next().unwrap_or_default();
            if judge::is_secret(field, value) {
                self.push(name, value);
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
    (line.split(" #").next().unwrap_or_default(), None)
}
