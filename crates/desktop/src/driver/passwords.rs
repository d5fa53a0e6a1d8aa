//! Finds the text that a call would type into a password field, before the call is shown or stored.

use collie_protocol::Password;

use super::{Driver, Scope};
use crate::fault::Result;
use crate::steps::{Step, Verb};

impl Driver {
    pub fn passwords(&mut self, steps: &[Step]) -> Vec<Password> {
        let found = steps.iter().enumerate().filter_map(|(at, step)| {
            let text = step.typed()?.to_owned();
            // A field that cannot be seen yet may turn out to be one.
            let is_certain = self.is_password(step, at > 0).unwrap_or(Some(false))?;
            Some(Password { text, is_certain })
        });
        found.collect()
    }

    /// None if it is not one, and otherwise whether that is certain.
    fn is_password(&mut self, step: &Step, follows_others: bool) -> Result<Option<bool>> {
        let seen = step.selector.r#ref.as_ref().and_then(|name| self.refs.lock().get(name));
        if let Some((_, control)) = seen {
            return Ok(control.is_password.then_some(true));
        }
        let (window, control) = self.locate(step, &Scope::Any)?;
        if let Some(control) = control {
            return Ok(control.is_password.then_some(true));
        }
        // The caret may have moved to any of the window's fields by then.
        let view = self.view(&window)?;
        let has_one = view.controls.iter().any(|it| it.is_password);
        // An app may show no controls, and an earlier step may bring up a field. A lone key is seldom a secret.
        let is_unseen = matches!(step.verb, Verb::Type(_)) && (view.controls.is_empty() || follows_others);
        Ok((has_one || is_unseen).then(|| view.focus().is_some_and(|it| it.is_password)))
    }
}
