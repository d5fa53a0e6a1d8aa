//! Shows one page of Collie in a native window.
