//! Tools that read and operate native applications.
