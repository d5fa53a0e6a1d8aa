//! The choices that a user makes by name.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The error for a word that names no variant of `T`.
fn unknown<T: strum::VariantNames>(word: &str) -> String {
    format!("`{word}` is not one of {}", T::VARIANTS.join(", "))
}

/// How much a run may do without asking.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::IntoStaticStr, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case", const_into_str, parse_err_ty = String, parse_err_fn = unknown::<Self>)]
pub enum Mode {
    Plan,
    Project,
    Interactive,
    Auto,
}

/// How hard a model should think. Each provider maps it to the nearest level it has.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::IntoStaticStr, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case", const_into_str, parse_err_ty = String, parse_err_fn = unknown::<Self>)]
pub enum Effort {
    Off,
    Low,
    Medium,
    High,
    Max,
}
