//! How Windows spells paths. It is plain text, so it is tested on every system.

const DEVICES: [&str; 6] = ["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"];

/// Whether a file of this name would be just that: not a device, a stream of another file, or another file,
/// since Windows drops a final dot or space.
pub fn is_ordinary_name(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_ascii_uppercase();
    let number = stem.strip_prefix("COM").or_else(|| stem.strip_prefix("LPT")).unwrap_or_default();
    let is_port = number.chars().count() == 1 && "123456789¹²³".contains(number);
    !is_port
        && !DEVICES.contains(&stem.as_str())
        && !name.contains([':', '\\'])
        && !name.ends_with(['.', ' '])
}

/// The usual spelling of a `\\?\` path, if it has one.
pub(super) fn without_verbatim(path: &str) -> Option<String> {
    let rest = path.strip_prefix(r"\\?\")?;
    let (start, names) = match rest.strip_prefix(r"UNC\") {
        Some(share) => (r"\\", share),
        None => rest.split_at_checked(3).filter(|(drive, _)| drive.ends_with(r":\"))?,
    };
    names.split('\\').all(is_ordinary_name).then(|| [start, names].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn devices_streams_and_trimmed_names_are_not_ordinary() {
        for name in
            ["nul", "Con.txt", "aux .c", "COM1", "lpt².x", "a:b", ".git::$INDEX_ALLOCATION", ".git.", "a "]
        {
            assert!(!is_ordinary_name(name), "{name}");
        }
        for name in ["null", "console.txt", "com", "com12", ".git", "語 a.txt"] {
            assert!(is_ordinary_name(name), "{name}");
        }
    }

    #[test]
    fn the_verbatim_prefix_goes_unless_the_path_would_then_mean_another() {
        assert_eq!(without_verbatim(r"\\?\C:\a b\c").unwrap(), r"C:\a b\c");
        assert_eq!(without_verbatim(r"\\?\C:\").unwrap(), r"C:\");
        assert_eq!(without_verbatim(r"\\?\UNC\host\share\a").unwrap(), r"\\host\share\a");
        assert_eq!([r"\\?\C:\a.", r"\\?\Volume{1}\a", r"C:\a"].map(without_verbatim), [None, None, None]);
    }
}
