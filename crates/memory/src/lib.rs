//! What is remembered about a project.
