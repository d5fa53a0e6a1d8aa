//! Compares harnesses on tasks with hidden checks.
