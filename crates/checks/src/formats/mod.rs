//! Readers of the formats that several ecosystems share.

pub(crate) mod junit;
pub(crate) mod records;
pub(crate) mod tap;
pub(crate) mod text;
pub(crate) mod xml_files;
