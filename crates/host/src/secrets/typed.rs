//! Passwords that a model types into a page or an app.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use serde_json::Value;

use super::table::{MASK_START, masks_in};
use super::{Secrets, judge};

impl Secrets {
    /// Masks each argument that is `text`. A password that is unlike ordinary words is also masked in any other
    /// text from now on, which "admin" could not be.
    pub fn mask_typed(&self, args: &mut Value, text: &str, is_password: bool) {
        if text.is_empty() || masks_in(text).any(|span| span.len() == text.len()) {
            return;
        }
        let mut table = self.known().table();
        let earlier = table.typed().find(|entry| entry.value == text).map(|entry| entry.mask.clone());
        // The tag is random, since a hash of a short password would give it away.
        let name = if is_password { "PASSWORD" } else { "TYPED" };
        let mask = earlier
            .unwrap_or_else(|| format!("{MASK_START}{name}:{}]", crate::random_hex(3).unwrap_or_default()));
        table.add_typed(mask.clone(), text.into());
        if is_password && judge::is_distinctive(text) {
            table.add(name, text, false);
            table.mark_as_the_models(text);
        }
        replace_whole(args, text, &mask);
    }

    /// Saves the typed texts that are masked in `args`, for a call that a later process will make.
    pub fn hold_typed(&self, args: &Value, file: &Path) -> io::Result<()> {
        let (table, args) = (self.known().table(), args.to_string());
        let held = table.typed().filter(|entry| args.contains(&entry.mask));
        let held: BTreeMap<_, _> = held.map(|entry| (&entry.mask, &entry.value)).collect();
        if held.is_empty() {
            return Ok(());
        }
        file.parent().map_or(Ok(()), crate::create_private_dir)?;
        crate::write_private(file, &serde_json::to_vec(&held)?)
    }

    /// Takes back what [`Self::hold_typed`] saved, and deletes the file.
    pub fn take_held(&self, file: &Path) -> io::Result<()> {
        let held: BTreeMap<String, String> = match fs::read(file) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(()),
            read => serde_json::from_slice(&read?)?,
        };
        let mut table = self.known().table();
        held.into_iter().for_each(|(mask, value)| table.add_typed(mask, value));
        fs::remove_file(file)
    }
}

/// A model may send a PIN as a number, or a list of steps as JSON inside a string.
fn replace_whole(value: &mut Value, text: &str, mask: &str) {
    match value {
        Value::String(given) if given == text => *value = mask.into(),
        Value::Number(given) if text.parse().ok().as_ref() == Some(given) => *value = mask.into(),
        Value::String(given) => {
            if let Ok(mut inner @ (Value::Array(_) | Value::Object(_))) = serde_json::from_str(given) {
                replace_whole(&mut inner, text, mask);
                *given = inner.to_string();
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| replace_whole(item, text, mask)),
        Value::Object(fields) => fields.values_mut().for_each(|field| replace_whole(field, text, mask)),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_short_password_is_masked_where_it_was_typed_and_a_distinctive_one_everywhere() {
        let secrets = Secrets::default();
        let mut args = json!({"text": "admin", "label": "admin's password", "steps": "[{\"text\":4711}]"});
        secrets.mask_typed(&mut args, "admin", true);
        secrets.mask_typed(&mut args, "4711", true);
        assert!(args["text"].as_str().unwrap().starts_with("[redacted:PASSWORD:"));
        assert!(!args["steps"].as_str().unwrap().contains("4711"));
        assert_eq!(secrets.restore_models_own(&mut args), None);
        assert_eq!(
            args,
            json!({"text": "admin", "label": "admin's password", "steps": "[{\"text\":\"4711\"}]"})
        );
        assert_eq!(secrets.redacted("cd admin"), "cd admin");

        secrets.mask_typed(&mut json!({}), "Tr0ub4dor&3", true);
        secrets.mask_typed(&mut json!({}), "Any other title 7", false);
        let shown = secrets.redacted("Any other title 7: ?p=Tr0ub4dor%263");
        assert!(shown.starts_with("Any other title 7: ?p=[redacted:PASSWORD:"), "{shown}");
    }

    #[test]
    fn a_held_password_reaches_another_process_once() {
        let (folder, mut args) = (tempfile::tempdir().unwrap(), json!({"text": "pw"}));
        let (first, later, file) = (Secrets::default(), Secrets::default(), folder.path().join("held/one"));
        first.mask_typed(&mut args, "pw", true);
        first.hold_typed(&args, &file).unwrap();
        assert!(later.restore_models_own(&mut args).is_some());
        later.take_held(&file).unwrap();
        later.restore_models_own(&mut args);
        assert_eq!((args, file.exists()), (json!({"text": "pw"}), false));
    }
}
