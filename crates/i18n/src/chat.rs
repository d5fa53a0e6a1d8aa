//! The chat's messages. A missing one shows as its id, and a test sees that none is missing.

use std::sync::OnceLock;

use fluent_bundle::concurrent::FluentBundle;
use fluent_bundle::{FluentArgs, FluentResource, FluentValue};

use crate::Language;

impl Language {
    /// A message of one line with nothing to fill in. Nothing is parsed, so the first screen costs no more
    /// than it would with its words in the code.
    pub fn word(self, id: &str) -> &str {
        let start = format!("\n{id} = ");
        let found = self.chat_sources().into_iter().find_map(|source| {
            // Unlike `find`, this searches many bytes at a time.
            let at = memchr::memmem::find(source.as_bytes(), start.as_bytes())?;
            source.get(at + start.len()..)?.lines().next()
        });
        found.unwrap_or(id)
    }

    /// Any message, with `values` for its variables.
    pub fn phrase<'a>(
        self,
        id: &str,
        values: impl IntoIterator<Item = (&'a str, FluentValue<'a>)>,
    ) -> String {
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
