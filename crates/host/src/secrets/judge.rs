//! Tells a secret from an ordinary value, by its name and by its shape.
//!
//! A value is masked wherever it appears, so one that could also be a word of code must not be taken.

/// A shorter value turns up in ordinary text by chance.
pub(super) const SHORTEST: usize = 8;

/// A name that has one of these words, or a word that ends in one, is a secret's.
const SECRET_ENDINGS: &str = "TOKEN TOKENS SECRET SECRETS APIKEY CREDENTIAL CREDENTIALS";
const SECRET_WORDS: &str = "PAT SALT PEPPER";
/// The same for what people choose themselves, and so may make of words or digits.
const PASSWORD_ENDINGS: &str = "PASSWORD PASSWORDS PASSWD PASSPHRASE PASSCODE PASS PWD MNEMONIC";
const NOT_PASSWORDS: &str = "BYPASS COMPASS ASKPASS OVERPASS MULTIPASS OLDPWD";
/// These name a secret only at the end of a name. `AUTH_STRATEGY` is none.
const SECRET_LAST_WORDS: &str = "AUTH AUTHORIZATION COOKIE JWT";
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
/// What a placeholder goes on to speak of, as in `YourApiKey`.
const ASKED_FOR: &str = "key token secret password here this";
/// A value that is made up for an example has one of these in it.
const EXAMPLE_WORDS: &str =
    "dev test demo local example sample dummy fake insecure default change secret pass admin root";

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
    Password,
    Secret,
    /// Such as `TOKEN_TYPE` or `VAULT_SECRET_ID`, whose value has to tell.
    AboutSecret,
    /// Such as `STRIPE_KEY` or `SORT_KEY`.
    SomeKey,
    Ordinary,
    Neutral,
}

fn kind_of(name: &str) -> Name {
    let words = words(name);
    let any = |list: &str| words.iter().any(|word| has(list, word));
    let any_ends_in = |list: &str| {
        words
            .iter()
            .any(|word| !has(NOT_PASSWORDS, word) && list.split(' ').any(|ending| word.ends_with(ending)))
    };
    let ends_in = |list: &str| words.last().is_some_and(|last| has(list, last));
    let is_password = any_ends_in(PASSWORD_ENDINGS) || any("PW");
    let is_secret = any_ends_in(SECRET_ENDINGS) || any(SECRET_WORDS) || ends_in(SECRET_LAST_WORDS);
    let is_key = any_ends_in("KEY KEYS");
    if name == "PWD" {
        Name::Ordinary
    } else if ends_in(ORDINARY_ENDINGS) {
        let is_api_hash = any("API APP") && ends_in("HASH");
        let is_secret_key = is_key && any(KINDS_OF_KEY) && !ends_in("ID FINGERPRINT");
        if is_password || is_secret || is_api_hash || is_secret_key {
            Name::AboutSecret
        } else {
            Name::Ordinary
        }
    } else if is_password {
        Name::Password
    } else if is_secret {
        Name::Secret
    } else if any("PUBLIC PUBLISHABLE GPG") {
        Name::Ordinary
    } else if is_key {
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
        Name::Secret | Name::Password if is_path(value) => is_random(value) && !value.contains(['-', '_']),
        _ if is_path(value) => false,
        Name::Password if value.bytes().all(|byte| byte.is_ascii_digit()) => {
            !"01234567890".contains(value) && !value.ends_with("00000")
        }
        // A form's label or message speaks of a password, and is none.
        Name::Password if is_plain(value) && value.contains(' ') => {
            !value.to_lowercase().contains("password")
        }
        Name::Password => is_distinctive(value),
        Name::Secret if is_plain(value) => is_passphrase(name, value),
        Name::Secret => is_distinctive(value),
        Name::AboutSecret => is_random(value) || is_long_hex(value),
        Name::SomeKey => !is_plain(value) && (value.len() >= 20 || (value.len() >= 12 && has_digit(value))),
        Name::Neutral => is_random(value),
        Name::Ordinary => false,
    }
}

/// Whether `value` is an identifier or prose: several words that can be spoken, and no digit.
pub(super) fn is_plain(value: &str) -> bool {
    let is_vowel = |c: char| "AEIOUY".contains(c);
    let can_be_spoken = |word: &String| word.len() <= 15 && word.split(is_vowel).all(|run| run.len() <= 4);
    let has_one_case = |part: &str| {
        !part.contains(|c: char| c.is_ascii_lowercase())
            || words(part).iter().all(|word| word.len() >= 2 && word.contains(is_vowel))
                && !part.as_bytes().windows(2).any(|pair| pair.iter().all(u8::is_ascii_uppercase))
            || !part.contains(|c: char| c.is_ascii_uppercase())
    };
    let words = words(value);
    value.chars().all(|c| c.is_alphabetic() || " _-.,:/'?!".contains(c))
        && words.len() >= 2
        && words.iter().all(can_be_spoken)
        && value.split(|c: char| !c.is_ascii_alphabetic()).all(has_one_case)
}

