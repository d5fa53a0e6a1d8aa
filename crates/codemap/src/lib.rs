//! A project's symbols and imports, and search over them.
