//! Puts text into a script so that it stays text.

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Quoting {
    #[default]
    Bare,
    Single,
    Double,
}

/// The quoting in force after `prefix`.
pub fn quoting_after(prefix: &str) -> Quoting {
    let mut quoting = Quoting::Bare;
    let mut chars = prefix.chars();
    while let Some(c) = chars.next() {
        match (quoting, c) {
            (Quoting::Bare, '\'') => quoting = Quoting::Single,
            (Quoting::Bare, '"') => quoting = Quoting::Double,
            (Quoting::Single, '\'') | (Quoting::Double, '"') => quoting = Quoting::Bare,
            (Quoting::Bare | Quoting::Double, '\\') => {
                chars.next();
            }
            _ => {}
        }
    }
    quoting
}

/// `text` as it must be written at a place where `quoting` is in force.
pub fn quote(text: &str, quoting: Quoting) -> String {
    match quoting {
        Quoting::Bare => shlex::try_quote(text).unwrap_or_default().into(),
        Quoting::Single => text.replace('\'', r"'\''"),
        Quoting::Double => {
            text.chars().flat_map(|c| "\"$`\\".contains(c).then_some('\\').into_iter().chain([c])).collect()
        }
    }
}
