//! The ways in which programs spell a value when they print it.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const URL_ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// `value` itself comes first. Several may be the same.
pub(super) fn of(value: &str) -> Vec<String> {
    if value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte)) {
        return vec![value.into()];
    }
    let json = serde_json::Value::from(value).to_string();
    let in_json = &json[1..json.len() - 1];
    let in_address = utf8_percent_encode(value, URL_ESCAPED).to_string();
    let in_markup = value.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let mut forms = vec![
        value.into(),
        in_json.into(),
        in_json.replace('/', "\\/"),
        in_json.encode_utf16().map(|unit| ascii_or(unit, format!("\\u{unit:04x}"))).collect(),
        in_address.replace("%2F", "/"),
        in_address.replace("%20", "+"),
        in_address,
        in_markup,
        // A shell's `export -p`, `set -x` in bash and in dash, `printf %q`, and Python's `shlex.quote`.
        escaped(value, "\\\"$`"),
        value.replace('\'', "'\\''"),
        value.replace('\'', "'\"'\"'"),
        escaped(value, " !\"$&'()*,;<>?[\\]^`{|}"),
    ];
    // Python's `repr` and Node's `inspect`, between either kind of quote, and the `repr` of bytes.
    for quoted in [escaped(value, "\\"), escaped(value, "\\'")] {
        forms.push(quoted.bytes().map(|byte| ascii_or(byte.into(), format!("\\x{byte:02x}"))).collect());
        forms.push(quoted);
    }
    forms
}

fn ascii_or(unit: u16, escape: String) -> String {
    u8::try_from(unit).ok().filter(u8::is_ascii).map_or(escape, |byte| char::from(byte).into())
}

/// `value` with a backslash before each of `special`.
fn escaped(value: &str, special: &str) -> String {
    value.chars().flat_map(|c| special.contains(c).then_some('\\').into_iter().chain([c])).collect()
}
