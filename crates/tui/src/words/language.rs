//! The language that the process speaks to its one terminal. It is English until a chat or set-up begins, so
//! the commands that scripts run are never translated.

use std::sync::OnceLock;

use collie_i18n::Language;
use collie_runtime::Host;

static LANGUAGE: OnceLock<Language> = OnceLock::new();

pub(crate) fn speak_for(host: &Host) {
    LANGUAGE.get_or_init(|| host.language());
}

pub(crate) fn language() -> Language {
    LANGUAGE.get().copied().unwrap_or_default()
}

/// A message with nothing to fill in.
pub(crate) fn word(id: &str) -> &str {
    language().word(id)
}

/// The message for one of a family of names, such as a verdict's.
pub(crate) fn named(family: &str, name: impl std::fmt::Display) -> String {
    word(&format!("{family}-{name}")).into()
}

/// A message with its variables filled in: `phrase!("status-jobs", count = 2)`.
macro_rules! phrase {
    ($id:expr, $($name:ident = $value:expr),+ $(,)?) => {
        $crate::words::language().phrase($id, [$((stringify!($name), $value.into())),+])
    };
}
pub(crate) use phrase;

#[cfg(test)]
mod tests {
    use collie_protocol::{Mode, Verdict};

    use super::*;

    #[test]
    fn every_message_that_the_code_names_exists_and_no_message_of_the_chat_is_unused() {
        let files = ignore::Walk::new(concat!(env!("CARGO_MANIFEST_DIR"), "/src")).flatten();
        let code: String = files.flat_map(|file| std::fs::read_to_string(file.path())).collect();
        let code: String = code.split_whitespace().collect();
        let mut ids: Vec<String> = Vec::new();
        for call in ["word", "phrase!"] {
            ids.extend(
                code.split(&format!("{call}(\""))
                    .skip(1)
                    .filter_map(|rest| Some(rest.split_once('"')?.0.into())),
            );
        }
        ids.extend(crate::conversation::commands::ALL.iter().map(|command| command.help.into()));
        ids.extend(Verdict::NAMES.iter().map(|name| format!("verdict-{name}")));
        ids.extend(
            Mode::NAMES.iter().flat_map(|name| [format!("mode-{name}"), format!("mode-meaning-{name}")]),
        );
        assert!(ids.len() > 100);
        ids.iter().for_each(|id| assert_ne!(Language::English.phrase(id, []), *id));
        let lines = include_str!("../../../i18n/locales/en/chat.ftl").lines();
        for (id, _) in lines.filter(|line| !line.starts_with(' ')).filter_map(|line| line.split_once(" =")) {
            assert!(code.contains(&format!("\"{id}\"")), "{id} is not used");
        }
    }
}
