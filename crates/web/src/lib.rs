//! The web workbench.
