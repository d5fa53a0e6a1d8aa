//! The bridge to the user's browser, and the tools that drive it.