/// A variable such as `JWT_SECRET` is a password in all but name when someone has made up a long phrase for it.
fn is_passphrase(name: &str, value: &str) -> bool {
    let is_variable = !name.contains(|c: char| c.is_ascii_lowercase());
    is_variable
        && ["SECRET", "SECRET_KEY", "TOKEN"].iter().any(|ending| name.ends_with(ending))
        && value.len() >= 20
        && words(value).len() >= 3
}

/// A UUID counts.
fn is_long_hex(value: &str) -> bool {
    value.len() >= 32 && value.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
}

/// Whether `value`, which is also in the project's example, was made up for it and not copied there from `.env`.
pub(super) fn is_made_for_an_example(value: &str) -> bool {
    let lower = value.to_lowercase();
    EXAMPLE_WORDS.split(' ').any(|word| lower.contains(word)) && !is_random(value) && !is_issued_token(value)
}

/// Whether `line` has what people write where they have left a value out.
pub(super) fn imitates_a_mask(line: &str) -> bool {
    let lower = line.to_lowercase();
    let value = lower
        .split_once(['=', ':'])
        .map_or(lower.as_str(), |(_, value)| value)
        .trim_matches([' ', '"', '\'', ',']);
    let is_bracketed = value.starts_with('<') && value.ends_with('>');
    !line.starts_with('#')
        && (is_bracketed
            || matches!(value, "..." | "…")
            || ["redacted", "masked", "[hidden", "***", "xxxx", "•••"]
                .iter()
                .any(|mark| value.contains(mark)))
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
    let is_variable = value.strip_prefix('$').is_some_and(|name| {
        name.chars().all(|c| c.is_ascii_uppercase() || c == '_') || (name.contains('_') && is_plain(name))
    });
    let is_call =
        value.split_once(['(', '[']).is_some_and(|(callee, _)| is_plain(callee) && callee.contains('.'));
    is_variable
        || is_call
        || (value.contains("${") && !has_secret_around_reference(value))
        || ["$(", "{{", "<%", "%env(", "[redacted"].iter().any(|mark| value.contains(mark))
        || (value.starts_with('<') && value.ends_with('>'))
        || PLACEHOLDERS.split(' ').filter_map(|start| lower.strip_prefix(start)).any(goes_on_as_placeholder)
        || lower.ends_with("xxxxxx")
}

/// `rest` follows a word such as `your`, with which a real password may begin too.
fn goes_on_as_placeholder(rest: &str) -> bool {
    let has_no_symbol = rest.chars().all(|c| c.is_ascii_alphanumeric() || " _-.:*".contains(c));
    let letters = rest.trim_end_matches(|c: char| c.is_ascii_digit() || c == '!');
    matches!(letters.trim_matches(['x', '*', '-', '_', ' ']), "" | "me")
        || (has_no_symbol && ASKED_FOR.split(' ').any(|word| rest.contains(word)))
        || (rest.starts_with(['-', '_', ' ', ':']) && has_no_symbol && !has_digit(rest))
}

/// A generated password can have `${…}` in the middle of it by chance.
fn has_secret_around_reference(value: &str) -> bool {
    let (start, rest) = value.split_once("${").unwrap_or_default();
    let end = rest.split_once('}').map_or(rest, |(_, end)| end);
    let around = [start, end].concat();
    !start.is_empty() && around.len() >= SHORTEST && has_digit(&around) && !around.contains(['/', ' ', '{'])
}

fn is_path(value: &str) -> bool {
    let has_drive = value.get(1..3) == Some(":\\");
    has_drive || ["/", "~/", "./", "../"].iter().any(|start| value.starts_with(start))
}

/// Whether `word` has the start and the length of a well-known issuer's token.
pub(super) fn is_issued_token(word: &str) -> bool {
    const SHORTEST_REST: usize = 16;
    // Every word of the environment comes here, and few are this long.
    if word.len() <= SHORTEST_REST {
        return false;
    }
    let rest = ISSUERS.split_whitespace().find_map(|start| word.strip_prefix(start));
    rest.is_some_and(|rest| {
        rest.len() >= SHORTEST_REST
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
