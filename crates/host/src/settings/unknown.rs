//! Names that look like settings and are not. A slip must not pass for a setting that is in force.

use std::path::Path;

use collie_protocol::text::label;

use super::Key;
use super::file::Saved;
use crate::Environment;

#[derive(Debug, Clone)]
pub struct Unknown {
    pub name: String,
    /// Names the place and the nearest real setting.
    pub message: String,
    /// It is a slip for a limit or a safety setting, so no work starts until it is mended.
    pub stops_work: bool,
    pub is_saved: bool,
}

pub(super) fn find(saved: &Saved, path: &Path, environment: &Environment) -> Vec<Unknown> {
    let in_file = saved.keys().filter(|name| Key::named(name).is_none()).map(|name| {
        let hint =
            Key::nearest(name).map(|near| format!("; did you mean {}?", near.name)).unwrap_or_default();
        Unknown {
            name: name.clone(),
            message: format!("{} in {} is not a setting of this version{hint}", label(name), path.display()),
            stops_work: Key::misspelt_as(name).is_some_and(Key::is_a_safeguard),
            is_saved: true,
        }
    });
    // Other variables start with COLLIE_ too, so only a near miss counts.
    let variables = environment.variables.iter().filter(|(_, value)| !value.is_empty());
    let names = variables.filter_map(|(name, _)| name.to_str()).filter(|name| name.starts_with("COLLIE_"));
    let in_environment = names.filter(|name| Key::named(name).is_none()).filter_map(|name| {
        let near = Key::misspelt_as(name)?;
        Some(Unknown {
            name: name.into(),
            message: format!(
                "the variable {} is not a setting; did you mean {}?",
                label(name),
                near.variable()
            ),
            stops_work: near.is_a_safeguard(),
            is_saved: false,
        })
    });
    in_file.chain(in_environment).collect()
}
