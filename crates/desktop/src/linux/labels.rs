//! What toolkits give as names, made into what a person reads on the screen.

use crate::model::Control;

/// GTK 4 names a widget after its class for want of anything better, and may say a button's label twice.
pub(super) fn from_gtk4(name: &str) -> String {
    let humps =
        name.as_bytes().windows(2).filter(|it| it[0].is_ascii_uppercase() && it[1].is_ascii_lowercase());
    if humps.count() > 1 && name.chars().all(|it| it.is_ascii_alphanumeric()) {
        return String::new();
    }
    let mut halves = name.match_indices(' ').map(|(at, _)| (&name[..at], &name[at + 1..]));
    halves.find(|(first, second)| first.replacen('_', "", 1) == *second).map_or(name, |(_, it)| it).into()
}

/// Qt's tooltips may be HTML.
pub(super) fn from_tooltip(text: &str) -> String {
    if !text.trim_start().starts_with('<') {
        return text.trim().into();
    }
    let between_tags = text.split('<').filter_map(|part| Some(part.split_once('>')?.1));
    between_tags.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
}

/// GTK 4's menu button is a button that does nothing, around one that opens the menu.
pub(super) fn merge_menu_buttons(controls: &mut [Control]) {
    for at in 1..controls.len() {
        if let [outer, inner] = &mut controls[at - 1..=at]
            && outer.is_a("button")
            && inner.is_a("button")
            && outer.depth < inner.depth
        {
            let name = std::mem::take(&mut outer.name);
            if inner.name.is_empty() {
                inner.name = name;
            }
            (outer.role, inner.opens_menu) = ("panel".into(), true);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_what_a_person_reads() {
        for (given, name) in
            [("GtkImage", ""), ("Save _As… Save As…", "Save As…"), ("7 7", "7"), ("OK", "OK")]
        {
            assert_eq!(from_gtk4(given), name);
        }
        assert_eq!(from_tooltip("<p style='white-space:pre'>Count <b>words</b></p>"), "Count words");
        assert_eq!(from_tooltip("a < b"), "a < b");
    }
}
