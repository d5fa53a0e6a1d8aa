//! Puts masked values back into a call's arguments, and refuses a call that would misuse a mask.

use collie_host::Secrets;
use collie_protocol::{Effect, ToolCall};

/// A call as its tool gets it.
pub(super) struct Unmasked {
    pub args: serde_json::Value,
    /// A mask that is still in `args`, because it stands for a value that the model has not seen.
    left: Option<String>,
}

impl Unmasked {
    pub fn of(call: &ToolCall, secrets: &Secrets) -> Self {
        let mut args = call.args.clone();
        let left = secrets.restore_models_own(&mut args);
        Self { args, left }
    }

    /// The file tools replace a mask with its secret. A command or a server would use the mask's own text.
    pub fn admit(&self, effect: Effect) -> Result<Effect, String> {
        match (&self.left, &effect) {
            (Some(mask), Effect::Command { .. } | Effect::Fetch { .. } | Effect::External { .. }) => {
                Err(format!(
                    "{mask} only stands for a secret, so the call was not made. Commands have the real value in its \
                 variable or file. To move or keep it in a file, use edit_file or write_file."
                ))
            }
            _ => Ok(effect),
        }
    }
}
