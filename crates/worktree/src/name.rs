//! What worktrees are called.

const MAX_BYTES: usize = 80;
const WORDS_FROM_A_TASK: usize = 4;
const MAX_WORD_CHARS: usize = 16;

/// Whether `name` can name both a branch and a folder. It may have parts, as in `fix/login`.
pub fn is_valid_name(name: &str) -> bool {
    let is_valid_part = |part: &str| {
        part.starts_with(char::is_alphanumeric)
            && part.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
            && !part.contains("..")
            && !part.ends_with('.')
            && !part.ends_with(".lock")
            && collie_host::disk::is_ordinary_name(part)
    };
    name.len() <= MAX_BYTES && name.split('/').all(is_valid_part)
}

/// The first words of `text`, as a name that is easy to type. It is `otherwise` if there are none.
pub(crate) fn from_words(text: &str, otherwise: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric());
    let words = words.filter(|word| (1..=MAX_WORD_CHARS).contains(&word.len()));
    let name = words.take(WORDS_FROM_A_TASK).collect::<Vec<_>>().join("-").to_lowercase();
    if is_valid_name(&name) { name } else { otherwise.into() }
}

/// `name`, and then `name-2`, `name-3` and so on.
pub(crate) fn numbered(name: &str) -> impl Iterator<Item = String> {
    std::iter::once(name.to_owned()).chain((2..10_000).map(move |number| format!("{name}-{number}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_never_a_sentence_an_option_or_a_way_out_of_its_folder() {
        for name in ["fix-1", "fix/login", "v1.2", "修复"] {
            assert!(is_valid_name(name), "{name}");
        }
        for name in ["", "fix the bug", "-f", "../x", "/x", "a//b", ".hidden", "a.lock", "done.", "a\nb"] {
            assert!(!is_valid_name(name), "{name}");
        }
    }

    #[test]
    fn a_task_gives_its_first_words() {
        assert_eq!(from_words("Fix the date-parser, please!", "work"), "fix-the-date-parser");
        assert_eq!(from_words("修复错误", "work"), "work");
    }
}
