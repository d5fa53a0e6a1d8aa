//! The chat's messages. A missing one shows as its id, and a test sees that none is missing.

use std::sync::OnceLock;

use fluent_bundle::concurrent::FluentBundle;
use fluent_bundle::{FluentArgs, FluentResource, FluentValue};

use crate::Language;

impl Language {
    /// A message of one line with nothing to fill in. Nothing is parsed, so the first screen costs no more
    /// than it would with its words in the code.
    pub fn word(self, id: &str) -> &str {
        self.text_from(id).and_then(|text| text.lines().next()).unwrap_or(id)
    }

    /// The source, from the start of the message's value.
    fn text_from(self, id: &str) -> Option<&'static str> {
        let start = format!("\n{id} = ");
        self.chat_sources().into_iter().find_map(|source| {
            // Unlike `find`, this searches many bytes at a time.
            let at = memchr::memmem::find(source.as_bytes(), start.as_bytes())?;
            source.get(at + start.len()..)
        })
    }

    /// The message, if it is one line with nothing to fill in. A guard's idle turn then parses nothing.
    fn plain_message(self, id: &str) -> Option<&'static str> {
        let mut lines = self.text_from(id)?.lines();
        let first = lines.next().filter(|line| !line.contains('{'))?;
        let goes_on = lines.find(|line| !line.is_empty()).is_some_and(|next| next.starts_with(' '));
        (!goes_on).then(|| first.trim_matches(' '))
    }

    /// Any message, with `values` for its variables.
    pub fn phrase<'a>(
        self,
        id: &str,
        values: impl IntoIterator<Item = (&'a str, FluentValue<'a>)>,
    ) -> String {
        if let Some(text) = self.plain_message(id) {
            return text.into();
        }
        let (bundle, values) = (self.bundle(), FluentArgs::from_iter(values));
        match bundle.get_message(id).and_then(|message| message.value()) {
            Some(pattern) => bundle.format_pattern(pattern, Some(&values), &mut Vec::new()).into_owned(),
            None => id.into(),
        }
    }

    fn bundle(self) -> &'static FluentBundle<FluentResource> {
        static BUNDLES: [OnceLock<FluentBundle<FluentResource>>; 3] = [const { OnceLock::new() }; 3];
        BUNDLES[self as usize].get_or_init(|| {
            let locale: unic_langid::LanguageIdentifier = self.tag().parse().unwrap_or_default();
            let mut bundle = FluentBundle::new_concurrent(vec![locale]);
            // Terminals show the marks that isolate a value, and copy them.
            bundle.set_use_isolating(false);
            for source in self.chat_sources() {
                let resource = FluentResource::try_new(source.into()).unwrap_or_else(|(sound, _)| sound);
                bundle.add_resource_overriding(resource);
            }
            bundle
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plain_message_reads_as_fluent_reads_it() {
        for language in Language::ALL {
            let lines = language.chat_sources().into_iter().flat_map(str::lines);
            let ids = lines.filter_map(|line| Some(line.split_once(" = ")?.0));
            let plain: Vec<_> = ids.filter_map(|id| Some((id, language.plain_message(id)?))).collect();
            assert!(plain.iter().any(|(id, _)| *id == "cause-no_change"));
            for (id, text) in plain {
                let pattern = language.bundle().get_message(id).unwrap().value().unwrap();
                assert_eq!(language.bundle().format_pattern(pattern, None, &mut Vec::new()), text);
            }
        }
    }
}
