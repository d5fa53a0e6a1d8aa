//! The words of the chat and the web pages, in three languages.
