//! Tells a secret from an ordinary value, by its name and by its shape.
//!
//! A value is masked wherever it appears, so one that could also be a word of code must not be taken.

/// A shorter value turns up in ordinary text by chance.
pub(super) const SHORTEST: usize = 8;

/// A name that has one of these words, or a word that ends in one, is a secret's.
const SECRET_ENDINGS: &str =
    "TOKEN TOKENS SECRET SECRETS PASSWORD PASSWD PASSPHRASE APIKEY CREDENTIAL CREDENTIALS";
const SECRET_WORDS: &str = "PASS PWD PW PAT SALT PEPPER MNEMONIC";
/// These name a secret only at the end of a name. `AUTH_STRATEGY` is none.
const SECRET_LAST_WORDS: &str = "AUTH AUTHORIZATION COOKIE";
/// `KEY` alone may be a sort key or a cache key. After one of these it is a secret.
const KINDS_OF_KEY: &str = "API AUTH ACCESS PRIVATE MASTER SIGNING ENCRYPTION LICENSE APP ACCOUNT";
/// A name that ends in one of these says something about a secret, or about something else.
const ORDINARY_ENDINGS: &str = "FILE PATH DIR HOME SOCK SOCKET NAME USER USERNAME EMAIL HOST DOMAIN URL URI ENDPOINT \
    TYPE MODE METHOD PROVIDER BACKEND HELPER COMMAND ALGORITHM HEADER PREFIX ISSUER AUDIENCE SCOPE SCOPES REGION TTL \
    EXPIRY EXPIRES TIMEOUT LENGTH ID SHA COMMIT REVISION REF HASH DIGEST CHECKSUM FINGERPRINT VERSION MODEL ENV";

/// How the tokens of well-known issuers start.
const ISSUERS: &str = "sk- sk_live_ sk_test_ rk_live_ rk_test_ whsec_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- \
    xoxb- xoxp- xoxa- xoxs- xapp- pypi-Ag npm_ hf_ gsk_ AIza ya29. AKIA ASIA SG. dop_v1_ shpat_ hvs. eyJ";

const PLACEHOLDERS: &str =
    "your changeme change-me change_me changethis replace placeholder insert todo xxxx ****";

fn has(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

/// `name` in upper case, split at punctuation and where camel case starts a word.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for c in name.chars() {
        if c.is_ascii_uppercase() && previous.is_ascii_lowercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_ascii_alphabetic() { c.to_ascii_uppercase() } else { ' ' });
        previous = c;
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

#[derive(PartialEq)]
enum Name {
    Secret,
    /// Such as `STRIPE_KEY` or `SORT_KEY`.
    SomeKey,
    Ordinary,
    Neutral,
}

fn kind_of(name: &str) -> Name {
    let words = words(name);
    let any = |list: &str| words.iter().any(|word| has(list, word));
    let is_secret_word = |word: &String| SECRET_ENDINGS.split(' ').any(|ending| word.ends_with(ending));
    let ends_in = |list: &str| words.last().is_some_and(|last| has(list, last));
    if matches!(name, "PWD" | "OLDPWD") || ends_in(ORDINARY_ENDINGS) {
        Name::Ordinary
    } else if words.iter().any(is_secret_word) || any(SECRET_WORDS) || ends_in(SECRET_LAST_WORDS) {
        Name::Secret
    } else if any("PUBLIC PUBLISHABLE GPG") {
        Name::Ordinary
    } else if any("KEY KEYS") {
        if any(KINDS_OF_KEY) { Name::Secret } else { Name::SomeKey }
    } else {
        Name::Neutral
    }
}

/// Whether all of `value`, one line that is given for `name`, is a secret.
pub(super) fn is_secret(name: &str, value: &str) -> bool {
    if value.len() < SHORTEST || is_stand_in(value) {
        return false;
    }
    if value.contains("://") {
        // Whoever has a webhook's address can post to it. Other addresses are secret only in parts.
        let has_token = value.split('/').skip(3).any(|part| part.len() >= 16 && has_digit(part));
        return has_token && words(name).iter().any(|word| word.ends_with("HOOK"));
    }
    match kind_of(name) {
        // Base64 may start with a slash.
        Name::Secret if is_path(value) => is_random(value) && !value.contains(['-', '_']),
        _ if is_path(value) => false,
        Name::Secret => is_distinctive(value),
        Name::SomeKey => value.len() >= 20 || (value.len() >= 12 && has_digit(value)),
        Name::Neutral => is_random(value),
        Name::Ordinary => false,
    }
}

/// Whether a password is unlike the words and numbers that code is made of.
pub(super) fn is_distinctive(value: &str) -> bool {
    let is_word_like = |c: char| c.is_ascii_lowercase() || matches!(c, '_' | '-' | '.');
    match value.len() {
        ..SHORTEST => false,
        SHORTEST..12 => !value.chars().skip(1).all(is_word_like) && value.parse::<f64>().is_err(),
        _ => !has("development production environment authentication", &value.to_lowercase()),
    }
}

/// A placeholder, or a reference to where the value really is.
pub(super) fn is_stand_in(value: &str) -> bool {
    let lower = value.to_lowercase();
    let is_variable =
        value.strip_prefix('$').is_some_and(|name| name.chars().all(|c| c.is_ascii_uppercase() || c == '_'));
    is_variable
        || ["${", "$(", "{{", "[redacted"].iter().any(|mark| value.contains(mark))
        || (value.starts_with('<') && value.ends_with('>'))
        || PLACEHOLDERS.split(' ').any(|start| lower.starts_with(start))
        || lower.ends_with("xxxxxx")
}

fn is_path(value: &str) -> bool {
    let has_drive = value.get(1..3) == Some(":\\");
    has_drive || ["/", "~/", "./", "../"].iter().any(|start| value.starts_with(start))
}

/// Whether `word` has the start and the length of a well-known issuer's token.
pub(super) fn is_issued_token(word: &str) -> bool {
    let rest = ISSUERS.split_whitespace().find_map(|start| word.strip_prefix(start));
    rest.is_some_and(|rest| {
        rest.len() >= 16
            && rest.contains(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase())
            && !is_stand_in(rest)
    })
}

fn has_digit(value: &str) -> bool {
    value.contains(|c: char| c.is_ascii_digit())
}

/// Generated text changes between upper case, lower case and digits far more often than names do.
fn is_random(value: &str) -> bool {
    let class = |byte: &u8| (byte.is_ascii_uppercase(), byte.is_ascii_lowercase(), byte.is_ascii_digit());
    let bytes = value.as_bytes();
    let pairs = bytes.windows(2).filter(|pair| pair.iter().all(u8::is_ascii_alphanumeric));
    let changes = pairs.filter(|pair| class(&pair[0]) != class(&pair[1])).count();
    bytes.len() >= 20
        && bytes.iter().all(|byte| byte.is_ascii_alphanumeric() || b"+/=_-".contains(byte))
        && bytes.iter().any(u8::is_ascii_uppercase)
        && bytes.iter().any(u8::is_ascii_lowercase)
        && has_digit(value)
        && changes * 5 >= bytes.len() * 2
}
