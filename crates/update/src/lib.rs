//! Finds, verifies and installs a newer Collie.
