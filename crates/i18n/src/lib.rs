//! The words of the chat and the web pages, as Fluent files in `locales/`. Each language has `shared.ftl`,
//! which both use, `chat.ftl` and `web.ftl`. JSON, and whatever a model reads, is always English.

mod chat;
mod language;

pub use fluent_bundle::FluentValue;
pub use language::Language;
