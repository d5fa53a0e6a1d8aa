//! The words of the chat and the web pages, as Fluent files in `locales/`. Each language has `shared.ftl`,
//! which both use, `chat.ftl`, `web.ftl`, and `verdict.ftl` for the reason of a verdict. Whatever a model
//! reads is always English.

mod chat;
mod language;

pub use fluent_bundle::FluentValue;
pub use language::Language;
