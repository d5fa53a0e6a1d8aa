//! The language that the process speaks to its one terminal. It is English until a chat or set-up begins, so
//! the commands that scripts run are never translated.

use std::sync::OnceLock;

use collie_i18n::Language;

static LANGUAGE: OnceLock<Language> = OnceLock::new();

pub fn speak(language: Language) {
    LANGUAGE.get_or_init(|| language);
}

pub fn language() -> Language {
    LANGUAGE.get().copied().unwrap_or_default()
}

/// A message with nothing to fill in.
pub fn word(id: &str) -> &str {
    language().word(id)
}

/// The message for one of a family of names, such as a verdict's.
pub fn named(family: &str, name: impl std::fmt::Display) -> String {
    word(&format!("{family}-{name}")).into()
}

/// A message with its variables filled in: `phrase!("status-jobs", count = 2)`.
#[macro_export]
macro_rules! phrase {
    ($id:expr, $($name:ident = $value:expr),+ $(,)?) => {
        $crate::language().phrase($id, [$((stringify!($name), $value.into())),+])
    };
}
