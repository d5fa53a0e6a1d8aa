//! What Collie did to keep a repository's history, hooks and settings as the user had them.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum GuardAction {
    /// The sandbox stopped the change.
    Refused,
    /// The change was made, and Collie reversed it.
    PutBack,
    /// History was deleted or overwritten, and Collie has kept it elsewhere.
    Kept,
    /// The change was made, and Collie could not reverse it.
    NotPutBack,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Guarded {
    /// From the top of the workspace, where it is inside it.
    pub path: String,
    pub action: GuardAction,
    /// Where what Collie took away is kept.
    pub kept: Option<String>,
}

impl fmt::Display for Guarded {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = &self.path;
        match self.action {
            GuardAction::Kept => {
                write!(formatter, "a command removed git history in {path}, and Collie kept it")?;
                return self.kept.iter().try_for_each(|kept| write!(formatter, " in {kept}"));
            }
            GuardAction::Refused => write!(formatter, "a command tried to change {path}, and was stopped"),
            GuardAction::PutBack => write!(formatter, "{path} changed while a command ran, and was put back"),
            GuardAction::NotPutBack => write!(
                formatter,
                "{path} changed while a command ran, and could not be put back. Look at it before you run git"
            ),
        }?;
        self.kept.iter().try_for_each(|kept| write!(formatter, ". The changed version is kept in {kept}"))
    }
}
