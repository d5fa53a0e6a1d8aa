//! The supervisor, doctor and fault injection.
