//! Keeps keys and passwords out of memory, which is sent to models and may be exported.

use std::sync::LazyLock;

use collie_host::Secrets;
use regex::Regex;

/// Keys whose issuers give them a known shape, and the password in an address.
const SHAPES: &str = r"(?x)
    (?-u:\b) (?: sk-[A-Za-z0-9_-]{20,} | [sr]k_(?:live|test)_[A-Za-z0-9]{16,} | gh[pousr]_[A-Za-z0-9]{30,}
        | (?:github_pat_|glpat-|xox[abprs]-|pypi-Ag|AIza)[A-Za-z0-9_-]{20,} | (?:hf|gsk|npm)_[A-Za-z0-9]{30,}
        | (?:AKIA|ASIA)[A-Z0-9]{16} | eyJ[A-Za-z0-9_-]{10,}\.eyJ | [Bb]earer\ [A-Za-z0-9._~+/-]{24,} )
    | -----BEGIN[A-Z\ ]*PRIVATE\ KEY
    | ://[^\ /:@]*:[^\ /@$<{*][^\ /@]*@";
/// A value that is given for a name such as `password`.
const ASSIGNMENT: &str = r#"(?x)
    (?: (?i-u: passw(?:or)?d | passphrase | secret | token | (?:api|access|private)[_\ -]?key ) | 密码 | 密碼 | パスワード )
    ["']? \ * (?: [:=：是は] | is\ ) \ * ["'`]? ([A-Za-z0-9+/_!@\#%^&*~-]{6,})"#;

pub(crate) fn has_secret(text: &str, known: &Secrets) -> bool {
    static PATTERNS: LazyLock<[Option<Regex>; 2]> =
        LazyLock::new(|| [SHAPES, ASSIGNMENT].map(|pattern| Regex::new(pattern).ok()));
    let [Some(shapes), Some(assignment)] = &*PATTERNS else { return true };
    // A word, or the name of a variable, only says where the secret is.
    let is_made_up = |value: &str| {
        value.contains(|c: char| c.is_ascii_digit() || "!@#%^&".contains(c))
            && !(value.contains('_') && value == value.to_uppercase())
    };
    known.redacted(text) != text
        || shapes.is_match(text)
        || assignment
            .captures_iter(text)
            .any(|found| found.get(1).is_some_and(|value| is_made_up(value.as_str())))
}
